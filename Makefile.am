# One Makefile for the whole tree. Each folder's fragment appends to the variables set here.

ACLOCAL_AMFLAGS = -I m4

VXS_INCLUDES = -I$(top_srcdir)/include -I$(top_srcdir)/lib
AM_CPPFLAGS = -include config.h $(VXS_INCLUDES) $(CUDA_CPPFLAGS) $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(OPENMP_CFLAGS) $(VXS_FLOAT_CFLAGS) \
	$(VXS_WARNING_CFLAGS)

# Programs take the static library, so that they run from the build tree without libtool's wrapper
# scripts, and tests can reach internal names.
AM_LDFLAGS = -static
LDADD = libvoxspan.la

pkginclude_HEADERS = \
	include/voxspan/advect.h \
	include/voxspan/arithmetic.h \
	include/voxspan/array.h \
	include/voxspan/attributes.h \
	include/voxspan/base.h \
	include/voxspan/build.h \
	include/voxspan/caches.h \
	include/voxspan/device_mesh.h \
	include/voxspan/draft.h \
	include/voxspan/editor.h \
	include/voxspan/filter.h \
	include/voxspan/grid.h \
	include/voxspan/io.h \
	include/voxspan/labels.h \
	include/voxspan/layers.h \
	include/voxspan/level_set.h \
	include/voxspan/metadata.h \
	include/voxspan/nanovdb.h \
	include/voxspan/operators.h \
	include/voxspan/point_grids.h \
	include/voxspan/quantize.h \
	include/voxspan/query.h \
	include/voxspan/read.h \
	include/voxspan/render.h \
	include/voxspan/resample.h \
	include/voxspan/shapes.h \
	include/voxspan/statistics.h \
	include/voxspan/surface.h \
	include/voxspan/tensor.h \
	include/voxspan/thickness.h \
	include/voxspan/topology.h \
	include/voxspan/transform.h \
	include/voxspan/transport.h \
	include/voxspan/trimesh.h \
	include/voxspan/view.h \
	include/voxspan/voxspan.h

viewincludedir = $(pkgincludedir)/view
viewinclude_HEADERS = \
	include/voxspan/view/accessor.h \
	include/voxspan/view/block.h \
	include/voxspan/view/codes.h \
	include/voxspan/view/compact.h \
	include/voxspan/view/corners.h \
	include/voxspan/view/hit.h \
	include/voxspan/view/layout.h \
	include/voxspan/view/media.h \
	include/voxspan/view/numbers.h \
	include/voxspan/view/ray.h \
	include/voxspan/view/sample.h \
	include/voxspan/view/skip.h \
	include/voxspan/view/space.h \
	include/voxspan/view/walk.h

uninstall-hook:
	-rmdir '$(DESTDIR)$(viewincludedir)' '$(DESTDIR)$(pkgincludedir)' '$(DESTDIR)$(cmakedir)'

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = voxspan.pc

lib_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LIBRARIES =
check_LTLIBRARIES =
noinst_HEADERS =
TESTS =
EXTRA_DIST = CHANGELOG.md bootstrap build-aux/packages.sh docs samples/demo.sh
CLEANFILES =
CUDA_KERNELS =

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export VOXSPAN='$(abs_top_builddir)/tools/voxspan' \
	PYTHON_OPENVDB='$(PYTHON_OPENVDB)' CC='$(CC)' NVCC='$(NVCC)' NVCCFLAGS='$(NVCCFLAGS)' \
	top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)';

include build-aux/cuda.mk
include build-aux/consumers.mk
include lib/local.mk
include lib/mpi/local.mk
include tools/local.mk
include python/local.mk
include samples/local.mk
include tests/local.mk
include tests/api/local.mk
include tests/bench/local.mk
include tests/build/local.mk
include tests/cluster/local.mk
include tests/docs/local.mk
include tests/gpu/local.mk
include tests/io/local.mk
include tests/io/damage/local.mk
include tests/io/dense/local.mk
include tests/io/layers/local.mk
include tests/io/nvdb/local.mk
include tests/io/scene/local.mk
include tests/io/trimesh/local.mk
include tests/io/vdb/local.mk
include tests/ops/arithmetic/local.mk
include tests/ops/caches/local.mk
include tests/ops/filter/local.mk
include tests/ops/labels/local.mk
include tests/ops/levelset/local.mk
include tests/ops/meshing/local.mk
include tests/io/nvdb/buffers/local.mk
include tests/ops/operators/local.mk
include tests/ops/infill/local.mk
include tests/ops/points/local.mk
include tests/ops/render/local.mk
include tests/ops/advect/local.mk
include tests/ops/space/local.mk
include tests/ops/topology/local.mk
include tests/ops/trimesh/local.mk
include tests/sim/local.mk
include tests/tools/local.mk
include tests/view/local.mk
