/* Fills a solid with a lattice, in one pass. The result is the solid, cut by the union of the
 * lattice and the skin. The distance to the lattice's middle is known everywhere, so slots are
 * tested from the root down, and only leaves that a wall may reach are made. */
#include "base/options.h"
#include "device/collective.h"
#include "field/redistance.h"
#include "field/sample.h"
#include "grid/reach.h"
#include "grid/voxels.h"
#include "ops/infill/infill_kernels.h"
#include "ops/infill/sheets.h"
#include "ops/levelset/offset.h"
#include "ops/levelset/placing.h"

/* In voxels. Thinner sheets and struts lose their thickness between the voxels, and then break. */
static const double THINNEST_SHEET = 1.5, THINNEST_STRUT = 2, NARROWEST_PORE = 2;

/* In voxels. A place in a cell is a float, which then errs by a 64th of a voxel. */
static const double LARGEST_CELL = 16384;

static const struct {
    const char *name;
    double deepest; /* the greatest distance from the lattice's middle, in cells */
    double extent;  /* the area of a cell's sheet, or the length of its struts */
} patterns[] = {{"gyroid", 0.229, 3.09},
                {"Schwarz", 0.433, 2.35},
                {"diamond", 0.216, 3.84},
                {"cubic", 0.707, 3},
                {"octet", 0.353, 16.97}};

/* Lengths are in world units. */
typedef struct infill {
    vxs_grid *solid, *core; /* with plain tiles; without a skin they are the same */
    const vxs_grid *mask;
    double factors[2]; /* the mask's range */
    double cell, wall, thinnest, skin;
    double voxel, diagonal; /* a voxel's longest side, and the distance across it */
    vxsi_pattern pattern;   /* without its table */
    vxs_array *table;
} infill;

static void release_infill(infill *work)
{
    vxs_grid_release(work->solid);
    vxs_grid_release(work->core);
    vxs_array_release(work->table);
}

static bool has_sheets(const infill *work)
{
    return work->pattern.kind < VXS_INFILL_CUBIC;
}

static double thickest_wall(const infill *work)
{
    return fmax(work->wall * work->factors[1], work->thinnest);
}

static vxs_status read_length(const vxs_grid *grid, vxs_length length, const char *name,
                              double *world)
{
    double voxels = 0;
    VXSI_TRY(vxsi_length_in_voxels(grid, length, name, &voxels));
    VXSI_REQUIRE(voxels > 0, "%s must be positive, not %g", name, length.value);
    *world = length.in_voxels ? voxels * vxsi_voxel_of(grid) : length.value;
    return VXS_OK;
}

static void place_pattern(const vxs_grid *grid, infill *work)
{
    for (int i = 0; i < 12; i++) {
        work->pattern.to_cells[i / 4][i % 4] =
            grid->desc->transform->matrix[i / 4][i % 4] / work->cell;
    }
    vxsi_band_units units = vxsi_band_units_of(grid);
    for (int axis = 0; axis < 3; axis++) {
        double side = vxsi_voxel_of(grid) * (double)units.sides[axis];
        work->voxel = fmax(work->voxel, side);
        work->diagonal = sqrt(work->diagonal * work->diagonal + side * side);
    }
    work->thinnest =
        (has_sheets(work) ? THINNEST_SHEET : THINNEST_STRUT) * work->voxel * (1 - 1e-6);
}

static vxs_status check_held(const infill *work, const char *what, double thickness, double voxels)
{
    VXSI_REQUIRE(thickness >= voxels * work->voxel * (1 - 1e-6),
                 "%s of %g is thinner than voxels of %g can hold; make it %.4g or more, or use "
                 "voxels of %.4g or less",
                 what, thickness, work->voxel, voxels * work->voxel, thickness / voxels);
    return VXS_OK;
}

/* A mask may make some of the lattice solid, so only its thinnest wall must leave pores. */
static vxs_status check_sizes(const infill *work)
{
    double wall = fmax(work->wall * work->factors[0], work->thinnest);
    double least_cell =
        (wall + NARROWEST_PORE * work->voxel) / (2 * patterns[work->pattern.kind].deepest);
    VXSI_REQUIRE(work->factors[1] > 0, "the mask is nowhere above 0, which leaves no lattice");
    VXSI_TRY(check_held(work,
                        work->mask         ? "a masked wall"
                        : has_sheets(work) ? "a wall"
                                           : "a strut",
                        work->wall * work->factors[1],
                        has_sheets(work) ? THINNEST_SHEET : THINNEST_STRUT));
    VXSI_TRY(work->skin > 0 ? check_held(work, "a skin", work->skin, THINNEST_SHEET) : VXS_OK);
    VXSI_REQUIRE(work->cell <= LARGEST_CELL * work->voxel,
                 "a cell of %g spans more than %g voxels of %g; use a smaller cell", work->cell,
                 LARGEST_CELL, work->voxel);
    VXSI_REQUIRE(work->cell >= least_cell,
                 "a wall of %g leaves no pores that the voxels can hold in a %s cell of %g; use a "
                 "cell of %.3g or more, or a thinner wall",
                 wall, patterns[work->pattern.kind].name, work->cell, least_cell * 1.005);
    return VXS_OK;
}

/* The share of space that leaves will take. A leaf's voxels reach 5.25 from its centre, on average.
 */
static double share_in_leaves(const infill *work)
{
    double margin = ((double)vxsi_background_of(work->solid) + 5.25 * work->voxel) / work->cell;
    double outer = thickest_wall(work) / 2 / work->cell + margin;
    double inner = fmax(work->wall * work->factors[0] / 2 / work->cell - margin, 0);
    double section =
        has_sheets(work) ? 2 * (outer - inner) : M_PI * (outer * outer - inner * inner);
    return fmin(patterns[work->pattern.kind].extent * section, 1);
}

/* The core's volume is measured only if all of its nodes might not fit. */
static vxs_status require_room(const infill *work)
{
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    vxs_device_mesh *devices = work->core->topology->devices;
    vxsi_placing placing = {.voxel_size = vxsi_voxel_of(work->core)};
    double bytes = share_in_leaves(work) * (work->mask ? 4 : 2) * sizeof(float);
    double most_voxels =
        (double)vxsi_slot_count(work->core->topology, VXSI_LEVEL_LOWER) * VXS_LEAF_VOXELS;
    bool has_large_tiles = !work->core->topology->is_blank[VXSI_LEVEL_ROOT] ||
                           !work->core->topology->is_blank[VXSI_LEVEL_UPPER];
    if (!has_large_tiles && vxsi_require_room(devices, &placing, most_voxels * bytes) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(vxs_level_set_measure(work->core, &measures));
    return vxsi_require_room(devices, &placing, measures.volume / pow(work->voxel, 3) * bytes);
}

static vxs_status find_core(infill *work, const vxs_progress *progress)
{
    if (work->skin == 0) {
        work->core = vxs_grid_retain(work->solid);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_require_cubic_level_set(work->solid, "a skin"));
    VXSI_TRY(vxsi_offset(work->solid, -work->skin / vxsi_voxel_of(work->solid), progress, 0.6,
                         &work->core));
    VXSI_REQUIRE(
        vxsi_leaf_count(work->core->topology),
        "a skin of %g fills the whole solid, and leaves no room for a lattice; use a thinner one",
        work->skin);
    return VXS_OK;
}

static void reads_pattern(vxsi_launch *launch, vxsi_pattern *member, const infill *work)
{
    *member = work->pattern;
    vxsi_reads(launch, &member->table, work->table);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const infill *work = context;
    double band = (double)vxsi_background_of(work->solid);
    vxsi_mark_infill_args args = {
        .hollow_beyond = (float)((thickest_wall(work) / 2 + band) / work->cell),
        .solid_within = (float)((work->wall * work->factors[0] / 2 - band) / work->cell),
        .diagonal = (float)(work->diagonal / work->cell),
        .has_skin = work->skin > 0};
    VXSI_EVEN_LAUNCH(launch, mark_infill, &args, stage->topology->devices,
                     stage->level == VXSI_LEVEL_ROOT
                         ? work->solid->topology->key_count
                         : vxsi_slot_count(stage->topology, stage->level));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    vxsi_reads_index(&launch, &args.solid, work->solid->topology);
    vxsi_reads_index(&launch, &args.core, work->core->topology);
    reads_pattern(&launch, &args.pattern, work);
    return vxsi_run(&launch);
}

static void reads_operand(vxsi_launch *launch, vxsi_infill_operand *member, const vxs_grid *operand,
                          vxsi_topology *topology)
{
    vxsi_reads_index(launch, &member->index, operand->topology);
    vxsi_reads_channel(launch, &member->channel, operand->channels[0],
                       vxsi_reach_around(launch, topology, operand->topology, (vxs_coord){0}));
}

static vxs_status fill(const infill *work, vxs_grid *grid, uint64_t counts[VXSI_INFILL_SUMS])
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) factors = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(work->mask ? vxsi_sample_channel(grid, true, work->mask, 0, &factors) : VXS_OK);
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_INFILL_SUMS, 0, &reduction));
    float background = vxsi_background_of(grid);
    vxsi_fill_infill_args args = {
        .cell = (float)work->cell,
        .half_wall = (float)(work->wall / 2),
        .least_half_wall = (float)(work->thinnest / 2),
        .background = background,
        .skin_limits = {work->skin > 0 ? -background : background, background}};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fill_infill, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    reads_operand(&launch, &args.solid, work->solid, topology);
    reads_operand(&launch, &args.core, work->core, topology);
    reads_pattern(&launch, &args.pattern, work);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.factors, factors);
    vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, counts);
}

/* A mask that drops to 0 at an edge passes through thin walls there, which is no cause to warn. */
static vxs_status check_counts(const infill *work, const uint64_t counts[VXSI_INFILL_SUMS])
{
    VXSI_REQUIRE(
        counts[VXSI_LATTICE_VOXELS],
        "no part of a lattice with a cell of %g lies inside the solid; use a smaller cell%s",
        work->cell, work->mask ? ", or a mask that covers it" : "");
    double share = (double)counts[VXSI_THICKENED_VOXELS] / (double)counts[VXSI_LATTICE_VOXELS];
    if (work->mask && share > 0.02) {
        vxsi_warn(work->solid->topology->devices,
                  "the mask makes %.0f%% of the lattice thinner than the voxels can hold, so it is "
                  "kept at %.4g there",
                  100 * share, work->thinnest);
    }
    return VXS_OK;
}

/* A wall that varies leaves no distances, and may leave cliffs that cross the band. */
static vxs_status build(infill *work, const vxs_progress *progress, vxs_grid **grid)
{
    vxs_device_mesh *devices = work->solid->topology->devices;
    VXSI_TRY(find_core(work, progress));
    VXSI_TRY(require_room(work));
    VXSI_TRY(has_sheets(work)
                 ? vxsi_tabulate_sheet(devices, work->pattern.kind, work->cell / work->voxel,
                                       thickest_wall(work) / work->voxel, &work->pattern.bits,
                                       &work->table)
                 : VXS_OK);
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = mark, .context = work, .value_bytes = sizeof(float)};
    uint64_t counts[VXSI_INFILL_SUMS];
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_derive(work->solid, topology, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_tiles(*grid, NULL));
    VXSI_TRY(vxsi_progress_report(progress, 0.7));
    VXSI_TRY(fill(work, *grid, counts));
    VXSI_TRY(check_counts(work, counts));
    VXSI_TRY(vxsi_band_prune(grid, true));
    return work->mask ? vxsi_band_repair(grid, vxsi_background_of(work->solid)) : VXS_OK;
}

vxs_status vxs_level_set_infill(const vxs_grid *grid, vxs_infill pattern, vxs_length cell,
                                vxs_length wall, const vxs_infill_options *options,
                                vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_infill_options, ours, options);
    VXSI_REQUIRE((unsigned)pattern <= VXS_INFILL_OCTET, "unknown pattern");
    VXSI_TRY(vxsi_require_level_set(grid, "infill"));
    __attribute__((cleanup(release_infill)))
    infill work = {.mask = ours.mask, .factors = {1, 1}, .pattern.kind = pattern};
    VXSI_TRY(read_length(grid, cell, "the cell", &work.cell));
    VXSI_TRY(read_length(grid, wall, "the wall", &work.wall));
    VXSI_TRY(ours.skin.value != 0 ? read_length(grid, ours.skin, "the skin", &work.skin) : VXS_OK);
    VXSI_TRY(ours.mask ? vxsi_require_field(grid, ours.mask, 1, "the mask") : VXS_OK);
    VXSI_TRY(ours.mask ? vxsi_find_mask_range(ours.mask, work.factors) : VXS_OK);
    place_pattern(grid, &work);
    VXSI_TRY(check_sizes(&work));
    VXSI_TRY(vxsi_band_prepare(grid, 0, &work.solid));
    VXSI_OWNED(vxs_grid) filled = NULL;
    VXSI_TRY(vxsi_leaf_count(work.solid->topology) ? build(&work, &ours.progress, &filled)
                                                   : vxsi_grid_unchanged(work.solid, &filled));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, filled);
    return VXS_OK;
}
