#include "gpu.h"

vxs_device_mesh_options test_gpu_options(uint32_t split)
{
    static const int first_gpu[] = {0};
    return SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CUDA,
                 .placement = VXS_PLACEMENT_PEER, .gpu_count = 1, .gpus = first_gpu,
                 .split = split);
}

vxs_device_mesh *test_gpu(vxs_device_mesh_options options)
{
    vxs_device_mesh *device_mesh = NULL;
    vxs_status status = vxs_device_mesh_create(&options, &device_mesh);
    if (status == VXS_ERROR_UNSUPPORTED) {
        test_skip(vxs_last_error());
    }
    CHECK_OK(status);
    return test_own_device_mesh(device_mesh);
}

vxs_device_info test_describe_device(vxs_device_mesh *device_mesh, uint32_t device)
{
    vxs_device_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_device_mesh_describe_device(device_mesh, device, &info));
    return info;
}
