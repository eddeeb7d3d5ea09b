/* Moves a grid by changing its transform. Distances are scaled, and vectors follow their
 * vector_type metadata. A level set under an uneven scale is resampled, since its values stop being
 * distances. */
#include "base/watch.h"
#include "field/warp/warp.h"
#include "grid/scan_values.h"
#include "ops/space/motion.h"
#include "ops/space/resample.h"

#include <math.h>
#include <string.h>

static vxsi_value_map value_map_of(const vxs_grid_desc *desc, const vxsi_placement *placed)
{
    if (desc->channels != 3 || vxsi_has_entry(desc, "is_local_space", "\1")) {
        return vxsi_scaling(desc->grid_class == VXS_CLASS_LEVEL_SET ? placed->scale : 1);
    }
    bool normalizes = vxsi_has_entry(desc, "vector_type", "covariant normalize");
    if (normalizes || vxsi_has_entry(desc, "vector_type", "covariant")) {
        return (vxsi_value_map){placed->normals, 3, normalizes && placed->scale != 1};
    }
    vxsi_value_map map = {placed->points, 3, false};
    if (vxsi_has_entry(desc, "vector_type", "contravariant relative")) {
        map.affine.rows[0][3] = map.affine.rows[1][3] = map.affine.rows[2][3] = 0;
        return map;
    }
    return vxsi_has_entry(desc, "vector_type", "contravariant absolute") ? map : vxsi_scaling(1);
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
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_grid_create_changed(topology, &desc, &moved));
    VXSI_TRY(vxsi_grid_create_leaves(moved));
    for (uint32_t c = 0; c < map->count; c++) {
        VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), &moved->channels[c].tiles));
    }
    VXSI_TRY(move_elements(*grid, map, true, moved));
    VXSI_TRY(move_elements(*grid, map, false, moved));
    vxsi_grid_replace(grid, &moved);
    return VXS_OK;
}

/* Moves a vector's parts from the faces of its voxels to their centres, or back. */
static vxs_status restagger(vxs_grid **grid, vxs_grid_class grid_class)
{
    vxsi_warp in_place = {vxsi_scaling(1).affine, .spread = 1,
                          .interpolation = VXS_INTERPOLATION_TRILINEAR};
    vxs_grid_desc desc = *(*grid)->desc;
    desc.grid_class = grid_class;
    VXSI_OWNED(vxs_grid) sampled = NULL;
    VXSI_TRY(vxsi_warp_grid(*grid, &in_place, &desc, &sampled));
    vxsi_grid_replace(grid, &sampled);
    return VXS_OK;
}

static vxs_status follow_motion(vxs_grid **grid, const vxsi_placement *placed)
{
    vxsi_value_map map = value_map_of((*grid)->desc, placed);
    if (!changes_values(&map, false)) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_grid) floats = NULL;
    VXSI_TRY(vxsi_as_floats(*grid, "changing distances or vectors", &floats));
    vxsi_grid_replace(grid, &floats);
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
    vxsi_placement placed;
    vxs_transform transform;
    VXSI_TRY(vxsi_resample_options_in(options, &ours));
    VXSI_WATCH(ours.progress);
    VXSI_TRY(vxsi_place_motion(motion, &placed));
    VXSI_TRY(vxsi_move_transform(grid->desc->transform, &placed, &transform));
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
