/* Moves a trimesh's positions, normals and radii. A mirror also reverses its triangles, so that
 * they still face outward. Flipping reverses them and moves nothing. */
#include "base/options.h"
#include "device/launch.h"
#include "geometry/labels.h"
#include "ops/space/motion.h"

#include <string.h>

static vxs_status move_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                              vxsi_value_map map, vxs_trimesh *moved)
{
    const vxs_array *from = trimesh->buffers[buffer];
    if (!from) {
        return VXS_OK;
    }
    VXSI_TRY(moved->buffers[buffer] ? VXS_OK : vxsi_trimesh_add_buffer(moved, buffer));
    vxsi_move_vertices_args args = {.map = map};
    vxsi_launch launch = VXSI_LAUNCH(move_vertices, &args, from->devices, from->shares);
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, moved->buffers[buffer]);
    return vxsi_run(&launch);
}

static vxs_status move_triangles(vxs_array *from, bool mirrors, vxs_array **to)
{
    if (!mirrors) {
        vxs_array *shared = vxsi_array_retain(from);
        vxsi_array_replace(to, &shared);
        return VXS_OK;
    }
    vxsi_mirror_triangles_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(mirror_triangles, &args, from->devices, from->shares);
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, *to);
    return vxsi_run(&launch);
}

static void share_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer, vxs_trimesh *other)
{
    if (trimesh->buffers[buffer]) {
        vxs_array *shared = vxsi_array_retain(trimesh->buffers[buffer]);
        vxsi_array_replace(&other->buffers[buffer], &shared);
    }
}

/* A point grid's voxels follow its points. */
static vxs_status move_labels(const vxs_trimesh *trimesh, const vxsi_placement *placed,
                              vxs_trimesh *moved)
{
    VXSI_TRY(vxsi_trimesh_copy_labels(trimesh, moved));
    vxsi_labels *labels = moved->labels;
    return labels && labels->has_transform
               ? vxsi_move_transform(&labels->transform, placed, &labels->transform)
               : VXS_OK;
}

vxs_status vxs_trimesh_transform(const vxs_trimesh *trimesh, const vxs_motion *motion,
                                 const vxs_trimesh_transform_options *options, vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_START(vxs_trimesh_transform_options, ours, options);
    vxsi_placement placed;
    VXSI_TRY(vxsi_place_motion(motion, &placed));
    VXSI_REQUIRE(placed.scale != 0 || !trimesh->buffers[VXS_TRIMESH_RADII],
                 "points and lines with radii need the same scale along every axis");
    vxs_transform frame = vxs_transform_uniform(1);
    for (int axis = 0; axis < 3; axis++) {
        frame.matrix[axis][3] = trimesh->origin[axis];
    }
    VXSI_TRY(vxsi_move_transform(&frame, &placed, &frame));
    vxs_array *triangles = trimesh->buffers[VXS_TRIMESH_TRIANGLES];
    VXSI_OWNED(vxs_trimesh) moved = NULL;
    VXSI_TRY(vxsi_trimesh_create(triangles->devices,
                                 trimesh->buffers[VXS_TRIMESH_POSITIONS]->shares, triangles->shares,
                                 &moved));
    for (int axis = 0; axis < 3; axis++) {
        moved->origin[axis] = frame.matrix[axis][3];
    }
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_POSITIONS, (vxsi_value_map){placed.points, 3, false},
                         moved));
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_NORMALS, (vxsi_value_map){placed.normals, 3, true},
                         moved));
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_RADII, vxsi_scaling(placed.scale), moved));
    VXSI_TRY(move_triangles(triangles, placed.mirrors, &moved->buffers[VXS_TRIMESH_TRIANGLES]));
    share_buffer(trimesh, VXS_TRIMESH_LINES, moved);
    VXSI_TRY(move_labels(trimesh, &placed, moved));
    /* Bounding them refuses those that have overflowed. */
    VXSI_TRY(vxsi_bound_vertices(moved->buffers[VXS_TRIMESH_POSITIONS],
                                 moved->buffers[VXS_TRIMESH_RADII], NULL, &(vxsi_bounds){0}));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, moved);
    return VXS_OK;
}

vxs_status vxs_trimesh_flip(const vxs_trimesh *trimesh,
                            const vxs_trimesh_transform_options *options, vxs_trimesh **result)
{
    static const vxsi_value_map negation = {
        {{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}}}, 3, false};
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_START(vxs_trimesh_transform_options, ours, options);
    vxs_array *triangles = trimesh->buffers[VXS_TRIMESH_TRIANGLES];
    vxs_device_mesh *devices = triangles->devices;
    VXSI_OWNED(vxs_trimesh) flipped = NULL;
    VXSI_TRY(
        vxsi_trimesh_create(devices, vxsi_shares_even(devices, 0), triangles->shares, &flipped));
    memcpy(flipped->origin, trimesh->origin, sizeof flipped->origin);
    share_buffer(trimesh, VXS_TRIMESH_POSITIONS, flipped);
    share_buffer(trimesh, VXS_TRIMESH_RADII, flipped);
    share_buffer(trimesh, VXS_TRIMESH_LINES, flipped);
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_NORMALS, negation, flipped));
    VXSI_TRY(vxsi_finish(
        devices, move_triangles(triangles, true, &flipped->buffers[VXS_TRIMESH_TRIANGLES])));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, flipped);
    return VXS_OK;
}
