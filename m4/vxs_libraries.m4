# VXS_REQUIRED_LIBRARIES
# Finds OpenMP and adds the libraries that every build needs to LIBS.
AC_DEFUN([VXS_REQUIRED_LIBRARIES], [
AC_OPENMP
AS_IF([test "${ac_cv_prog_c_openmp:-unsupported}" = unsupported],
  [AC_MSG_ERROR([Voxspan needs a C compiler with OpenMP (for clang, install libomp-dev)])])
AC_SEARCH_LIBS([fesetmode], [m], [], [AC_MSG_ERROR([Voxspan needs a libm with fesetmode (glibc 2.25)])])
AC_SEARCH_LIBS([pthread_create], [pthread], [], [AC_MSG_ERROR([Voxspan needs POSIX threads])])
AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([Voxspan needs dlopen])])
VXS_FIND_LIBRARY([zlib.h], [z], [compress2], [],
  [AC_MSG_ERROR([Voxspan needs zlib (install zlib1g-dev)])])
])

# VXS_FIND_LIBRARY(HEADER, LIBRARY, FUNCTION, IF-FOUND, IF-NOT)
AC_DEFUN([VXS_FIND_LIBRARY], [
vxs_found=no
AC_CHECK_HEADER([$1], [AC_CHECK_LIB([$2], [$3], [vxs_found=yes LIBS="-l$2 $LIBS"])])
AS_IF([test $vxs_found = yes], [$4], [$5])
])

# VXS_MISSING(OPTION, REASON)
# Stops if --with-OPTION was asked for; otherwise keeps the reason for the summary.
AC_DEFUN([VXS_MISSING], [
AS_IF([test "$with_$1" != auto], [AC_MSG_ERROR([--with-$1 was given, but $2])])
vxs_$1_summary="no ($2)"
])

# VXS_BLOSC
AC_DEFUN([VXS_BLOSC], [
AC_ARG_WITH([blosc],
  [AS_HELP_STRING([--without-blosc], [leave out blosc, the codec of most .vdb files])],
  [], [with_blosc=auto])
vxs_blosc_summary=no
AS_IF([test "$with_blosc" != no],
  [VXS_FIND_LIBRARY([blosc.h], [blosc], [blosc_compress_ctx],
    [vxs_blosc_summary=yes
     AC_DEFINE([HAVE_BLOSC], [1], [Define to 1 to read and write blosc chunks.])],
    [VXS_MISSING([blosc], [c-blosc is missing; most .vdb files need it: install libblosc-dev])])])
])

# VXS_ISAL
AC_DEFUN([VXS_ISAL], [
AC_ARG_WITH([isal],
  [AS_HELP_STRING([--without-isal], [leave out ISA-L, and read gzip data with the slower zlib])],
  [], [with_isal=auto])
vxs_isal_summary=no
AS_IF([test "$with_isal" != no],
  [VXS_FIND_LIBRARY([isa-l/igzip_lib.h], [isal], [isal_inflate_reset],
    [vxs_isal_summary=yes
     AC_DEFINE([HAVE_ISAL], [1], [Define to 1 to inflate streams with ISA-L.])],
    [VXS_MISSING([isal], [ISA-L is missing; it reads gzip faster: install libisal-dev])])])
])

# VXS_NIFTI
# nifticlib's headers include each other by bare name, so their own folder must be on the path.
AC_DEFUN([VXS_NIFTI], [
AC_ARG_WITH([nifti],
  [AS_HELP_STRING([--without-nifti], [leave out nifticlib, and with it .nii and .nii.gz files])],
  [], [with_nifti=auto])
AC_ARG_VAR([NIFTI_CPPFLAGS], [finds nifti2_io.h; the default is -isystem /usr/include/nifti])
vxs_nifti_summary=no
AS_IF([test "$with_nifti" != no],
  [: "${NIFTI_CPPFLAGS=-isystem /usr/include/nifti}"
   vxs_saved_cppflags=$CPPFLAGS
   CPPFLAGS="$CPPFLAGS $NIFTI_CPPFLAGS"
   VXS_FIND_LIBRARY([nifti2_io.h], [nifti2], [nifti_convert_nim2n2hdr],
    [vxs_nifti_summary=yes
     LIBS="-lnifti2 -lznz ${LIBS#-lnifti2 }"
     AC_DEFINE([HAVE_NIFTI], [1], [Define to 1 to read and write NIfTI files.])],
    [VXS_MISSING([nifti], [nifticlib is missing; .nii files need it: install libnifti2-dev])])
   CPPFLAGS=$vxs_saved_cppflags])
])

# VXS_TIFF
# Before 4.5, libtiff's messages went to handlers that the whole process shares.
AC_DEFUN([VXS_TIFF], [
AC_ARG_WITH([tiff],
  [AS_HELP_STRING([--without-tiff], [leave out libtiff, and with it TIFF stacks])],
  [], [with_tiff=auto])
vxs_tiff_summary=no
AS_IF([test "$with_tiff" != no],
  [VXS_FIND_LIBRARY([tiffio.h], [tiff], [TIFFClientOpenExt],
    [vxs_tiff_summary=yes
     AC_DEFINE([HAVE_TIFF], [1], [Define to 1 to read and write TIFF stacks.])],
    [VXS_MISSING([tiff], [libtiff 4.5 or later is missing; .tif files need it: install libtiff-dev])])])
])

# VXS_PNG
AC_DEFUN([VXS_PNG], [
AC_ARG_WITH([png],
  [AS_HELP_STRING([--without-png], [leave out libpng, and with it the writing of pictures])],
  [], [with_png=auto])
vxs_png_summary=no
AS_IF([test "$with_png" != no],
  [VXS_FIND_LIBRARY([png.h], [png], [png_image_write_to_memory],
    [vxs_png_summary=yes
     AC_DEFINE([HAVE_PNG], [1], [Define to 1 to write PNG files.])],
    [VXS_MISSING([png], [libpng is missing; render and --slice need it: install libpng-dev])])])
])

# VXS_3MF
AC_DEFUN([VXS_3MF], [
AC_ARG_WITH([3mf],
  [AS_HELP_STRING([--without-3mf], [leave out libzip and expat, and with them .3mf files])],
  [], [with_3mf=auto])
vxs_3mf_summary=no
AS_IF([test "$with_3mf" != no],
  [vxs_saved_libs=$LIBS
   VXS_FIND_LIBRARY([zip.h], [zip], [zip_open_from_source],
    [VXS_FIND_LIBRARY([expat.h], [expat], [XML_ParserCreate_MM],
      [vxs_3mf_summary=yes
       AC_DEFINE([HAVE_3MF], [1], [Define to 1 to read and write 3MF files.])],
      [LIBS=$vxs_saved_libs
       VXS_MISSING([3mf], [expat is missing; .3mf files need it: install libexpat1-dev])])],
    [VXS_MISSING([3mf], [libzip is missing; .3mf files need it: install libzip-dev])])])
])

# VXS_GLTF
AC_DEFUN([VXS_GLTF], [
AC_ARG_WITH([gltf],
  [AS_HELP_STRING([--without-gltf], [leave out Jansson, and with it .gltf and .glb files])],
  [], [with_gltf=auto])
vxs_gltf_summary=no
AS_IF([test "$with_gltf" != no],
  [VXS_FIND_LIBRARY([jansson.h], [jansson], [json_load_callback],
    [vxs_gltf_summary=yes
     AC_DEFINE([HAVE_GLTF], [1], [Define to 1 to read and write glTF files.])],
    [VXS_MISSING([gltf], [Jansson is missing; .gltf and .glb files need it: install libjansson-dev])])])
])

# VXS_STATIC_LINKING
# Sets VXS_PRIVATE_LIBS to what a program needs beside libvoxspan.a, and VXS_LINKS_STATICALLY to
# whether that suffices for cc -static. Debian has no archive of libzip or ISA-L, so such libraries
# are named as -lvoxspan-optional: an ordinary link finds a linker script that lists them, and
# cc -static finds an archive of stand-ins.
AC_DEFUN([VXS_STATIC_LINKING], [
dnl To gcc, -fopenmp means a runtime that lacks the functions that clang's code calls.
vxs_openmp_libs=$OPENMP_CFLAGS
AS_IF([vxs_directory=$($CC -print-resource-dir 2>/dev/null) && test -f "$vxs_directory/../../libomp.so"],
  [vxs_openmp_libs="-L$(cd "$vxs_directory/../.." && pwd) -lomp"])
vxs_search_path=
for vxs_flag in $LDFLAGS; do
  AS_CASE([$vxs_flag], [-L*], [vxs_search_path="$vxs_search_path$vxs_flag "])
done

dnl A distribution's libblosc.a leaves its codecs to other libraries, and blosc.pc does not name them.
dnl Those of libtiff.a are in its .pc file, but for the C++ library that some of them need.
vxs_tiff_codecs=
AS_IF([test "$vxs_tiff_summary" = yes],
  [vxs_tiff_codecs="$(${PKG_CONFIG:-pkg-config} --static --libs libtiff-4 2>/dev/null) "])
AC_MSG_CHECKING([whether programs can be linked with -static])
vxs_saved_libs=$LIBS vxs_codecs= vxs_archived=" $LIBS " vxs_shared_only=
AC_SUBST([VXS_DEPENDENCY_LIBS], ["$vxs_search_path$LIBS $vxs_openmp_libs -pthread"])
VXS_FIND_ARCHIVE([$vxs_isal_summary], [isal], [isal_inflate])
VXS_FIND_ARCHIVE([$vxs_3mf_summary], [zip], [zip_open_from_source])
AC_SUBST([VXS_LINKS_STATICALLY], [no])
for vxs_try in "" "-llz4 -lzstd" "-llz4 -lzstd -lsnappy -lstdc++ -lm"; do
  vxs_try=$vxs_tiff_codecs$vxs_try
  LIBS="-static $vxs_archived $vxs_try $vxs_openmp_libs -pthread"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[char blosc_init(void), TIFFClientOpenExt(void);]], [[
#ifdef HAVE_BLOSC
blosc_init();
#endif
#ifdef HAVE_TIFF
TIFFClientOpenExt();
#endif]])], [VXS_LINKS_STATICALLY=yes vxs_codecs=${vxs_try:+$vxs_try }; break])
done
LIBS=$vxs_saved_libs
AS_IF([test $VXS_LINKS_STATICALLY,$enable_static = yes,yes],
  [vxs_private="$vxs_archived${vxs_shared_only:+-lvoxspan-optional }"],
  [vxs_private="$LIBS " vxs_shared_only=])
AC_MSG_RESULT([$VXS_LINKS_STATICALLY${vxs_shared_only:+, without$vxs_shared_only}])
AC_SUBST([VXS_PRIVATE_LIBS], ["$vxs_search_path$vxs_private$vxs_codecs$vxs_openmp_libs -pthread"])
AC_SUBST([VXS_SHARED_ONLY_LIBS], [$vxs_shared_only])
AM_CONDITIONAL([NEEDS_STAND_INS], [test -n "$vxs_shared_only"])
])

# VXS_FIND_ARCHIVE(IS-USED, LIBRARY, FUNCTION)
# Adds what the library's archive needs to vxs_archived, or moves it from there to vxs_shared_only.
AC_DEFUN([VXS_FIND_ARCHIVE], [
AS_IF([test "$1" = yes],
  [vxs_try=$(${PKG_CONFIG:-pkg-config} --static --libs lib$2 2>/dev/null)
   LIBS="-static -l$2 $vxs_try -lz -pthread"
   AC_LINK_IFELSE([AC_LANG_CALL([], [$3])],
     [vxs_archived="$vxs_archived$vxs_try "],
     [vxs_archived=$(echo "$vxs_archived" | sed 's/ -l$2 / /')
      vxs_shared_only="$vxs_shared_only -l$2"])])
])

# VXS_PYTHON_OPENVDB
# A distribution's OpenVDB module belongs to its own Python, which need not be first on the PATH.
AC_DEFUN([VXS_PYTHON_OPENVDB], [
AC_ARG_VAR([PYTHON_OPENVDB], [a Python with pyopenvdb and numpy, the tests' reference])
AC_MSG_CHECKING([for a Python with pyopenvdb and numpy])
AS_IF([test -z "${PYTHON_OPENVDB+set}"],
  [for vxs_python in python3 /usr/bin/python3; do
     AS_IF([$vxs_python -c 'import numpy, pyopenvdb' >&AS_MESSAGE_LOG_FD 2>&1],
       [PYTHON_OPENVDB=$(command -v $vxs_python); break])
   done])
AC_MSG_RESULT([${PYTHON_OPENVDB:-no}])
])
