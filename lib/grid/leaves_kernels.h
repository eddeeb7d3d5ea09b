/* Kernels that fill, cast and remap channels, for elements of any size. */
#ifndef VXSI_GRID_LEAVES_KERNELS_H
#define VXSI_GRID_LEAVES_KERNELS_H

#include "kernel/cells.h"
#include "kernel/element.h"

typedef struct vxsi_paint_args {
    const vxs_mask *masks;
    const char *background;
    char *leaves;
    uint32_t element_size;
    vxsi_word active[VXS_MAX_ELEMENT_SIZE / sizeof(vxsi_word)];
} vxsi_paint_args;

VXSI_TEAM_KERNEL(paint, const vxsi_paint_args *args, uint64_t leaf)
{
    uint32_t size = args->element_size;
    char *elements = args->leaves + leaf * VXS_LEAF_VOXELS * size;
    const vxs_mask *mask = &args->masks[leaf];
    if (size != 4) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            const void *element =
                vxs_mask_test(mask, i) ? (const void *)args->active : args->background;
            vxsi_element_copy(elements + (size_t)i * size, element, size);
        }
        return;
    }
    vxsi_quad active = vxsi_quad_of(vxsi_bits_float(args->active[0]));
    vxsi_quad background = vxsi_quad_of(vxsi_bits_float(*(const vxsi_word *)args->background));
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 4) {
        uint32_t states = (uint32_t)(mask->words[i / 16] >> (i % 16 * 4));
        vxsi_quad_store((vxsi_quad *)elements + i, vxsi_quad_select(states, active, background));
    }
}

typedef struct vxsi_cast_args {
    const char *from;
    char *to;
    vxs_type from_type, to_type;
    uint32_t from_size, to_size;
} vxsi_cast_args;

VXSI_ITEM_KERNEL(cast, const vxsi_cast_args *args, uint64_t element)
{
    vxsi_element_cast(args->to + element * args->to_size, args->to_type,
                      args->from + element * args->from_size, args->from_type);
}

typedef struct vxsi_remap_masks_args {
    vxsi_index index;
    vxsi_span source;
    const vxs_coord *origins;
    vxs_mask *masks;
} vxsi_remap_masks_args;

VXSI_ITEM_KERNEL(remap_masks, const vxsi_remap_masks_args *args, uint64_t leaf)
{
    vxsi_ref ref = vxsi_index_find(&args->index, args->origins[leaf]);
    const vxsi_quad *from =
        vxsi_is_leaf(ref) ? (const vxsi_quad *)vxsi_span_at(&args->source, ref, sizeof(vxs_mask))
                          : NULL;
    vxsi_quad uniform = vxsi_quad_of(vxsi_bits_float(vxsi_is_active_tile(ref) ? UINT32_MAX : 0));
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        vxsi_quad_store((vxsi_quad *)&args->masks[leaf] + i,
                        from ? vxsi_quad_load(from + i) : uniform);
    }
}

/* For a team: gives a leaf the values of a cell. */
VXSI_FN void vxsi_leaf_from(void *to, const vxsi_channel_view *source, vxsi_ref ref, uint32_t size)
{
    const void *from = vxsi_ref_element(source, ref, 0, size);
    if (vxsi_is_leaf(ref)) {
        vxsi_leaf_copy(to, from, size);
    } else {
        vxsi_leaf_fill(to, from, size);
    }
}

typedef struct vxsi_remap_leaves_args {
    vxsi_index index;
    vxsi_channel_view source;
    const vxs_coord *origins;
    char *leaves;
    uint32_t element_size;
} vxsi_remap_leaves_args;

VXSI_TEAM_KERNEL(remap_leaves, const vxsi_remap_leaves_args *args, uint64_t leaf)
{
    uint32_t size = args->element_size;
    vxsi_leaf_from(args->leaves + leaf * VXS_LEAF_VOXELS * size, &args->source,
                   vxsi_index_find(&args->index, args->origins[leaf]), size);
}

typedef struct vxsi_remap_tiles_args {
    vxsi_index index;
    const char *source;
    const vxs_tile *stored;
    char *tiles;
    uint32_t element_size;
} vxsi_remap_tiles_args;

/* A tile that was a leaf gets zeros, for that leaf's owner to fill in. */
VXSI_ITEM_KERNEL(remap_tiles, const vxsi_remap_tiles_args *args, uint64_t tile)
{
    size_t size = args->element_size;
    vxsi_ref ref =
        tile < VXSI_FIRST_STORED_TILE
            ? VXSI_REF_TILE | (uint32_t)tile
            : vxsi_index_find(&args->index, args->stored[tile - VXSI_FIRST_STORED_TILE].origin);
    for (size_t i = 0; i < size; i++) {
        args->tiles[tile * size + i] =
            (char)(vxsi_is_leaf(ref) ? 0 : args->source[vxsi_ref_tile(ref) * size + i]);
    }
}

#endif
