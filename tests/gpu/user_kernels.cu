/* Kernels such as an application writes, on the public view.h alone. */
#include "field.h"

static __device__ uint64_t thread_number()
{
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void paint_field(const vxs_coord *origins, float *elements, uint64_t count,
                                       int32_t low)
{
    uint64_t element = thread_number();
    if (element < count) {
        elements[element] = field_element(origins, element, low);
    }
}

/* Each thread reads a run of coordinates through one accessor. */
extern "C" __global__ void read_runs(const __grid_constant__ vxs_view view, const vxs_coord *coords,
                                     uint32_t run_count, uint32_t run_length, float *values,
                                     uint8_t *active)
{
    uint64_t run = thread_number();
    if (run >= run_count) {
        return;
    }
    vxs_accessor accessor = vxs_accessor_of(&view);
    for (uint64_t i = run * run_length; i < (run + 1) * run_length; i++) {
        active[i] = (uint8_t)vxs_accessor_is_active(&accessor, coords[i]);
        for (uint32_t channel = 0; channel < view.channel_count; channel++) {
            values[i * view.channel_count + channel] =
                vxs_accessor_float(&accessor, channel, coords[i]);
        }
    }
}
