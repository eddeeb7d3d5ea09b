/* Voxels from all over the input, and a result's summary at them. The peers' programs in
 * tests/bench pick the same ones. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/query.h>
#include <voxspan/read.h>

/* Fails if the leaf has no active voxel. */
static bool pick_voxel(vxs_coord origin, const vxs_mask *mask, uint32_t turn, vxs_coord *voxel)
{
    uint32_t offsets[VXS_LEAF_VOXELS];
    uint32_t count = 0;
    for (uint32_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        offsets[count] = offset;
        count += (uint32_t)vxs_mask_test(mask, offset);
    }
    if (count) {
        int32_t offset = (int32_t)offsets[turn % count];
        *voxel =
            vxs_coord_of(origin.x + offset / 64, origin.y + offset / 8 % 8, origin.z + offset % 8);
    }
    return count > 0;
}

bool find_probes(bench_inputs *inputs)
{
    uint64_t leaves = inputs->statistics.leaves;
    uint32_t found = 0;
    for (uint32_t turn = 0; leaves && turn < PROBE_COUNT; turn++) {
        vxs_coord origin;
        vxs_mask mask;
        if (!succeeded(vxs_grid_read_leaves(inputs->grid, turn * leaves / PROBE_COUNT, 1, &origin,
                                            &mask))) {
            return false;
        }
        found += pick_voxel(origin, &mask, turn, &inputs->probes[found]);
    }
    for (uint32_t i = found; found && i < PROBE_COUNT; i++) {
        inputs->probes[i] = inputs->probes[i - found];
    }
    return found || FAIL("the input has no leaves with active voxels to work on");
}

void add_figure(figures *to, const char *name, double value)
{
    to->list[to->count].name = name;
    to->list[to->count++].value = value;
}

/* The checksum weighs each value by a pseudo-random number, so two results' checksums differ by
 * about as much as their values do. Unlike the root mean square, it sees signs and order. */
static void add_value_figures(figures *to, const float *values, size_t count)
{
    double squares = 0;
    double checksum = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (double)values[i] * (double)values[i];
        checksum += sin((double)((i + 1) * (i + 1))) * (double)values[i];
    }
    add_figure(to, "rms", sqrt(squares / PROBE_COUNT));
    add_figure(to, "checksum", checksum / sqrt(PROBE_COUNT));
}

/* The result may have other voxels than the input, so each probe finds its nearest in the world. */
static bool probe_result(trial *self)
{
    double points[PROBE_COUNT][3];
    float values[3 * PROBE_COUNT] = {0};
    const vxs_transform *transform = describe_grid(self->input).transform;
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        vxs_coord at = self->inputs->probes[i];
        vxs_transform_to_world(transform, (const double[]){at.x, at.y, at.z}, points[i]);
    }
    const vxs_sample_options nearest = {.struct_size = sizeof nearest,
                                        .interpolation = VXS_INTERPOLATION_NEAREST,
                                        .point_type = VXS_TYPE_DOUBLE};
    if (!succeeded(vxs_grid_sample(self->result, PROBE_COUNT, points, &nearest, values, NULL))) {
        return false;
    }
    add_value_figures(&self->summary, values, COUNT_OF(values));
    return true;
}

bool summarize_result(trial *self)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    if (!succeeded(vxs_grid_statistics(self->result, &statistics)) || !probe_result(self)) {
        return false;
    }
    add_figure(&self->summary, "active_voxels", (double)statistics.active_voxels);
    vxs_level_set_measures solid;
    if (describe_grid(self->result).grid_class == VXS_CLASS_LEVEL_SET) {
        if (!measure_solid(self->result, &solid)) {
            return false;
        }
        add_figure(&self->summary, "volume", solid.volume);
    }
    return true;
}
