# NanoVDB's buffers.

libvoxspan_la_SOURCES += \
	lib/backend/cpu/areas/nanovdb.c \
	lib/kernel/areas/nanovdb.h \
	lib/kernel/nanovdb/bytes.h \
	lib/kernel/nanovdb/codes.h \
	lib/kernel/nanovdb/input.h \
	lib/kernel/nanovdb/layout.h \
	lib/kernel/nanovdb/read_branches.h \
	lib/kernel/nanovdb/read_leaves.h \
	lib/kernel/nanovdb/summary.h \
	lib/kernel/nanovdb/write_branches.h \
	lib/kernel/nanovdb/write_leaves.h \
	lib/ops/nanovdb/checksum.c \
	lib/ops/nanovdb/export.c \
	lib/ops/nanovdb/export.h \
	lib/ops/nanovdb/export_head.c \
	lib/ops/nanovdb/import.c \
	lib/ops/nanovdb/import.h \
	lib/ops/nanovdb/import_runs.c \
	lib/ops/nanovdb/import_tree.c \
	lib/ops/nanovdb/nanovdb.c \
	lib/ops/nanovdb/nanovdb.h
