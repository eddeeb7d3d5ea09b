# Tests of the command.

command_tests = \
	tests/tools/advect.sh \
	tests/tools/arithmetic.sh \
	tests/tools/attributes.sh \
	tests/tools/devices.sh \
	tests/tools/failures.sh \
	tests/tools/files.sh \
	tests/tools/point_grids.sh \
	tests/tools/filters.sh \
	tests/tools/formats.sh \
	tests/tools/frames.sh \
	tests/tools/layers.sh \
	tests/tools/lattices.sh \
	tests/tools/level_set_operands.sh \
	tests/tools/level_sets.sh \
	tests/tools/limits.sh \
	tests/tools/main_job.sh \
	tests/tools/mesh_corpus.sh \
	tests/tools/mesh_files.sh \
	tests/tools/operators.sh \
	tests/tools/pictures.sh \
	tests/tools/scans.sh \
	tests/tools/space.sh \
	tests/tools/steps.sh \
	tests/tools/streams.sh \
	tests/tools/stack.sh \
	tests/tools/surfaces.sh \
	tests/tools/text.sh \
	tests/tools/usage.sh \
	tests/tools/volume_corpus.sh

TESTS += $(command_tests)
EXTRA_DIST += $(command_tests) tests/support/tap.sh tests/tools/common.sh tests/tools/holds.py \
	tests/tools/pixels.py tests/tools/scans.py
