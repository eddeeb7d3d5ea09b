/* Solids with exact distances, grids made from them, and checks of grids against them. Solids are
 * in world units, tolerances in voxels. All last until the end of the case. */
#ifndef TEST_LEVELSET_SOLIDS_H
#define TEST_LEVELSET_SOLIDS_H

#include "../../support/samples.h"

#define VOXELS(count) ((vxs_length){count, true})
#define WORLD(length) ((vxs_length){length, false})

/* A box with rounded edges, or two solids combined. */
typedef struct test_solid {
    double center[3];
    double half[3]; /* of the box's sides, or of bounds around both solids */
    double radius;
    double chamfer; /* instead: the box is swept by an octahedron that reaches this far */
    const struct test_solid *a, *b;
    vxs_csg operation;
} test_solid;

const test_solid *test_ball(double x, double y, double z, double radius);

/* Near the origin, so across borders of every level, and in line with no voxel. */
const test_solid *test_central_ball(double radius);

const test_solid *test_block(double x, double y, double z, double side);
const test_solid *test_combined(const test_solid *a, const test_solid *b, vxs_csg operation);
const test_solid *test_grown(const test_solid *solid, double distance);
const test_solid *test_moved(const test_solid *solid, double x, double y, double z);

/* All that lies between two signed distances from the surface. */
const test_solid *test_wall(const test_solid *solid, double inner, double outer);

/* Negative inside. Near the seam of a combination it is only a lower bound. */
double test_distance(const test_solid *solid, const double point[3]);

double test_ball_volume(double radius);

/* Cubic voxels, turned about two axes by the angle and moved by the shift along a third line. */
const vxs_transform *test_transform(double voxel_size, double angle, double shift);

/* Voxels of 0.5 by 1 by 0.75. */
const vxs_transform *test_unequal_sides(void);

void test_voxel_position(const vxs_transform *transform, vxs_coord at, double point[3]);

/* The voxels that cover the solid and a margin in world units. */
vxs_box test_solid_box(const test_solid *solid, const vxs_transform *transform, double margin);

/* Grids */

test_model *test_level_set_model(const vxs_transform *transform, float background);

/* Exact distances, in a band of that many voxels. */
test_model *test_solid_model(const test_solid *solid, const vxs_transform *transform, double band);

vxs_grid *test_sampled(vxs_device_mesh *device_mesh, const test_solid *solid,
                       const vxs_transform *transform, double band);

/* With voxels of side 1 and a band of 3. */
vxs_grid *test_level_set(vxs_device_mesh *device_mesh, const test_solid *solid);

vxs_grid *test_empty_level_set(vxs_device_mesh *device_mesh);

/* Each channel is a linear function of the world position, so trilinear samples are exact. */
typedef struct test_field {
    uint32_t channels;
    double rows[3][4];
    const vxs_transform *transform; /* NULL: voxels of side 4 */
    double reach;                   /* from the origin, in world units; 0: 24 */
    bool staggered;
} test_field;

vxs_grid *test_field_grid(vxs_device_mesh *device_mesh, const test_field *field);

/* The value where x is from 0 to 127, and y and z within 128 of 0. Elsewhere it is 0. */
vxs_grid *test_half_space(vxs_device_mesh *device_mesh, uint32_t channels, const float *value);

/* Checks. Those that take a solid also do test_record_level_set. */

/* Records the grid, which must be a valid level set with no empty leaf and no active tile. */
void test_record_level_set(const vxs_grid *grid);

void test_check_empty(const vxs_grid *grid);

/* Nothing is inside, though a band may linger where the solid was. */
void test_check_no_solid(const vxs_grid *grid);

/* The surface is within the first tolerance of the solid's, and all values within the second of
 * the distance, clamped to the band. */
void test_check_distance_at(const char *file, int line, const vxs_grid *grid,
                            const test_solid *solid, double surface_tolerance,
                            double band_tolerance);
#define test_check_distance(...) test_check_distance_at(TEST_HERE, __VA_ARGS__)
#define test_check_surface(...) test_check_distance_at(TEST_HERE, __VA_ARGS__, HUGE_VAL)

/* How far outside the solid the grid's surface lies, in voxels. */
typedef struct test_gap {
    double mean, largest;
} test_gap;

test_gap test_surface_gap(const vxs_grid *grid, const test_solid *solid);

double test_value(const vxs_grid *grid, int32_t x, int32_t y, int32_t z);
vxs_level_set_measures test_measures(const vxs_grid *grid);
vxs_difference test_difference(const vxs_grid *a, const vxs_grid *b);
void test_check_same(const vxs_grid *a, const vxs_grid *b);

/* The grid is valid, and its voxels within 24 of the origin that have a lesser x than this have the
 * original's bits. */
void test_check_kept_before(const vxs_grid *grid, const vxs_grid *original, int32_t x);

/* Skips a costly case on the CPU, once one machine has passed it. */
void test_once_on_the_cpu(vxs_device_mesh *device_mesh);

/* Prints a measured figure as a TAP comment, on the first machine. */
void test_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
