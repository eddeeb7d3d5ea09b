# Eroding, pruning, clipping and connected components.

libvoxspan_la_SOURCES += \
	lib/kernel/pieces/clip.h \
	lib/kernel/pieces/erase.h \
	lib/kernel/pieces/fates.h \
	lib/kernel/pieces/sizes.h \
	lib/ops/topology/clip.c \
	lib/ops/topology/components.c \
	lib/ops/topology/erode.c \
	lib/ops/topology/fates.c \
	lib/ops/topology/fates.h \
	lib/ops/topology/prune.c
