/* Kernels such as an application writes, on the public view.h alone. */
#include "field.h"

#include <voxspan/view.h>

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

/* Looks down the x axis from a square of points, 64 to a side. */
extern "C" __global__ void cast_square(const __grid_constant__ vxs_view view, vxs_ray *rays)
{
    uint64_t i = thread_number();
    vxs_ray ray =
        vxs_ray_of(vxs_double3_of(-90, i / 64 - 31.7, i % 64 - 31.2), vxs_double3_of(1, 0, 0));
    /* The ray goes on from just inside the surface. */
    ray.t_min = vxs_ray_hit(&view, ray, 0).t + 0.01;
    rays[i] = ray;
}
