#include "io/dense/pieces.h"

#include "base/boxes.h"
#include "device/user_memory.h"
#include "grid/grid.h"
#include "io/dense/pieces_kernels.h"

enum { PIECE_VOXELS = 1 << 17, SLAB_PLANE_VOXELS = 1 << 22 };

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
        room /= VXSI_MAX(self.size[i], 1U);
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

static vxsi_gather_piece_args locate(const vxsi_dense_cutting *self, uint64_t number,
                                     vxsi_dense_piece *piece)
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
    vxs_box box = {
        {(int32_t)(min.x + first[0]), (int32_t)(min.y + first[1]), (int32_t)(min.z + first[2])},
        {(int32_t)(min.x + last[0]), (int32_t)(min.y + last[1]), (int32_t)(min.z + last[2])}};
    return (vxsi_gather_piece_args){.cells = vxsi_lattice_over(box, 3, x_fastest), .box = box};
}

static vxs_status gather(const vxs_grid *grid, vxsi_gather_piece_args where, size_t voxels,
                         void *to)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_shares cells = vxsi_shares_leader(vxsi_lattice_count(&where.cells));
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    vxsi_request_piece_args request = {.cells = where.cells};
    vxsi_launch requesting = VXSI_LAUNCH(request_piece, &request, topology->devices, cells);
    VXSI_TRY(vxsi_plan_ghosts(&requesting, &request.requests, topology, &plan));
    vxsi_place place = vxsi_place_at(to, 0, VXS_MEMORY_HOST);
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(
        vxsi_export_begin(topology->devices, place, voxels, vxsi_value_size(grid->desc), &values));
    where.channel_count = grid->desc->channels;
    where.element_size = grid->desc->element_size;
    for (; where.channel < where.channel_count; where.channel++) {
        vxsi_gather_piece_args args = where;
        vxsi_launch launch = VXSI_LAUNCH(gather_piece, &args, topology->devices, cells);
        vxsi_reads_index(&launch, &args.index, topology);
        vxsi_reads_channel(&launch, &args.source, grid->channels[args.channel],
                           (vxsi_reach){topology, plan});
        vxsi_writes(&launch, &args.values, values);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_export_end(values, place);
}

static vxs_status fetch_part(const vxs_grid *grid, vxsi_gather_piece_args where, size_t voxels,
                             void *to)
{
    VXSI_ENTER_GRID(grid);
    return vxsi_finish(grid->topology->devices, gather(grid, where, voxels, to));
}

/* The grids may differ in type, so each has room for the widest. */
static size_t part_offset(const vxsi_dense_cutting *self, const vxsi_dense_piece *piece,
                          size_t index)
{
    return index * piece->voxels * self->output->desc.channels * sizeof(double);
}

/* One plane across z has a little of every cache line of its leaves, so all 8 are fetched at once.
 */
static vxs_status fetch_through_slab(vxsi_dense_cutting *self, vxs_box box, vxsi_dense_piece *piece)
{
    const vxs_grid *grid = self->output->grids[piece->first_volume];
    size_t value_size = vxsi_value_size(grid->desc);
    if (!self->slab.size || self->slab_volume != piece->first_volume ||
        !vxsi_box_contains(self->slab_box, box)) {
        vxs_box slab = self->output->box;
        slab.min.z = box.min.z;
        slab.max.z = VXSI_MIN(box.max.z | 7, slab.max.z);
        size_t voxels = self->size[0] * self->size[1] * (size_t)(slab.max.z - slab.min.z + 1);
        self->slab.size = 0;
        VXSI_TRY(vxsi_bytes_reserve(&self->slab, voxels * value_size));
        vxsi_gather_piece_args where = {.cells = vxsi_lattice_over(slab, 3, true), .box = slab};
        VXSI_TRY(fetch_part(grid, where, voxels, self->slab.data));
        self->slab.size = voxels * value_size;
        self->slab_box = slab;
        self->slab_volume = piece->first_volume;
    }
    vxsi_lattice voxels = vxsi_lattice_over(self->slab_box, 0, true);
    memcpy(piece->values.data, self->slab.data + vxsi_lattice_number(&voxels, box.min) * value_size,
           piece->voxels * value_size);
    return VXS_OK;
}

vxs_status vxsi_dense_fetch(vxsi_dense_cutting *cutting, uint64_t number, vxsi_dense_piece *piece)
{
    vxsi_gather_piece_args where = locate(cutting, number, piece);
    VXSI_TRY(
        vxsi_bytes_reserve(&piece->values, part_offset(cutting, piece, cutting->volumes_at_once)));
    if (where.cells.x_fastest && cutting->volumes_at_once == 1 &&
        cutting->output->plane_volumes == 1 && cutting->step[2] < 8 &&
        cutting->size[0] * cutting->size[1] <= SLAB_PLANE_VOXELS) {
        return fetch_through_slab(cutting, where.box, piece);
    }
    for (size_t i = 0; i < cutting->volumes_at_once; i++) {
        VXSI_TRY(fetch_part(cutting->output->grids[piece->first_volume + i], where, piece->voxels,
                            piece->values.data + part_offset(cutting, piece, i)));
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
