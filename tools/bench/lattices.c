/* Lattices: a body-centred one, from a level set for each strut or from lines, and a gyroid. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/read.h>
#include <voxspan/shapes.h>
#include <voxspan/surface.h>

/* A cell's struts are its four diagonals. Lengths are in voxels. */
enum { DIAGONALS = 4 };

typedef struct lattice {
    int32_t cell, strut_radius;
    int32_t radius_per_cell; /* of the benchmark's sphere */
} lattice;

static const lattice COARSE = {50, 5, 40}, FINE = {16, 2, 8};

static size_t cells_per_side(const trial *self, lattice sizes)
{
    return (size_t)fmax(floor((double)self->inputs->radius / sizes.radius_per_cell), 1);
}

static void find_ends(lattice sizes, size_t strut, size_t side, double from[3], double to[3])
{
    size_t cell = strut / DIAGONALS;
    for (size_t axis = 0; axis < 3; axis++, cell /= side) {
        bool descends = strut % DIAGONALS == axis;
        from[axis] = sizes.cell * (double)(cell % side + descends);
        to[axis] = sizes.cell * (double)(cell % side + !descends);
    }
}

static vxs_status make_struts(trial *self)
{
    const vxs_shape_options options = {
        .struct_size = sizeof options, .voxel_size = 1, .band = SPHERE_BAND};
    size_t side = cells_per_side(self, COARSE);
    release_parts(self);
    self->part_count = DIAGONALS * side * side * side;
    self->parts = allocate(self->part_count, sizeof(vxs_grid *));
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < self->part_count; i++) {
        double from[3], to[3];
        find_ends(COARSE, i, side, from, to);
        status = vxs_shape_capsule(self->inputs->device_mesh, from, to, COARSE.strut_radius,
                                   &options, &self->parts[i]);
    }
    return status;
}

void release_parts(trial *self)
{
    while (self->part_count) {
        vxs_grid_release(self->parts[--self->part_count]);
    }
    free(self->parts);
    self->parts = NULL;
}

static bool prepare_struts(trial *self)
{
    return succeeded(make_struts(self));
}

static vxs_status run_union_all(trial *self)
{
    return vxs_level_set_combine_all((const vxs_grid *const *)self->parts, self->part_count,
                                     VXS_CSG_UNION, NULL, &self->result);
}

static vxs_status run_assembly(trial *self)
{
    vxs_status status = make_struts(self);
    return status == VXS_OK ? run_union_all(self) : status;
}

/* By symmetry, the nearest strut leads from the nearest corner to the middle of the cell. */
static double distance_to_lattice(lattice sizes, vxs_coord at)
{
    double x = fabs(remainder(at.x, sizes.cell)), y = fabs(remainder(at.y, sizes.cell));
    double z = fabs(remainder(at.z, sizes.cell)), along = (x + y + z) / 3;
    return hypot(hypot(x - along, y - along), z - along) - sizes.strut_radius;
}

static bool check_lattice(const trial *self, lattice sizes)
{
    vxs_coord probes[PROBE_COUNT];
    float values[PROBE_COUNT];
    int32_t width = sizes.cell * (int32_t)cells_per_side(self, sizes) + 1;
    for (int32_t i = 0; i < PROBE_COUNT; i++) {
        probes[i] = (vxs_coord){i * 37 % width, i * 101 / 3 % width, i * 211 / 7 % width};
    }
    bool ok = succeeded(vxs_grid_validate(self->result)) &&
              succeeded(vxs_grid_get_voxels(self->result, PROBE_COUNT, probes, values, NULL,
                                            VXS_MEMORY_HOST));
    for (int i = 0; ok && i < PROBE_COUNT; i++) {
        double exact = fmax(fmin(distance_to_lattice(sizes, probes[i]), SPHERE_BAND), -SPHERE_BAND);
        ok = fabs((double)values[i] - exact) < 1e-3 ||
             FAIL("wrong result: a value is %g, not %g", (double)values[i], exact);
    }
    return ok;
}

static bool check_parts(trial *self)
{
    return check_lattice(self, COARSE);
}

static bool prepare_lines(trial *self)
{
    size_t side = cells_per_side(self, FINE), count = DIAGONALS * side * side * side;
    float *positions = allocate(count, 6 * sizeof *positions);
    vxs_line *lines = allocate(count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        double ends[6];
        find_ends(FINE, i, side, ends, ends + 3);
        for (size_t k = 0; k < 6; k++) {
            positions[6 * i + k] = (float)ends[k];
        }
        lines[i] = (vxs_line){.vertices = {(uint32_t)(2 * i), (uint32_t)(2 * i + 1)}};
    }
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = 2 * count,
                             .positions = positions,
                             .line_count = count,
                             .lines = lines};
    bool ok = succeeded(vxs_trimesh_create(self->inputs->device_mesh, &data, &self->input_trimesh));
    free(positions);
    free(lines);
    return ok;
}

static vxs_status run_lines(trial *self)
{
    const vxs_sdf_options options = {
        .struct_size = sizeof options, .voxel_size = 1, .radius = {FINE.strut_radius, true}};
    return vxs_level_set_from_lines(self->input_trimesh, &options, &self->result);
}

static bool check_lines(trial *self)
{
    return check_lattice(self, FINE);
}

enum { GYROID_CELL = 40, GYROID_WALL = 4 };

static vxs_status run_infill(trial *self)
{
    return vxs_level_set_infill(self->input, VXS_INFILL_GYROID, (vxs_length){GYROID_CELL, true},
                                (vxs_length){GYROID_WALL, true}, NULL, &self->result);
}

/* A cell of the gyroid has an area of 3.09. A small sphere holds too few cells to come close. */
static bool check_infill(trial *self)
{
    double share = 3.09 * GYROID_WALL / GYROID_CELL,
           cells = (double)self->inputs->radius / GYROID_CELL;
    return check_volume_change(self, share - 1, 0.01 + 0.05 / (cells * cells));
}

const bench_case lattice_cases[] = {
    {"union-all", "of 4 (radius / 40)^3 struts at once", prepare_struts, run_union_all, check_parts,
     .gpu_radius = 512},
    {"assembly", "make each of those struts, and unite them", NULL, run_assembly, check_parts,
     .gpu_radius = 256},
    {"struts", "4 (radius / 8)^3 struts from lines", prepare_lines, run_lines, check_lines,
     .gpu_radius = 512},
    {"infill", "a gyroid with cells of 40 voxels and walls of 4", NULL, run_infill, check_infill,
     .gpu_radius = 512},
    {0},
};
