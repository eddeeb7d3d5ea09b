/* Assemblies: a body-centred lattice, each of whose struts is a level set of its own. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/read.h>
#include <voxspan/shapes.h>

/* A cell's struts are its four diagonals. Lengths are in voxels. */
enum { CELL = 50, STRUT_RADIUS = 5, DIAGONALS = 4, RADIUS_PER_CELL = 40 };

static size_t cells_per_side(const trial *self)
{
    return (size_t)fmax(floor((double)self->inputs->radius / RADIUS_PER_CELL), 1);
}

static void find_ends(size_t strut, size_t side, double from[3], double to[3])
{
    size_t cell = strut / DIAGONALS;
    for (size_t axis = 0; axis < 3; axis++, cell /= side) {
        bool descends = strut % DIAGONALS == axis;
        from[axis] = (double)(CELL * (cell % side + descends));
        to[axis] = (double)(CELL * (cell % side + !descends));
    }
}

static vxs_status make_struts(trial *self)
{
    const vxs_shape_options options = {
        .struct_size = sizeof options, .voxel_size = 1, .band = SPHERE_BAND};
    size_t side = cells_per_side(self);
    release_parts(self);
    self->part_count = DIAGONALS * side * side * side;
    self->parts = allocate(self->part_count, sizeof(vxs_grid *));
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < self->part_count; i++) {
        double from[3], to[3];
        find_ends(i, side, from, to);
        status = vxs_shape_capsule(self->inputs->device_mesh, from, to, STRUT_RADIUS, &options,
                                   &self->parts[i]);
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
static double distance_to_lattice(vxs_coord at)
{
    double x = fabs(remainder(at.x, CELL)), y = fabs(remainder(at.y, CELL));
    double z = fabs(remainder(at.z, CELL)), along = (x + y + z) / 3;
    return hypot(hypot(x - along, y - along), z - along) - STRUT_RADIUS;
}

static bool check_lattice(trial *self)
{
    vxs_coord probes[PROBE_COUNT];
    float values[PROBE_COUNT];
    int32_t width = CELL * (int32_t)cells_per_side(self) + 1;
    for (int32_t i = 0; i < PROBE_COUNT; i++) {
        probes[i] = (vxs_coord){i * 37 % width, i * 101 / 3 % width, i * 211 / 7 % width};
    }
    bool ok = succeeded(vxs_grid_validate(self->result)) &&
              succeeded(vxs_grid_get_voxels(self->result, PROBE_COUNT, probes, values, NULL,
                                            VXS_MEMORY_HOST));
    for (int i = 0; ok && i < PROBE_COUNT; i++) {
        double exact = fmax(fmin(distance_to_lattice(probes[i]), SPHERE_BAND), -SPHERE_BAND);
        ok = fabs((double)values[i] - exact) < 1e-3 ||
             FAIL("wrong result: a value is %g, not %g", (double)values[i], exact);
    }
    return ok;
}

const bench_case assembly_cases[] = {
    {"union-all", "of 4 (radius / 40)^3 struts at once", prepare_struts, run_union_all,
     check_lattice, .gpu_radius = 512},
    {"assembly", "make each of those struts, and unite them", NULL, run_assembly, check_lattice,
     .gpu_radius = 256},
    {0},
};
