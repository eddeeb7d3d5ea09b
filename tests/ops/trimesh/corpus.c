/* Real meshes, to level sets and back. */
#include "../meshing/manifold.h"
#include "conversion.h"

#include <stdio.h>
#include <stdlib.h>

enum { FINE = 256, COARSE = 96, SAMPLES = 500 };

static void release_file(void *file)
{
    vxs_file_release(file);
}

static vxs_trimesh *read_from_corpus(vxs_device_mesh *device_mesh, const char *name)
{
    test_once_on_the_cpu(device_mesh);
    const char *folder = getenv("VOXSPAN_CORPUS");
    if (!folder || !*folder) {
        test_skip("VOXSPAN_CORPUS is not set");
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/mesh/%s", folder, name);
    vxs_file *file = NULL;
    CHECK_OK(vxs_file_open(path, &file));
    test_defer(release_file, file);
    vxs_trimesh *trimesh = NULL;
    CHECK_OK(vxs_file_read_trimesh(file, device_mesh, NULL, &trimesh));
    return own_trimesh(trimesh);
}

static vxs_grid *level_set_of(const vxs_trimesh *trimesh, double resolution)
{
    vxs_grid *grid = MAKE_GRID(vxs_level_set_from_trimesh, trimesh,
                               &SIZED(vxs_sdf_options, .resolution = resolution));
    CHECK_OK(vxs_grid_validate(grid));
    return grid;
}

static double meshed_volume(const vxs_grid *grid)
{
    vxs_trimesh *meshed = test_mesh_grid(grid, NULL);
    test_check_manifold(meshed);
    return test_trimesh_volume(meshed);
}

static void check_closed(vxs_device_mesh *device_mesh, const char *name)
{
    vxs_trimesh *trimesh = read_from_corpus(device_mesh, name);
    const soup *solid = soup_read(trimesh);
    if (trimesh_statistics(trimesh).misoriented_edges) {
        solid = soup_oriented(solid);
    }
    vxs_grid *grid = level_set_of(trimesh, FINE);
    double volume = fabs(soup_volume(solid));
    double in_grid = test_measures(grid).volume / volume - 1;
    double in_mesh = meshed_volume(grid) / volume - 1;
    double error = sampled_error(grid, solid, SAMPLES);
    test_note("%s: volume %+.3f%% as a level set, %+.3f%% meshed; distances within %.1e voxel",
              name, 100 * in_grid, 100 * in_mesh, error);
    CHECK_NEAR(in_grid, 0, 0.01);
    CHECK_NEAR(in_mesh, 0, 0.01);
    CHECK_NEAR(error, 0, EXACT);
}

static void check_broken(vxs_device_mesh *device_mesh, const char *name)
{
    vxs_trimesh *trimesh = read_from_corpus(device_mesh, name);
    CHECK(trimesh_statistics(trimesh).open_edges > 0);
    vxs_grid *grid = level_set_of(trimesh, COARSE);
    const soup *faces = soup_read(trimesh);
    check_sampled_signs(grid, faces, SAMPLES);
    CHECK(meshed_volume(grid) > 0);
}

static void featuretype_may_be_cracked_and_flipped(vxs_device_mesh *device_mesh)
{
    const soup *part =
        soup_scaled(soup_read(read_from_corpus(device_mesh, "featuretype.stl")), 25.4);
    for (uint64_t seed = 0; seed < 3; seed++) {
        test_context("seed %d", (int)seed);
        soup *cracked = soup_cracked(part, 10, 0.005, seed ? 1.0 / 3 : 0, &(test_random){seed});
        vxs_grid *grid = CONVERT(device_mesh, cracked, .voxel_size = 0.6);
        CHECK_VOLUME(grid, soup_volume(part));
        CHECK_EQUAL(piece_count(grid), 1);
    }
}

/* Its slivers are narrower than these cracks, so some sides stay open and some are welded wrongly.
 */
static void featuretype_may_have_wide_cracks_and_t_junctions(vxs_device_mesh *device_mesh)
{
    const soup *part = soup_scaled(soup_read(read_from_corpus(device_mesh, "featuretype.stl")), 42);
    for (uint64_t seed = 0; seed < 6; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        const soup *cut = seed % 2 ? soup_with_t_junctions(part, &random) : part;
        soup *cracked = soup_cracked(cut, 3, 0.04 * (double)(seed + 1), 1.0 / 3, &random);
        vxs_grid *grid = convert(device_mesh, soup_spun(cracked, &random));
        CHECK_VOLUME(grid, soup_volume(part));
        CHECK_AREA(grid, soup_area(part));
        CHECK_EQUAL(piece_count(grid), 1);
    }
}

#define CASE(function, check, file)                                                                \
    static void function(vxs_device_mesh *device_mesh)                                             \
    {                                                                                              \
        check(device_mesh, file);                                                                  \
    }

CASE(cube_comments, check_closed, "cube_comments.off")
CASE(fandisk, check_closed, "fandisk.obj")
CASE(featuretype, check_closed, "featuretype.stl")
CASE(multibody, check_closed, "multibody.stl")
CASE(negative_indices, check_closed, "negative_indices.obj")
CASE(plate_holes, check_closed, "plate_holes.stl")
CASE(quadknot, check_closed, "quadknot.obj")
CASE(wallhole, check_closed, "wallhole.obj")
CASE(bunny, check_broken, "bunny.ply")
CASE(suzanne, check_broken, "suzanne.ply")
CASE(teapot, check_broken, "teapot.stl")

TEST_MAIN(TEST_HEAVY(cube_comments), TEST_HEAVY(fandisk), TEST_HEAVY(featuretype),
          TEST_LARGE(multibody), TEST_HEAVY(negative_indices), TEST_HEAVY(plate_holes),
          TEST_HEAVY(quadknot), TEST_HEAVY(bunny), TEST_LARGE(suzanne), TEST_LARGE(teapot),
          TEST_HEAVY(wallhole), TEST_HEAVY(featuretype_may_be_cracked_and_flipped),
          TEST_HEAVY(featuretype_may_have_wide_cracks_and_t_junctions))
