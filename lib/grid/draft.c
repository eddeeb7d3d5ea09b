#include "grid/draft.h"

#include "base/options.h"
#include "device/cluster.h"
#include "device/user_memory.h"
#include "grid/layout.h"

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
    VXSI_TRY(vxsi_finish(device_mesh,
                         vxsi_grid_from_layout(device_mesh, described, &ours, &created->grid)));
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

void vxsi_draft_own_leaves(const vxs_draft *draft, uint64_t *first, uint64_t *end)
{
    vxsi_own_share(draft->grid->channels[0].leaves, first, end);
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
