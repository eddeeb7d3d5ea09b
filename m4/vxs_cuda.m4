# The CUDA driver and NCCL are loaded at run time, so only nvcc and two headers are looked for.

# VXS_FIND_HEADER(HEADER, DIRECTORIES, IF-FOUND, IF-NOT)
# Adds the first of the directories that holds the header to CUDA_CPPFLAGS, or else relies on the
# compiler's own search path. Naming /usr/include would disturb the order of that path.
AC_DEFUN([VXS_FIND_HEADER], [
for vxs_directory in $2; do
  AS_IF([test -f "$vxs_directory/$1" && test "$vxs_directory" != /usr/include],
    [AS_CASE(["$CUDA_CPPFLAGS "], [*" $vxs_directory "*], [],
       [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $vxs_directory"])
     break])
done
vxs_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CUDA_CPPFLAGS $CPPFLAGS"
AC_CHECK_HEADER([$1], [vxs_found=yes], [vxs_found=no])
CPPFLAGS=$vxs_saved_CPPFLAGS
AS_IF([test $vxs_found = yes], [$3], [$4])
])

# VXS_NVCC_FLAGS
# Machine code for each architecture, and PTX for the last so that newer GPUs can compile it.
AC_DEFUN([VXS_NVCC_FLAGS], [
VXS_NVCCFLAGS="-std=c++17 --threads 0 -Xfatbin -compress-all --fmad=false --prec-div=true --prec-sqrt=true --ftz=false"
vxs_arch=
for vxs_arch in $with_cuda_arch; do
  VXS_NVCCFLAGS="$VXS_NVCCFLAGS -gencode arch=compute_$vxs_arch,code=sm_$vxs_arch"
done
AS_CASE([$vxs_arch], [[[0-9]]*], [],
  [AC_MSG_ERROR([--with-cuda-arch needs compute capabilities, such as "80 90"])])
VXS_NVCCFLAGS="$VXS_NVCCFLAGS -gencode arch=compute_$vxs_arch,code=compute_$vxs_arch"
AS_IF([test "$enable_werror" = yes], [VXS_NVCCFLAGS="$VXS_NVCCFLAGS -Werror all-warnings"])
AC_SUBST([VXS_NVCCFLAGS])
])

# VXS_TRY_NVCC(IF-IT-WORKS, IF-NOT)
AC_DEFUN([VXS_TRY_NVCC], [
AC_MSG_CHECKING([whether nvcc is version 12 or later and compiles for $with_cuda_arch])
cat >conftest.cu <<'EOF'
static_assert(__CUDACC_VER_MAJOR__ >= 12, "Voxspan needs CUDA 12 or later");
extern "C" __global__ void kernel() {}
EOF
vxs_found=no
AS_IF([AM_RUN_LOG([$NVCC $NVCCFLAGS $VXS_NVCCFLAGS -fatbin -o conftest.fatbin conftest.cu])],
  [vxs_found=yes])
rm -f conftest.cu conftest.fatbin
AC_MSG_RESULT([$vxs_found])
AS_IF([test $vxs_found = yes], [$1], [$2])
])

# VXS_CUDA
AC_DEFUN([VXS_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require the CUDA back end (default: if nvcc is found)])],
  [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST], [compute capabilities to compile for (default: "75 80 90 100 120", as far as nvcc knows them)])],
  [], [with_cuda_arch=default])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags, such as -ccbin g++-12])
AC_SUBST([CUDA_CPPFLAGS], [])
vxs_have_cuda=no
vxs_cuda_summary=no
AS_IF([test "$with_cuda" != no], [
  AS_CASE([$with_cuda],
    [auto|yes], [vxs_nvcc_path=$PATH$PATH_SEPARATOR/usr/local/cuda/bin],
    [vxs_nvcc_path=$with_cuda/bin])
  AC_PATH_PROG([NVCC], [nvcc], [], [$vxs_nvcc_path])
  AS_IF([test -z "$NVCC"], [VXS_MISSING([cuda], [nvcc is missing])], [
    vxs_cuda_root=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
    vxs_cuda_includes="$vxs_cuda_root/include $vxs_cuda_root/targets/*/include"
    AS_IF([test "$with_cuda_arch" = default], [
      with_cuda_arch="75 80 90"
      for vxs_arch in 100 120; do
        AS_IF(["$NVCC" --list-gpu-code 2>/dev/null | grep -qx sm_$vxs_arch],
          [with_cuda_arch="$with_cuda_arch $vxs_arch"])
      done])
    VXS_NVCC_FLAGS
    VXS_TRY_NVCC(
      [VXS_FIND_HEADER([cuda.h], [$vxs_cuda_includes],
        [vxs_have_cuda=yes], [VXS_MISSING([cuda], [cuda.h is missing])])],
      [VXS_MISSING([cuda], [$NVCC cannot compile a kernel; see config.log])])])])
AS_IF([test $vxs_have_cuda = yes],
  [vxs_cuda_summary="yes ($NVCC, architectures $with_cuda_arch)"
   AC_DEFINE([HAVE_CUDA], [1], [Define to 1 to build the CUDA back end.])])
AM_CONDITIONAL([HAVE_CUDA], [test $vxs_have_cuda = yes])
])

# VXS_NCCL
AC_DEFUN([VXS_NCCL], [
AC_ARG_WITH([nccl],
  [AS_HELP_STRING([--with-nccl@<:@=DIR@:>@], [require NCCL's header (default: use it if found)])],
  [], [with_nccl=auto])
vxs_nccl_summary=no
AS_CASE([$with_nccl],
  [auto|yes], [vxs_nccl_includes=$vxs_cuda_includes],
  [vxs_nccl_includes=$with_nccl/include])
AS_IF([test "$with_nccl" = no], [],
  [test $vxs_have_cuda = no], [VXS_MISSING([nccl], [it needs CUDA])],
  [VXS_FIND_HEADER([nccl.h], [$vxs_nccl_includes],
    [vxs_nccl_summary=yes
     AC_DEFINE([HAVE_NCCL], [1], [Define to 1 to combine reductions with NCCL.])],
    [VXS_MISSING([nccl], [nccl.h is missing])])])
AM_CONDITIONAL([HAVE_NCCL], [test "$vxs_nccl_summary" = yes])
])
