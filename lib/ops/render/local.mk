# Rendered views and slices.

libvoxspan_la_SOURCES += \
	lib/backend/cpu/areas/render.c \
	lib/kernel/areas/render.h \
	lib/kernel/render/field.h \
	lib/kernel/render/film.h \
	lib/kernel/render/fog.h \
	lib/kernel/render/random.h \
	lib/kernel/render/scout.h \
	lib/kernel/render/shot.h \
	lib/kernel/render/surface.h \
	lib/ops/render/camera.c \
	lib/ops/render/camera.h \
	lib/ops/render/color_map.c \
	lib/ops/render/color_map.h \
	lib/ops/render/field.c \
	lib/ops/render/field.h \
	lib/ops/render/film.c \
	lib/ops/render/film.h \
	lib/ops/render/pixels.c \
	lib/ops/render/pixels.h \
	lib/ops/render/render.c \
	lib/ops/render/settings.c \
	lib/ops/render/settings.h \
	lib/ops/render/slice.c
