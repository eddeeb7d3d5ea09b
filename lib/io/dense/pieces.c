#include "io/dense/pieces.h"

#include "base/boxes.h"
#include "device/user_memory.h"
#include "grid/grid.h"
#include "io/dense/pieces_kernels.h"

enum { PIECE_VOXELS = 1 << 17, STAGING_BYTES = 2 * VXSI_BATCH_BYTES, LARGEST_SLAB = 1 << 28 };

uint64_t vxsi_dense_strip_rows(const vxsi_dense_output *output)
{
    return VXSI_MIN(VXSI_MAX(PIECE_VOXELS / output->size[0], 1U), output->size[1]);
}

static bool is_x_fastest(const vxsi_dense_output *output)
{
    return output->k_fastest == (output->options->axes == VXS_AXES_ZYX);
}

static uint64_t plane_bytes(const vxsi_dense_cutting *self)
{
    return vxsi_size_product(self->size[0] * self->size[1], self->value_size);
}

static uint64_t choose_slab_planes(const vxsi_dense_cutting *self, const vxs_device_mesh *devices)
{
    if (self->volumes_at_once > 1 || self->output->plane_volumes > 1) {
        return 0;
    }
    uint64_t fitting = VXSI_BATCH_BYTES / plane_bytes(self);
    if (fitting >= 8 || !is_x_fastest(self->output)) {
        return fitting >= 8 ? fitting / 8 * 8 : fitting;
    }
    /* One plane across z has a little of every cache line of its leaves, so all 8 are best. */
    uint64_t room = devices->options.max_memory ? STAGING_BYTES : LARGEST_SLAB;
    return VXSI_MIN(room / plane_bytes(self), 8U);
}

vxs_status vxsi_dense_cut(const vxsi_dense_output *output, vxsi_dense_cutting *self)
{
    vxs_device_mesh *devices = vxs_grid_device_mesh(output->grids[0]);
    *self = (vxsi_dense_cutting){.output = output,

                                 .volumes_at_once = output->volume_fastest ? output->volumes : 1,
                                 .channels_at_once =
                                     output->channel_slowest ? 1 : output->desc.channels};
    for (size_t i = 0; i < output->volumes; i++) {
        self->value_size = VXSI_MAX(self->value_size, vxsi_value_size(output->grids[i]->desc));
    }
    self->count =
        output->volumes / self->volumes_at_once * (output->desc.channels / self->channels_at_once);
    uint64_t room = PIECE_VOXELS / self->volumes_at_once;
    uint64_t piece_bytes = self->volumes_at_once * self->value_size;
    const uint64_t strip[3] = {output->size[0], vxsi_dense_strip_rows(output), 1};
    for (int i = 0; i < 3; i++) {
        self->size[i] = output->size[output->k_fastest ? 2 - i : i];
        self->step[i] = output->strip_sizes ? strip[i] : VXSI_MAX(room, 1U);
        self->steps[i] = vxsi_divide_up(self->size[i], self->step[i]);
        self->count *= self->steps[i];
        room /= VXSI_MAX(self->size[i], 1U);
        piece_bytes *= VXSI_MIN(self->step[i], self->size[i]);
    }
    self->piece_bytes = piece_bytes;
    uint64_t batch_bytes = devices->options.max_memory ? VXSI_BATCH_BYTES / 4 : STAGING_BYTES;
    self->longest_batch = VXSI_MIN(VXSI_MIN(vxsi_batch_tasks(&devices->threads), self->count),
                                   VXSI_MAX(batch_bytes / VXSI_MAX(piece_bytes, 1U), 1U));
    self->slab_planes = VXSI_MIN(choose_slab_planes(self, devices), self->size[2]);
    uint64_t slab_bytes = VXSI_MAX(self->slab_planes * plane_bytes(self), piece_bytes);
    uint64_t all_bytes = vxsi_size_product(self->count, vxsi_round_up(piece_bytes, 8));
    return vxsi_staging_create(devices, VXSI_MAX(slab_bytes, VXSI_MIN(all_bytes, STAGING_BYTES)),
                               &self->staging);
}

void vxsi_dense_cutting_free(vxsi_dense_cutting *cutting)
{
    vxsi_staging_release(&cutting->staging);
}

/* Takes the next digit off a number in a mixed base. */
static uint64_t next_digit(uint64_t *number, uint64_t base)
{
    uint64_t digit = *number % base;
    *number /= base;
    return digit;
}

static vxs_box locate(const vxsi_dense_cutting *self, uint64_t number, vxsi_dense_piece *piece)
{
    const vxsi_dense_output *output = self->output;
    bool x_fastest = is_x_fastest(output);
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
    return (vxs_box){
        {(int32_t)(min.x + first[0]), (int32_t)(min.y + first[1]), (int32_t)(min.z + first[2])},
        {(int32_t)(min.x + last[0]), (int32_t)(min.y + last[1]), (int32_t)(min.z + last[2])}};
}

static uint64_t voxels_in(vxs_box box)
{
    vxsi_lattice voxels = vxsi_lattice_over(box, 0, false);
    return vxsi_lattice_count(&voxels);
}

static vxs_status gather(const vxs_grid *grid, vxs_box box, bool x_fastest, void *to)
{
    VXSI_ENTER_GRID(grid);
    const vxsi_topology *topology = grid->topology;
    vxsi_gather_piece_args where = {.cells = vxsi_lattice_over(box, 3, x_fastest), .box = box};
    vxsi_shares cells = vxsi_shares_leader(vxsi_lattice_count(&where.cells));
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    vxsi_request_piece_args request = {.cells = where.cells};
    vxsi_launch requesting = VXSI_LAUNCH(request_piece, &request, topology->devices, cells);
    VXSI_TRY(vxsi_plan_ghosts(&requesting, &request.requests, topology, &plan));
    vxsi_place place = vxsi_place_at(to, 0, VXS_MEMORY_HOST);
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(vxsi_export_begin(topology->devices, place, voxels_in(box),
                               vxsi_value_size(grid->desc), &values));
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

/* The piece, or else whole planes from its first, up to the end of a leaf if they reach one. */
static vxs_box slab_from(const vxsi_dense_cutting *self, vxs_box piece)
{
    if (!self->slab_planes) {
        return piece;
    }
    bool along_z = is_x_fastest(self->output);
    vxs_box slab = self->output->box;
    int32_t *first = along_z ? &slab.min.z : &slab.min.x,
            *last = along_z ? &slab.max.z : &slab.max.x;
    *first = along_z ? piece.min.z : piece.min.x;
    int64_t end = *first + (int64_t)self->slab_planes;
    end = (end & -8) > *first ? end & -8 : end;
    *last = (int32_t)VXSI_MAX(VXSI_MIN(end - 1, *last), along_z ? piece.max.z : piece.max.x);
    return slab;
}

/* Does nothing if the staging is full. The first slab of a batch starts it afresh. */
static vxs_status fetch_slab(vxsi_dense_cutting *self, vxs_box box, size_t volume, bool *fits)
{
    size_t offset = self->batch_count ? vxsi_round_up(self->slab_end, 8) : 0;
    size_t part_bytes = voxels_in(box) * self->value_size;
    *fits = offset + self->volumes_at_once * part_bytes <= self->staging.bytes;
    for (size_t i = 0; *fits && i < self->volumes_at_once; i++) {
        VXSI_TRY(gather(self->output->grids[volume + i], box, is_x_fastest(self->output),
                        self->staging.data + offset + i * part_bytes));
        self->slab_box = box;
        self->slab_volume = volume;
        self->slab_offset = offset;
        self->slab_end = offset + (i + 1) * part_bytes;
    }
    return VXS_OK;
}

vxs_status vxsi_dense_fetch(vxsi_dense_cutting *self, uint64_t first)
{
    uint64_t most = VXSI_MIN(self->longest_batch, self->count - first);
    for (self->batch_count = 0; self->batch_count < most; self->batch_count++) {
        vxsi_dense_piece *piece = &self->batch[self->batch_count];
        vxs_box box = locate(self, first + self->batch_count, piece);
        bool is_there = self->slab_end && self->slab_volume == piece->first_volume &&
                        vxsi_box_contains(self->slab_box, box);
        VXSI_TRY(is_there ? VXS_OK
                          : fetch_slab(self, slab_from(self, box), piece->first_volume, &is_there));
        if (!is_there) {
            break;
        }
        vxsi_lattice voxels = vxsi_lattice_over(self->slab_box, 0, is_x_fastest(self->output));
        piece->values = self->staging.data + self->slab_offset +
                        vxsi_lattice_number(&voxels, box.min) *
                            vxsi_value_size(self->output->grids[piece->first_volume]->desc);
    }
    return VXS_OK;
}

vxsi_dense_part vxsi_dense_part_of(const vxsi_dense_cutting *cutting, const vxsi_dense_piece *piece,
                                   size_t index)
{
    return (vxsi_dense_part){cutting->output->grids[piece->first_volume + index]->desc->type,
                             piece->values + index * piece->voxels * cutting->value_size,
                             piece->voxels};
}
