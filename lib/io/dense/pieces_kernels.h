/* A box of a grid as a dense array. The tree is walked once for each 8^3 cell that the box meets.
 */
#ifndef VXSI_IO_DENSE_PIECES_KERNELS_H
#define VXSI_IO_DENSE_PIECES_KERNELS_H

#include "grid/ghost_requests.h"
#include "kernel/element.h"

typedef struct vxsi_request_piece_args {
    vxsi_ghost_requests requests;
    vxsi_lattice cells;
} vxsi_request_piece_args;

VXSI_ITEM_KERNEL(request_piece, const vxsi_request_piece_args *args, uint64_t item)
{
    vxsi_request_ghost(&args->requests, vxsi_index_find(&args->requests.index,
                                                        vxsi_lattice_point(&args->cells, item)));
}

typedef struct vxsi_gather_piece_args {
    vxsi_lattice cells;
    vxs_box box;
    vxsi_index index;
    vxsi_channel_view source;
    uint32_t channel, channel_count, element_size;
    char *values;
} vxsi_gather_piece_args;

/* Strides count elements. */
VXSI_FN void vxsi_copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride,
                               uint32_t count, uint32_t size)
{
    if (size == sizeof(vxsi_word)) {
        for (uint32_t i = 0; i < count; i++) {
            ((vxsi_word *)(void *)to)[i * to_stride] =
                ((const vxsi_word *)(const void *)from)[i * from_stride];
        }
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        vxsi_element_copy(to + i * to_stride * size, from + i * from_stride * size, size);
    }
}

VXSI_TEAM_KERNEL(gather_piece, const vxsi_gather_piece_args *args, uint64_t cell)
{
    vxs_coord origin = vxsi_lattice_point(&args->cells, cell);
    vxs_box box = args->box;
    vxs_coord min = vxs_coord_of(origin.x > box.min.x ? origin.x : box.min.x,
                                 origin.y > box.min.y ? origin.y : box.min.y,
                                 origin.z > box.min.z ? origin.z : box.min.z);
    uint32_t along_x =
        (uint32_t)((origin.x + 7 < box.max.x ? origin.x + 7 : box.max.x) - min.x) + 1;
    uint32_t rows = (uint32_t)((origin.y + 7 < box.max.y ? origin.y + 7 : box.max.y) - min.y) + 1;
    uint32_t along_z =
        (uint32_t)((origin.z + 7 < box.max.z ? origin.z + 7 : box.max.z) - min.z) + 1;
    bool x_fastest = args->cells.x_fastest;
    vxsi_lattice voxels = vxsi_lattice_over(box, 0, x_fastest);
    vxsi_ref ref = vxsi_index_find(&args->index, origin);
    size_t size = args->element_size, step = vxsi_is_leaf(ref) ? 1 : 0;
    size_t row_bytes = voxels.size[x_fastest ? 0 : 2] * args->channel_count * size;
    const char *from = (const char *)vxsi_ref_element(&args->source, ref, vxs_voxel_offset(min),
                                                      args->element_size);
    char *to = args->values +
               (vxsi_lattice_number(&voxels, min) * args->channel_count + args->channel) * size;
    VXSI_TEAM_FOR (line, 8 * (x_fastest ? along_z : along_x)) {
        size_t plane = line / 8, row = line % 8;
        if (row < rows) {
            vxsi_copy_strided(to + (plane * voxels.size[1] + row) * row_bytes, args->channel_count,
                              from + (plane * (x_fastest ? 1 : 64) + row * 8) * step * size,
                              x_fastest ? 64 * step : step, x_fastest ? along_x : along_z,
                              args->element_size);
        }
    }
}

#endif
