/* Moves a trimesh's positions, normals, radii and attributes. A mirror also reverses its triangles,
 * so that they still face outward. Flipping reverses them and moves nothing. */
#include "base/options.h"
#include "device/launch.h"
#include "geometry/attributes.h"
#include "geometry/labels.h"
#include "ops/space/motion.h"

/* Replaces an array that is shared with the source by an undefined one. */
static vxs_status renew(vxs_array **array)
{
    vxs_array *created = NULL;
    VXSI_TRY(
        vxsi_array_create((*array)->devices, (*array)->shares, (*array)->element_size, &created));
    vxsi_array_replace(array, &created);
    return VXS_OK;
}

static vxs_status move_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                              vxsi_value_map map, vxs_trimesh *moved)
{
    const vxs_array *from = trimesh->buffers[buffer];
    if (!from) {
        return VXS_OK;
    }
    VXSI_TRY(renew(&moved->buffers[buffer]));
    vxsi_move_vertices_args args = {.map = map};
    vxsi_launch launch = VXSI_LAUNCH(move_vertices, &args, from->devices, from->shares);
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, moved->buffers[buffer]);
    return vxsi_run(&launch);
}

static vxs_status move_attribute(const vxsi_attribute *from, vxsi_value_map map, vxs_trimesh *moved)
{
    vxs_array *to = NULL;
    VXSI_TRY(vxsi_trimesh_add_attribute(moved, &from->desc, &to));
    vxsi_move_attribute_args args = {
        .map = map, .type = from->desc.type, .translates = from->desc.role == VXS_ROLE_POSITION};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(move_attribute, &args, to);
    vxsi_reads(&launch, &args.from, from->values);
    vxsi_writes(&launch, &args.to, to);
    return vxsi_run(&launch);
}

static vxs_status move_role(const vxs_trimesh *trimesh, vxs_role role, vxsi_value_map map,
                            vxs_trimesh *moved)
{
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        const vxsi_attribute *attribute = trimesh->attributes[i];
        VXSI_TRY(attribute->desc.role == role ? move_attribute(attribute, map, moved) : VXS_OK);
    }
    return VXS_OK;
}

static vxs_status move_normals(const vxs_trimesh *trimesh, vxsi_value_map map, vxs_trimesh *moved)
{
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_NORMALS, map, moved));
    return move_role(trimesh, VXS_ROLE_NORMAL, map, moved);
}

static vxs_status mirror_triangles(const vxs_trimesh *trimesh, vxs_trimesh *moved)
{
    const vxs_array *from = trimesh->buffers[VXS_TRIMESH_TRIANGLES];
    VXSI_TRY(renew(&moved->buffers[VXS_TRIMESH_TRIANGLES]));
    vxsi_mirror_triangles_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(mirror_triangles, &args, from);
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, moved->buffers[VXS_TRIMESH_TRIANGLES]);
    return vxsi_run(&launch);
}

/* A point grid's voxels follow its points. */
static vxs_status move_labels(const vxsi_placement *placed, vxsi_labels *labels)
{
    return labels && labels->has_transform
               ? vxsi_move_transform(&labels->transform, placed, &labels->transform)
               : VXS_OK;
}

static vxs_status move_arrays(const vxs_trimesh *trimesh, const vxsi_placement *placed,
                              vxs_trimesh *moved)
{
    vxsi_value_map points = {placed->points, 3, false};
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_POSITIONS, points, moved));
    VXSI_TRY(move_role(trimesh, VXS_ROLE_VECTOR, points, moved));
    VXSI_TRY(move_role(trimesh, VXS_ROLE_POSITION, points, moved));
    VXSI_TRY(move_normals(trimesh, (vxsi_value_map){placed->normals, 3, true}, moved));
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_RADII, vxsi_scaling(placed->scale), moved));
    return placed->mirrors ? mirror_triangles(trimesh, moved) : VXS_OK;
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
    VXSI_OWNED(vxs_trimesh) moved = NULL;
    VXSI_TRY(vxsi_trimesh_share(trimesh, &moved));
    for (int axis = 0; axis < 3; axis++) {
        moved->origin[axis] = frame.matrix[axis][3];
    }
    VXSI_TRY(move_arrays(trimesh, &placed, moved));
    VXSI_TRY(move_labels(&placed, moved->labels));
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
    VXSI_OWNED(vxs_trimesh) flipped = NULL;
    VXSI_TRY(vxsi_trimesh_share(trimesh, &flipped));
    VXSI_TRY(move_normals(trimesh, negation, flipped));
    VXSI_TRY(vxsi_finish(vxs_trimesh_device_mesh(trimesh), mirror_triangles(trimesh, flipped)));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, flipped);
    return VXS_OK;
}
