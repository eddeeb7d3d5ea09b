# Arithmetic between two grids, and expressions.

libvoxspan_la_SOURCES += \
	lib/kernel/arithmetic/batch.h \
	lib/kernel/arithmetic/calc.h \
	lib/kernel/arithmetic/functions.h \
	lib/kernel/arithmetic/pair.h \
	lib/kernel/arithmetic/program.h \
	lib/kernel/arithmetic/sift.h \
	lib/ops/arithmetic/calculate.c \
	lib/ops/arithmetic/expression.c \
	lib/ops/arithmetic/expression.h \
	lib/ops/arithmetic/names.c \
	lib/ops/arithmetic/names.h \
	lib/ops/arithmetic/pair.c \
	lib/ops/arithmetic/parser.c \
	lib/ops/arithmetic/terms.c \
	lib/ops/arithmetic/terms.h \
	lib/ops/arithmetic/tokens.c \
	lib/ops/arithmetic/tokens.h
