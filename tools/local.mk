# The command, built as tools/voxspan.

bin_PROGRAMS += tools/voxspan
tools_voxspan_LDADD = libvoxspan.la -lm
tools_voxspan_SOURCES = \
	tools/bench/bench.h \
	tools/bench/cases.c \
	tools/bench/checks.c \
	tools/bench/inputs.c \
	tools/bench/level_sets.c \
	tools/bench/measure.c \
	tools/commands/bench.c \
	tools/commands/command.c \
	tools/commands/command.h \
	tools/commands/convert.c \
	tools/commands/devices.c \
	tools/commands/diff.c \
	tools/commands/help.c \
	tools/commands/info.c \
	tools/commands/run.c \
	tools/commands/validate.c \
	tools/common/allocate.c \
	tools/common/allocate.h \
	tools/common/arguments.c \
	tools/common/arguments.h \
	tools/common/console.c \
	tools/common/console.h \
	tools/common/devices.c \
	tools/common/devices.h \
	tools/common/interrupt.c \
	tools/common/interrupt.h \
	tools/common/json.c \
	tools/common/json.h \
	tools/common/key.c \
	tools/common/key.h \
	tools/common/selector.c \
	tools/common/selector.h \
	tools/common/suggest.c \
	tools/common/suggest.h \
	tools/common/text.c \
	tools/common/text.h \
	tools/grids/describe.c \
	tools/grids/describe.h \
	tools/grids/input.c \
	tools/grids/input.h \
	tools/grids/summary.c \
	tools/grids/summary.h \
	tools/main.c \
	tools/pipeline/item.c \
	tools/pipeline/item.h \
	tools/pipeline/operands.c \
	tools/pipeline/operands.h \
	tools/pipeline/parse.c \
	tools/pipeline/pipeline.h \
	tools/pipeline/run.c \
	tools/pipeline/step.c \
	tools/pipeline/step.h \
	tools/steps/files.c \
	tools/steps/groups.c \
	tools/steps/groups.h \
	tools/steps/items.c \
	tools/steps/level_sets.c \
	tools/steps/motion.c \
	tools/steps/reports.c \
	tools/steps/shapes.c \
	tools/steps/solids.c \
	tools/steps/topology.c \
	tools/steps/values.c
