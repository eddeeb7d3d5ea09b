# The C test harness and the library's tests. See docs/testing.md.

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/attributes.c \
	tests/support/attributes.h \
	tests/support/checks.c \
	tests/support/clock.c \
	tests/support/coords.c \
	tests/support/faults.c \
	tests/support/faults.h \
	tests/support/handles.c \
	tests/support/listeners.c \
	tests/support/listeners.h \
	tests/support/machines.c \
	tests/support/machines.h \
	tests/support/model.c \
	tests/support/model.h \
	tests/support/model_grid.c \
	tests/support/model_random.c \
	tests/support/random.c \
	tests/support/random.h \
	tests/support/record.c \
	tests/support/runner.c \
	tests/support/samples.c \
	tests/support/samples.h \
	tests/support/test.h

# Tests run side by side, where OpenMP threads that spin while they wait take the others' cores.
AM_TESTS_ENVIRONMENT += export OMP_WAIT_POLICY=passive;

# What a program written on the harness links.
TEST_LIBS = tests/support/libsupport.la libvoxspan.la -lm

LIBRARY_TEST_NAMES = \
	tests/base/cgroup \
	tests/base/conventions \
	tests/base/transform \
	tests/device/array \
	tests/device/cancelling \
	tests/device/device_mesh \
	tests/device/embedding \
	tests/device/fork \
	tests/device/memory \
	tests/grid/cast \
	tests/grid/compare \
	tests/grid/dense \
	tests/grid/tensors \
	tests/grid/draft \
	tests/grid/editor \
	tests/grid/from_voxels \
	tests/grid/grid \
	tests/grid/metadata \
	tests/grid/read \
	tests/grid/shapes \
	tests/grid/statistics

check_PROGRAMS += $(LIBRARY_TEST_NAMES)
TESTS += $(LIBRARY_TEST_NAMES)

tests_base_cgroup_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_base_conventions_LDADD = $(TEST_LIBS)
tests_base_transform_LDADD = $(TEST_LIBS)
tests_device_array_LDADD = $(TEST_LIBS)
tests_device_cancelling_LDADD = $(TEST_LIBS)
tests_device_device_mesh_LDADD = $(TEST_LIBS)
tests_device_embedding_LDADD = $(TEST_LIBS)
tests_device_fork_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_device_memory_LDADD = $(TEST_LIBS)
tests_grid_cast_LDADD = $(TEST_LIBS)
tests_grid_compare_LDADD = $(TEST_LIBS)
tests_grid_dense_LDADD = $(TEST_LIBS)
tests_grid_tensors_LDADD = $(TEST_LIBS)
tests_grid_draft_LDADD = $(TEST_LIBS)
tests_grid_editor_LDADD = $(TEST_LIBS)
tests_grid_from_voxels_LDADD = $(TEST_LIBS)
tests_grid_grid_LDADD = $(TEST_LIBS)
tests_grid_metadata_LDADD = $(TEST_LIBS)
tests_grid_read_LDADD = $(TEST_LIBS)
tests_grid_shapes_LDADD = $(TEST_LIBS)
tests_grid_statistics_LDADD = $(TEST_LIBS)
