/* Drafts: grids whose values the caller fills in. A draft's topology is another grid's, or is
 * built from lists of leaves and tiles, which may come from a file and so are checked. */
#include "grid/draft.h"
#include "base/boxes.h"
#include "base/options.h"
#include "device/user_memory.h"
#include "grid/voxels.h"
#include "grid/voxels_kernels.h"
#include <inttypes.h>

#define COORD_FORMAT "(%" PRId32 ", %" PRId32 ", %" PRId32 ")"
#define COORD_PARTS(at) (at).x, (at).y, (at).z

typedef struct marked_layout {
    const vxs_array *origins;
    const vxs_array *tiles;
} marked_layout;

static bool is_aligned(vxs_coord at, uint32_t side)
{
    return (((uint32_t)at.x | (uint32_t)at.y | (uint32_t)at.z) & (side - 1)) == 0;
}

static vxs_status check_leaves(const vxs_layout *layout)
{
    VXSI_REQUIRE(!layout->leaf_count || (layout->origins && layout->masks),
                 "the layout's origins or masks are NULL");
    for (uint64_t i = 0; i < layout->leaf_count; i++) {
        vxs_coord origin = layout->origins[i];
        VXSI_REQUIRE(is_aligned(origin, 8),
                     "the leaf origin " COORD_FORMAT " is not a multiple of 8",
                     COORD_PARTS(origin));
        VXSI_REQUIRE(i == 0 || vxsi_compare_in_tree_order(layout->origins[i - 1], origin) < 0,
                     "the leaf at " COORD_FORMAT " is repeated, or out of tree order",
                     COORD_PARTS(origin));
    }
    return VXS_OK;
}

/* A level set has several tiles for each leaf, so passes over them run on every thread. */
typedef struct tile_pass {
    const vxs_layout *layout;
    const char *plain; /* the background and then the inside value */
    size_t value_size;
    vxsi_marked_tile *marked;
    const vxsi_index *index;
    char *values;
    uint64_t *claims; /* for each stored tile, 1 + the position of the one placed there */
    vxs_status (*visit)(const struct tile_pass *pass, uint64_t i);
    bool failed;
} tile_pass;

static void visit_tiles(void *context, uint64_t begin, uint64_t end)
{
    tile_pass *pass = context;
    for (uint64_t i = begin; i < end; i++) {
        if (pass->visit(pass, i) != VXS_OK) {
            __atomic_store_n(&pass->failed, true, __ATOMIC_RELAXED);
            return;
        }
    }
}

/* After a failure the calling thread goes over them again, to name the first bad one. */
static vxs_status run_pass(const vxs_device_mesh *devices, tile_pass *pass)
{
    enum { GRAIN = 8192 };
    vxsi_parallel_for(&devices->threads, pass->layout->tile_count, GRAIN, visit_tiles, pass);
    for (uint64_t i = 0; pass->failed && i < pass->layout->tile_count; i++) {
        VXSI_TRY(pass->visit(pass, i));
    }
    return VXS_OK;
}

static vxs_status classify_tile(const tile_pass *pass, uint64_t i)
{
    vxs_tile tile = pass->layout->tiles[i];
    size_t size = pass->value_size;
    const char *value = (const char *)pass->layout->tile_values + i * size;
    VXSI_REQUIRE(tile.side == 8 || tile.side == 128 || tile.side == 4096,
                 "a tile's side must be 8, 128 or 4096, not %" PRIu32, tile.side);
    VXSI_REQUIRE(is_aligned(tile.origin, tile.side),
                 "the tile origin " COORD_FORMAT " is not a multiple of its side, %" PRIu32,
                 COORD_PARTS(tile.origin), tile.side);
    uint16_t mark = tile.active ? VXSI_MARK_ACTIVE : VXSI_MARK_STORED;
    if (!tile.active && memcmp(value, pass->plain, size) == 0) {
        mark = VXSI_MARK_BACKGROUND;
    } else if (!tile.active && memcmp(value, pass->plain + size, size) == 0) {
        mark = VXSI_MARK_INSIDE;
    }
    pass->marked[i] = (vxsi_marked_tile){tile.origin, (uint16_t)vxsi_tile_level(tile.side), mark};
    return VXS_OK;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const marked_layout *layout = context;
    VXSI_TRY(vxsi_mark_coords(stage, layout->origins));
    vxsi_mark_tiles_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_tiles, &args, layout->tiles->devices, layout->tiles->shares);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.tiles, layout->tiles);
    return vxsi_run(&launch);
}

/* Puts a value where the index expects it. A tile that did not come out as marked overlaps. */
static vxs_status place_tile(const tile_pass *pass, uint64_t i)
{
    vxsi_marked_tile tile = pass->marked[i];
    vxsi_ref ref = vxsi_index_descend(pass->index, tile.origin, tile.level);
    bool fits = vxsi_mark_of(ref) == tile.mark;
    if (fits && tile.mark & VXSI_MARK_STORED) {
        uint64_t claim = 0;
        size_t size = pass->value_size;
        if (__atomic_compare_exchange_n(&pass->claims[vxsi_ref_tile(ref)], &claim, i + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            memcpy(pass->values + vxsi_ref_tile(ref) * size,
                   (const char *)pass->layout->tile_values + i * size, size);
        }
        fits = claim == 0 || claim == i + 1;
    }
    VXSI_REQUIRE(fits, "the tile at " COORD_FORMAT " overlaps a leaf or another tile",
                 COORD_PARTS(tile.origin));
    return VXS_OK;
}

static vxs_status place_tile_values(vxs_grid *grid, tile_pass pass)
{
    size_t count = vxsi_tile_count(grid->topology);
    VXSI_OWNED(vxsi_host_index) host = NULL;
    VXSI_FREED char *values = NULL;
    VXSI_FREED uint64_t *claims = NULL;
    VXSI_TRY(pass.layout->tile_count ? vxsi_host_index_create(grid->topology, &host) : VXS_OK);
    VXSI_TRY(VXSI_NEW(values, count * pass.value_size));
    VXSI_TRY(VXSI_NEW(claims, count));
    memcpy(values, pass.plain, VXSI_FIRST_STORED_TILE * pass.value_size);
    pass.index = host ? &host->index : NULL;
    pass.values = values;
    pass.claims = claims;
    pass.visit = place_tile;
    VXSI_TRY(run_pass(grid->topology->devices, &pass));
    return vxsi_grid_create_tiles(grid, values);
}

static vxs_status import_list(vxs_device_mesh *devices, const void *list, uint64_t count,
                              size_t element_size, vxs_array **array)
{
    return vxsi_import(devices, vxsi_place_at(list, 0, VXS_MEMORY_HOST),
                       vxsi_shares_even(devices, count), false, element_size, array);
}

/* The leaves' values are left undefined. The layout is the caller's memory: see vxsi_finish. */
static vxs_status grid_from_layout(vxs_device_mesh *devices, vxsi_desc *desc,
                                   const vxs_layout *layout, vxs_grid **grid)
{
    size_t value_size = vxsi_value_size(&desc->desc);
    VXSI_TRY(check_leaves(layout));
    VXSI_REQUIRE(!layout->tile_count || (layout->tiles && layout->tile_values),
                 "the layout's tiles or their values are NULL");
    VXSI_FREED char *plain = NULL;
    VXSI_FREED vxsi_marked_tile *marked = NULL;
    VXSI_TRY(vxsi_desc_plain_tiles(&desc->desc, &plain));
    VXSI_TRY(VXSI_NEW(marked, layout->tile_count));
    tile_pass pass = {layout, plain, value_size, marked, .visit = classify_tile};
    VXSI_TRY(run_pass(devices, &pass));

    VXSI_OWNED(vxs_array) origins = NULL;
    VXSI_OWNED(vxs_array) tiles = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(
        import_list(devices, layout->origins, layout->leaf_count, sizeof(vxs_coord), &origins));
    VXSI_TRY(import_list(devices, marked, layout->tile_count, sizeof *marked, &tiles));
    vxsi_topology_spec spec = {
        .mark = mark, .context = &(marked_layout){origins, tiles}, .value_bytes = value_size};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    VXSI_TRY(vxsi_array_put(topology->masks, 0, layout->leaf_count,
                            vxsi_place_at(layout->masks, 0, VXS_MEMORY_HOST)));
    VXSI_TRY(vxsi_grid_create(topology, desc, grid));
    VXSI_TRY(place_tile_values(*grid, pass));
    return vxsi_grid_create_leaves(*grid);
}

/* A grid that nobody else has seen yet. */
struct vxs_draft {
    vxs_grid *grid;
};

vxs_status vxs_draft_from_layout(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                                 const vxs_layout *layout, vxs_draft **draft)
{
    VXSI_CLEAR_OUTPUT(draft);
    VXSI_ENTER(device_mesh);
    vxs_layout ours;
    VXSI_REQUIRE_POINTER(layout);
    VXSI_TRY(VXSI_STRUCT_IN(ours, layout));
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_draft) created = NULL;
    VXSI_TRY(vxsi_desc_create(desc, &described));
    VXSI_TRY(VXSI_NEW(created, 1));
    VXSI_TRY(
        vxsi_finish(device_mesh, grid_from_layout(device_mesh, described, &ours, &created->grid)));
    VXSI_MOVE(*draft, created);
    return VXS_OK;
}

static vxs_status copy_grid(const vxs_grid *source, vxs_grid **grid)
{
    VXSI_TRY(vxsi_grid_derive(source, source->topology, grid));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        (*grid)->channels[c].tiles = vxsi_array_retain(source->channels[c].tiles);
        VXSI_TRY(vxsi_array_clone(source->channels[c].leaves, &(*grid)->channels[c].leaves));
    }
    return VXS_OK;
}

static vxs_status blank_grid(vxsi_topology *topology, const vxs_grid_desc *desc, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create(desc, &described));
    VXSI_TRY(vxsi_grid_create(topology, described, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_blank_tiles(*grid));
    return vxsi_grid_paint(*grid, NULL);
}

vxs_status vxs_draft_from_grid(const vxs_grid *grid, const vxs_grid_desc *desc, vxs_draft **draft)
{
    VXSI_CLEAR_OUTPUT(draft);
    VXSI_ENTER_GRID(grid);
    VXSI_OWNED(vxs_draft) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    VXSI_TRY(desc ? blank_grid(grid->topology, desc, &created->grid)
                  : copy_grid(grid, &created->grid));
    VXSI_MOVE(*draft, created);
    return VXS_OK;
}

vxs_array *vxsi_draft_leaves(vxs_draft *draft, uint32_t channel)
{
    return draft->grid->channels[channel].leaves;
}

vxs_status vxs_draft_write_values(vxs_draft *draft, uint32_t channel, uint64_t first,
                                  uint64_t count, const void *elements)
{
    VXSI_REQUIRE_POINTER(draft);
    VXSI_TRY(vxsi_check_channel(draft->grid, channel));
    return vxs_array_write(draft->grid->channels[channel].leaves, first, count, elements,
                           VXS_MEMORY_HOST);
}

vxs_status vxs_draft_segment(vxs_draft *draft, uint32_t channel, uint32_t device,
                             vxs_leaf_segment *segment)
{
    VXSI_REQUIRE_POINTER(draft);
    VXSI_TRY(vxsi_check_channel(draft->grid, channel));
    const vxsi_topology *topology = draft->grid->topology;
    vxs_segment run = {.struct_size = sizeof run};
    VXSI_TRY(vxs_array_segment(draft->grid->channels[channel].leaves, device, &run));
    vxs_leaf_segment ours = {.first = run.first,
                             .count = run.count,
                             .origins = vxsi_array_data(topology->origins, device),
                             .masks = vxsi_array_data(topology->masks, device),
                             .elements = run.data,
                             .stream = vxsi_stream_of(topology->devices, device)};
    return VXSI_STRUCT_OUT(segment, ours);
}

vxs_status vxs_draft_commit(vxs_draft *draft, vxs_grid **grid)
{
    VXSI_OWNED(vxs_draft) finished = draft;
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_REQUIRE_POINTER(draft);
    VXSI_ENTER_GRID(draft->grid);
    for (uint32_t c = 0; c < draft->grid->desc->channels; c++) {
        vxsi_array_note_foreign_use(draft->grid->channels[c].leaves);
        draft->grid->channels[c].leaves->exposed = false;
    }
    VXSI_TRY(vxsi_grid_paint_mask(draft->grid));
    VXSI_MOVE(*grid, draft->grid);
    return VXS_OK;
}

void vxs_draft_release(vxs_draft *draft)
{
    if (draft) {
        vxs_grid_release(draft->grid);
        free(draft);
    }
}
