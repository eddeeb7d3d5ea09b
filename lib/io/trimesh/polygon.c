/* Triangulating a polygon by ear clipping, shortest diagonal first. The corners are projected
 * onto the nearest axis plane and sorted in Morton order. One binary tree over them is both the
 * priority queue of ears, and a BVH of the corners that could lie inside one. Even a polygon
 * that crosses itself keeps all its edges, so a closed mesh stays closed. */
#include "io/trimesh/polygon.h"

#include "base/vector.h"

#include <math.h>

/* A triangle is thin if its height is less than this share of its base. */
static const double THIN = 1e-6;

/* These bound the work on a polygon that touches or crosses itself over and over. */
enum { MOST_RANKINGS = 4, MOST_VISITS_AT_TIP = 128 };

/* Past this, a polygon is refused: some take a time that grows as the square of their corners. */
enum { MOST_VISITS_PER_CORNER = 2048 };

/* Corners are clipped in this order. An EAR or a THIN_EAR is checked when its turn comes. */
typedef enum rank { SPIKE, EAR, THIN_EAR, STRAIGHT, BLOCKED, REFLEX, CLIPPED } rank;

typedef struct point {
    double x, y;
} point;

typedef struct corner {
    point at;
    double diagonal; /* the squared distance between its neighbours */
    uint64_t key;    /* its Morton code, then its place in the polygon */
    uint32_t vertex, previous, next;
    rank rank;
} corner;

typedef struct node {
    point min, max; /* of the corners below that are not clearly convex */
    uint32_t best;  /* the first of all the corners below to clip */
} node;

_Static_assert(sizeof(corner) + 2 * sizeof(node) <= VXSI_POLYGON_CORNER_BYTES, "as promised");

typedef struct outline {
    corner *corners;
    node *nodes; /* 1 is the root, and count + i is corner i */
    size_t count;
    uint64_t visits; /* to nodes, in search of corners that block ears */
} outline;

/* Twice the triangle's area; positive if it is anticlockwise. */
static double orient2d(point a, point b, point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool coincide(point a, point b)
{
    return a.x == b.x && a.y == b.y;
}

static void refit(outline *shape, size_t parent)
{
    const node *left = &shape->nodes[2 * parent], *right = left + 1;
    const corner *a = &shape->corners[left->best], *b = &shape->corners[right->best];
    bool left_wins = a->rank != b->rank ? a->rank < b->rank : a->diagonal <= b->diagonal;
    shape->nodes[parent] =
        (node){{VXSI_MIN(left->min.x, right->min.x), VXSI_MIN(left->min.y, right->min.y)},
               {VXSI_MAX(left->max.x, right->max.x), VXSI_MAX(left->max.y, right->max.y)},
               left_wins ? left->best : right->best};
}

static void refit_ancestors(outline *shape, uint32_t i)
{
    for (size_t parent = (shape->count + i) / 2; parent > 0; parent /= 2) {
        refit(shape, parent);
    }
}

static void rank_corner(outline *shape, uint32_t i)
{
    corner *tip = &shape->corners[i];
    node *leaf = &shape->nodes[shape->count + i];
    *leaf = (node){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, i};
    if (tip->rank == CLIPPED) {
        return;
    }
    point a = shape->corners[tip->previous].at, b = tip->at, c = shape->corners[tip->next].at;
    double area = orient2d(a, b, c);
    tip->diagonal = (c.x - a.x) * (c.x - a.x) + (c.y - a.y) * (c.y - a.y);
    if (area == 0) {
        bool goes_on = (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) > 0;
        tip->rank = goes_on ? STRAIGHT : SPIKE;
    } else if (area < 0) {
        tip->rank = REFLEX;
    } else {
        tip->rank = area > THIN * tip->diagonal ? EAR : THIN_EAR;
    }
    if (tip->rank != EAR) {
        leaf->min = leaf->max = b;
    }
}

static void rank_all(outline *shape)
{
    for (uint32_t i = 0; i < shape->count; i++) {
        rank_corner(shape, i);
    }
    for (size_t parent = shape->count - 1; parent > 0; parent--) {
        refit(shape, parent);
    }
}

typedef struct ear {
    point a, b, c;  /* b is the tip */
    double margin;  /* how far past the diagonal it reaches, in orient2d's units */
    point min, max; /* of all that */
    int visits_at_tip;
} ear;

/* orient2d of an edge and the point of the box that is farthest to its left. */
static double max_orient2d(point from, point to, const node *box)
{
    return orient2d(
        from, to,
        (point){to.y > from.y ? box->min.x : box->max.x, to.x > from.x ? box->max.y : box->min.y});
}

static bool is_in_angle(const ear *tried, point p)
{
    return orient2d(tried->a, tried->b, p) >= 0 && orient2d(tried->b, tried->c, p) >= 0;
}

static bool is_blocked(outline *shape, ear *tried, size_t under)
{
    shape->visits++;
    const node *box = &shape->nodes[under];
    if (box->min.x > tried->max.x || box->max.x < tried->min.x || box->min.y > tried->max.y ||
        box->max.y < tried->min.y || max_orient2d(tried->a, tried->b, box) < 0 ||
        max_orient2d(tried->b, tried->c, box) < 0 ||
        max_orient2d(tried->c, tried->a, box) < -tried->margin) {
        return false;
    }
    /* The bridge to a hole passes its ends twice, and the second pass is not in the way. The
     * other side of a bent passage without width is. */
    bool is_point = coincide(box->min, box->max), at_tip = is_point && coincide(box->min, tried->b);
    if (is_point && !at_tip) {
        return !coincide(box->min, tried->a) && !coincide(box->min, tried->c);
    }
    if (at_tip && ++tried->visits_at_tip > MOST_VISITS_AT_TIP) {
        return false;
    }
    if (under < shape->count) {
        return is_blocked(shape, tried, 2 * under) || is_blocked(shape, tried, 2 * under + 1);
    }
    const corner *other = &shape->corners[box->best];
    return other->rank == REFLEX && is_in_angle(tried, shape->corners[other->previous].at) &&
           is_in_angle(tried, shape->corners[other->next].at);
}

/* A diagonal that grazes another corner would leave a thin triangle for later. */
static bool is_clear(outline *shape, const corner *tip)
{
    point a = shape->corners[tip->previous].at, b = tip->at, c = shape->corners[tip->next].at;
    double share = tip->rank == EAR ? THIN : 0;
    double reach = share * sqrt(tip->diagonal);
    ear tried = {
        a,
        b,
        c,
        share * tip->diagonal,
        {VXSI_MIN(VXSI_MIN(a.x, b.x), c.x) - reach, VXSI_MIN(VXSI_MIN(a.y, b.y), c.y) - reach},
        {VXSI_MAX(VXSI_MAX(a.x, b.x), c.x) + reach, VXSI_MAX(VXSI_MAX(a.y, b.y), c.y) + reach},
        0};
    return !is_blocked(shape, &tried, 1);
}

static void clip(outline *shape, uint32_t i, uint32_t triangle[3])
{
    corner *tip = &shape->corners[i];
    const uint32_t touched[3] = {tip->previous, i, tip->next};
    shape->corners[tip->previous].next = tip->next;
    shape->corners[tip->next].previous = tip->previous;
    tip->rank = CLIPPED;
    for (int k = 0; k < 3; k++) {
        triangle[k] = shape->corners[touched[k]].vertex;
        rank_corner(shape, touched[k]);
        refit_ancestors(shape, touched[k]);
    }
}

static vxs_status clip_all(outline *shape, uint32_t *triangles)
{
    size_t done = 0, done_when_ranked = 0;
    rank_all(shape);
    for (int rankings = 1; done < shape->count - 2;) {
        if (shape->visits > (uint64_t)MOST_VISITS_PER_CORNER * shape->count) {
            return VXSI_FAIL(
                VXS_ERROR_UNSUPPORTED,
                "a face of %zu corners is too tangled to split; export it as triangles",
                shape->count);
        }
        uint32_t i = shape->nodes[1].best;
        corner *tip = &shape->corners[i];
        if ((tip->rank == EAR || tip->rank == THIN_EAR) && !is_clear(shape, tip)) {
            tip->rank = tip->rank == EAR ? THIN_EAR : BLOCKED;
            refit_ancestors(shape, i);
        } else if (tip->rank >= BLOCKED && done > done_when_ranked && rankings < MOST_RANKINGS) {
            rank_all(shape);
            done_when_ranked = done;
            rankings++;
        } else {
            clip(shape, i, triangles + 3 * done++);
        }
    }
    return VXS_OK;
}

static vxs_double3 position_of(const double *positions, uint32_t vertex)
{
    return vxsi_load3(positions + 3 * (size_t)vertex);
}

/* Drops the axis nearest the normal, which rounds nothing. The outline comes out anticlockwise. */
static void project(outline *shape, const double *positions, const uint32_t *vertices)
{
    vxs_double3 area = {0, 0, 0};
    for (size_t i = 2; i < shape->count; i++) {
        area = vxsi_add(area, vxsi_area_vector(position_of(positions, vertices[0]),
                                               position_of(positions, vertices[i - 1]),
                                               position_of(positions, vertices[i])));
    }
    const double normal[3] = {area.x, area.y, area.z};
    int axis = fabs(normal[0]) > fabs(normal[1]) ? 0 : 1;
    axis = fabs(normal[axis]) > fabs(normal[2]) ? axis : 2;
    int u = (axis + (normal[axis] < 0 ? 2 : 1)) % 3, v = 3 - axis - u;
    for (size_t i = 0; i < shape->count; i++) {
        const double *position = positions + 3 * (size_t)vertices[i];
        shape->corners[i] =
            (corner){.at = {position[u], position[v]}, .key = i, .vertex = vertices[i]};
    }
}

static int compare_keys(const void *first, const void *second)
{
    const corner *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_in_morton_order(outline *shape)
{
    enum { BITS = 16 };
    point min = shape->corners[0].at, max = min;
    for (size_t i = 1; i < shape->count; i++) {
        point at = shape->corners[i].at;
        min = (point){VXSI_MIN(min.x, at.x), VXSI_MIN(min.y, at.y)};
        max = (point){VXSI_MAX(max.x, at.x), VXSI_MAX(max.y, at.y)};
    }
    for (size_t i = 0; i < shape->count && max.x > min.x && max.y > min.y; i++) {
        corner *each = &shape->corners[i];
        uint64_t x = (uint64_t)((each->at.x - min.x) / (max.x - min.x) * ((1 << BITS) - 1));
        uint64_t y = (uint64_t)((each->at.y - min.y) / (max.y - min.y) * ((1 << BITS) - 1));
        for (int bit = 0; bit < BITS; bit++) {
            each->key |= ((x >> bit & 1) | (y >> bit & 1) << 1) << (32 + 2 * bit);
        }
    }
    qsort(shape->corners, shape->count, sizeof *shape->corners, compare_keys);
}

/* places is room for a number a corner. */
static void link_corners(outline *shape, uint32_t *places)
{
    for (uint32_t i = 0; i < shape->count; i++) {
        places[(uint32_t)shape->corners[i].key] = i;
    }
    for (size_t i = 0, before = shape->count - 1; i < shape->count; before = i++) {
        shape->corners[places[before]].next = places[i];
        shape->corners[places[i]].previous = places[before];
    }
}

/* Takes the shorter diagonal, unless that makes a triangle thin or turns it over. */
static void split_quad(const double *positions, uint32_t corners[6])
{
    const uint32_t quad[4] = {corners[0], corners[1], corners[2], corners[3]};
    vxs_double3 at[4], areas[4];
    double smaller_half[2];
    for (int i = 0; i < 4; i++) {
        at[i] = position_of(positions, quad[i]);
    }
    for (int i = 0; i < 4; i++) {
        areas[i] = vxsi_area_vector(at[i], at[(i + 1) % 4], at[(i + 2) % 4]);
    }
    vxs_double3 normal = vxsi_add(areas[0], areas[2]);
    for (int i = 0; i < 2; i++) {
        smaller_half[i] = VXSI_MIN(vxsi_dot(areas[i], normal), vxsi_dot(areas[i + 2], normal));
    }
    bool both_do = VXSI_MIN(smaller_half[0], smaller_half[1]) > THIN * vxsi_dot(normal, normal);
    int first = both_do ? vxsi_length_squared(vxsi_sub(at[3], at[1])) <
                              vxsi_length_squared(vxsi_sub(at[2], at[0]))
                        : smaller_half[1] > smaller_half[0];
    static const int order[6] = {0, 1, 2, 0, 2, 3};
    for (int i = 0; i < 6; i++) {
        corners[i] = quad[(first + order[i]) % 4];
    }
}

vxs_status vxsi_triangulate(const double *positions, uint32_t *corners, uint32_t count,
                            vxsi_bytes *scratch)
{
    if (count == 4) {
        split_quad(positions, corners);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_bytes_reserve(scratch, count * (sizeof(corner) + 2 * sizeof(node))));
    outline shape = {(void *)scratch->data, (void *)(scratch->data + count * sizeof(corner)), count,
                     0};
    project(&shape, positions, corners);
    enum { FEWEST_WORTH_SORTING = 64 };
    if (count >= FEWEST_WORTH_SORTING) {
        sort_in_morton_order(&shape);
    }
    link_corners(&shape, corners);
    return clip_all(&shape, corners);
}
