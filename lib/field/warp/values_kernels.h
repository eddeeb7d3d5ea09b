/* The values and states of a resampled grid's leaves. */
#ifndef VXSI_FIELD_WARP_VALUES_KERNELS_H
#define VXSI_FIELD_WARP_VALUES_KERNELS_H

#include "field/warp/window.h"
#include "kernel/element.h"

typedef struct vxsi_request_warped_args {
    vxsi_ghost_requests requests;
    vxsi_warp warp;
    const vxs_coord *origins;
} vxsi_request_warped_args;

/* What a leaf's samples read. Samplers also read the next voxels when those have no weight. */
VXSI_FN vxsi_bbox vxsi_warp_reads(const vxsi_warp *warp, vxs_coord origin)
{
    vxsi_bbox bbox = vxsi_warp_sources(warp, origin, 8);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        bbox.high[axis] += warp->interpolation != VXS_INTERPOLATION_NEAREST;
    }
    return bbox;
}

VXSI_FN void vxsi_request_bbox(const vxsi_ghost_requests *requests, vxsi_bbox bbox)
{
    vxsi_lattice cells = vxsi_lattice_over(vxsi_bbox_box(bbox, 1), 3, false);
    for (uint64_t cell = 0; cell < vxsi_lattice_count(&cells); cell++) {
        vxsi_request_ghost(requests,
                           vxsi_index_find(&requests->index, vxsi_lattice_point(&cells, cell)));
    }
}

/* Only labels are shrunk in one step, which may skip most of the cells around their samples. */
VXSI_ITEM_KERNEL(request_warped, const vxsi_request_warped_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_bbox bbox = vxsi_warp_reads(&args->warp, origin);
    bool skips = false;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        skips |= bbox.high[axis] - bbox.low[axis] > 2 * VXSI_WINDOW_SIDE;
    }
    skips &= args->warp.interpolation == VXS_INTERPOLATION_NEAREST;
    for (uint32_t i = 0; i < (skips ? VXS_LEAF_VOXELS : 1U); i++) {
        vxsi_request_bbox(&args->requests,
                          skips ? vxsi_warp_sources(&args->warp, vxsi_voxel_coord(origin, i), 1)
                                : bbox);
    }
}

typedef struct vxsi_warp_leaves_args {
    vxsi_warp warp;
    vxsi_index index;
    vxsi_channel_view source;
    vxsi_span source_masks;
    const vxs_coord *origins;
    float *leaves;
    vxs_mask *masks; /* NULL if the states are not wanted */
    bool adds_states;
} vxsi_warp_leaves_args;

typedef struct vxsi_warped {
    float value;
    bool active;
} vxsi_warped;

/* On a voxel's centre, and beside what is not finite, the sample is the nearest voxel. */
VXSI_FN vxsi_warped vxsi_warp_sample(const vxsi_warp_leaves_args *args, vxs_accessor *accessor,
                                     vxs_position at, vxs_interpolation interpolation)
{
    vxsi_warped sample = {INFINITY, false};
    if (interpolation != VXS_INTERPOLATION_NEAREST && at.offset.x + at.offset.y + at.offset.z > 0) {
        sample.value = vxs_sample(accessor, 0, at, interpolation);
    }
    if (!(fabsf(sample.value) <= FLT_MAX)) {
        sample.value = vxs_sample_nearest(accessor, 0, at);
    }
    sample.active =
        args->masks && vxsi_sample_is_active(accessor, &args->source_masks, at, interpolation);
    return sample;
}

/* A frustum's voxels change in width, so its filter across them is made for each sample. */
VXSI_FN vxsi_warped vxsi_warp_tent_sample(const vxsi_warp_leaves_args *args, vxs_accessor *accessor,
                                          vxs_position at, double spread)
{
    double wide = vxsi_warp_tent(&args->warp, 0, spread);
    double high = vxsi_warp_tent(&args->warp, 1, spread);
    vxsi_warped mean = {0, false};
    double sum = 0;
    double total = 0;
    for (int32_t x = -vxsi_tent_radius(wide); x <= vxsi_tent_radius(wide); x++) {
        for (int32_t y = -vxsi_tent_radius(high); y <= vxsi_tent_radius(high); y++) {
            vxs_position tap = at;
            if (vxsi_coord_move(&tap.voxel, vxs_coord_of(x, y, 0), 1)) {
                vxsi_warped one = vxsi_warp_sample(args, accessor, tap, args->warp.interpolation);
                double weight = (wide - fabs((double)x)) * (high - fabs((double)y));
                sum += weight * (double)one.value;
                total += weight;
                mean.active |= one.active;
            }
        }
    }
    mean.value = vxsi_canonical((float)(sum / total));
    return mean;
}

/* Samples 32 voxels of a leaf, and gives their states. */
VXSI_FN uint32_t vxsi_sample_through_index(const vxsi_warp_leaves_args *args,
                                           vxs_accessor *accessor, vxs_coord origin, uint32_t first,
                                           bool tapers, vxs_interpolation interpolation,
                                           float *values)
{
    bool nearest = interpolation == VXS_INTERPOLATION_NEAREST;
    uint64_t states = 0;
    VXSI_TEAM_FOR (i, 32) {
        double spread;
        vxs_double3 point =
            vxsi_warp_point(&args->warp, tapers, vxsi_voxel_coord(origin, first + i), &spread);
        vxsi_warped sample = {*(const float *)args->source.tiles, false};
        if (vxsi_warp_reaches(point, nearest)) {
            vxs_position at = vxsi_warp_position(point, nearest);
            sample = tapers ? vxsi_warp_tent_sample(args, accessor, at, spread)
                            : vxsi_warp_sample(args, accessor, at, interpolation);
        }
        values[i] = sample.value;
        states |= vxsi_team_ballot(sample.active, i);
    }
    return (uint32_t)states;
}

VXSI_FN void vxsi_warp_leaf(const vxsi_warp_leaves_args *args, uint64_t leaf, bool tapers,
                            vxs_interpolation interpolation)
{
    vxs_accessor accessor = vxsi_accessor_over(&args->index, &args->source);
    vxs_coord origin = args->origins[leaf];
    vxsi_window window;
    bool has_window = VXSI_LANES == 1 && !tapers &&
                      vxsi_window_fill(&window, &accessor, args->masks ? &args->source_masks : NULL,
                                       vxsi_warp_reads(&args->warp, origin));
    if (has_window) {
        vxsi_window_aim(&window, &args->warp, origin, interpolation == VXS_INTERPOLATION_NEAREST);
    }
    VXSI_ROLLED
    for (uint32_t first = 0; first < VXS_LEAF_VOXELS; first += 32) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + first;
        uint32_t states = 0;
        if (!has_window || !vxsi_sample_window(&window, &args->warp, origin, first, interpolation,
                                               values, args->masks ? &states : NULL)) {
            states = vxsi_sample_through_index(args, &accessor, origin, first, tapers,
                                               interpolation, values);
        }
        if (args->masks && VXSI_LANE == 0) {
            uint64_t *word = &args->masks[leaf].words[first / 64];
            *word = (uint64_t)states << first % 64 | (args->adds_states || first % 64 ? *word : 0);
        }
    }
}

VXSI_TEAM_KERNEL(warp_nearest, const vxsi_warp_leaves_args *args, uint64_t leaf)
{
    vxsi_warp_leaf(args, leaf, false, VXS_INTERPOLATION_NEAREST);
}

VXSI_TEAM_KERNEL(warp_trilinear, const vxsi_warp_leaves_args *args, uint64_t leaf)
{
    vxsi_warp_leaf(args, leaf, false, VXS_INTERPOLATION_TRILINEAR);
}

VXSI_TEAM_KERNEL(warp_triquadratic, const vxsi_warp_leaves_args *args, uint64_t leaf)
{
    vxsi_warp_leaf(args, leaf, false, VXS_INTERPOLATION_TRIQUADRATIC);
}

VXSI_TEAM_KERNEL(warp_frustum, const vxsi_warp_leaves_args *args, uint64_t leaf)
{
    vxsi_warp_leaf(args, leaf, true, args->warp.interpolation);
}

typedef struct vxsi_classify_warped_args {
    const vxs_mask *masks;
    const float *leaves, *tiles;
    const vxs_coord *origins; /* if not NULL, no tile but the background may reach out of the box */
    vxs_box box;
    uint8_t *leaf_marks;
    bool first_channel;
} vxsi_classify_warped_args;

/* A leaf with one value and one state becomes a tile. */
VXSI_TEAM_KERNEL(classify_warped, const vxsi_classify_warped_args *args, uint64_t leaf)
{
    const float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    bool active = args->masks[leaf].words[0] & 1;
    uint32_t bits = vxsi_float_bits(values[0]);
    uint32_t mark = vxsi_leaf_varies(&args->masks[leaf], active, values, bits) ? VXSI_MARK_CHILD
                    : active                                                   ? VXSI_MARK_ACTIVE
                    : bits == vxsi_float_bits(args->tiles[0]) ? VXSI_MARK_BACKGROUND
                    : bits == vxsi_float_bits(args->tiles[1]) ? VXSI_MARK_INSIDE
                                                              : VXSI_MARK_STORED;
    if (VXSI_LANE == 0) {
        if (args->origins && mark != VXSI_MARK_BACKGROUND &&
            !vxsi_box_holds_cube(args->box, args->origins[leaf], 3)) {
            mark = VXSI_MARK_CHILD;
        }
        if (!args->first_channel && args->leaf_marks[leaf] != mark) {
            mark = (mark | args->leaf_marks[leaf]) & VXSI_MARK_CHILD ? VXSI_MARK_CHILD
                                                                     : VXSI_MARK_STORED;
        }
        args->leaf_marks[leaf] = (uint8_t)mark;
    }
}

#endif
