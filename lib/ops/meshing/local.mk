# Iso-surfaces as triangles.

libvoxspan_la_SOURCES += \
	lib/kernel/meshing/creases.h \
	lib/kernel/meshing/crossing.h \
	lib/kernel/meshing/cubes.h \
	lib/kernel/meshing/peaks.h \
	lib/kernel/meshing/planes.h \
	lib/kernel/meshing/sides.h \
	lib/kernel/meshing/triangles.h \
	lib/kernel/meshing/world_map.h \
	lib/ops/meshing/cases.c \
	lib/ops/meshing/cases.h \
	lib/ops/meshing/contouring.c \
	lib/ops/meshing/contouring.h \
	lib/ops/meshing/meshing.c \
	lib/ops/meshing/sharpen.c \
	lib/ops/meshing/survey.c \
	lib/ops/meshing/world_map.c \
	lib/ops/meshing/world_map.h
