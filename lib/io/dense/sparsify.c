/* Dense to sparse, brick by brick on every thread. The host never holds the whole array.
 *
 * A leaf has no place until the topology is known. A direct volume is therefore read twice: first
 * only as far as is needed to find its leaves, and then where it has some. Any other is read once,
 * and its leaves wait on the devices. */
#include "io/dense/sparsify.h"

#include "grid/voxels.h"
#include "io/dense/sparsify_kernels.h"
#include "io/intake.h"

/* A line of voxels fills a 64th of its leaves. These bound what such a file can ask for. */
enum { FREE_LEAVES = 1 << 14, LEAST_VOXELS_PER_LEAF = 32, LEAVES_BETWEEN_CHECKS = 1024 };

typedef struct sparsifier {
    const vxsi_sparsifying *job;
    vxs_device_mesh *devices;
    vxsi_bricking bricking;
    size_t leaf_bytes, piece_bytes;
    uint32_t passes;
    vxsi_brick *bricks; /* all of them if they are read twice, or else a batch */
    uint64_t brick_count;
    uint64_t rounded;
    vxsi_claim claim;
    vxs_coord *origins;
    size_t leaf_count, leaf_capacity, checked_leaves;
    vxs_array **waiting; /* batches of loose leaves */
    size_t waiting_count, waiting_capacity;
    vxs_grid *grid;
    double progress_first, progress_span;
} sparsifier;

static void free_sparsifier(sparsifier *self)
{
    for (size_t i = 0; i < self->waiting_count; i++) {
        vxs_array_release(self->waiting[i]);
    }
    vxs_grid_release(self->grid);
    vxsi_claim_release(&self->claim);
    free(self->waiting);
    free(self->origins);
    free(self->bricks);
}

static vxsi_brick *brick_of(const sparsifier *self, uint64_t number)
{
    return &self->bricks[number % self->brick_count];
}

static uint64_t bricks_in_slab(const sparsifier *self)
{
    return self->bricking.bricks[0] * self->bricking.bricks[1];
}

static uint64_t planes_in(const sparsifier *self, uint64_t slabs)
{
    return slabs * self->bricking.cells[2] * 8;
}

static vxs_status load_planes(void *context, uint64_t first, uint64_t count)
{
    sparsifier *self = context;
    uint64_t slabs = vxsi_divide_up(first + count, bricks_in_slab(self));
    vxsi_dense_volume *volume = self->job->volume;
    uint64_t end = planes_in(self, slabs);
    /* Only a decoder can start at any plane. */
    if (((const vxsi_dense_array *)volume->file->details)->decoder && end > volume->loaded_planes &&
        !vxsi_wants_planes(&self->bricking, volume->loaded_planes, end)) {
        volume->loaded_planes = VXSI_MIN(end, volume->size[2]);
    }
    return vxsi_volume_load(volume, end);
}

static vxs_status read_brick(void *context, uint64_t number, uint8_t *staged)
{
    const sparsifier *self = context;
    vxsi_brick *brick = brick_of(self, number);
    if (self->passes == VXSI_PACK_CELLS && !vxsi_brick_leaf_count(brick)) {
        return VXS_OK;
    }
    VXSI_FREED uint8_t *scratch = vxsi_allocate_undefined(self->piece_bytes);
    VXSI_TRY(scratch ? VXS_OK : VXS_ERROR_MEMORY);
    return vxsi_read_brick(&self->bricking, number, self->passes, scratch, brick, staged);
}

/* A grid that will not fit is refused before all of the file has been read. */
static vxs_status check_room(sparsifier *self)
{
    uint64_t voxels = vxsi_dense_voxel_count(self->job->volume->file->details);
    uint64_t most = VXSI_MIN(FREE_LEAVES + voxels / LEAST_VOXELS_PER_LEAF, (uint64_t)INT32_MAX);
    if (self->leaf_count > most) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the array is too long and thin: it needs over %" PRIu64 " leaves", most);
    }
    /* Asking the system is slow, so the checks grow further apart. */
    if (self->leaf_count <
        self->checked_leaves + self->checked_leaves / 4 + LEAVES_BETWEEN_CHECKS) {
        return VXS_OK;
    }
    self->checked_leaves = self->leaf_count;
    vxs_status status = vxsi_pool_require(self->devices, self->leaf_count * self->leaf_bytes);
    return status == VXS_OK ? VXS_OK
                            : VXSI_FAIL(status, "after its first %zu leaves: %s", self->leaf_count,
                                        vxs_last_error());
}

static vxs_status note_leaves(sparsifier *self, uint64_t first, uint64_t count)
{
    for (uint64_t number = first; number < first + count; number++) {
        const vxsi_brick *brick = brick_of(self, number);
        VXSI_TRY(vxsi_reserve(&self->origins, &self->leaf_capacity,
                              self->leaf_count + VXSI_MOST_BRICK_CELLS, sizeof *self->origins));
        vxsi_brick_origins(&self->bricking, number, brick, self->origins + self->leaf_count);
        self->leaf_count += vxsi_brick_leaf_count(brick);
        VXSI_TRY(check_room(self));
    }
    return vxsi_claim_scratch(&self->claim, self->brick_count * sizeof *self->bricks +
                                                self->leaf_capacity * sizeof *self->origins);
}

/* The batch's leaves, without the gaps between its bricks. There is no array if it has none. */
static vxs_status upload(const sparsifier *self, uint64_t first, uint64_t count,
                         const uint8_t *staged, vxs_array **loose)
{
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        total += vxsi_brick_leaf_count(brick_of(self, first + i));
    }
    vxsi_shares shares =
        vxsi_shares_on((uint32_t)(self->waiting_count % self->devices->count), total);
    VXSI_TRY(total ? vxsi_array_create(self->devices, shares, self->leaf_bytes, loose) : VXS_OK);
    for (uint64_t i = 0, done = 0, run = 0; done < total; done += run) {
        vxsi_place from = vxsi_place_at(staged, i * self->piece_bytes, VXS_MEMORY_HOST);
        uint64_t leaves = 0;
        run = 0;
        do {
            leaves = vxsi_brick_leaf_count(brick_of(self, first + i++));
            run += leaves;
        } while (i < count && leaves * self->leaf_bytes == self->piece_bytes);
        VXSI_TRY(vxsi_array_put(*loose, done, run, from));
    }
    return VXS_OK;
}

static vxs_status place_leaves(vxs_grid *grid, vxs_array *loose)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) replica = NULL;
    VXSI_TRY(vxsi_array_replicate(loose, &replica));
    vxsi_place_leaves_args args = {
        .channel_count = grid->desc->channels,
        .leaf_words = (uint32_t)(grid->desc->element_size / sizeof(vxsi_word) * VXS_LEAF_VOXELS)};
    vxsi_launch launch = VXSI_LAUNCH(place_leaves, &args, topology->devices, replica->shares);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.loose, replica);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    vxsi_writes(&launch, &args.masks, topology->masks);
    for (uint32_t c = 0; c < args.channel_count; c++) {
        vxsi_writes(&launch, &args.channels[c], grid->channels[c].leaves);
    }
    return vxsi_run(&launch);
}

static vxs_status deliver(void *context, uint64_t first, uint64_t count, const uint8_t *staged)
{
    sparsifier *self = context;
    for (uint64_t number = first; number < first + count; number++) {
        self->rounded += brick_of(self, number)->rounded;
    }
    if (self->rounded && self->job->stops_at_rounding) {
        return VXS_ERROR_RANGE;
    }
    VXSI_TRY(self->passes & VXSI_FIND_CELLS ? note_leaves(self, first, count) : VXS_OK);
    VXSI_OWNED(vxs_array) loose = NULL;
    VXSI_TRY(self->passes & VXSI_PACK_CELLS ? upload(self, first, count, staged, &loose) : VXS_OK);
    if (!loose || self->grid) {
        return loose ? place_leaves(self->grid, loose) : VXS_OK;
    }
    VXSI_TRY(vxsi_reserve(&self->waiting, &self->waiting_capacity, self->waiting_count + 1,
                          sizeof(vxs_array *)));
    VXSI_MOVE(self->waiting[self->waiting_count++], loose);
    return VXS_OK;
}

static bool report(void *user, double fraction)
{
    const sparsifier *self = user;
    return vxsi_progress_report(self->job->volume->progress,
                                self->progress_first + self->progress_span * fraction) == VXS_OK;
}

static vxs_status run_pass(sparsifier *self, uint32_t passes)
{
    const vxsi_dense_volume *volume = self->job->volume;
    self->passes = passes;
    self->rounded = 0;
    self->progress_first += self->progress_span;
    self->progress_span = volume->is_direct ? 0.5 : 1;
    vxsi_intake intake = {.count = bricks_in_slab(self) * self->bricking.bricks[2],
                          .piece_bytes = passes & VXSI_PACK_CELLS ? self->piece_bytes : 0,
                          .look_ahead = volume->is_direct ? NULL : load_planes,
                          .looks_in_parallel =
                              ((const vxsi_dense_array *)volume->file->details)->decoder,
                          .decode = read_brick,
                          .deliver = deliver,
                          .context = self,
                          .progress = &(vxs_progress){report, self}};
    return vxsi_take_in(self->devices, &intake);
}

static vxs_status make_grid(sparsifier *self)
{
    VXSI_ENTER(self->devices);
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_array) origins = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_desc_create(self->job->desc, &desc));
    VXSI_TRY(vxsi_array_create(self->devices, vxsi_shares_even(self->devices, self->leaf_count),
                               sizeof(vxs_coord), &origins));
    VXSI_TRY(vxsi_array_put(origins, 0, self->leaf_count,
                            vxsi_place_at(self->origins, 0, VXS_MEMORY_HOST)));
    vxsi_topology_spec spec = {
        .mark = vxsi_mark_coords, .context = origins, .value_bytes = vxsi_value_size(&desc->desc)};
    VXSI_TRY(vxsi_topology_build(self->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_create(topology, desc, &self->grid));
    VXSI_TRY(vxsi_grid_create_tiles(self->grid, NULL));
    VXSI_TRY(vxsi_grid_create_leaves(self->grid));
    for (uint32_t c = 0; c < desc->desc.channels; c++) {
        vxsi_touch_pages(self->grid->channels[c].leaves);
    }
    for (size_t i = 0; i < self->waiting_count; i++) {
        VXSI_TRY(place_leaves(self->grid, self->waiting[i]));
    }
    return VXS_OK;
}

static vxs_status run_passes(sparsifier *self)
{
    vxsi_dense_volume *volume = self->job->volume;
    uint64_t batch = vxsi_intake_batch(self->devices, self->piece_bytes);
    self->brick_count = volume->is_direct ? bricks_in_slab(self) * self->bricking.bricks[2] : batch;
    VXSI_TRY(VXSI_NEW(self->bricks, self->brick_count));
    if (volume->is_direct) {
        VXSI_TRY(run_pass(self, VXSI_FIND_CELLS));
        VXSI_TRY(make_grid(self));
        return run_pass(self, VXSI_PACK_CELLS);
    }
    /* The ring holds the slabs of two batches. */
    uint64_t slabs = 1 + vxsi_divide_up(2 * batch - 1, bricks_in_slab(self));
    VXSI_TRY(vxsi_volume_make_ring(volume, planes_in(self, slabs)));
    VXSI_TRY(run_pass(self, VXSI_FIND_CELLS | VXSI_PACK_CELLS));
    return make_grid(self);
}

vxs_status vxsi_sparsify(const vxsi_sparsifying *job, uint64_t *rounded, vxs_grid **grid)
{
    __attribute__((cleanup(free_sparsifier)))
    sparsifier self = {.job = job,
                       .devices = job->volume->devices,
                       .bricking = {.volume = job->volume,
                                    .desc = job->desc,
                                    .tolerance = job->tolerance,
                                    .x_fastest = job->x_fastest,
                                    .reach = job->reach},
                       .leaf_bytes = vxsi_loose_leaf_bytes(vxsi_value_size(job->desc)),
                       .claim = {job->volume->devices, 0}};
    vxsi_cut_into_bricks(&self.bricking);
    const uint32_t *cells = self.bricking.cells;
    self.piece_bytes = self.leaf_bytes * cells[0] * cells[1] * cells[2];
    vxs_status status = run_passes(&self);
    *rounded = self.rounded;
    if (status == VXS_OK) {
        VXSI_MOVE(*grid, self.grid);
    }
    return self.rounded && job->stops_at_rounding ? VXS_OK : status;
}
