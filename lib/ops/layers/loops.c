/* Joins links into loops by the edges that they share, so that rounding cannot open or confuse
 * them. The mesh is closed and manifold, so exactly one link follows each. */
#include "ops/layers/loops.h"

/* A hash table of links by their first edge. A slot holds a link's position plus one. */
typedef struct link_table {
    const vxsi_contour_link *links;
    size_t *slots, mask;
} link_table;

static size_t *slot_of(const link_table *table, uint64_t edge)
{
    size_t slot = vxsi_hash64(edge) & table->mask;
    while (table->slots[slot] && table->links[table->slots[slot] - 1].from != edge) {
        slot = (slot + 1) & table->mask;
    }
    return &table->slots[slot];
}

static vxs_status find_successors(const vxsi_contour_link *links, size_t count, size_t *next)
{
    size_t size = (size_t)4 << vxsi_highest_bit(count | 1);
    VXSI_FREED size_t *slots = NULL;
    VXSI_TRY(VXSI_NEW(slots, size));
    link_table table = {links, slots, size - 1};
    for (size_t i = 0; i < count; i++) {
        *slot_of(&table, links[i].from) = i + 1;
    }
    for (size_t i = 0; i < count; i++) {
        next[i] = *slot_of(&table, links[i].to) - 1;
    }
    return VXS_OK;
}

/* The link that starts farthest from this one. That is never in the middle of a straight side. */
static size_t find_corner(const vxsi_contour_link *links, const size_t *next, size_t first)
{
    size_t corner = first;
    double farthest = 0;
    for (size_t i = next[first]; i != first; i = next[i]) {
        double x = links[i].start[0] - links[first].start[0];
        double y = links[i].start[1] - links[first].start[1];
        corner = x * x + y * y > farthest ? i : corner;
        farthest = fmax(farthest, x * x + y * y);
    }
    return corner;
}

vxs_status vxsi_join_links(const vxsi_contour_link *links, size_t count, const double origin[2],
                           double scale, vxsi_loops *loops)
{
    VXSI_FREED size_t *next = NULL;
    VXSI_TRY(VXSI_NEW(next, count + 1));
    VXSI_TRY(VXSI_NEW(loops->points, count + count / 2 + 1));
    VXSI_TRY(find_successors(links, count, next));
    for (size_t first = 0; first < count; first++) {
        if (next[first] == SIZE_MAX) {
            continue;
        }
        const vxsi_loop_point *start = loops->points + loops->count;
        for (size_t i = find_corner(links, next, first), after = 0; next[i] != SIZE_MAX;
             i = after) {
            loops->points[loops->count++] =
                (vxsi_loop_point){.x = rint((links[i].start[0] + origin[0]) * scale),
                                  .y = rint((links[i].start[1] + origin[1]) * scale)};
            after = next[i];
            next[i] = SIZE_MAX;
        }
        loops->points[loops->count++] = (vxsi_loop_point){start->x, start->y, .closes = true};
    }
    return VXS_OK;
}
