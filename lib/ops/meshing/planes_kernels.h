/* For sharp meshes: chooses the tangent plane that each crossing lies on; see planes.c. */
#ifndef VXSI_OPS_MESHING_PLANES_KERNELS_H
#define VXSI_OPS_MESHING_PLANES_KERNELS_H

#include "ops/meshing/meshing_kernels.h"
#include "ops/meshing/plane_search.h"
#include "ops/meshing/roughness_kernels.h"

/* For each axis, the cut edges that borrow a plane, and those whose plane is in doubt. One that is
 * both keeps the plane only if a crease is found beside it. */
typedef struct VXSI_ALIGNED(16) vxsi_slab_planes {
    uint64_t borrowed[3];
    uint64_t doubtful[3];
} vxsi_slab_planes;

typedef struct vxsi_slab_sources {
    uint16_t edges[3 * 64];
} vxsi_slab_sources;

/* The bits of two slabs side by side, from z on. */
VXSI_FN uint64_t vxsi_along_z(uint64_t first, uint64_t second, uint32_t z)
{
    uint64_t kept = VXSI_SLAB_LOW_Z * (0xffU >> z);
    return (first >> z & kept) | (second << (8 - z) & ~kept);
}

/* The bits of the 8 by 8 voxels from a position on, taken from the four slabs that hold them. */
VXSI_FN uint64_t vxsi_window(const uint64_t words[4], vxs_coord from)
{
    uint32_t y = (uint32_t)from.y & 7;
    uint32_t z = (uint32_t)from.z & 7;
    uint64_t near = vxsi_along_z(words[0], words[1], z);
    uint64_t far = vxsi_along_z(words[2], words[3], z);
    return y ? near >> 8 * y | far << (64 - 8 * y) : near;
}

/* A voxel in one of those slabs. */
VXSI_FN vxs_coord vxsi_window_part(vxs_coord from, uint32_t part)
{
    return vxs_coord_of(from.x, from.y + (part & 2 ? 7 : 0), from.z + (part & 1 ? 7 : 0));
}

typedef struct vxsi_choose_planes_args {
    vxsi_contour contour;
    vxsi_span grades;
    /* For an edge along each axis, its donors' places, from the nearest shell outward. */
    const vxs_mask *shells;
    vxsi_slab_planes *planes;
    vxsi_slab_sources *sources;
} vxsi_choose_planes_args;

/* NULL in a tile. */
VXSI_FN const vxsi_slab_grades *vxsi_grades_at(const vxsi_choose_planes_args *args,
                                               const vxsi_ref *around, vxs_coord at)
{
    if (!vxsi_is_leaf(vxsi_cell_around(around, at))) {
        return NULL;
    }
    return (const vxsi_slab_grades *)vxsi_slab_element(&args->grades, around, at,
                                                       sizeof(vxsi_slab_grades));
}

/* The sum of the sizes of a voxel's mixed differences. They show a saddle that lies askew to the
 * axes, which roughness misses. Each is the lesser of two opposite ones, as a crease may be near.
 */
VXSI_FN double vxsi_twist_at(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at,
                             double excess)
{
    double twist = 0;
    VXSI_ROLLED
    for (int axis = 0; axis < 3; axis++) {
        double least = HUGE_VAL;
        for (int32_t way = -1; way < 2; way += 2) {
            vxs_coord first = vxsi_coord_sum(at, vxsi_axis_step(axis, way));
            vxs_coord step = vxsi_axis_step((axis + 1) % 3, way);
            double mixed = vxsi_excess(contour, around, vxsi_coord_sum(first, step)) -
                           vxsi_excess(contour, around, vxsi_coord_sum(at, step)) -
                           vxsi_excess(contour, around, first) + excess;
            least = vxsi_min_double(fabs(mixed), least);
        }
        twist += least;
    }
    return twist;
}

/* Considers the donor at a place. True if its face holds the whole edge, which ends the search. */
VXSI_FN bool vxsi_try_donor(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord start,
                            uint32_t place, vxsi_plane_search *search)
{
    vxs_coord step = vxsi_donor_step(place);
    vxs_coord at = vxsi_coord_sum(start, step);
    if (vxsi_is_on_known_face(search, step, vxsi_excess(contour, around, at))) {
        return false;
    }
    /* On a surface that is merely curved, no voxel is much flatter than the crossing. */
    vxsi_star star = vxsi_star_at(contour, around, at);
    if (!(star.roughness < search->roughness / 2 &&
          vxsi_length_squared(star.gradient) > search->steepest / 4)) {
        return false;
    }
    vxsi_plane_candidate candidate = vxsi_candidate_of(search, star, place);
    bool holds = vxsi_holds_edge(search, star, step);
    if (!(holds || vxsi_is_best_of_face(search, &candidate)) ||
        (star.roughness > 1e-3 * search->roughness &&
         !(vxsi_twist_at(contour, around, at, star.excess) < search->roughness / 4))) {
        return false;
    }
    vxsi_add_candidate(search, candidate);
    return holds;
}

/* The donors in an edge's 8-cube that are perfectly flat, and the others. */
typedef struct vxsi_donors {
    uint64_t kinds[2][8];
} vxsi_donors;

/* False if there is none of at most that grade. */
VXSI_FN bool vxsi_gather_donors(const vxsi_choose_planes_args *args, const vxsi_ref *around,
                                vxs_coord start, uint32_t grade, vxsi_donors *donors)
{
    vxs_coord from = vxsi_coord_sum(start, vxsi_donor_step(0));
    uint64_t words[2][8][4];
    uint64_t any[4];
    VXSI_UNROLL
    for (uint32_t part = 0; part < 4; part++) {
        vxs_coord at = vxsi_window_part(from, part);
        uint32_t split = 8 - ((uint32_t)at.x & 7);
        const vxsi_slab_grades *first = vxsi_grades_at(args, around, at);
        at.x = (at.x + 7) & -8;
        const vxsi_slab_grades *second = vxsi_grades_at(args, around, at);
        any[part] = 0;
        VXSI_UNROLL
        for (uint32_t x = 0; x < 8; x++) {
            const vxsi_slab_grades *grades = x < split ? first : second;
            uint32_t i = x < split ? x : x - split;
            words[0][x][part] = grades ? grades[i].donors & grades[i].within[0] : 0;
            words[1][x][part] = grades ? grades[i].donors & grades[i].within[grade] : 0;
            any[part] |= words[1][x][part];
        }
    }
    if (!vxsi_window(any, from)) {
        return false;
    }
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        donors->kinds[0][x] = vxsi_window(words[0][x], from);
        donors->kinds[1][x] = vxsi_window(words[1][x], from) ^ donors->kinds[0][x];
    }
    return true;
}

/* The place of the donor, of at most that grade, whose face an edge passes through. The flattest
 * and nearest are tried first. */
VXSI_FN uint32_t vxsi_choose_donor(const vxsi_choose_planes_args *args, const vxsi_ref *around,
                                   vxs_coord start, int axis, uint32_t grade, bool *certain)
{
    const vxsi_contour *contour = &args->contour;
    vxsi_donors donors;
    if (!vxsi_gather_donors(args, around, start, grade, &donors)) {
        return VXSI_NO_DONOR;
    }
    vxsi_plane_search search;
    search.axis = axis;
    search.count = 0;
    search.roughness = 0;
    search.steepest = 0;
    for (int32_t end = 0; end < 2; end++) {
        vxsi_star star =
            vxsi_star_at(contour, around, vxsi_coord_sum(start, vxsi_axis_step(axis, end)));
        if (!isfinite(star.roughness)) {
            return VXSI_NO_DONOR;
        }
        search.ends[end] = star.excess;
        search.roughness = vxsi_max_double(search.roughness, star.roughness);
        search.steepest = vxsi_max_double(search.steepest, vxsi_length_squared(star.gradient));
    }
    for (uint32_t pass = 0; pass < 2 * VXSI_DONOR_SHELLS; pass++) {
        const uint64_t *kind = donors.kinds[pass / VXSI_DONOR_SHELLS];
        const uint64_t *shell =
            args->shells[(uint32_t)axis * VXSI_DONOR_SHELLS + pass % VXSI_DONOR_SHELLS].words;
        uint32_t slabs = 0;
        VXSI_UNROLL
        for (uint32_t x = 0; x < 8; x++) {
            slabs |= (uint32_t)((kind[x] & shell[x]) != 0) << x;
        }
        for (; slabs; slabs &= slabs - 1) {
            uint32_t x = vxsi_lowest_bit(slabs);
            for (uint64_t left = kind[x] & shell[x]; left; left &= left - 1) {
                uint32_t place = 64 * x + vxsi_lowest_bit(left);
                if (vxsi_try_donor(contour, around, start, place, &search)) {
                    *certain = true;
                    return place;
                }
            }
        }
    }
    uint32_t best = vxsi_crossed_face(&search, &contour->map);
    *certain = vxsi_ends_are_on_faces(&search);
    return best < search.count ? search.faces[best].place : (uint32_t)VXSI_NO_DONOR;
}

/* The edges of a slab along an axis whose far ends are among its own voxels or the next slab's. */
VXSI_FN uint64_t vxsi_far_ends(uint64_t own, uint64_t next, int axis)
{
    return axis == 0 ? next : axis == 1 ? own >> 8 | next << 56 : vxsi_along_z(own, next, 1);
}

/* Those whose ends are both within a grade. */
VXSI_FN uint64_t vxsi_edges_within(const vxsi_slab_grades *here, const vxsi_slab_grades *next,
                                   int axis, uint32_t grade)
{
    return here->within[grade] &
           vxsi_far_ends(here->within[grade], next ? next->within[grade] : 0, axis);
}

/* The least grade of any donor in the leaves within reach of a slab's edges. */
VXSI_FN uint32_t vxsi_best_donor_near(const vxsi_choose_planes_args *args, uint64_t slab)
{
    const vxsi_ref *around = vxsi_around_slab(&args->contour.cubes, slab);
    uint64_t best = VXSI_GRADES;
    int end = slab % 8 + VXSI_DONOR_REACH + 1 < 8 ? 18 : 27;
    for (int i = slab % 8 < VXSI_DONOR_REACH ? 0 : 9; i < end && best > VXSI_FLAT_GRADE; i++) {
        if (vxsi_is_leaf(around[i])) {
            const vxsi_slab_grades *slabs =
                (const vxsi_slab_grades *)vxsi_span_at(&args->grades, around[i], 8 * sizeof *slabs);
            best = slabs[7].best_donor < best ? slabs[7].best_donor : best;
        }
    }
    return (uint32_t)best;
}

VXSI_ITEM_KERNEL(choose_planes, const vxsi_choose_planes_args *args, uint64_t slab)
{
    const vxsi_ref *around = vxsi_around_slab(&args->contour.cubes, slab);
    vxsi_slab_numbers cut = vxsi_number_slab(&args->contour, slab, 0);
    vxs_coord first = vxsi_slab_voxel(slab, 0);
    vxsi_slab_planes *planes = &args->planes[slab];
    uint32_t best_donor = UINT32_MAX;
    VXSI_ROLLED
    for (int axis = 0; axis < 3; axis++) {
        planes->borrowed[axis] = planes->doubtful[axis] = 0;
        if (!cut.edges[axis]) {
            continue;
        }
        const vxsi_slab_grades *here = vxsi_grades_at(args, around, first);
        const vxsi_slab_grades *next =
            vxsi_grades_at(args, around, vxsi_coord_sum(first, vxsi_axis_step(axis, axis ? 8 : 1)));
        uint64_t left = cut.edges[axis] & ~vxsi_edges_within(here, next, axis, VXSI_FLAT_GRADE) &
                        (here->kinked | vxsi_far_ends(here->kinked, next ? next->kinked : 0, axis));
        if (left && best_donor == UINT32_MAX) {
            best_donor = vxsi_best_donor_near(args, slab);
        }
        uint64_t borrowed = 0;
        uint64_t doubtful = cut.edges[axis] & ~vxsi_edges_within(here, next, axis, VXSI_GRADES - 1);
        for (uint32_t grade = VXSI_FLAT_GRADE + 1; left; grade++) {
            uint64_t edges =
                grade < VXSI_GRADES ? left & vxsi_edges_within(here, next, axis, grade) : left;
            left ^= edges;
            for (; edges && vxsi_donor_grade(grade) >= best_donor; edges &= edges - 1) {
                uint32_t bit = vxsi_lowest_bit(edges);
                bool certain = false;
                uint32_t donor = vxsi_choose_donor(args, around, vxsi_slab_voxel(slab, bit), axis,
                                                   vxsi_donor_grade(grade), &certain);
                if (donor != VXSI_NO_DONOR) {
                    args->sources[slab].edges[64 * (uint32_t)axis + bit] = (uint16_t)donor;
                    borrowed |= (uint64_t)1 << bit;
                    doubtful = (doubtful & ~((uint64_t)1 << bit)) | (uint64_t)!certain << bit;
                }
            }
        }
        planes->borrowed[axis] = borrowed;
        planes->doubtful[axis] = doubtful;
    }
}

/* The voxel must be in a leaf, as the start of any cut edge is. */
VXSI_FN const vxsi_slab_planes *vxsi_planes_at(const vxsi_contour *contour, const vxsi_ref *around,
                                               vxs_coord at)
{
    return (const vxsi_slab_planes *)vxsi_slab_element(&contour->planes, around, at,
                                                       sizeof(vxsi_slab_planes));
}

/* A crossing on the plane that it borrows, and how curved that face is. */
VXSI_FN vxsi_crossing vxsi_borrowed_crossing(const vxsi_contour *contour, const vxsi_ref *around,
                                             vxs_coord start, int axis, double *roughness)
{
    const vxsi_slab_sources *sources = (const vxsi_slab_sources *)vxsi_slab_element(
        &contour->sources, around, start, sizeof(vxsi_slab_sources));
    vxs_coord step =
        vxsi_donor_step(sources->edges[64 * (uint32_t)axis + vxs_voxel_offset(start) % 64]);
    vxsi_star donor = vxsi_star_at(contour, around, vxsi_coord_sum(start, step));
    vxsi_tangent_plane plane = vxsi_tangent_plane_of(donor, step);
    *roughness = donor.roughness / plane.slope;
    double fraction = vxsi_edge_fraction(contour, plane.start, vxsi_plane_height(&plane, axis, 1));
    vxsi_crossing borrowed = {start, vxsi_axis_vector(axis, fraction), donor.gradient};
    return borrowed;
}

/* The same for a crossing that keeps its own plane. */
VXSI_FN vxsi_crossing vxsi_own_crossing(const vxsi_contour *contour, const vxsi_ref *around,
                                        vxs_coord start, int axis, double *roughness)
{
    vxsi_star from = vxsi_star_at(contour, around, start);
    vxsi_star to = vxsi_star_at(contour, around, vxsi_coord_sum(start, vxsi_axis_step(axis, 1)));
    double fraction = vxsi_cut_fraction(contour, from, to);
    *roughness = from.roughness / vxsi_length(from.gradient);
    vxsi_crossing own = {start, vxsi_axis_vector(axis, fraction),
                         vxsi_edge_gradient(from, to, axis, fraction)};
    return own;
}

#endif
