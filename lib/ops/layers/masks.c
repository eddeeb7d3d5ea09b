/* Masks: the exact share of each cell that the mesh encloses, by the divergence theorem. It is the
 * signed-area accumulation of font rasterisers, with one more dimension.
 *
 * Each facet is clipped to each row of each layer. Swept along +x, that polygon covers a share of
 * the cells that it touches, and its area of all later ones: positive where the row enters the
 * solid, and negative where it leaves. Only the changes from one pixel to the next are stored, and
 * only in the groups of pixels that a first pass has marked, so empty and full areas cost one bit
 * for eight pixels. A running sum along the row then gives the greys.
 *
 * Every device gets the batch's facets, and an even share of its rows. The sums are integers, and a
 * polygon depends only on its facet and its row, so neither order nor division can show. */
#include "ops/layers/masks_kernels.h"
#include "ops/layers/slicer.h"

enum { MOST_MARK_WORDS = 2 << 20, MOST_GROUPS = 1 << 20 };

typedef struct covering {
    const vxsi_slicer *slicer;
    vxsi_layer_batch *batch;
    vxsi_shares rows;
    vxs_array *facets, *marks, *ranks, *changes, *greys;
} covering;

static void release_covering(covering *work)
{
    vxs_array *arrays[] = {work->facets, work->marks, work->ranks, work->changes, work->greys};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxs_array_release(arrays[i]);
    }
}

/* Where pixels are far finer than voxels, a GPU needs more threads than there are facets. */
static uint32_t way_bits(const vxsi_slicer *slicer)
{
    enum { ROWS_PER_WAY = 8 };
    double rows = fmin(slicer->voxel / slicer->stack.cell[1], slicer->stack.height);
    return rows >= 2 * ROWS_PER_WAY ? (uint32_t)ilogb(rows / ROWS_PER_WAY) : 0;
}

static vxs_status cover(covering *work, VXSI_VARIANT(vxsi_cover_args) kernel)
{
    const vxsi_slicer *slicer = work->slicer;
    vxsi_cover_args args = {.raster = slicer->raster,
                            .first_layer = work->batch->layers.first,
                            .way_bits = way_bits(slicer)};
    vxsi_launch launch =
        VXSI_VARIANT_LAUNCH(kernel, &args, slicer->devices,
                            vxsi_shares_times(&work->facets->shares, 1U << args.way_bits));
    vxsi_reads(&launch, &args.facets, work->facets);
    vxsi_binds_first(&launch, &args.first_row, &work->rows);
    vxsi_binds_count(&launch, &args.row_count, &work->rows);
    vxsi_writes(&launch, &args.marks, work->marks);
    vxsi_reads(&launch, &args.ranks, work->ranks);
    vxsi_writes(&launch, &args.changes, work->changes);
    return vxsi_run(&launch);
}

static vxs_status mark_groups(covering *work, vxsi_share_table **groups)
{
    vxs_device_mesh *devices = work->slicer->devices;
    vxsi_shares words = vxsi_shares_times(&work->rows, work->slicer->raster.row_words);
    VXSI_TRY(vxsi_array_create_zeroed(devices, words, sizeof(uint64_t), &work->marks));
    VXSI_TRY(cover(work, VXSI_KERNEL(mark_groups)));
    VXSI_TRY(vxsi_array_create(devices, words, sizeof(uint64_t), &work->ranks));
    vxsi_count_marks_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(count_marks, &args, work->marks);
    vxsi_reads(&launch, &args.marks, work->marks);
    vxsi_writes(&launch, &args.counts, work->ranks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_prefix_sum(work->ranks, groups);
}

static vxs_status find_greys(covering *work, vxsi_shares groups)
{
    vxs_device_mesh *devices = work->slicer->devices;
    VXSI_TRY(vxsi_array_create_zeroed(devices, groups, sizeof(uint64_t[VXSI_GROUP_WORDS]),
                                      &work->changes));
    VXSI_TRY(vxsi_array_create(devices, groups, sizeof(uint64_t), &work->greys));
    VXSI_TRY(cover(work, VXSI_KERNEL(add_coverage)));
    vxsi_sum_rows_args args = {.row_words = work->slicer->raster.row_words};
    vxsi_launch launch = VXSI_LAUNCH(sum_rows, &args, devices, work->rows);
    vxsi_reads(&launch, &args.marks, work->marks);
    vxsi_reads(&launch, &args.ranks, work->ranks);
    vxsi_reads(&launch, &args.changes, work->changes);
    vxsi_writes(&launch, &args.greys, work->greys);
    return vxsi_run(&launch);
}

static vxs_status get_all(const vxs_array *array, void *host)
{
    return vxsi_array_get(array, 0, vxsi_array_count(array),
                          vxsi_place_at(host, 0, VXS_MEMORY_HOST));
}

static vxs_status get_both(const covering *work)
{
    VXSI_TRY(get_all(work->marks, work->batch->marks));
    return get_all(work->greys, work->batch->elements);
}

static vxs_status download(const covering *work)
{
    vxsi_layer_batch *batch = work->batch;
    size_t mark_bytes = vxsi_array_count(work->marks) * sizeof(uint64_t);
    size_t grey_bytes = (vxsi_array_count(work->greys) + 1) * sizeof(uint64_t);
    VXSI_TRY(vxsi_claim_scratch(&batch->claim, mark_bytes + grey_bytes));
    batch->marks = vxsi_allocate_undefined(mark_bytes);
    batch->elements = vxsi_allocate_undefined(grey_bytes);
    VXSI_TRY(batch->marks && batch->elements ? VXS_OK : VXS_ERROR_MEMORY);
    return VXSI_IN_ONE_ROUND(work->slicer->devices, get_both(work));
}

static void find_starts(vxsi_layer_batch *batch, uint64_t layer_words)
{
    const uint64_t *word = batch->marks;
    for (uint32_t i = 0; i < batch->layers.end - batch->layers.first; i++) {
        uint64_t count = batch->starts[i];
        for (const uint64_t *end = word + layer_words; word < end; word++) {
            count += *word ? vxsi_popcount(*word) : 0;
        }
        batch->starts[i + 1] = count;
    }
}

vxs_status vxsi_make_masks(const vxsi_slicer *slicer, vxs_array *facets, vxsi_layer_batch *batch)
{
    uint64_t height = slicer->stack.height;
    uint64_t rows = height * (batch->layers.end - batch->layers.first);
    if (!vxsi_batch_holds(batch, rows * slicer->raster.row_words, MOST_MARK_WORDS)) {
        return VXS_OK;
    }
    __attribute__((cleanup(release_covering))) covering work = {
        .slicer = slicer, .batch = batch, .rows = vxsi_shares_even(slicer->devices, rows)};
    VXSI_FREED vxsi_share_table *table = NULL;
    VXSI_TRY(vxsi_array_replicate(facets, &work.facets));
    VXSI_TRY(mark_groups(&work, &table));
    vxsi_shares groups = vxsi_shares_of(table);
    if (vxsi_batch_holds(batch, vxsi_shares_total(&groups), MOST_GROUPS)) {
        VXSI_TRY(find_greys(&work, groups));
        VXSI_TRY(download(&work));
        find_starts(batch, height * slicer->raster.row_words);
    }
    return VXS_OK;
}
