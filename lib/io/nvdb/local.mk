# NanoVDB's files.

libvoxspan_la_SOURCES += \
	lib/io/nvdb/checksum.c \
	lib/io/nvdb/decode.c \
	lib/io/nvdb/layout.h \
	lib/io/nvdb/list.c \
	lib/io/nvdb/nvdb.c \
	lib/io/nvdb/nvdb.h \
	lib/io/nvdb/pack.c \
	lib/io/nvdb/quantize.c \
	lib/io/nvdb/quantize.h \
	lib/io/nvdb/read.c \
	lib/io/nvdb/read_tree.c \
	lib/io/nvdb/reader.h \
	lib/io/nvdb/summary.c \
	lib/io/nvdb/summary.h \
	lib/io/nvdb/unpack.c \
	lib/io/nvdb/write.c \
	lib/io/nvdb/write_leaves.c \
	lib/io/nvdb/write_tree.c \
	lib/io/nvdb/writer.h
