# The command, built as tools/voxspan.

bin_PROGRAMS += tools/voxspan
tools_voxspan_SOURCES = tools/main.c
tools_voxspan_LDADD = tools/libcommands.la tools/libsteps.la libvoxspan.la -lm
if HAVE_MPI
tools_voxspan_LDADD += libvoxspan-mpi.la
endif

# The commands and the steps, which the Python package holds too.

noinst_LTLIBRARIES = tools/libcommands.la tools/libsteps.la
tools_libcommands_la_SOURCES = \
	tools/bench/arithmetic.c \
	tools/bench/bench.h \
	tools/bench/caches.c \
	tools/bench/cases.c \
	tools/bench/checks.c \
	tools/bench/files.c \
	tools/bench/filters.c \
	tools/bench/input_file.c \
	tools/bench/inputs.c \
	tools/bench/layers.c \
	tools/bench/lattices.c \
	tools/bench/level_sets.c \
	tools/bench/measure.c \
	tools/bench/nanovdb.c \
	tools/bench/operators.c \
	tools/bench/particles.c \
	tools/bench/probes.c \
	tools/bench/queries.c \
	tools/bench/row.c \
	tools/bench/row.h \
	tools/bench/sampling.c \
	tools/bench/scans.c \
	tools/bench/scratch_file.c \
	tools/bench/surfaces.c \
	tools/bench/topology.c \
	tools/commands/bench.c \
	tools/commands/command.h \
	tools/commands/convert.c \
	tools/commands/devices.c \
	tools/commands/diff.c \
	tools/commands/dispatch.c \
	tools/commands/dispatch.h \
	tools/commands/help.c \
	tools/commands/inspect.c \
	tools/commands/machine_check.c \
	tools/commands/machine_check.h \
	tools/commands/run.c
tools_libsteps_la_SOURCES = \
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
	tools/common/names.c \
	tools/common/names.h \
	tools/common/ranks.c \
	tools/common/ranks.h \
	tools/common/repeats.c \
	tools/common/repeats.h \
	tools/common/selector.c \
	tools/common/selector.h \
	tools/common/streams.c \
	tools/common/streams.h \
	tools/common/suggest.c \
	tools/common/suggest.h \
	tools/common/text.c \
	tools/common/text.h \
	tools/grids/describe.c \
	tools/grids/describe.h \
	tools/grids/input.c \
	tools/grids/input.h \
	tools/grids/point_grid.c \
	tools/grids/point_grid.h \
	tools/grids/summary.c \
	tools/grids/summary.h \
	tools/pipeline/advice.c \
	tools/pipeline/advice.h \
	tools/pipeline/clouds.c \
	tools/pipeline/clouds.h \
	tools/pipeline/early_read.c \
	tools/pipeline/early_read.h \
	tools/pipeline/frame_numbers.c \
	tools/pipeline/frame_numbers.h \
	tools/pipeline/frames.c \
	tools/pipeline/frames.h \
	tools/pipeline/gpu_rule.c \
	tools/pipeline/gpu_rule.h \
	tools/pipeline/item.c \
	tools/pipeline/item.h \
	tools/pipeline/kinds.c \
	tools/pipeline/kinds.h \
	tools/pipeline/operands.c \
	tools/pipeline/operands.h \
	tools/pipeline/pipeline.c \
	tools/pipeline/pipeline.h \
	tools/pipeline/sequence.c \
	tools/pipeline/sequence.h \
	tools/pipeline/step.c \
	tools/pipeline/step.h \
	tools/steps/arithmetic.c \
	tools/steps/caches.c \
	tools/steps/files.c \
	tools/steps/filters.c \
	tools/steps/groups.c \
	tools/steps/groups.h \
	tools/steps/items.c \
	tools/steps/labels.c \
	tools/steps/layers.c \
	tools/steps/level_sets.c \
	tools/steps/motion.c \
	tools/steps/operators.c \
	tools/steps/output.c \
	tools/steps/output.h \
	tools/steps/particles.c \
	tools/steps/pictures.c \
	tools/steps/reports.c \
	tools/steps/shapes.c \
	tools/steps/shown_grid.c \
	tools/steps/shown_grid.h \
	tools/steps/surfaces.c \
	tools/steps/thickness.c \
	tools/steps/thickness.h \
	tools/steps/topology.c \
	tools/steps/transforms.c \
	tools/trimeshes/difference.c \
	tools/trimeshes/difference.h \
	tools/trimeshes/pick.c \
	tools/trimeshes/pick.h \
	tools/trimeshes/summary.c \
	tools/trimeshes/summary.h

# The manual page, which is made from the command's help, and bash completion.

nodist_man_MANS = tools/voxspan.1

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = tools/completions/voxspan

EXTRA_DIST += tools/make-manual tools/voxspan.1.in
CLEANFILES += tools/voxspan.1

tools/voxspan.1: tools/voxspan.1.in tools/make-manual tools/voxspan$(EXEEXT)
if CROSS_COMPILING
	$(AM_V_GEN)sed '/^... Generated: /a Run voxspan help for this list.' $< >$@
else
	$(AM_V_GEN)bash $(srcdir)/tools/make-manual tools/voxspan <$< >$@.tmp && mv $@.tmp $@
endif
