# The differential operators.

libvoxspan_la_SOURCES += \
	lib/kernel/operators.h \
	lib/ops/operators/metric.c \
	lib/ops/operators/metric.h \
	lib/ops/operators/operators.c \
	lib/ops/operators/result.c \
	lib/ops/operators/result.h
