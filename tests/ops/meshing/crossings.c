#include "crossings.h"

#include <stdlib.h>

typedef struct bounds {
    double low[3], high[3];
    size_t triangle;
} bounds;

/* A tree of bounds. Each range of triangles is halved, and keeps its own bounds at its middle. */
typedef struct box_tree {
    const test_surface *surface;
    bounds *triangles, *ranges;
} box_tree;

static int compare_along(const bounds *a, const bounds *b, int axis)
{
    double gap = a->low[axis] + a->high[axis] - b->low[axis] - b->high[axis];
    return (gap > 0) - (gap < 0);
}

static int compare_x(const void *a, const void *b)
{
    return compare_along(a, b, 0);
}

static int compare_y(const void *a, const void *b)
{
    return compare_along(a, b, 1);
}

static int compare_z(const void *a, const void *b)
{
    return compare_along(a, b, 2);
}

static void sort_range(const box_tree *tree, size_t first, size_t end)
{
    static int (*const comparisons[3])(const void *, const void *) = {compare_x, compare_y,
                                                                      compare_z};
    if (end - first < 2) {
        return;
    }
    bounds all = tree->triangles[first];
    int longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = first; i < end; i++) {
            all.low[axis] = fmin(all.low[axis], tree->triangles[i].low[axis]);
            all.high[axis] = fmax(all.high[axis], tree->triangles[i].high[axis]);
        }
        if (all.high[axis] - all.low[axis] > all.high[longest] - all.low[longest]) {
            longest = axis;
        }
    }
    size_t middle = (first + end) / 2;
    tree->ranges[middle] = all;
    qsort(tree->triangles + first, end - first, sizeof(bounds), comparisons[longest]);
    sort_range(tree, first, middle);
    sort_range(tree, middle, end);
}

static double coordinate(const test_surface *surface, size_t triangle, int corner, int axis)
{
    return (double)surface->positions[surface->triangles[triangle][corner % 3]][axis];
}

static box_tree tree_of(const test_surface *surface)
{
    size_t count = surface->triangle_count;
    box_tree tree = {surface, test_alloc(count + 1, sizeof(bounds)),
                     test_alloc(count + 1, sizeof(bounds))};
    for (size_t i = 0; i < count; i++) {
        tree.triangles[i].triangle = i;
        for (int axis = 0; axis < 3; axis++) {
            double a = coordinate(surface, i, 0, axis), b = coordinate(surface, i, 1, axis);
            tree.triangles[i].low[axis] = fmin(fmin(a, b), coordinate(surface, i, 2, axis));
            tree.triangles[i].high[axis] = fmax(fmax(a, b), coordinate(surface, i, 2, axis));
        }
    }
    sort_range(&tree, 0, count);
    return tree;
}

typedef void visitor(const test_surface *surface, size_t triangle, void *context);

static void visit_overlaps(const box_tree *tree, size_t first, size_t end, const bounds *box,
                           visitor *visit, void *context)
{
    size_t middle = (first + end) / 2;
    const bounds *own = end - first == 1 ? &tree->triangles[first] : &tree->ranges[middle];
    for (int axis = 0; axis < 3; axis++) {
        if (first == end || own->low[axis] > box->high[axis] || own->high[axis] < box->low[axis]) {
            return;
        }
    }
    if (end - first == 1) {
        visit(tree->surface, own->triangle, context);
        return;
    }
    visit_overlaps(tree, first, middle, box, visit, context);
    visit_overlaps(tree, middle, end, box, visit, context);
}

/* Crossings */

__extension__ typedef __int128 wide;

/* Scaled to 40 bits, so that a determinant fits in 128. */
typedef struct whole_point {
    int64_t at[3];
} whole_point;

static wide area_along(whole_point a, whole_point b, whole_point c, int axis)
{
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    return (wide)(b.at[u] - a.at[u]) * (c.at[v] - a.at[v]) -
           (wide)(b.at[v] - a.at[v]) * (c.at[u] - a.at[u]);
}

static int sign_of(wide value)
{
    return (value > 0) - (value < 0);
}

static int orientation(whole_point a, whole_point b, whole_point c, whole_point d)
{
    wide volume = 0;
    for (int axis = 0; axis < 3; axis++) {
        volume += area_along(a, b, c, axis) * (d.at[axis] - a.at[axis]);
    }
    return sign_of(volume);
}

/* In the triangle's plane: 1 if c is on that side of a and b on which the triangle turns. */
static int turn_in(const whole_point triangle[3], whole_point a, whole_point b, whole_point c)
{
    int turn = 0;
    for (int axis = 0; axis < 3 && !turn; axis++) {
        turn = sign_of(area_along(triangle[0], triangle[1], triangle[2], axis)) *
               sign_of(area_along(a, b, c, axis));
    }
    return turn;
}

static bool segment_meets(whole_point p, whole_point q, const whole_point triangle[3])
{
    int p_side = orientation(triangle[0], triangle[1], triangle[2], p);
    int q_side = orientation(triangle[0], triangle[1], triangle[2], q);
    if (p_side * q_side > 0) {
        return false;
    }
    bool is_coplanar = !p_side && !q_side;
    int least = 1, most = -1;
    for (int i = 0; i < 3; i++) {
        whole_point from = triangle[i], to = triangle[(i + 1) % 3];
        if (is_coplanar && turn_in(triangle, from, to, p) < 0 &&
            turn_in(triangle, from, to, q) < 0) {
            return false;
        }
        int side = is_coplanar ? turn_in(triangle, p, q, from) : orientation(p, q, from, to);
        least = side < least ? side : least;
        most = side > most ? side : most;
    }
    return is_coplanar ? least * most <= 0 : least * most >= 0;
}

typedef struct crossing_search {
    const whole_point *points;
    size_t triangle, count;
} crossing_search;

/* Whether one of the first triangle's edges that has no shared corner meets the second. */
static bool pierces(const crossing_search *search, const uint32_t *first, const uint32_t *second)
{
    const whole_point *points = search->points;
    const whole_point triangle[3] = {points[second[0]], points[second[1]], points[second[2]]};
    bool shared[3];
    for (int i = 0; i < 3; i++) {
        shared[i] = first[i] == second[0] || first[i] == second[1] || first[i] == second[2];
    }
    for (int i = 0; i < 3; i++) {
        whole_point p = points[first[i]], q = points[first[(i + 1) % 3]];
        whole_point far = points[first[(i + 2) % 3]];
        if (!shared[i] && !shared[(i + 1) % 3] && segment_meets(p, q, triangle)) {
            return true;
        }
        /* Neighbours cross only by folding flat. The second runs along their edge from q to p. */
        if (shared[i] && shared[(i + 1) % 3] &&
            !orientation(triangle[0], triangle[1], triangle[2], far) &&
            turn_in(triangle, q, p, far) >= 0) {
            return true;
        }
    }
    return false;
}

static void count_crossing(const test_surface *surface, size_t other, void *context)
{
    crossing_search *search = context;
    const uint32_t *first = surface->triangles[search->triangle],
                   *second = surface->triangles[other];
    search->count += other > search->triangle &&
                     (pierces(search, first, second) || pierces(search, second, first));
}

size_t test_count_crossings(const test_surface *surface)
{
    whole_point *points = test_alloc(surface->vertex_count + 1, sizeof *points);
    float largest = 1e-30F;
    for (size_t i = 0; i < 3 * surface->vertex_count; i++) {
        largest = fmaxf(largest, fabsf(surface->positions[i / 3][i % 3]));
    }
    for (size_t i = 0; i < 3 * surface->vertex_count; i++) {
        points[i / 3].at[i % 3] =
            llround(ldexp((double)surface->positions[i / 3][i % 3], 39 - ilogbf(largest)));
    }
    box_tree tree = tree_of(surface);
    crossing_search search = {points, 0, 0};
    for (size_t i = 0; i < surface->triangle_count; i++) {
        search.triangle = tree.triangles[i].triangle;
        visit_overlaps(&tree, 0, surface->triangle_count, &tree.triangles[i], count_crossing,
                       &search);
    }
    return search.count;
}

void test_check_no_crossings(const vxs_trimesh *trimesh)
{
    test_surface surface = test_surface_of(trimesh);
    size_t count = test_count_crossings(&surface);
    CHECK_THAT(!count, "%zu pairs of triangles cross", count);
}

/* Distances */

typedef struct distance_search {
    double point[3];
    double least; /* squared */
} distance_search;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void note_distance(const test_surface *surface, size_t triangle, void *context)
{
    distance_search *search = context;
    double normal[3], height = 0;
    bool is_over = true;
    test_surface_facing(surface, triangle, normal);
    for (int i = 0; i < 3; i++) {
        double side[3], offset[3], across[3], gap[3];
        for (int axis = 0; axis < 3; axis++) {
            double from = coordinate(surface, triangle, i, axis);
            side[axis] = coordinate(surface, triangle, i + 1, axis) - from;
            offset[axis] = search->point[axis] - from;
        }
        double along = fmin(fmax(dot(offset, side) / dot(side, side), 0), 1);
        for (int axis = 0; axis < 3; axis++) {
            int u = (axis + 1) % 3, v = (axis + 2) % 3;
            across[axis] = side[u] * offset[v] - side[v] * offset[u];
            gap[axis] = offset[axis] - along * side[axis];
        }
        search->least = fmin(search->least, dot(gap, gap));
        is_over &= dot(across, normal) > 0;
        height = dot(offset, normal);
    }
    if (is_over) {
        search->least = fmin(search->least, height * height / dot(normal, normal));
    }
}

static double distance_to(const box_tree *tree, const test_surface *from, size_t triangle, double u,
                          double v, double reach)
{
    distance_search search = {.least = HUGE_VAL};
    bounds box = {0};
    for (int axis = 0; axis < 3; axis++) {
        search.point[axis] = (1 - u - v) * coordinate(from, triangle, 0, axis) +
                             u * coordinate(from, triangle, 1, axis) +
                             v * coordinate(from, triangle, 2, axis);
        box.low[axis] = search.point[axis] - reach;
        box.high[axis] = search.point[axis] + reach;
    }
    visit_overlaps(tree, 0, tree->surface->triangle_count, &box, note_distance, &search);
    return search.least <= reach * reach ? sqrt(search.least) : HUGE_VAL;
}

double test_farthest_distance(const test_surface *from, const test_surface *to, double spacing,
                              double reach)
{
    box_tree tree = tree_of(to);
    double farthest = 0;
    for (size_t triangle = 0; triangle < from->triangle_count; triangle++) {
        double longest = 0;
        for (int i = 0; i < 3; i++) {
            double side[3];
            for (int axis = 0; axis < 3; axis++) {
                side[axis] =
                    coordinate(from, triangle, i + 1, axis) - coordinate(from, triangle, i, axis);
            }
            longest = fmax(longest, sqrt(dot(side, side)));
        }
        int steps = (int)ceil(longest / spacing);
        for (int u = 0; u <= steps; u++) {
            for (int v = 0; u + v <= steps; v++) {
                farthest = fmax(farthest, distance_to(&tree, from, triangle, (double)u / steps,
                                                      (double)v / steps, reach));
            }
        }
    }
    return farthest;
}
