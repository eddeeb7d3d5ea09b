libvoxspan_la_SOURCES += \
	lib/kernel/operators.h \
	lib/ops/operators/laplacian.c
