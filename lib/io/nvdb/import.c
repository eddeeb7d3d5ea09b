/* Importing a NanoVDB buffer: building the grid from the nodes that import_tree.c has found and
 * checked. The first device reads the upper and lower nodes, and each device its own leaves. A
 * kernel that finds damage records its offset and goes on safely; the host reports the earliest. */
#include "io/nvdb/import.h"

#include "device/cluster.h"
#include "device/user_memory.h"
#include "grid/builder.h"
#include "grid/quantize.h"
#include "io/intake.h"
#include "io/nvdb/import_branches_kernels.h"
#include "io/nvdb/import_leaves_kernels.h"

#include <inttypes.h>

static void free_job(vxsi_nvdb_import *job)
{
    for (int level = 0; level <= VXSI_LEVELS; level++) {
        vxs_array_release(job->levels[level].kinds);
        free(job->levels[level].list);
    }
    vxs_array_release(job->channel);
    vxsi_reduction_release(job->faults);
    free(job->claimed);
    free(job->start);
    vxsi_nvdb_decoder_free(&job->decoder);
    vxsi_claim_release(&job->claim);
    vxsi_guard_leave(&job->guard);
}

static vxs_status fail_past_channel(vxsi_nvdb_import *job, uint64_t offset, uint64_t index)
{
    return VXSI_NVDB_FAIL_AT(job, offset,
                             "index %" PRIu64 " is past the channel's %" PRIu64 " values", index,
                             job->input.channel_count);
}

static vxs_status copy_to_channel(void *context, uint64_t offset, uint64_t size, vxsi_place window)
{
    const vxsi_nvdb_import *job = context;
    vxsi_place to = vxsi_place_in(job->channel, VXSI_LEADER, 0);
    to.data += offset - job->request->contents.channel_offset;
    return vxsi_copy_bytes(job->request->devices, to, window, size);
}

/* Any voxel may name any of a channel's values, so every device needs them all. */
static vxs_status open_channel(vxsi_nvdb_import *job, size_t size)
{
    vxs_device_mesh *devices = job->request->devices;
    uint64_t offset = job->request->contents.channel_offset, count = job->input.channel_count;
    if (offset + count * size <= job->held && vxsi_nvdb_is_in_place(&job->memory, offset)) {
        return vxsi_array_borrow(devices, vxsi_nvdb_place(&job->memory, offset).data,
                                 vxsi_shares_each(devices, count), true, size, &job->channel);
    }
    VXSI_TRY(vxsi_replica_create(devices, count, size, &job->channel));
    VXSI_TRY(vxsi_nvdb_pass(job, offset, count * size, NULL, copy_to_channel, job));
    return vxsi_array_broadcast(job->channel);
}

/* That of a channel is found by its index, so this opens the channel. */
static vxs_status read_background(vxsi_nvdb_import *job, uint8_t *stored)
{
    const vxsi_nvdb_contents *contents = &job->request->contents;
    size_t size = (size_t)job->input.type.stored_size * job->input.type.channels;
    uint64_t offset = job->root + job->input.layout.background;
    if (contents->value_type == contents->tree_type) {
        return vxsi_nvdb_fetch(job, offset, size, stored);
    }
    uint64_t index = 0;
    VXSI_TRY(vxsi_nvdb_fetch(job, offset, sizeof index, &index));
    if (index >= contents->channel_count) {
        return fail_past_channel(job, offset, index);
    }
    VXSI_TRY(open_channel(job, size));
    return vxsi_copy_bytes(job->request->devices, vxsi_place_at(stored, 0, VXS_MEMORY_HOST),
                           vxsi_place_in(job->channel, VXSI_LEADER, index), size);
}

static vxs_status describe(vxsi_nvdb_import *job, vxsi_desc **described)
{
    const vxsi_nvdb_type *type = job->request->contents.value_type;
    size_t size = type->element_size;
    uint8_t stored[sizeof(vxsi_nvdb_value)] = {0};
    uint8_t background[sizeof stored] = {0};
    VXSI_TRY(read_background(job, stored));
    for (uint32_t c = 0; c < type->channels; c++) {
        job->input.background[c] = vxsi_nvdb_element(type, stored, c);
        memcpy(background + c * size, &job->input.background[c], size);
    }
    vxs_grid_desc desc = job->request->desc;
    desc.type = type->element;
    desc.channels = type->channels;
    desc.background = background;
    VXSI_FREED char *plain = NULL;
    VXSI_TRY(vxsi_desc_create(&desc, described));
    VXSI_TRY(vxsi_desc_plain_tiles(&(*described)->desc, &plain));
    for (uint32_t c = 0; c < type->channels; c++) {
        memcpy(&job->input.inside[c], plain + (type->channels + c) * size, size);
    }
    return VXS_OK;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const vxsi_nvdb_import *job = context;
    for (int level = stage->level; level < VXSI_LEVELS; level++) {
        const vxsi_nvdb_nodes *nodes = &job->levels[level];
        VXSI_OWNED(vxs_array) list = NULL;
        VXSI_TRY(vxsi_import(job->request->devices, vxsi_place_at(nodes->list, 0, VXS_MEMORY_HOST),
                             nodes->shares, false, sizeof *nodes->list, &list));
        vxsi_nvdb_mark_args args = {.level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(nvdb_mark, &args, job->request->devices, nodes->kinds->shares);
        vxsi_writes_marks(&launch, &args.marks, stage);
        vxsi_reads(&launch, &args.nodes, list);
        vxsi_reads(&launch, &args.kinds, nodes->kinds);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status read_tiles(vxsi_nvdb_import *job, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_nvdb_read_tiles_args args = {0};
    vxsi_launch declared =
        VXSI_LAUNCH(nvdb_read_tiles, &args, topology->devices, vxsi_shares_leader(0));
    vxsi_reads_index(&declared, &args.index, topology);
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxs_array **tiles = &grid->channels[c].tiles;
        uint32_t size = grid->desc->element_size;
        uint8_t plain[VXSI_FIRST_STORED_TILE * sizeof(uint64_t)];
        bool is_mask = grid->desc->type == VXS_TYPE_MASK;
        vxsi_nvdb_store(plain, size, is_mask ? 0 : job->input.background[c]);
        vxsi_nvdb_store(plain + size, size, job->input.inside[c]);
        VXSI_TRY(vxsi_tiles_create(topology, size, tiles));
        VXSI_TRY(vxsi_array_put(*tiles, 0, VXSI_FIRST_STORED_TILE,
                                vxsi_place_at(plain, 0, VXS_MEMORY_HOST)));
        vxsi_writes(&declared, &args.tiles[c], *tiles);
    }
    for (int level = 0; level < VXSI_LEVELS; level++) {
        if (topology->first_tile[level] < topology->first_tile[level + 1]) {
            vxsi_launch launch = declared;
            vxsi_reads(&launch, &args.kinds, job->levels[level].kinds);
            VXSI_TRY(vxsi_nvdb_read_level(job, level, &launch, &args.input));
        }
    }
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_array_broadcast(grid->channels[c].tiles));
    }
    return VXS_OK;
}

static vxs_status read_leaves(vxsi_nvdb_import *job, vxs_grid *grid)
{
    vxsi_topology *topology = grid->topology;
    job->levels[VXSI_LEVELS].shares = topology->leaves;
    VXSI_TRY(vxsi_grid_create_leaves(grid));
    vxsi_nvdb_read_leaves_args args = {.is_level_set =
                                           grid->desc->grid_class == VXS_CLASS_LEVEL_SET};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(nvdb_read_leaves, &args, topology);
    vxsi_writes(&launch, &args.masks, topology->masks);
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_touch_pages(grid->channels[c].leaves);
        vxsi_writes(&launch, &args.channels[c], grid->channels[c].leaves);
    }
    return vxsi_nvdb_read_level(job, VXSI_LEVELS, &launch, &args.input);
}

/* The widest codes for which any leaf has room, and at least 4 bits. */
static uint32_t kept_width(const vxsi_nvdb_import *job)
{
    const vxsi_nvdb_nodes *leaves = &job->levels[VXSI_LEVELS];
    uint32_t width = VXSI_STORED_4_BITS;
    if (job->input.tree_type != VXSI_NVDB_FPN) {
        return vxsi_nvdb_width(job->input.tree_type, 0);
    }
    for (uint64_t i = 0; i < leaves->count; i++) {
        while (width < VXSI_NVDB_MOST_WIDTH &&
               vxsi_nvdb_quantized_size(width + 1) <= leaves->list[i].size) {
            width++;
        }
    }
    return width;
}

static vxs_status keep_codes(vxsi_nvdb_import *job, vxs_grid *grid)
{
    vxsi_topology *topology = grid->topology;
    job->levels[VXSI_LEVELS].shares = topology->leaves;
    VXSI_OWNED(vxs_array) scales = NULL;
    VXSI_TRY(vxsi_codes_create(grid, 0, kept_width(job), &scales));
    vxsi_nvdb_read_leaves_args args = {.is_level_set = grid->codes.restores_inside,
                                       .kept_width = grid->codes.width};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(nvdb_read_leaves, &args, topology);
    vxsi_touch_pages(grid->codes.leaves[0]);
    vxsi_writes(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.channels[0], grid->codes.leaves[0]);
    vxsi_writes(&launch, &args.scales, scales);
    VXSI_TRY(vxsi_nvdb_read_level(job, VXSI_LEVELS, &launch, &args.input));
    return vxsi_codes_finish(grid, 0, scales);
}

static vxs_status fail_in_leaf(vxsi_nvdb_import *job, uint64_t offset, uint64_t fault)
{
    const vxsi_nvdb_node *leaf = job->levels[VXSI_LEVELS].list;
    while (leaf->offset != offset) {
        leaf++;
    }
    uint8_t start[VXSI_NVDB_CODES] = {0};
    VXSI_TRY(vxsi_nvdb_fetch(job, offset, sizeof start, start));
    if (fault == VXSI_NVDB_FAULT_ELSEWHERE) {
        return VXSI_NVDB_FAIL_AT(job, offset, "the leaf at (%d, %d, %d) says that it is elsewhere",
                                 leaf->origin.x, leaf->origin.y, leaf->origin.z);
    }
    if (fault == VXSI_NVDB_FAULT_LEAF_INDEX) {
        uint64_t first =
            vxsi_nvdb_first_index(start, job->header.type, job->header.version, &(bool){false});
        return fail_past_channel(job, offset, VXSI_MAX(first, job->input.channel_count));
    }
    if (fault == VXSI_NVDB_FAULT_QUANTUM) {
        return VXSI_NVDB_FAIL_AT(job, offset, "a leaf's codes have a negative step");
    }
    if (fault == VXSI_NVDB_FAULT_SIZE) {
        /* Claiming all of it fails, with the right message. */
        uint32_t width = vxsi_nvdb_width(VXSI_NVDB_FPN, start[offsetof(vxsi_nvdb_leaf, flags)]);
        VXSI_TRY(vxsi_nvdb_claim(job, leaf->link, offset, vxsi_nvdb_quantized_size(width)));
    }
    return VXSI_NVDB_FAIL_AT(job, offset, "a leaf's codes have more than 16 bits");
}

static vxs_status check_faults(vxsi_nvdb_import *job)
{
    uint64_t total = 0;
    VXSI_TRY(vxsi_reduction_end(job->faults, &total));
    if (!total) {
        return VXS_OK;
    }
    uint64_t fault = ~total % VXSI_NVDB_FAULT_KINDS;
    uint64_t offset = ~total - fault;
    if (fault != VXSI_NVDB_FAULT_TILE_INDEX) {
        return fail_in_leaf(job, offset, fault);
    }
    uint64_t index = 0;
    VXSI_TRY(vxsi_nvdb_fetch(job, offset, sizeof index, &index));
    return fail_past_channel(job, offset, index);
}

static vxs_status build(vxsi_nvdb_import *job, vxs_grid **grid)
{
    const vxsi_nvdb_request *request = job->request;
    vxs_device_mesh *devices = job->request->devices;
    VXSI_TRY(vxsi_nvdb_fetch(job, 0, sizeof job->header, &job->header));
    if (job->header.size != request->payload->size || job->header.type != job->input.tree_type) {
        return VXSI_NVDB_FAIL_AT(job, 0, "the grid changed while it was being read");
    }
    job->input.version = job->header.version;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_reduction_begin(devices, 0, 1, &job->faults));
    VXSI_TRY(vxsi_nvdb_find_root(job));
    VXSI_TRY(request->ignore_checksum ? VXS_OK : vxsi_nvdb_check_head(job));
    VXSI_TRY(describe(job, &desc));
    VXSI_TRY(request->part ? vxsi_part_reach(request->part, desc->desc, NULL, &job->reach)
                           : VXS_OK);
    VXSI_TRY(vxsi_nvdb_walk(job));
    vxsi_topology_spec spec = {.mark = mark,
                               .context = job,
                               .value_bytes =
                                   request->keeps_codes ? 0 : vxsi_value_size(&desc->desc)};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_create(topology, desc, grid));
    VXSI_TRY(read_tiles(job, *grid));
    VXSI_TRY((request->keeps_codes ? keep_codes : read_leaves)(job, *grid));
    VXSI_TRY(check_faults(job));
    VXSI_TRY(request->ignore_checksum || job->lacks_nodes ? VXS_OK : vxsi_nvdb_check_tail(job));
    VXSI_TRY(job->lacks_nodes ? VXS_OK : vxsi_nvdb_decoder_verify(&job->decoder));
    return vxsi_progress_report(request->progress, 1);
}

vxs_status vxsi_nvdb_import_grid(const vxsi_nvdb_request *request, vxs_grid **grid)
{
    const vxsi_nvdb_contents *contents = &request->contents;
    __attribute__((cleanup(free_job)))
    vxsi_nvdb_import job = {.request = request,
                            .guard = vxsi_guard_enter(request->devices),
                            .claim = {request->devices, 0},
                            .decoder = {.payload = request->payload},
                            .input = {.tree_type = contents->tree_type->code,
                                      .layout = vxsi_nvdb_tree_layout_of(contents->tree_type),
                                      .type = *contents->value_type,
                                      .channel_count = contents->channel_count}};
    VXSI_TRY(job.guard.status);
    VXSI_TRY(request->payload->memory
                 ? vxsi_require_one_process(request->devices, "a NanoVDB buffer")
                 : VXS_OK);
    VXSI_TRY(vxsi_nvdb_hold_start(&job));
    VXSI_OWNED(vxs_grid) built = NULL;
    VXSI_TRY(vxsi_finish(request->devices, build(&job, &built)));
    VXSI_MOVE(*grid, built);
    return VXS_OK;
}
