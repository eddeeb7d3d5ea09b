/* Scaling, rotating and translating transforms, grids and trimeshes. */
#include "kernel/space/motion.h"

#include "base/float_mode.h"
#include "base/options.h"
#include "base/transform.h"
#include "grid/trimesh.h"
#include "ops/space/resample.h"
#include "ops/space/warp.h"

typedef struct placement {
    vxsi_affine points;  /* the whole motion */
    vxsi_affine normals; /* its inverse, transposed */
    double scale;        /* if it is the same along every axis; else 0 */
    bool mirrors;
} placement;

/* Exact at multiples of 90. Taylor's series, unlike libm, gives the same bits on every machine. */
static void sine_and_cosine(double degrees, double *sine, double *cosine)
{
    double within_turn = fmod(degrees, 360);
    double quarters = round(within_turn / 90);
    double x = (within_turn - 90 * quarters) * (3.14159265358979323846 / 180);
    double odd = 1;
    double even = 1;
    for (int term = 18; term > 0; term -= 2) {
        odd = 1 - odd * x * x / (term * (term + 1));
        even = 1 - even * x * x / (term * (term - 1));
    }
    const double cycle[4] = {x * odd, even, -x * odd, -even};
    *sine = cycle[((int)quarters + 4) % 4];
    *cosine = cycle[((int)quarters + 5) % 4];
}

static void rotate(vxsi_affine *map, int axis, double degrees)
{
    double sine = 0;
    double cosine = 0;
    sine_and_cosine(degrees, &sine, &cosine);
    double *first = map->rows[(axis + 1) % 3];
    double *second = map->rows[(axis + 2) % 3];
    for (int column = 0; column < 3; column++) {
        double turned = cosine * first[column] - sine * second[column];
        second[column] = sine * first[column] + cosine * second[column];
        first[column] = turned;
    }
}

static vxs_status place(const vxs_motion *theirs, placement *placed)
{
    vxs_motion motion;
    VXSI_REQUIRE(theirs, "the motion is NULL");
    VXSI_TRY(VXSI_STRUCT_IN(motion, theirs));
    bool unscaled = motion.scale[0] == 0 && motion.scale[1] == 0 && motion.scale[2] == 0;
    *placed = (placement){.scale = unscaled ? 1 : fabs(motion.scale[0])};
    for (int axis = 0; axis < 3; axis++) {
        double scale = unscaled ? 1 : motion.scale[axis];
        VXSI_REQUIRE(isnormal(scale), "each part of the scale must be finite, and not 0");
        VXSI_REQUIRE(isfinite(motion.rotate[axis]) && isfinite(motion.translate[axis]),
                     "the rotation and the translation must be finite");
        placed->points.rows[axis][axis] = scale;
        placed->points.rows[axis][3] = motion.translate[axis];
        placed->normals.rows[axis][axis] = 1 / scale;
        placed->scale = fabs(scale) == placed->scale ? placed->scale : 0;
        placed->mirrors ^= scale < 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        rotate(&placed->points, axis, motion.rotate[axis]);
        rotate(&placed->normals, axis, motion.rotate[axis]);
    }
    return VXS_OK;
}

static vxs_status move_transform(const vxs_transform *transform, const placement *placed,
                                 vxs_transform *moved)
{
    vxs_transform made = *transform;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = 0;
            for (int k = 0; k < 3; k++) {
                sum += placed->points.rows[row][k] * transform->matrix[k][column];
            }
            made.matrix[row][column] = sum + (column == 3 ? placed->points.rows[row][3] : 0);
        }
    }
    VXSI_TRY(vxs_transform_check(&made));
    *moved = made;
    return VXS_OK;
}

vxs_status vxs_transform_moved(const vxs_transform *transform, const vxs_motion *motion,
                               vxs_transform *result)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_REQUIRE_POINTER(transform);
    VXSI_REQUIRE_POINTER(result);
    placement placed;
    VXSI_TRY(place(motion, &placed));
    return move_transform(transform, &placed, result);
}

static vxsi_value_map scaling(double scale)
{
    return (vxsi_value_map){{{{scale, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 1, false};
}

static bool has_entry(const vxs_grid_desc *desc, const char *name, const char *bytes)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(desc->metadata, name);
    return entry && entry->size == strlen(bytes) && memcmp(entry->value, bytes, entry->size) == 0;
}

static vxsi_value_map value_map_of(const vxs_grid_desc *desc, const placement *placed)
{
    if (desc->channels != 3 || has_entry(desc, "is_local_space", "\1")) {
        return scaling(desc->grid_class == VXS_CLASS_LEVEL_SET ? placed->scale : 1);
    }
    bool normalizes = has_entry(desc, "vector_type", "covariant normalize");
    if (normalizes || has_entry(desc, "vector_type", "covariant")) {
        return (vxsi_value_map){placed->normals, 3, normalizes && placed->scale != 1};
    }
    vxsi_value_map map = {placed->points, 3, false};
    if (has_entry(desc, "vector_type", "contravariant relative")) {
        map.affine.rows[0][3] = map.affine.rows[1][3] = map.affine.rows[2][3] = 0;
        return map;
    }
    return has_entry(desc, "vector_type", "contravariant absolute") ? map : scaling(1);
}

/* Whether it changes any value or, if only mixing counts, makes one part from another. */
static bool changes_values(const vxsi_value_map *map, bool only_mixing)
{
    bool changes = false;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            bool counts = !only_mixing || (column != row && column < 3);
            changes |= counts && map->affine.rows[row][column] != (row == column);
        }
    }
    return changes;
}

static vxs_status move_elements(const vxs_grid *grid, const vxsi_value_map *map, bool tiles,
                                vxs_grid *moved)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_move_values_args args = {.map = *map};
    vxsi_launch launch = VXSI_LAUNCH(move_values, &args, topology->devices,
                                     tiles ? moved->channels[0].tiles->shares
                                           : vxsi_shares_times(&topology->leaves, VXS_LEAF_VOXELS));
    for (uint32_t c = 0; c < map->count; c++) {
        vxsi_reads(&launch, &args.from[c],
                   tiles ? grid->channels[c].tiles : grid->channels[c].leaves);
        vxsi_writes(&launch, &args.to[c],
                    tiles ? moved->channels[c].tiles : moved->channels[c].leaves);
    }
    vxsi_reads(&launch, &args.masks, tiles ? NULL : topology->masks);
    vxsi_reads(&launch, &args.stored, topology->tiles);
    return vxsi_run(&launch);
}

static vxs_status move_values(vxs_grid **grid, const vxsi_value_map *map)
{
    vxs_grid_desc desc = *(*grid)->desc;
    VXSI_REQUIRE(desc.channels == map->count, "scaling needs a level set with one channel");
    float background[3] = {0};
    memcpy(background, desc.background, map->count * sizeof(float));
    bool was_normal = isnormal(background[0]);
    vxsi_move_value(map, false, background);
    if (map->count == 1 && was_normal && !isnormal(background[0])) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the scaled distances do not fit in floats");
    }
    desc.background = background;
    vxsi_topology *topology = (*grid)->topology;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_desc_create_changed(&desc, &described));
    VXSI_TRY(vxsi_grid_create(topology, described, &moved));
    VXSI_TRY(vxsi_grid_create_leaves(moved));
    for (uint32_t c = 0; c < map->count; c++) {
        VXSI_TRY(vxsi_replica_create(topology->devices, vxsi_tile_count(topology), sizeof(float),
                                     &moved->channels[c].tiles));
    }
    VXSI_TRY(move_elements(*grid, map, true, moved));
    VXSI_TRY(move_elements(*grid, map, false, moved));
    vxsi_grid_replace(grid, &moved);
    return VXS_OK;
}

/* Moves a vector's parts from the faces of its voxels to their centres, or back. */
static vxs_status restagger(vxs_grid **grid, vxs_grid_class grid_class)
{
    vxsi_warp in_place = {scaling(1).affine, .spread = 1,
                          .interpolation = VXS_INTERPOLATION_TRILINEAR};
    vxs_grid_desc desc = *(*grid)->desc;
    desc.grid_class = grid_class;
    VXSI_OWNED(vxs_grid) sampled = NULL;
    VXSI_TRY(vxsi_warp_grid(*grid, &in_place, &desc, &sampled));
    vxsi_grid_replace(grid, &sampled);
    return VXS_OK;
}

static vxs_status follow_motion(vxs_grid **grid, const placement *placed)
{
    vxsi_value_map map = value_map_of((*grid)->desc, placed);
    if (!changes_values(&map, false)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_require_float(*grid, "changing distances or vectors"));
    /* Parts can be mixed only where they lie together. */
    bool apart = (*grid)->desc->grid_class == VXS_CLASS_STAGGERED && changes_values(&map, true);
    VXSI_TRY(apart ? restagger(grid, VXS_CLASS_UNKNOWN) : VXS_OK);
    VXSI_TRY(move_values(grid, &map));
    return apart ? restagger(grid, VXS_CLASS_STAGGERED) : VXS_OK;
}

vxs_status vxs_grid_transform(const vxs_grid *grid, const vxs_motion *motion,
                              const vxs_transform *onto, const vxs_resample_options *options,
                              vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_resample_options ours;
    placement placed;
    vxs_transform transform;
    VXSI_TRY(vxsi_resample_options_in(options, &ours));
    VXSI_TRY(place(motion, &placed));
    VXSI_TRY(move_transform(grid->desc->transform, &placed, &transform));
    if (grid->desc->grid_class == VXS_CLASS_LEVEL_SET && placed.scale == 0) {
        vxs_transform cubic;
        VXSI_TRY(vxs_transform_cubic(&transform, (vxs_length){1, true}, &cubic));
        return vxsi_resample(grid, &transform, onto ? onto : &cubic, &ours, result);
    }
    vxs_grid_desc desc = *grid->desc;
    desc.transform = &transform;
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(vxs_grid_relabel(grid, &desc, &moved));
    VXSI_TRY(follow_motion(&moved, &placed));
    if (onto) {
        return vxsi_resample(moved, moved->desc->transform, onto, &ours, result);
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, moved);
    return VXS_OK;
}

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

vxs_status vxs_trimesh_transform(const vxs_trimesh *trimesh, const vxs_motion *motion,
                                 const vxs_basic_options *options, vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_START(vxs_basic_options, ours, options);
    placement placed;
    VXSI_TRY(place(motion, &placed));
    VXSI_REQUIRE(placed.scale != 0 || !trimesh->buffers[VXS_TRIMESH_RADII],
                 "points with radii need the same scale along every axis");
    vxs_transform frame = vxs_transform_uniform(1);
    for (int axis = 0; axis < 3; axis++) {
        frame.matrix[axis][3] = trimesh->origin[axis];
    }
    VXSI_TRY(move_transform(&frame, &placed, &frame));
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
    VXSI_TRY(move_buffer(trimesh, VXS_TRIMESH_RADII, scaling(placed.scale), moved));
    VXSI_TRY(move_triangles(triangles, placed.mirrors, &moved->buffers[VXS_TRIMESH_TRIANGLES]));
    /* Bounding them refuses those that have overflowed. */
    VXSI_TRY(vxsi_bound_vertices(moved->buffers[VXS_TRIMESH_POSITIONS],
                                 moved->buffers[VXS_TRIMESH_RADII], NULL, &(vxsi_bounds){0}));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, moved);
    return VXS_OK;
}
