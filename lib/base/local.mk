libvoxspan_la_SOURCES += \
	lib/base/boxes.h \
	lib/base/c_locale.c \
	lib/base/c_locale.h \
	lib/base/float_mode.h \
	lib/base/memory.c \
	lib/base/memory.h \
	lib/base/options.c \
	lib/base/options.h \
	lib/base/status.c \
	lib/base/status.h \
	lib/base/threads.c \
	lib/base/threads.h \
	lib/base/transform.c \
	lib/base/transform.h \
	lib/base/vector.h
