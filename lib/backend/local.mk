libvoxspan_la_SOURCES += \
	lib/backend/backend.c \
	lib/backend/backend.h \
	lib/backend/cpu/areas/arithmetic.c \
	lib/backend/cpu/areas/device.c \
	lib/backend/cpu/areas/filter.c \
	lib/backend/cpu/areas/grid.c \
	lib/backend/cpu/areas/levelset.c \
	lib/backend/cpu/areas/meshing.c \
	lib/backend/cpu/areas/nanovdb.c \
	lib/backend/cpu/areas/operators.c \
	lib/backend/cpu/areas/points.c \
	lib/backend/cpu/areas/render.c \
	lib/backend/cpu/areas/sampling.c \
	lib/backend/cpu/areas/space.c \
	lib/backend/cpu/areas/topology.c \
	lib/backend/cpu/areas/trimesh.c \
	lib/backend/cpu/cpu_backend.c \
	lib/backend/cpu/entries.h \
	lib/backend/cpu/kernels.c \
	lib/backend/cpu/kernels.h \
	lib/backend/cpu/stencil.h

if HAVE_CUDA
libvoxspan_la_SOURCES += \
	lib/backend/cuda/cuda_backend.c \
	lib/backend/cuda/cuda_backend.h \
	lib/backend/cuda/driver.c \
	lib/backend/cuda/driver.h \
	lib/backend/cuda/geometry.h \
	lib/backend/cuda/library.c \
	lib/backend/cuda/library.h \
	lib/backend/cuda/managed.c \
	lib/backend/cuda/memory.c \
	lib/backend/cuda/streams.c
if HAVE_NCCL
libvoxspan_la_SOURCES += lib/backend/cuda/nccl.c
else
libvoxspan_la_SOURCES += lib/backend/cuda/nccl_absent.c
endif
endif

EXTRA_DIST += lib/backend/cuda/stencil.cuh
