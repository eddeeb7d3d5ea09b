# VXS_COMPILER_FLAGS
# Sets VXS_WARNING_CFLAGS and VXS_FLOAT_CFLAGS, and handles --enable-werror.
AC_DEFUN([VXS_COMPILER_FLAGS], [
AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
  [], [enable_werror=no])
VXS_WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
-Wmissing-prototypes -Wformat=2 -Wundef -Wvla"
AS_IF([test "$enable_werror" = yes], [VXS_WARNING_CFLAGS="$VXS_WARNING_CFLAGS -Werror"])
AC_SUBST([VXS_WARNING_CFLAGS])

dnl Results are bit-identical across devices only under these. The last flag on a command line wins,
dnl so they follow the CFLAGS given here; Makefile.am repeats them for "make CFLAGS=...".
AC_SUBST([VXS_FLOAT_CFLAGS], ["-ffp-contract=off -fno-math-errno -fno-trapping-math"])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined __FAST_MATH__ || defined __ASSOCIATIVE_MATH__ || defined __RECIPROCAL_MATH__ || \
    defined __NO_SIGNED_ZEROS__ || __FINITE_MATH_ONLY__
#error
#endif
int exact;]])], [],
  [AC_MSG_ERROR([Voxspan needs IEEE arithmetic: remove -ffast-math, -Ofast and the like from CFLAGS])])
CFLAGS="$CFLAGS $VXS_FLOAT_CFLAGS"
])
