/* Reports the walls, pins, gaps and holes that the voxels cannot hold. Such a thing leaves a valley
 * in the distances with no change of sign. From each voxel of a valley, a ray through the nearest
 * face measures what lies behind it, which tells a wall from the edge of a solid wedge. The voxels
 * that remain are grouped into places, and the largest is described. */
#include "device/collective.h"
#include "field/band.h"
#include "field/grow.h"
#include "field/regions/regions.h"
#include "grid/stencil_pass.h"
#include "ops/trimesh/lost_kernels.h"
#include "ops/trimesh/solid.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct losses {
    const vxs_grid *grid;
    vxs_array *widths;
    vxs_array *masks[VXSI_LOST_KINDS];
    uint64_t voxels[VXSI_LOST_KINDS];
} losses;

static vxs_status find_lost(const vxsi_solid_mesh *solid, const vxsi_exposed_faces *exposed,
                            losses *found)
{
    const vxs_grid *grid = found->grid;
    vxsi_topology *topology = grid->topology;
    vxsi_find_valleys_args valleys = {.stencil.fills_rest = true,
                                      .voxel = (float)vxsi_voxel_of(grid)};
    vxsi_launch over_voxels = VXSI_LEAF_LAUNCH(find_valleys, &valleys, topology);
    VXSI_TRY(vxsi_stencil_pass(&over_voxels, &valleys.stencil, grid, 0, NULL, &found->widths));

    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_LOST_KINDS, 0, &reduction));
    vxsi_find_lost_args args = {.most_hops = exposed->measured_hops,
                                .per_voxel = 1 / valleys.voxel};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_lost, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_bvh(&launch, &args.bvhs[0], solid->bvh);
    vxsi_reads_bvh(&launch, &args.bvhs[1], exposed->bvh ? exposed->bvh : solid->bvh);
    vxsi_reads(&launch, &args.hops, exposed->hops);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.sheets, solid->may_have_sheets ? exposed->sheets : NULL);
    vxsi_writes(&launch, &args.widths, found->widths);
    for (int kind = 0; kind < VXSI_LOST_KINDS; kind++) {
        VXSI_TRY(vxsi_array_create_zeroed(topology->devices, topology->leaves, sizeof(vxs_mask),
                                          &found->masks[kind]));
        vxsi_writes(&launch, &args.masks[kind], found->masks[kind]);
    }
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, found->voxels);
}

/* A tilted wall is lost in stripes, so voxels that are a few apart belong to one place. */
static vxs_status find_largest_place(vxsi_topology *topology, const vxs_array *lost,
                                     uint64_t *count, vxs_array **largest)
{
    VXSI_OWNED(vxs_array) grown = NULL;
    VXSI_OWNED(vxsi_regions) places = NULL;
    VXSI_FREED vxsi_region *list = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &grown));
    VXSI_TRY(vxsi_dilate_masks(topology, lost, (vxsi_growth){{1, 1, 1}, 3, false}, false, grown));
    VXSI_TRY(vxsi_regions_label(topology, grown, VXSI_NO_TILES, 3, &places));
    VXSI_CLAIM claim = {0};
    VXSI_TRY(vxsi_regions_list(places, &claim, &list));
    *count = places->count;
    VXSI_TRY(vxsi_regions_drop(places, list + 1, *count - 1));
    return vxsi_regions_voxels(places, topology->leaves, largest);
}

static vxs_status describe(const losses *found, int kind, uint64_t *count,
                           uint64_t words[VXSI_PLACE_WORDS])
{
    vxsi_topology *topology = found->grid->topology;
    VXSI_OWNED(vxs_array) largest = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(find_largest_place(topology, found->masks[kind], count, &largest));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_PLACE_MOST,
                                  VXSI_PLACE_WORDS - VXSI_PLACE_MOST, &reduction));
    vxsi_describe_place_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(describe_place, &args, topology->devices,
                                     vxsi_shares_times(&topology->leaves, 8));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.lost, found->masks[kind]);
    vxsi_reads(&launch, &args.place, largest);
    vxsi_reads(&launch, &args.widths, found->widths);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, words);
}

static vxs_status summarise(const vxsi_placing *placing, const losses *found, int kind,
                            vxsi_loss *loss)
{
    uint64_t words[VXSI_PLACE_WORDS];
    VXSI_TRY(describe(found, kind, &loss->places, words));
    for (int axis = 0; axis < 3; axis++) {
        double most = vxsi_unordered(words[VXSI_PLACE_MOST + axis]);
        double least = -vxsi_unordered(words[VXSI_PLACE_LEAST + axis]);
        loss->centre[axis] =
            (least + most) / 2 * placing->voxel_size + placing->translation[axis] + 0.0;
        loss->length = fmax(loss->length, (most - least + 1) * placing->voxel_size);
    }
    double mean = (double)words[VXSI_PLACE_WIDTHS] / (double)words[VXSI_PLACE_VOXELS] * 0x1p-16;
    /* What tapers to nothing has no voxel size that keeps it all. */
    loss->width =
        fmax(-vxsi_unordered(words[VXSI_PLACE_NARROWEST]), mean / 2) * placing->voxel_size;
    return VXS_OK;
}

vxs_status vxsi_find_losses(const vxsi_solid_mesh *solid, const vxsi_exposed_faces *exposed,
                            const vxs_grid *grid, vxsi_losses *result)
{
    losses found = {.grid = grid};
    vxsi_loss *each[VXSI_LOST_KINDS] = {&result->walls, &result->gaps, &result->sheets};
    vxs_status status = find_lost(solid, exposed, &found);
    for (int kind = 0; kind < VXSI_LOST_KINDS; kind++) {
        if (status == VXS_OK && found.voxels[kind]) {
            status = summarise(&solid->placing, &found, kind, each[kind]);
        }
        vxs_array_release(found.masks[kind]);
    }
    vxs_array_release(found.widths);
    return status;
}

/* Two digits, rounded down, of a size at which any part of that width holds voxels. */
static double voxel_to_keep(double width)
{
    double size = width / (2 * (double)VXSI_HALF_DIAGONAL);
    double unit = pow(10, floor(log10(size)) - 1);
    return floor(size / unit) * unit;
}

static void warn_of(const vxs_device_mesh *devices, const vxsi_loss *loss, const char *what,
                    bool has_width)
{
    if (!loss->places) {
        return;
    }
    char advice[96] = "give it thickness=";
    if (has_width) {
        snprintf(advice, sizeof advice, "it is %.2g across, and voxel=%g would keep it",
                 loss->width, voxel_to_keep(loss->width));
    }
    vxsi_warn(devices,
              "%s in %" PRIu64 " place%s; the largest is %.3g long, around (%.7g, %.7g, %.7g); %s",
              what, loss->places, loss->places == 1 ? "" : "s", loss->length, loss->centre[0],
              loss->centre[1], loss->centre[2], advice);
}

void vxsi_warn_of_losses(const vxs_device_mesh *devices, const vxsi_losses *lost)
{
    warn_of(devices, &lost->walls, "walls or pins thinner than a voxel were lost", true);
    warn_of(devices, &lost->gaps, "gaps or holes narrower than a voxel were filled", true);
    warn_of(devices, &lost->sheets, "sheets that enclose nothing were left out", false);
}
