#include "io/dense/pieces.h"

#include "grid/grid.h"

#include <voxspan/read.h>

enum { PIECE_VOXELS = 1 << 17 };

uint64_t vxsi_dense_strip_rows(const vxsi_dense_output *output)
{
    return VXSI_MIN(VXSI_MAX(PIECE_VOXELS / output->size[0], 1U), output->size[1]);
}

vxsi_dense_cutting vxsi_dense_cut(const vxsi_dense_output *output)
{
    vxsi_dense_cutting self = {.output = output,
                               .volumes_at_once = output->volume_fastest ? output->volumes : 1,
                               .channels_at_once =
                                   output->channel_slowest ? 1 : output->desc.channels};
    self.count =
        output->volumes / self.volumes_at_once * (output->desc.channels / self.channels_at_once);
    uint64_t room = PIECE_VOXELS / self.volumes_at_once;
    const uint64_t strip[3] = {output->size[0], vxsi_dense_strip_rows(output), 1};
    for (int i = 0; i < 3; i++) {
        self.size[i] = output->size[output->k_fastest ? 2 - i : i];
        self.step[i] = output->strip_sizes ? strip[i] : VXSI_MAX(room, 1U);
        self.steps[i] = vxsi_divide_up(self.size[i], self.step[i]);
        self.count *= self.steps[i];
        room /= self.size[i];
    }
    return self;
}

/* Takes the next digit off a number in a mixed base. */
static uint64_t next_digit(uint64_t *number, uint64_t base)
{
    uint64_t digit = *number % base;
    *number /= base;
    return digit;
}

static vxs_dense locate(const vxsi_dense_cutting *self, uint64_t number, vxsi_dense_piece *piece)
{
    const vxsi_dense_output *output = self->output;
    bool x_fastest = output->k_fastest == (output->options->axes == VXS_AXES_ZYX);
    int64_t first[3], last[3];
    piece->voxels = 1;
    for (int i = 0; i < 3; i++) {
        piece->first_volume = i == 2 ? next_digit(&number, output->plane_volumes) : 0;
        uint64_t start = next_digit(&number, self->steps[i]) * self->step[i];
        uint64_t length = VXSI_MIN(self->step[i], self->size[i] - start);
        first[x_fastest ? i : 2 - i] = (int64_t)start;
        last[x_fastest ? i : 2 - i] = (int64_t)(start + length - 1);
        piece->voxels *= length;
    }
    uint64_t groups = output->volumes / self->volumes_at_once / output->plane_volumes;
    piece->first_volume += next_digit(&number, groups) * output->plane_volumes;
    piece->first_channel = number;
    vxs_coord min = output->box.min;
    return (vxs_dense){.struct_size = sizeof(vxs_dense),
                       .box = {{(int32_t)(min.x + first[0]), (int32_t)(min.y + first[1]),
                                (int32_t)(min.z + first[2])},
                               {(int32_t)(min.x + last[0]), (int32_t)(min.y + last[1]),
                                (int32_t)(min.z + last[2])}},
                       .x_fastest = x_fastest};
}

/* The grids may differ in type, so each has room for the widest. */
static size_t part_offset(const vxsi_dense_cutting *self, const vxsi_dense_piece *piece,
                          size_t index)
{
    return index * piece->voxels * self->output->desc.channels * sizeof(double);
}

vxs_status vxsi_dense_fetch(const vxsi_dense_cutting *cutting, uint64_t number,
                            vxsi_dense_piece *piece)
{
    vxs_dense dense = locate(cutting, number, piece);
    VXSI_TRY(
        vxsi_bytes_reserve(&piece->values, part_offset(cutting, piece, cutting->volumes_at_once)));
    for (size_t i = 0; i < cutting->volumes_at_once; i++) {
        VXSI_TRY(vxs_grid_to_dense(cutting->output->grids[piece->first_volume + i], &dense,
                                   piece->values.data + part_offset(cutting, piece, i), NULL));
    }
    return VXS_OK;
}

vxsi_dense_part vxsi_dense_part_of(const vxsi_dense_cutting *cutting, const vxsi_dense_piece *piece,
                                   size_t index)
{
    return (vxsi_dense_part){cutting->output->grids[piece->first_volume + index]->desc->type,
                             piece->values.data + part_offset(cutting, piece, index),
                             piece->voxels};
}
