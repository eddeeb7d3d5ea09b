/* What a level set encloses: its area and volume, and its fog.
 *
 * Inside voxels and tiles are counted. Each cube that the surface cuts is then split into six
 * tetrahedra, in which the field is linear and so can be measured exactly. The sums are in fixed
 * point, so that their order cannot change them. */
#include "base/options.h"
#include "device/collective.h"
#include "field/redistance.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "ops/levelset/interior_kernels.h"

/* A cube that the surface cuts has its first corner within root 3 of it, and so in a leaf. */
static const double MEASURING_BAND = 1.75;

static vxs_status measure(const vxs_grid *grid, uint64_t sums[VXSI_MEASURE_SUMS])
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_MEASURE_SUMS, 0, &reduction));
    vxsi_measure_leaves_args leaves = {.units = vxsi_band_units_of(grid)};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(measure_leaves, &leaves, topology);
    vxsi_reduces(&over_leaves, &leaves.totals, reduction);
    vxsi_reads_channel(&over_leaves, &leaves.values, grid->channels[0],
                       vxsi_reach_neighbours(&over_leaves, topology));
    vxsi_reads(&over_leaves, &leaves.neighbours, topology->neighbours);
    VXSI_TRY(vxsi_run(&over_leaves));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_measure_tiles_args tiles = {.shift = vxsi_slot_shift(level)};
        VXSI_EVEN_LAUNCH(over_tiles, measure_tiles, &tiles, topology->devices,
                         vxsi_word_count(topology, level));
        vxsi_reduces(&over_tiles, &tiles.totals, reduction);
        vxsi_reads(&over_tiles, &tiles.words, topology->words[level]);
        VXSI_TRY(vxsi_run(&over_tiles));
    }
    return vxsi_reduction_end(reduction, sums);
}

vxs_status vxs_level_set_measure(const vxs_grid *grid, vxs_level_set_measures *measures)
{
    VXSI_ENTER_GRID(grid);
    VXSI_TRY(vxsi_require_level_set(grid, "measuring"));
    VXSI_OWNED(vxs_grid) prepared = NULL;
    uint64_t sums[VXSI_MEASURE_SUMS];
    VXSI_TRY(vxsi_band_prepare(grid, MEASURING_BAND, &prepared));
    VXSI_TRY(measure(prepared, sums));
    double sides[3];
    vxs_transform_voxel_size(grid->desc->transform, sides);
    double voxel_volume = sides[0] * sides[1] * sides[2];
    vxs_level_set_measures ours = {
        .area = (double)sums[VXSI_AREA] / VXSI_MEASURE_UNITS * voxel_volume / vxsi_voxel_of(grid),
        .volume = ((double)sums[VXSI_INSIDE_VOXELS] +
                   (double)(int64_t)sums[VXSI_VOLUME_CORRECTION] / VXSI_MEASURE_UNITS) *
                  voxel_volume};
    return VXSI_STRUCT_OUT(measures, ours);
}

typedef struct fog_job {
    const vxs_grid *level_set;
    const vxs_array *leaf_marks;
} fog_job;

static vxs_status mark_fog(const vxsi_stage *stage, const void *context)
{
    const fog_job *work = context;
    VXSI_TRY(vxsi_apply_leaf_marks(stage, work->level_set->topology, work->leaf_marks));
    return vxsi_mark_inside_tiles(stage, work->level_set, VXSI_MARK_ACTIVE);
}

/* The fog in the level set's own leaves, with tiles that mean nothing yet. */
static vxs_status fog_leaves(const vxs_grid *level_set, vxs_grid **fog, vxs_array **leaf_marks)
{
    vxs_grid_desc desc = *level_set->desc;
    desc.grid_class = VXS_CLASS_FOG;
    desc.background = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(level_set->topology, &topology));
    VXSI_TRY(vxsi_grid_create_changed(topology, &desc, fog));
    VXSI_TRY(vxsi_grid_create_leaves(*fog));
    VXSI_TRY(vxsi_grid_create_blank_tiles(*fog));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, leaf_marks));
    vxsi_fog_leaves_args args = {.background = vxsi_background_of(level_set)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fog_leaves, &args, topology);
    vxsi_reads(&launch, &args.distances, level_set->channels[0].leaves);
    vxsi_writes(&launch, &args.densities, (*fog)->channels[0].leaves);
    vxsi_writes(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.leaf_marks, *leaf_marks);
    return vxsi_run(&launch);
}

static vxs_status fill_tiles(vxs_grid *fog)
{
    VXSI_FREED float *values = NULL;
    VXSI_TRY(VXSI_NEW(values, vxsi_tile_count(fog->topology)));
    for (uint32_t tile = VXSI_FIRST_STORED_TILE; tile < vxsi_tile_count(fog->topology); tile++) {
        values[tile] = 1;
    }
    return vxsi_grid_create_tiles(fog, values);
}

vxs_status vxs_level_set_to_fog(const vxs_grid *grid, const vxs_fog_options *options,
                                vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_fog_options, ours, options);
    VXSI_TRY(vxsi_require_level_set(grid, "making fog"));
    VXSI_OWNED(vxs_grid) level_set = NULL;
    VXSI_OWNED(vxs_grid) in_band = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_OWNED(vxs_grid) fog = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, 0, &level_set));
    VXSI_TRY(fog_leaves(level_set, &in_band, &leaf_marks));
    vxsi_topology_spec spec = {.mark = mark_fog, .context = &(fog_job){level_set, leaf_marks}};
    VXSI_TRY(vxsi_grid_rebuild(in_band, spec, &fog));
    VXSI_TRY(fill_tiles(fog));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, fog);
    return VXS_OK;
}
