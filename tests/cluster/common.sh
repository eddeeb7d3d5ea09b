#!/bin/bash
# What the tests across MPI ranks share. The ranks all run on this machine.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

grep -q 'define HAVE_MPI' "${top_builddir:?}/config.h" || skip_all "this build has no MPI"
command -v mpirun >/dev/null || skip_all "no mpirun"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 \
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm=isolated \
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0 HWLOC_COMPONENTS=-gl,-opencl
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # MPI keeps what it allocates

# launch WORD...: a hang becomes a failure.
launch() {
    timeout 300 mpirun --quiet "$@" </dev/null
}

# ranks N WORD...
ranks() {
    launch -n "$1" "$VOXSPAN" --mpi "${@:2}"
}

launch -n 2 true 2>"$err" || skip_all "mpirun cannot start any program here"
