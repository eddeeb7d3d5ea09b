/* A breadth-first search through neighbouring leaves, which confines a repair to where it is
 * needed. */
#include "field/hops.h"

#include "device/collective.h"
#include "field/hops_kernels.h"
#include "grid/reach.h"

vxs_status vxsi_count_hops(vxsi_topology *topology, const vxs_array *flags, uint32_t limit,
                           vxs_array **result)
{
    VXSI_OWNED(vxs_array) hops = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(uint32_t), &hops));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 1, 0, &reduction));
    vxsi_start_hops_args start = {.flag_bytes = (uint32_t)flags->element_size};
    vxsi_launch starting = VXSI_LEAF_LAUNCH(start_hops, &start, topology);
    vxsi_reduces(&starting, &start.totals, reduction);
    vxsi_reads(&starting, &start.flags, flags);
    vxsi_writes(&starting, &start.hops, hops);
    VXSI_TRY(vxsi_run(&starting));
    uint64_t flagged = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &flagged));
    for (uint32_t round = 0; flagged && round < limit; round++) {
        VXSI_OWNED(vxs_array) next = NULL;
        VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(uint32_t), &next));
        vxsi_count_hops_args args = {0};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(count_hops, &args, topology);
        vxsi_reads_span(&launch, &args.before, hops, vxsi_reach_neighbours(&launch, topology).plan);
        vxsi_reads(&launch, &args.neighbours, topology->neighbours);
        vxsi_writes(&launch, &args.hops, next);
        VXSI_TRY(vxsi_run(&launch));
        vxsi_array_replace(&hops, &next);
    }
    *result = flagged ? vxsi_array_retain(hops) : NULL;
    return VXS_OK;
}
