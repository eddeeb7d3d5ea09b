# Resampling, and moving grids and trimeshes.

libvoxspan_la_SOURCES += \
	lib/kernel/space/motion.h \
	lib/kernel/space/pad.h \
	lib/kernel/space/resample.h \
	lib/kernel/space/survey.h \
	lib/kernel/space/warp.h \
	lib/kernel/space/window.h \
	lib/ops/space/motion.c \
	lib/ops/space/resample.c \
	lib/ops/space/resample.h \
	lib/ops/space/scan.c \
	lib/ops/space/scan.h \
	lib/ops/space/warp.c \
	lib/ops/space/warp.h \
	lib/ops/space/warp_grid.c
