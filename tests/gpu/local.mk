# Tests that need a real GPU, and skip without one. See docs/multi-gpu.md.

check_LTLIBRARIES += tests/gpu/libgpu.la
tests_gpu_libgpu_la_SOURCES = tests/gpu/gpu.c tests/gpu/gpu.h tests/gpu/job.c tests/gpu/job.h
GPU_TEST_LIBS = tests/gpu/libgpu.la tests/io/libfiles.la $(TEST_LIBS)

GPU_TESTS = tests/gpu/managed tests/gpu/overflow
tests_gpu_managed_LDADD = $(GPU_TEST_LIBS)
tests_gpu_overflow_LDADD = $(GPU_TEST_LIBS)

CUDA_KERNELS += tests/gpu/user_kernels.cu
if HAVE_CUDA
tests_gpu_libgpu_la_SOURCES += tests/gpu/field.h tests/gpu/launch.c tests/gpu/launch.h
nodist_tests_gpu_libgpu_la_SOURCES = tests/gpu/user_kernels.fatbin.c

GPU_TESTS += tests/gpu/large_fog tests/gpu/view
tests_gpu_large_fog_LDADD = $(GPU_TEST_LIBS)
tests_gpu_view_LDADD = $(GPU_TEST_LIBS)
endif

check_PROGRAMS += $(GPU_TESTS)
TESTS += $(GPU_TESTS)
