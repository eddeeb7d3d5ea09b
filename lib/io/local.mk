# File formats.

libvoxspan_la_SOURCES += \
	lib/io/bytes.h \
	lib/io/codec.c \
	lib/io/codec.h \
	lib/io/file.c \
	lib/io/format.c \
	lib/io/format.h \
	lib/io/message.c \
	lib/io/message.h \
	lib/io/options.c \
	lib/io/png.c \
	lib/io/sink.c \
	lib/io/sink.h \
	lib/io/source.c \
	lib/io/source.h \
	lib/io/stream.c \
	lib/io/stream.h \
	lib/io/tasks.c \
	lib/io/tasks.h \
	lib/io/trimesh/decimal.h \
	lib/io/trimesh/obj.c \
	lib/io/trimesh/off.c \
	lib/io/trimesh/ply.c \
	lib/io/trimesh/ply.h \
	lib/io/trimesh/ply_header.c \
	lib/io/trimesh/ply_read.c \
	lib/io/trimesh/polygon.c \
	lib/io/trimesh/polygon.h \
	lib/io/trimesh/print.c \
	lib/io/trimesh/soup.c \
	lib/io/trimesh/soup.h \
	lib/io/trimesh/stl.c \
	lib/io/trimesh/text.c \
	lib/io/trimesh/text.h \
	lib/io/trimesh/writer.c \
	lib/io/trimesh/writer.h \
	lib/io/trimesh/xyz.c \
	lib/io/write.c
