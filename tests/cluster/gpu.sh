#!/bin/bash
# Ranks on a real GPU, through NCCL. Each claims a host of its own, so that NCCL lets them share it.
# shellcheck source=tests/cluster/job.sh
. "${top_srcdir:?}/tests/cluster/job.sh"

have_gpu "ranks on a GPU" || { plan && exit; }
export NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_IB_DISABLE=1

# on_gpu N WORD...
on_gpu() {
    # shellcheck disable=SC2016 # each rank expands these
    launch -n "$1" sh -c 'NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK exec "$0" "$@"' \
        "$VOXSPAN" --mpi --devices cuda:0 --memory peer "${@:2}"
}

given_alone
for count in 2 4; do
    expect "$count ranks use NCCL" 0 "reductions by nccl" on_gpu "$count" devices
    same_bytes "$count GPU ranks" on_gpu "$count"
    check "  with no fall-back to the host" bash -c "! grep 'through the host' '$err'"
done

plan
