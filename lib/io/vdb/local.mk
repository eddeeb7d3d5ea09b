libvoxspan_la_SOURCES += \
	lib/io/vdb/decode.c \
	lib/io/vdb/encode.c \
	lib/io/vdb/list.c \
	lib/io/vdb/map.c \
	lib/io/vdb/metadata.c \
	lib/io/vdb/nodes.c \
	lib/io/vdb/nodes.h \
	lib/io/vdb/read_grid.c \
	lib/io/vdb/read_topology.c \
	lib/io/vdb/reader.h \
	lib/io/vdb/vdb.c \
	lib/io/vdb/vdb.h \
	lib/io/vdb/write.c \
	lib/io/vdb/write_plan.c \
	lib/io/vdb/write_shares.c \
	lib/io/vdb/write_summary.c \
	lib/io/vdb/write_tree.c \
	lib/io/vdb/writer.h
