AC_PREREQ([2.70])
AC_INIT([Voxspan], [0.2.0], [], [voxspan])
AC_CONFIG_SRCDIR([include/voxspan/voxspan.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

dnl The CUDA rules need GNU make, hence -Wno-portability.
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Libtool's current:revision:age, for both libraries. Raise current, which is the soname's number,
dnl in each release that changes a public struct or the layout of a view.
AC_SUBST([VXS_LIBRARY_VERSION], [1:0:0])

dnl Line numbers serve a backtrace. Tracking variables too makes kernels half as slow again to compile.
: ${CFLAGS="-O2 -g1"}
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_AWK
LT_INIT([pic-only])
AC_SUBST([enable_shared])
AC_SUBST([enable_static])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_CONDITIONAL([BUILD_SHARED], [test "$enable_shared" = yes])

VXS_COMPILER_FLAGS
VXS_REQUIRED_LIBRARIES
VXS_BLOSC
VXS_ISAL
VXS_NIFTI
VXS_TIFF
VXS_PNG
VXS_3MF
VXS_GLTF
VXS_STATIC_LINKING
VXS_CUDA
VXS_NCCL
VXS_MPI
VXS_PYTHON_OPENVDB
AC_ARG_VAR([PYTHON], [the Python that builds and tests the package])
AC_SUBST([PYTHON], [${PYTHON:-${PYTHON_OPENVDB:-python3}}])

AC_CONFIG_FILES([Makefile voxspan.pc lib/mpi/voxspan-mpi.pc])
AC_OUTPUT

AS_ECHO(["
Voxspan $PACKAGE_VERSION
  prefix              $prefix
  compiler            $CC $CFLAGS
  libraries           shared: $enable_shared, static: $enable_static
  warnings as errors  $enable_werror
  blosc               $vxs_blosc_summary
  ISA-L               $vxs_isal_summary
  NIfTI               $vxs_nifti_summary
  TIFF                $vxs_tiff_summary
  PNG                 $vxs_png_summary
  3MF                 $vxs_3mf_summary
  glTF                $vxs_gltf_summary
  CUDA                $vxs_cuda_summary
  NCCL                $vxs_nccl_summary
  MPI                 $vxs_mpi_summary
  OpenVDB for tests   ${PYTHON_OPENVDB:-no (the tests that need it will skip)}
"])
