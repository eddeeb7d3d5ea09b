/* Stands in for nccl.c in a build without NCCL. */
#include "backend/cuda/cuda_backend.h"

vxs_status vxsi_nccl_load(vxsi_cuda *cuda)
{
    (void)cuda;
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan was built without NCCL");
}

void vxsi_nccl_shut_down(vxsi_cuda *cuda)
{
    (void)cuda;
}

vxs_status vxsi_nccl_communicator(vxsi_backend *backend, uint32_t unit, void **communicator)
{
    (void)unit;
    (void)communicator;
    return vxsi_nccl_load((vxsi_cuda *)backend);
}

vxs_status vxsi_nccl_all_reduce(vxsi_backend *backend, const uint32_t *devices,
                                uint64_t *const *words, uint32_t sum_count, uint32_t max_count)
{
    (void)devices;
    (void)words;
    (void)sum_count;
    (void)max_count;
    return vxsi_nccl_load((vxsi_cuda *)backend);
}

vxs_status vxsi_nccl_unique_id(vxsi_backend *backend, vxsi_nccl_id *shared_id)
{
    (void)shared_id;
    return vxsi_nccl_load((vxsi_cuda *)backend);
}

vxs_status vxsi_nccl_connect(vxsi_backend *backend, const vxsi_nccl_id *shared_id,
                             uint32_t first_unit, uint32_t all_units)
{
    (void)shared_id;
    (void)first_unit;
    (void)all_units;
    return vxsi_nccl_load((vxsi_cuda *)backend);
}

vxs_status vxsi_nccl_transfer(vxsi_backend *backend, const vxsi_transfer *transfers, size_t count)
{
    (void)transfers;
    (void)count;
    return vxsi_nccl_load((vxsi_cuda *)backend);
}
