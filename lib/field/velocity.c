/* Extrapolates a velocity that is stored only inside the smoke, so that the smoke can move out of
 * those voxels. An inactive voxel takes the value of the nearest active one.
 *
 * A background other than 0 is a wind that blows everywhere, so such a velocity is complete. An
 * inactive 0 may also be meant, since dense files and pruning leave zeros inactive. It counts as
 * stored where the flow reverses across it or dies out toward it. And a cache has a velocity
 * wherever it has smoke, so if some smoke lies far from any, the zeros under all the smoke are
 * still air, and count too.
 *
 * Only the leaves that are asked for are filled. A voxel's value must not depend on which those
 * are. */
#include "field/velocity.h"

#include "device/collective.h"
#include "field/band.h"
#include "field/distance/extend.h"
#include "field/grow.h"
#include "field/sample.h"
#include "field/velocity_kernels.h"
#include "grid/remap.h"

/* A cache's smoke is within this many voxels of its velocity. They are the coarser grid's. */
static const double NEAR_VOXELS = 8;

struct vxsi_velocity {
    const vxs_grid *stored;
    vxsi_affine to_velocity;
    vxsi_extension *extension; /* NULL if the stored grid is complete */
};

void vxsi_velocity_release(vxsi_velocity *velocity)
{
    if (velocity) {
        vxsi_extension_release(velocity->extension);
        free(velocity);
    }
}

typedef struct cover {
    const vxsi_velocity *velocity;
    const vxsi_topology *leaves;
    double margin;
} cover;

static vxs_status mark_cover(const vxsi_stage *stage, const void *context)
{
    const cover *wanted = context;
    vxsi_mark_images_args args = {.map = wanted->velocity->to_velocity, .margin = wanted->margin};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_images, &args, wanted->leaves);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.stored, vxsi_extension_source(wanted->velocity->extension));
    vxsi_reads(&launch, &args.origins, wanted->leaves->origins);
    return vxsi_run(&launch);
}

/* The stored tiles, leaves wherever else the samples read, and perhaps the stored leaves too. */
static vxs_status build_cover(cover wanted, bool keep_leaves, vxsi_topology **topology)
{
    const vxs_grid *stored = wanted.velocity->stored;
    vxsi_topology_spec spec = {.mark = mark_cover,
                               .context = &wanted,
                               .sources = {vxsi_extension_source(wanted.velocity->extension)},
                               .keep_leaves = keep_leaves,
                               .value_bytes = vxsi_value_size(stored->desc)};
    return vxsi_topology_build(stored->topology->devices, &spec, topology);
}

/* The velocity, also active where it reverses or dies out. */
static vxs_status activate_zeros(const vxs_grid *stored, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_OWNED(vxsi_topology) before = NULL;
    VXSI_OWNED(vxsi_topology) after = NULL;
    VXSI_TRY(vxsi_grow(stored, &(vxsi_grow_job){.growth = VXSI_GROW_BY_FACES}, &grown));
    VXSI_TRY(vxsi_topology_with_new_masks(grown, &before));
    VXSI_TRY(vxsi_topology_with_new_masks(grown, &after));
    VXSI_TRY(vxsi_remap_masks(stored->topology, before, before->masks));
    VXSI_TRY(vxsi_grid_remap(stored, after, result));
    vxsi_activate_zeros_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(activate_zeros, &args, before);
    vxsi_reach reach = vxsi_reach_neighbours(&launch, before);
    vxsi_reads(&launch, &args.neighbours, before->neighbours);
    vxsi_reads_masks(&launch, &args.before, reach);
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_reads_channel(&launch, &args.channels[c], (*result)->channels[c], reach);
    }
    vxsi_reads(&launch, &args.beside, grown->masks);
    vxsi_writes(&launch, &args.masks, after->masks);
    return vxsi_run(&launch);
}

/* Activates the voxels at which the carried grid differs from its background, and counts them. */
static vxs_status activate_under(const vxs_grid *carried, vxs_grid *field, uint64_t *added)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(field->topology->devices, 1, 0, &reduction));
    for (uint32_t c = 0; c < carried->desc->channels; c++) {
        VXSI_OWNED(vxs_array) samples = NULL;
        VXSI_TRY(vxsi_sample_channel(field, true, carried, c, &samples));
        vxsi_activate_unlike_args args = {.value = ((const float *)carried->desc->background)[c]};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(activate_unlike, &args, field->topology);
        vxsi_reduces(&launch, &args.added, reduction);
        vxsi_reads(&launch, &args.leaves, samples);
        vxsi_writes(&launch, &args.masks, field->topology->masks);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_reduction_end(reduction, added);
}

/* Counts the voxels of smoke that are far from any velocity. */
static vxs_status count_far_smoke(const vxsi_velocity *velocity, const vxs_grid *carried,
                                  uint64_t *count)
{
    double coarseness = fmax(vxsi_voxel_of(carried) / vxsi_voxel_of(velocity->stored), 1);
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) near = NULL;
    VXSI_TRY(build_cover((cover){velocity, carried->topology, 0}, false, &topology));
    VXSI_TRY(vxsi_extension_fill(velocity->extension, topology, NEAR_VOXELS * coarseness, &near));
    return activate_under(carried, near, count);
}

/* Extends from the still air under the smoke too, if there is any. */
static vxs_status add_still_air(vxsi_velocity *velocity, const vxs_grid *known,
                                const vxs_grid *carried)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) with_air = NULL;
    uint64_t count = 0;
    VXSI_TRY(count_far_smoke(velocity, carried, &count));
    if (!count) {
        return VXS_OK;
    }
    VXSI_TRY(build_cover((cover){velocity, carried->topology, 0}, true, &topology));
    VXSI_TRY(vxsi_remap_masks(known->topology, topology, topology->masks));
    VXSI_TRY(vxsi_grid_remap(known, topology, &with_air));
    VXSI_TRY(activate_under(carried, with_air, &count));
    vxsi_extension_release(velocity->extension);
    velocity->extension = NULL;
    return vxsi_extension_create(with_air, &velocity->extension);
}

static bool is_complete(const vxs_grid *stored)
{
    const float *wind = stored->desc->background;
    return wind[0] != 0 || wind[1] != 0 || wind[2] != 0;
}

vxs_status vxsi_velocity_create(const vxs_grid *stored, const vxs_grid *carried,
                                vxsi_velocity **velocity)
{
    VXSI_OWNED(vxs_grid) known = NULL;
    VXSI_TRY(VXSI_NEW(*velocity, 1));
    (*velocity)->stored = stored;
    if (is_complete(stored)) {
        return VXS_OK;
    }
    (*velocity)->to_velocity =
        vxsi_affine_between(carried->desc->transform, stored->desc->transform);
    VXSI_TRY(activate_zeros(stored, &known));
    VXSI_TRY(vxsi_extension_create(known, &(*velocity)->extension));
    return add_still_air(*velocity, known, carried);
}

vxs_status vxsi_velocity_around(const vxsi_velocity *velocity, const vxsi_topology *leaves,
                                double margin, vxs_grid **field)
{
    if (!velocity->extension) {
        return vxsi_grid_unchanged(velocity->stored, field);
    }
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(build_cover((cover){velocity, leaves, margin}, false, &topology));
    return vxsi_extension_fill(velocity->extension, topology, VXSI_ANY_DISTANCE, field);
}
