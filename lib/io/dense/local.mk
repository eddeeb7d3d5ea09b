# Dense formats.

AM_CPPFLAGS += $(NIFTI_CPPFLAGS)
libvoxspan_la_SOURCES += \
	lib/io/dense/c_locale.h \
	lib/io/dense/dense.h \
	lib/io/dense/input.c \
	lib/io/dense/input.h \
	lib/io/dense/nifti.c \
	lib/io/dense/npy.c \
	lib/io/dense/nrrd.c \
	lib/io/dense/nrrd.h \
	lib/io/dense/nrrd_axes.c \
	lib/io/dense/nrrd_header.c \
	lib/io/dense/nrrd_list.c \
	lib/io/dense/numbers.c \
	lib/io/dense/numbers.h \
	lib/io/dense/plan.c \
	lib/io/dense/read.c \
	lib/io/dense/sieve.c \
	lib/io/dense/sieve.h \
	lib/io/dense/vol.c \
	lib/io/dense/write.c
