/* What a renderer calls, in the C that is also C++ and CUDA. It is only compiled. */
#include <voxspan/view.h>

#ifdef __CUDACC__
#define ENTRY extern "C" __global__
#else
#define ENTRY
void use_view(vxs_view view, vxs_ray ray, float *results);
#endif

ENTRY void use_view(vxs_view view, vxs_ray ray, float *results)
{
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_hit hit = vxs_ray_hit(&view, ray, 0);
    *results++ = hit.normal.x;
    vxs_walk_begin(&walk, &view, vxs_ray_of(vxs_ray_at(ray, hit.t), ray.direction));
    while (vxs_walk_next(&walk, &segment)) {
        vxs_position at = vxs_ray_segment_at(&segment, segment.length / 2);
        *results++ = vxs_sample_vector(&walk.accessor, at, VXS_INTERPOLATION_NEAREST).y;
        *results++ = (float)vxs_map_to_world(&view.map, vxs_position_index(at)).z;
        *results++ =
            (float)vxs_accessor_is_active(&walk.accessor, vxs_view_locate(&view, ray.origin).voxel);
    }
    vxs_medium media[2];
    vxs_media_segment shared;
    vxs_medium_begin(&media[0], &view, ray);
    vxs_medium_begin_moving(&media[1], &view, &view, &view, ray, 0.5);
    while (vxs_media_next(media, 2, &shared)) {
        *results++ = vxs_medium_sample(&media[1], shared.length / 2) / shared.majorant;
    }
}
