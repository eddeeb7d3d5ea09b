/* Bringing a buffer's bytes to where they are read. */
#include "io/nvdb/import.h"
#include "io/nvdb/import_branches_kernels.h"

vxs_status vxsi_nvdb_on_host(const vxsi_nvdb_import *job, uint64_t offset, uint64_t size,
                             const uint8_t **bytes, uint8_t **copy)
{
    if (vxsi_nvdb_is_on_host(job->memory)) {
        *bytes = (const uint8_t *)vxsi_nvdb_place(job->memory, offset).data;
        return VXS_OK;
    }
    VXSI_TRY(VXSI_NEW(*copy, size));
    *bytes = *copy;
    return vxsi_nvdb_get(job->memory, offset, size, *copy);
}

/* Packs one device's nodes, with one copy for those that lie in a row. */
static vxs_status stage_nodes(const vxsi_nvdb_import *job, const vxsi_nvdb_node *nodes,
                              uint32_t device, const vxs_array *bytes, const vxs_array *places)
{
    uint64_t count = places->shares.counts[device];
    VXSI_FREED uint64_t *packed = NULL;
    VXSI_TRY(VXSI_NEW(packed, count + 1));
    for (uint64_t i = 0, first = 0; i < count; i++) {
        packed[i + 1] = packed[i] + nodes[i].size;
        if (i + 1 == count || nodes[i + 1].offset != nodes[i].offset + nodes[i].size) {
            VXSI_TRY(vxsi_copy_bytes(bytes->devices, vxsi_place_in(bytes, device, packed[first]),
                                     vxsi_nvdb_place(job->memory, nodes[first].offset),
                                     packed[i + 1] - packed[first]));
            first = i + 1;
        }
    }
    return vxsi_copy_bytes(bytes->devices, vxsi_place_in(places, device, 0),
                           vxsi_place_at(packed, 0, VXS_MEMORY_HOST), count * sizeof *packed);
}

static vxs_status stage(const vxsi_nvdb_import *job, const vxsi_nvdb_nodes *nodes,
                        const vxsi_nvdb_run *run, vxs_array **bytes, vxs_array **places)
{
    vxs_device_mesh *devices = job->memory->devices;
    if (vxsi_nvdb_is_in_place(job->memory, 0)) {
        return vxsi_array_borrow(devices, job->memory->start.data,
                                 vxsi_shares_each(devices, job->header.size), true, 1, bytes);
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_times(&run->counts, nodes->size), 1, bytes));
    VXSI_TRY(vxsi_array_create(devices, run->counts, sizeof(uint64_t), places));
    for (uint32_t d = 0; d < devices->count; d++) {
        if (run->counts.counts[d]) {
            uint64_t first = vxsi_shares_first(&run->all, d) + run->first;
            VXSI_TRY(stage_nodes(job, nodes->list + first, d, *bytes, *places));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_read_level(const vxsi_nvdb_import *job, int level, const vxsi_launch *declared,
                                vxsi_nvdb_input *input)
{
    const vxsi_nvdb_nodes *nodes = &job->levels[level];
    bool of_leaves = level == VXSI_LEVELS;
    for (vxsi_nvdb_run run = vxsi_nvdb_runs(job->memory, nodes->array->shares, nodes->size);
         vxsi_nvdb_next_run(&run);) {
        VXSI_TRY(of_leaves
                     ? vxsi_progress_report(job->request->progress, vxsi_nvdb_run_fraction(&run))
                     : VXS_OK);
        VXSI_OWNED(vxs_array) bytes = NULL;
        VXSI_OWNED(vxs_array) places = NULL;
        VXSI_TRY(stage(job, nodes, &run, &bytes, &places));
        *input = job->input;
        input->first = run.first;
        input->level = level;
        vxsi_launch launch = *declared;
        launch.items = vxsi_shares_times(&run.counts, of_leaves ? 1 : vxsi_nvdb_node_words(level));
        vxsi_reads(&launch, &input->bytes, bytes);
        vxsi_reads(&launch, &input->places, places);
        vxsi_reads(&launch, &input->nodes, nodes->array);
        vxsi_reads(&launch, &input->channel, job->channel);
        vxsi_reduces(&launch, &input->faults, job->faults);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}
