# Solids from points and volumes, connected regions and cavities.

libvoxspan_la_SOURCES += \
	lib/kernel/solids/balls.h \
	lib/kernel/solids/depth.h \
	lib/kernel/solids/points.h \
	lib/kernel/solids/regions.h \
	lib/kernel/solids/volume.h \
	lib/ops/solids/cavities.c \
	lib/ops/solids/cavities.h \
	lib/ops/solids/cloud.c \
	lib/ops/solids/cloud.h \
	lib/ops/solids/depth.c \
	lib/ops/solids/depth.h \
	lib/ops/solids/points.c \
	lib/ops/solids/regions.c \
	lib/ops/solids/regions.h \
	lib/ops/solids/volume.c
