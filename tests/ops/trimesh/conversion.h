/* Soups as trimeshes and level sets, and checks of those against the references. Errors are in
 * voxels. */
#ifndef TEST_TRIMESH_CONVERSION_H
#define TEST_TRIMESH_CONVERSION_H

#include "soups.h"

#define EXACT 0.001
#define NEAR_A_CAP 0.1
#define NEAR_A_RIM 0.5 /* voxels cannot show where, between them, a cap ends */

/* Positions are rounded to float. */
vxs_trimesh_data soup_data(const soup *from);
vxs_trimesh *soup_trimesh(vxs_device_mesh *device_mesh, const soup *from);
soup *soup_read(const vxs_trimesh *trimesh);

vxs_trimesh *own_trimesh(vxs_trimesh *trimesh);
vxs_trimesh *make_trimesh(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data);
vxs_trimesh_measures trimesh_statistics(const vxs_trimesh *trimesh);

/* The level set, with voxels of side 1 unless the options say otherwise. It is recorded, and so are
 * the warnings. */
vxs_grid *convert_with(vxs_device_mesh *device_mesh, const soup *from, vxs_sdf_options options);
vxs_grid *convert(vxs_device_mesh *device_mesh, const soup *from);
#define CONVERT(device_mesh, from, ...)                                                            \
    convert_with(device_mesh, from, SIZED(vxs_sdf_options, __VA_ARGS__))

enum {
    NO_WARNING = 0,
    WARNS_TURNED = 1,
    WARNS_CAPPED = 2,
    WARNS_THIN = 4,
    WARNS_FILLED = 8,
    WARNS_SHEETS = 16
};

/* The latest conversion's warnings, from the words that mark that kind; NULL if it has none. */
const char *latest_warning(unsigned kind);

/* The latest conversion gave the warnings that are due, and none but those and the allowed ones. */
void check_warnings_at(const char *file, int line, unsigned due, unsigned allowed);
#define check_warnings(due) check_warnings_at(TEST_HERE, due, NO_WARNING)
#define check_some_warnings(due, allowed) check_warnings_at(TEST_HERE, due, allowed)

typedef struct expectation {
    const soup *boundary; /* what distances are measured to */
    const soup *cap;      /* more of it, near which they need only be within NEAR_A_CAP */
    const soup *faces;    /* where the cap ends; NULL: at the boundary */
    const soup *solid;    /* closed, and gives the sign; NULL: the boundary and the cap */
    bool even_odd;
    double thickness; /* in voxels; if not 0, the boundary is the middle of a sheet */
    double band;      /* 0: three */
} expectation;

/* Every voxel has the expected distance, and is active just where that is less than the band. Like
 * the next, it acts on the first machine only. */
void check_band_at(const char *file, int line, const vxs_grid *grid, expectation expected);
#define check_band(grid, ...) check_band_at(TEST_HERE, grid, (expectation){.boundary = __VA_ARGS__})

/* The voxels in the box are inside where |w| is over a half, unless it is within 0.01 of that, or
 * they are in an island of up to six. Welding a crack may move faces by its width. */
void check_cracked_signs(const vxs_grid *grid, const soup *around, vxs_box box, double crack);
#define check_winding_signs(grid, around, box) check_cracked_signs(grid, around, box, 0)

/* The same for that many random voxels, half of them in the band. */
void check_sampled_signs(const vxs_grid *grid, const soup *around, size_t samples);

/* The largest error in the signed distance at that many random active voxels. */
double sampled_error(const vxs_grid *grid, const soup *solid, size_t samples);

/* Voxels that cover the soup, and a margin. */
vxs_box voxels_around(const vxs_grid *grid, const soup *shape, double margin);

/* How many separate solids a level set has. Voxels that share a corner are joined, since the one at
 * the tip of a tilted cube may share no face with the rest. */
uint64_t piece_count(const vxs_grid *grid);

#define CHECK_AREA(grid, expected) CHECK_NEAR(test_measures(grid).area, expected, 0.03 * (expected))

#define CHECK_VOLUME(grid, expected)                                                               \
    CHECK_NEAR(test_measures(grid).volume, expected, 0.01 * (expected))

#endif
