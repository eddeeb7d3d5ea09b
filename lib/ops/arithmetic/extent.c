/* The leaves are estimated by descending an octree and keeping only a sample of the undecided cubes
 * of each size, each of which then stands for several. Every rank finds the same. */
#include "ops/arithmetic/extent.h"

#include "base/boxes.h"
#include "ops/arithmetic/implicit_kernels.h"

enum { ROOT_SIDE = 4096, LEAF_SHIFT = 3 };

static bool is_outside(const vxsi_program *program, const double low[3], const double high[3])
{
    return vxsi_bound_program(program, NULL, low, high).low >= 0;
}

/* Moves one face of the box inward past slabs that are outside, each half as thick as the last. */
static void trim_face(const vxsi_program *program, double ends[2][3], int axis, int side)
{
    int32_t width = (int32_t)(ends[1][axis] - ends[0][axis]);
    for (int32_t step = width / 2; step >= ROOT_SIDE / 4; step /= 2) {
        double slab[2][3];
        memcpy(slab, ends, sizeof slab);
        slab[!side][axis] = ends[side][axis] + (side ? -step : step);
        if (is_outside(program, slab[0], slab[1])) {
            ends[side][axis] = slab[!side][axis];
        }
    }
}

vxs_box vxsi_solid_extent(const vxsi_program *program, vxs_box domain)
{
    double ends[2][3] = {{domain.min.x, domain.min.y, domain.min.z},
                         {domain.max.x, domain.max.y, domain.max.z}};
    for (int face = 0; face < 12; face++) {
        trim_face(program, ends, face / 2 % 3, face % 2);
    }
    return (vxs_box){{(int32_t)ends[0][0], (int32_t)ends[0][1], (int32_t)ends[0][2]},
                     {(int32_t)ends[1][0], (int32_t)ends[1][1], (int32_t)ends[1][2]}};
}

typedef struct descent {
    const vxsi_program *program;
    vxs_box domain;
    vxs_coord *cubes, *octants;
    size_t count;
} descent;

/* Returns how many octants of side 2^shift are undecided. */
static size_t split_cubes(const descent *work, uint32_t shift)
{
    size_t found = 0;
    for (size_t i = 0; i < 8 * work->count; i++) {
        work->octants[found] = vxsi_cube_origin(work->cubes[i / 8], (uint32_t)(i % 8), shift, 1);
        found += vxsi_implicit_mark(work->program, work->domain, work->octants[found], shift) ==
                 VXSI_MARK_CHILD;
    }
    return found;
}

/* One from each of count equal runs. */
static void sample_octants(const descent *work, size_t found)
{
    for (size_t i = 0; i < work->count; i++) {
        work->cubes[i] = work->octants[(i * found + vxsi_hash64(i + found) % found) / work->count];
    }
}

vxs_status vxsi_estimate_leaves(const vxsi_program *program, vxs_box domain, size_t samples,
                                double *leaves)
{
    VXSI_FREED vxs_coord *room = NULL;
    VXSI_TRY(VXSI_NEW(room, 9 * samples));
    descent work = {program, domain, room, room + samples, 1};
    vxsi_lattice cells = vxsi_lattice_over(domain, LEAF_SHIFT, false);
    uint32_t shift = LEAF_SHIFT;
    while ((cells.size[0] | cells.size[1] | cells.size[2]) >> (shift - LEAF_SHIFT)) {
        shift++;
    }
    room[0] = cells.origin;
    *leaves = 1;
    while (shift-- > LEAF_SHIFT && work.count) {
        size_t found = split_cubes(&work, shift);
        *leaves *= (double)found / (double)work.count;
        work.count = VXSI_MIN(found, samples);
        sample_octants(&work, found);
    }
    return VXS_OK;
}
