# NanoVDB's files, and the public calls on its buffers.

libvoxspan_la_SOURCES += \
	lib/io/nvdb/buffer.c \
	lib/io/nvdb/layout.h \
	lib/io/nvdb/list.c \
	lib/io/nvdb/nvdb.c \
	lib/io/nvdb/nvdb.h \
	lib/io/nvdb/pack.c \
	lib/io/nvdb/read.c \
	lib/io/nvdb/reader.h \
	lib/io/nvdb/unpack.c \
	lib/io/nvdb/write.c \
	lib/io/nvdb/writer.h
