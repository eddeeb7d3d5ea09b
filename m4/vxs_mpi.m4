# VXS_MPI
# Only the companion library and the command link MPI, so its flags stay out of LIBS.
AC_DEFUN([VXS_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--without-mpi], [leave out libvoxspan-mpi and the command's --mpi])],
  [], [with_mpi=auto])
AC_ARG_VAR([MPI_CPPFLAGS], [finds mpi.h; by default, pkg-config is asked about mpi-c])
AC_ARG_VAR([MPI_LIBS], [links MPI; the same default])
vxs_mpi_summary=no
AS_IF([test "$with_mpi" != no],
  [: "${MPI_CPPFLAGS=$(pkg-config --cflags mpi-c 2>/dev/null | sed 's/\(^\| \)-I/\1-isystem /g')}"
   : "${MPI_LIBS=$(pkg-config --libs mpi-c 2>/dev/null)}"
   vxs_saved_cppflags=$CPPFLAGS vxs_saved_libs=$LIBS
   CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS" LIBS="$MPI_LIBS $LIBS"
   AC_MSG_CHECKING([for MPI 3])
   AC_LINK_IFELSE(
     [AC_LANG_PROGRAM([[#include <mpi.h>]],
        [[return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, 0);]])],
     [vxs_mpi_summary=yes
      AC_DEFINE([HAVE_MPI], [1], [Define to 1 to run the command across MPI ranks.])],
     [VXS_MISSING([mpi], [MPI is missing; --mpi needs it: install libopenmpi-dev and pkgconf])])
   AC_MSG_RESULT([$vxs_mpi_summary])
   CPPFLAGS=$vxs_saved_cppflags LIBS=$vxs_saved_libs])
AM_CONDITIONAL([HAVE_MPI], [test "$vxs_mpi_summary" = yes])
])
