# Small complete programs. Empty link flags make them use the shared library, as users' do.

check_PROGRAMS += samples/blur_file samples/hollow_part samples/levelset_pipeline
samples_blur_file_LDFLAGS =
samples_hollow_part_LDFLAGS =
samples_levelset_pipeline_LDFLAGS =

# tests/build/renderers.sh builds these against the installed library.
EXTRA_DIST += samples/path_tracer.c samples/ray_caster.cu

# This one keeps the static library, so that it can be copied alone to a machine with GPUs.
CUDA_KERNELS += samples/saxpy_kernel.cu
if HAVE_CUDA
check_PROGRAMS += samples/saxpy
samples_saxpy_SOURCES = samples/saxpy.c samples/saxpy.h
nodist_samples_saxpy_SOURCES = samples/saxpy_kernel.fatbin.c
endif
