/* Chooses the tangent plane that each crossing of a sharp mesh lies on.
 *
 * Within a voxel of a crease, differences and linear crossings mix two faces. So a crossing there
 * borrows the tangent plane of a donor: a voxel up to 3.5 away whose second differences are small.
 * It does so only if that plane gives the value at one end of its edge better than a straight line
 * would follow a curve, which leaves round surfaces as they are.
 *
 * A vectorised pass first grades all voxels by roughness, as masks. A crossing searches only if a
 * kink is beside it and a much flatter voxel within reach, so noise and even curves never do.
 *
 * A voxel in the tip of a corner may touch the body only diagonally. As a part of its own it would
 * be in the way of the body's corner, so it changes sides, and that corner covers it. */
#include "field/sides.h"
#include "grid/stencil_pass.h"
#include "ops/meshing/meshing.h"
#include "ops/meshing/tips_kernels.h"

/* In voxels. */
static const double COARSEST_PRECISION = 0x1p-6;

/* The squared distances at which the shells of donors end. */
static const double SHELL_ENDS[VXSI_DONOR_SHELLS] = {3.5, 7.5, 12.5};

static vxs_status choose_graded(const vxsi_contouring *work, vxs_array **masks)
{
    vxsi_topology *topology = work->grid->topology;
    VXSI_OWNED(vxs_array) kinds = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(uint32_t), &kinds));
    vxsi_find_mixed_leaves_args find = {0};
    vxsi_launch finding = VXSI_LEAF_LAUNCH(find_mixed_leaves, &find, topology);
    vxsi_reads(&finding, &find.sides, work->sides.leaves);
    vxsi_writes(&finding, &find.kinds, kinds);
    VXSI_TRY(vxsi_run(&finding));

    VXSI_TRY(vxsi_slabs_create(work, sizeof(uint64_t), masks));
    vxsi_choose_graded_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(choose_graded, &args, topology);
    vxsi_reach reach = vxsi_reads_sides(&launch, &args.view, topology, work->sides);
    vxsi_reads_span(&launch, &args.kinds, kinds, reach.plan);
    vxsi_writes(&launch, &args.masks, *masks);
    return vxsi_run(&launch);
}

static vxs_status measure_roughness(const vxsi_contouring *work, const vxs_array *masks,
                                    vxs_array **roughness)
{
    vxsi_measure_roughness_args args = {.stencil.fills_rest = true,
                                        .band = (float)(0.999 * work->band)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(measure_roughness, &args, work->grid->topology);
    return vxsi_stencil_pass(&launch, &args.stencil, work->grid, 0, masks, roughness);
}

static vxs_status grade_voxels(const vxsi_contouring *work, vxs_array **grades)
{
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_OWNED(vxs_array) roughness = NULL;
    VXSI_TRY(choose_graded(work, &masks));
    VXSI_TRY(measure_roughness(work, masks, &roughness));
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_grades), grades));
    vxsi_grade_voxels_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(grade_voxels, &args, work->grid->topology);
    vxsi_reads(&launch, &args.masks, masks);
    vxsi_reads(&launch, &args.roughness, roughness);
    vxsi_writes(&launch, &args.grades, *grades);
    return vxsi_run(&launch);
}

static vxs_status upload_shells(vxs_device_mesh *devices, vxs_array **array)
{
    vxs_mask shells[3][VXSI_DONOR_SHELLS] = {0};
    for (int axis = 0; axis < 3; axis++) {
        for (uint32_t place = 0; place < VXS_LEAF_VOXELS; place++) {
            for (int shell = 0; shell < VXSI_DONOR_SHELLS; shell++) {
                if (vxsi_donor_distance(place, axis) < SHELL_ENDS[shell]) {
                    shells[axis][shell].words[place / 64] |= (uint64_t)1 << place % 64;
                    break;
                }
            }
        }
    }
    return vxsi_replica_upload(devices, shells, 3 * VXSI_DONOR_SHELLS, sizeof(vxs_mask), array);
}

static vxs_status choose_planes(vxsi_contouring *work)
{
    vxsi_topology *topology = work->grid->topology;
    VXSI_OWNED(vxs_array) grades = NULL;
    VXSI_OWNED(vxs_array) shells = NULL;
    VXSI_TRY(grade_voxels(work, &grades));
    VXSI_TRY(upload_shells(topology->devices, &shells));
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_planes), &work->planes));
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_sources), &work->sources));
    vxsi_choose_planes_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(choose_planes, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES);
    vxsi_reads_span(&launch, &args.grades, grades, vxsi_reach_neighbours(&launch, topology).plan);
    vxsi_reads(&launch, &args.shells, shells);
    vxsi_writes(&launch, &args.planes, work->planes);
    vxsi_writes(&launch, &args.sources, work->sources);
    return vxsi_run(&launch);
}

static vxs_status drop_tips(vxsi_contouring *work)
{
    VXSI_OWNED(vxs_array) sides = NULL;
    VXSI_TRY(vxsi_slabs_create(work, sizeof(uint64_t), &sides));
    vxsi_drop_tips_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(drop_tips, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_PLANES);
    vxsi_writes(&launch, &args.sides, sides);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&work->sides.leaves, &sides);
    return VXS_OK;
}

vxs_status vxsi_contour_choose_planes(vxsi_contouring *work)
{
    if (work->map.precision >= COARSEST_PRECISION) {
        vxsi_warn(work->grid->topology->devices,
                  "the surface is too large for its voxels for sharp edges to be kept");
        return VXS_OK;
    }
    VXSI_TRY(choose_planes(work));
    return drop_tips(work);
}
