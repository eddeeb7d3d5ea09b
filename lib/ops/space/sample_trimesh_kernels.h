/* Kernels that sample one grid at a trimesh's vertices. */
#ifndef VXSI_OPS_SPACE_SAMPLE_TRIMESH_KERNELS_H
#define VXSI_OPS_SPACE_SAMPLE_TRIMESH_KERNELS_H

#include "field/mapping.h"
#include "kernel/element.h"
#include "kernel/totals.h"

/* How many voxels beyond those around it a vertex looks for an active one. */
enum { VXSI_SAMPLE_SEARCH = 3, VXSI_SAMPLED_AT_ONCE = 4 };

typedef struct vxsi_vertex_probes {
    vxs_map map;
    vxs_double3 origin;
    vxs_double3 shift; /* in voxels, to the faces of a staggered grid */
    vxs_box box;       /* a scan's, or else nearly all coordinates */
    const float *positions;
} vxsi_vertex_probes;

VXSI_FN double vxsi_clamp_index(double index, int32_t least, int32_t most)
{
    return vxsi_min_double(vxsi_max_double(index, least), most);
}

VXSI_FN vxs_position vxsi_locate_vertex(const vxsi_vertex_probes *probes, uint64_t vertex)
{
    const float *offset = probes->positions + 3 * vertex;
    vxs_double3 at =
        vxs_map_to_index(&probes->map, vxs_double3_of(probes->origin.x + (double)offset[0],
                                                      probes->origin.y + (double)offset[1],
                                                      probes->origin.z + (double)offset[2]));
    vxs_box box = probes->box;
    return vxs_position_of(
        vxs_double3_of(vxsi_clamp_index(at.x + probes->shift.x, box.min.x, box.max.x),
                       vxsi_clamp_index(at.y + probes->shift.y, box.min.y, box.max.y),
                       vxsi_clamp_index(at.z + probes->shift.z, box.min.z, box.max.z)));
}

/* It is 8 voxels wide, so its corners lie in all the cells that it meets. */
VXSI_FN vxs_box vxsi_search_box(vxs_coord voxel)
{
    const int32_t low = -VXSI_SAMPLE_SEARCH, high = VXSI_SAMPLE_SEARCH + 1;
    vxs_box box = {vxsi_coord_sum(voxel, vxs_coord_of(low, low, low)),
                   vxsi_coord_sum(voxel, vxs_coord_of(high, high, high))};
    return box;
}

typedef struct vxsi_request_vertices_args {
    vxsi_ghost_requests requests;
    vxsi_vertex_probes probes;
} vxsi_request_vertices_args;

VXSI_ITEM_KERNEL(request_vertices, const vxsi_request_vertices_args *args, uint64_t vertex)
{
    vxsi_request_box(&args->requests,
                     vxsi_search_box(vxsi_locate_vertex(&args->probes, vertex).voxel), UINT32_MAX);
}

typedef struct vxsi_sample_vertices_args {
    vxsi_totals totals; /* the vertices that found no active voxel */
    vxsi_vertex_probes probes;
    vxsi_index index;
    vxsi_span masks;
    vxsi_channel_view channels[VXSI_SAMPLED_AT_ONCE];
    char *values;
    vxs_type from_type, to_type;
    uint32_t from_size, to_size;
    uint32_t first_channel, channel_count; /* of this launch */
    uint32_t vertex_size;
    uint16_t only_active, is_nearest;
} vxsi_sample_vertices_args;

typedef struct vxsi_found_voxel {
    vxsi_ref ref;
    uint32_t offset; /* in its cell */
} vxsi_found_voxel;

VXSI_FN const void *vxsi_voxel_element(const vxsi_sample_vertices_args *args, uint32_t channel,
                                       vxsi_found_voxel voxel)
{
    const vxsi_channel_view *view = &args->channels[channel];
    size_t size = args->from_size;
    return vxsi_is_leaf(voxel.ref) ? (const char *)vxsi_span_at(&view->leaves, voxel.ref,
                                                                VXS_LEAF_VOXELS * args->from_size) +
                                         voxel.offset * size
                                   : (const char *)view->tiles + vxsi_ref_tile(voxel.ref) * size;
}

/* The weighted sums of the eight voxels around a position, and the heaviest of them. */
typedef struct vxsi_blend {
    double sums[VXSI_SAMPLED_AT_ONCE], weight, most;
    vxsi_found_voxel nearest;
} vxsi_blend;

VXSI_FN void vxsi_blend_in(const vxsi_sample_vertices_args *args, vxsi_found_voxel voxel,
                           double weight, vxsi_blend *blend)
{
    blend->weight += weight;
    if (weight >= blend->most) {
        blend->most = weight;
        blend->nearest = voxel;
    }
    VXSI_UNROLL
    for (uint32_t c = 0; c < VXSI_SAMPLED_AT_ONCE; c++) {
        if (c < args->channel_count && !args->is_nearest) {
            blend->sums[c] +=
                weight * vxsi_element_number(vxsi_voxel_element(args, c, voxel), args->from_type);
        }
    }
}

VXSI_FN double vxsi_corner_weight(vxs_float3 offset, uint32_t corner)
{
    return (corner & 4 ? (double)offset.x : 1 - (double)offset.x) *
           (corner & 2 ? (double)offset.y : 1 - (double)offset.y) *
           (corner & 1 ? (double)offset.z : 1 - (double)offset.z);
}

VXSI_FN void vxsi_blend_corners(const vxsi_sample_vertices_args *args, vxs_position at,
                                vxsi_blend *blend)
{
    vxs_coord high = vxsi_coord_after(at.voxel);
    uint32_t apart = vxsi_axes_apart(at.voxel, high);
    vxsi_ref own = vxsi_index_find(&args->index, at.voxel);
    VXSI_ROLLED
    for (uint32_t corner = 0; corner < 8; corner++) {
        vxs_coord xyz = vxsi_box_corner(at.voxel, high, corner);
        vxsi_found_voxel voxel = {corner & apart ? vxsi_index_find(&args->index, xyz) : own,
                                  (uint32_t)((xyz.x & 7) << 6 | (xyz.y & 7) << 3 | (xyz.z & 7))};
        double weight = vxsi_corner_weight(at.offset, corner);
        if (weight > 0 &&
            (!args->only_active ||
             vxsi_cell_states(&args->masks, voxel.ref, voxel.offset >> 6) >> (voxel.offset & 63) &
                 1)) {
            vxsi_blend_in(args, voxel, weight, blend);
        }
    }
}

VXSI_FN float vxsi_squared_gap(vxs_position at, vxs_coord voxel)
{
    float x = (float)(voxel.x - at.voxel.x) - at.offset.x;
    float y = (float)(voxel.y - at.voxel.y) - at.offset.y;
    float z = (float)(voxel.z - at.voxel.z) - at.offset.z;
    return x * x + y * y + z * z;
}

/* Leaves the voxel as it is, and returns false, if none in the search box is active. */
VXSI_FN bool vxsi_find_nearest_active(const vxsi_sample_vertices_args *args, vxs_position at,
                                      vxsi_found_voxel *nearest)
{
    const float none = 1000;
    vxs_box box = vxsi_search_box(at.voxel);
    vxsi_lattice cells = vxsi_lattice_over(box, 3, false);
    float least = none;
    for (uint32_t i = 0; i < vxsi_lattice_count(&cells); i++) {
        vxs_coord origin = vxsi_lattice_point(&cells, i);
        vxsi_ref ref = vxsi_index_find(&args->index, origin);
        VXSI_ROLLED
        for (uint32_t x = 0; x < 8; x++) {
            uint64_t bits = vxsi_cell_states(&args->masks, ref, x);
            for (bits &= bits ? vxsi_slab_in_box(box, origin, x) : 0; bits; bits &= bits - 1) {
                vxsi_found_voxel voxel = {ref, 64 * x + vxsi_lowest_bit(bits)};
                float gap = vxsi_squared_gap(at, vxsi_voxel_coord(origin, voxel.offset));
                *nearest = gap < least ? voxel : *nearest;
                least = vxsi_min(gap, least);
            }
        }
    }
    return least < none;
}

VXSI_ITEM_KERNEL(sample_vertices, const vxsi_sample_vertices_args *args, uint64_t vertex)
{
    vxs_position at = vxsi_locate_vertex(&args->probes, vertex);
    vxsi_blend blend = {{0, 0, 0, 0}, 0, 0, {VXSI_REF_BACKGROUND, 0}};
    vxsi_blend_corners(args, at, &blend);
    if (blend.weight == 0 && !vxsi_find_nearest_active(args, at, &blend.nearest)) {
        vxsi_total_add(&args->totals, vertex, 0, args->first_channel == 0);
    }
    VXSI_UNROLL
    for (uint32_t c = 0; c < VXSI_SAMPLED_AT_ONCE; c++) {
        if (c < args->channel_count) {
            char *to = args->values + vertex * args->vertex_size +
                       (size_t)(args->first_channel + c) * args->to_size;
            const void *nearest = vxsi_voxel_element(args, c, blend.nearest);
            if (args->is_nearest) {
                vxsi_element_copy(to, nearest, args->to_size);
            } else {
                double mean = blend.weight > 0 ? blend.sums[c] / blend.weight
                                               : vxsi_element_number(nearest, args->from_type);
                vxsi_element_cast(to, args->to_type, &mean, VXS_TYPE_DOUBLE);
            }
        }
    }
}

#endif
