/* Drops the points of loops that lie on straight sides.
 *
 * Each chord runs on for as long as the points that it passes leave a cone of directions open, as
 * in sleeve fitting. A chord can only come to cross another if a kept point lies between it and the
 * points that it replaces. So one that has a kept point that near is split, until none has. */
#include "ops/layers/loops.h"

typedef struct offset {
    double x, y;
} offset;

static offset between(const vxsi_loop_point *from, const vxsi_loop_point *to)
{
    return (offset){to->x - from->x, to->y - from->y};
}

static double cross(offset a, offset b)
{
    return a.x * b.y - a.y * b.x;
}

static double dot(offset a, offset b)
{
    return a.x * b.x + a.y * b.y;
}

/* The directions from the right side, anticlockwise to the left one. Zeroed, it holds all. */
typedef struct cone {
    offset right, left;
} cone;

static void narrow(cone *open, offset to, double sine)
{
    offset right = {to.x + sine * to.y, to.y - sine * to.x};
    offset left = {to.x - sine * to.y, to.y + sine * to.x};
    open->right = cross(open->right, right) >= 0 ? right : open->right;
    open->left = cross(left, open->left) >= 0 ? left : open->left;
}

static vxsi_loop_point *end_of_chord(vxsi_loop_point *start, double tolerance)
{
    cone open = {{0, 0}, {0, 0}};
    double farthest = 0;
    vxsi_loop_point *end = start;
    for (; !end->closes; end++) {
        offset to = between(start, end + 1);
        double length = sqrt(dot(to, to));
        if (cross(open.right, to) < 0 || cross(to, open.left) < 0 ||
            length < farthest - tolerance) {
            break;
        }
        if (length > tolerance) {
            narrow(&open, to, tolerance / length);
        }
        farthest = fmax(farthest, length);
    }
    return end;
}

/* Returns the next loop. */
static vxsi_loop_point *fit_chords(vxsi_loop_point *first, double tolerance)
{
    size_t chords = 0;
    vxsi_loop_point *point = first;
    for (first->is_kept = true; !point->closes; chords++) {
        point = end_of_chord(point, tolerance);
        point->is_kept = true;
    }
    for (; chords < 3 && first <= point; first++) {
        first->is_kept = false;
    }
    return point + 1;
}

static double squared_distance(const vxsi_loop_point *start, const vxsi_loop_point *end,
                               const vxsi_loop_point *point)
{
    offset along = between(start, end), to = between(start, point), past = between(end, point);
    if (dot(along, to) <= 0) {
        return dot(to, to);
    }
    return dot(along, past) >= 0 ? dot(past, past)
                                 : cross(along, to) * cross(along, to) / dot(along, along);
}

static int compare_x(const void *a, const void *b)
{
    double first = ((const vxsi_loop_point *)a)->x, second = ((const vxsi_loop_point *)b)->x;
    return (first > second) - (first < second);
}

static void sort_kept(const vxsi_loops *loops, vxsi_loops *sorted)
{
    sorted->count = 0;
    for (size_t i = 0; i < loops->count; i++) {
        if (loops->points[i].is_kept && !loops->points[i].closes) {
            sorted->points[sorted->count++] = loops->points[i];
        }
    }
    qsort(sorted->points, sorted->count, sizeof *sorted->points, compare_x);
}

static size_t count_left_of(const vxsi_loops *sorted, double x)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = (low + high) / 2;
        low = sorted->points[middle].x < x ? middle + 1 : low;
        high = low > middle ? high : middle;
    }
    return low;
}

static bool coincide(const vxsi_loop_point *a, const vxsi_loop_point *b)
{
    return a->x == b->x && a->y == b->y;
}

static bool is_crowded(const vxsi_loop_point *start, const vxsi_loop_point *end, double squared,
                       const vxsi_loops *sorted)
{
    double reach = sqrt(squared), right = fmax(start->x, end->x) + reach;
    double bottom = fmin(start->y, end->y) - reach, top = fmax(start->y, end->y) + reach;
    for (size_t i = count_left_of(sorted, fmin(start->x, end->x) - reach);
         i < sorted->count && sorted->points[i].x <= right; i++) {
        const vxsi_loop_point *point = &sorted->points[i];
        if (point->y >= bottom && point->y <= top && !coincide(point, start) &&
            !coincide(point, end) && squared_distance(start, end, point) <= squared) {
            return true;
        }
    }
    return false;
}

static bool split_if_crowded(vxsi_loop_point *start, const vxsi_loop_point *end,
                             const vxsi_loops *sorted)
{
    vxsi_loop_point *farthest = NULL;
    double most = 0;
    for (vxsi_loop_point *point = start + 1; point < end; point++) {
        double squared = squared_distance(start, end, point);
        farthest = squared > most ? point : farthest;
        most = fmax(most, squared);
    }
    if (!farthest || !is_crowded(start, end, most, sorted)) {
        return false;
    }
    farthest->is_kept = true;
    return true;
}

static bool split_crowded_chords(vxsi_loops *loops, const vxsi_loops *sorted)
{
    bool has_split = false;
    vxsi_loop_point *start = NULL;
    for (vxsi_loop_point *point = loops->points; point < loops->points + loops->count; point++) {
        if (point->is_kept) {
            has_split |= start && split_if_crowded(start, point, sorted);
            start = point->closes ? NULL : point;
        }
    }
    return has_split;
}

vxs_status vxsi_simplify_loops(vxsi_loops *loops, double tolerance)
{
    for (vxsi_loop_point *loop = loops->points; loop < loops->points + loops->count;) {
        loop = fit_chords(loop, tolerance);
    }
    VXSI_FREED vxsi_loop_point *room = NULL;
    VXSI_TRY(VXSI_NEW(room, loops->count + 1));
    vxsi_loops sorted = {room, 0};
    do {
        sort_kept(loops, &sorted);
    } while (split_crowded_chords(loops, &sorted));
    return VXS_OK;
}
