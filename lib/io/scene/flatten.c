/* From a graph to a list of copies. A first walk visits each node once and counts what lies under
 * it, so a cycle, or a few nodes that multiply into billions, is refused before anything is copied.
 */
#include "base/watch.h"
#include "io/scene/copies.h"

enum { DEEPEST = 1024, MOST_REPEATS = 1 << 20 };

/* What a node places, with all under it. */
typedef struct tally {
    uint64_t visits, vertices, triangles;
    uint32_t height; /* 0 until it is counted */
    bool is_reached;
} tally;

typedef struct walk {
    vxsi_scene *scene;
    const vxsi_graph *graph;
    tally *tallies;
    VXSI_LIST(vxsi_instance) copies, lattices;
} walk;

static void free_walk(walk *self)
{
    free(self->tallies);
    free(self->copies.items);
    free(self->lattices.items);
}

static vxs_status blame(const walk *self, size_t node, vxs_status status)
{
    if (status != VXS_OK && status != VXS_ERROR_CANCELLED && node != self->graph->root) {
        self->graph->blame(self->graph->context, node);
    }
    return status;
}

static vxs_status check_depth(uint32_t depth)
{
    return depth <= DEEPEST ? VXS_OK
                            : VXSI_FAIL_FORMAT("parts nest more than %d deep, the limit", DEEPEST);
}

/* Checking at each step also keeps the sums from overflowing. */
static vxs_status add_tally(const vxsi_scene *scene, const tally *part, tally *sum)
{
    sum->visits += part->visits;
    sum->vertices += part->vertices;
    sum->triangles += part->triangles;
    sum->height = VXSI_MAX(sum->height, part->height + 1);
    if (sum->visits > MOST_REPEATS + scene->links.count) {
        return VXSI_FAIL_FORMAT("nesting repeats parts more than %d times, the limit",
                                MOST_REPEATS);
    }
    return vxsi_scene_allow(scene, vxsi_vertex_cost(scene, sum->vertices) + sum->triangles);
}

static vxs_status count_under(walk *self, size_t number, uint32_t depth)
{
    const vxsi_scene *scene = self->scene;
    tally *own = &self->tallies[number];
    if (own->is_reached) {
        return own->height ? check_depth(depth + own->height - 1)
                           : blame(self, number, VXSI_FAIL_FORMAT("it contains itself"));
    }
    own->is_reached = true;
    VXSI_TRY(check_depth(depth));
    VXSI_TRY(vxsi_poll());
    VXSI_TRY(blame(self, number, self->graph->load(self->graph->context, number)));
    const vxsi_node *node = &scene->nodes.items[number];
    tally sum = {1, node->shape.vertex_count + 2 * node->shape.beam_count,
                 node->shape.triangle_count, 1, true};
    for (size_t i = 0; i < node->link_count; i++) {
        size_t child = scene->links.items[node->first_link + i].node;
        if (child != VXSI_NO_NODE) {
            VXSI_TRY(count_under(self, child, depth + 1));
            VXSI_TRY(add_tally(scene, &self->tallies[child], &sum));
        }
    }
    *own = sum;
    return VXS_OK;
}

static vxsi_pose compose(const vxsi_pose *outer, const vxsi_pose *inner)
{
    vxsi_pose both;
    for (int r = 0; r < 3; r++) {
        const double *row = outer->rows[r];
        for (int c = 0; c < 4; c++) {
            both.rows[r][c] = row[0] * inner->rows[0][c] + row[1] * inner->rows[1][c] +
                              row[2] * inner->rows[2][c] + (c == 3 ? row[3] : 0);
        }
    }
    return both;
}

/* A scale of 0 is the usual way to hide a part. */
static bool is_hidden(const vxsi_pose *pose)
{
    bool is_zero = true;
    for (int i = 0; i < 9; i++) {
        is_zero &= pose->rows[i / 3][i % 3] == 0;
    }
    return is_zero;
}

static vxs_status add_copy(walk *self, const vxsi_shape *shape, const vxsi_pose *pose)
{
    vxsi_soup *soup = self->scene->soup;
    if (!shape->vertex_count || is_hidden(pose)) {
        return VXS_OK;
    }
    if (!shape->triangle_count && self->tallies[self->graph->root].triangles) {
        self->scene->skipped_points += shape->vertex_count;
        return VXS_OK;
    }
    VXSI_TRY(VXSI_EXTEND(soup, self->copies, 1));
    VXSI_LAST(self->copies) =
        (vxsi_instance){shape, *pose, soup->total.vertices, soup->total.triangles};
    soup->total.vertices += shape->vertex_count;
    soup->total.triangles += shape->triangle_count;
    return VXS_OK;
}

static vxs_status add_lattice(walk *self, const vxsi_shape *shape, const vxsi_pose *pose)
{
    if (shape->beam_count && !is_hidden(pose)) {
        VXSI_TRY(VXSI_EXTEND(self->scene->soup, self->lattices, 1));
        VXSI_LAST(self->lattices) = (vxsi_instance){.shape = shape, .pose = *pose};
        self->scene->soup->total.edges += shape->beam_count;
    }
    return VXS_OK;
}

static vxs_status list_under(walk *self, size_t number, const vxsi_pose *pose)
{
    const vxsi_node *node = &self->scene->nodes.items[number];
    VXSI_TRY(add_copy(self, &node->shape, pose));
    VXSI_TRY(add_lattice(self, &node->shape, pose));
    for (size_t i = 0; i < node->link_count; i++) {
        const vxsi_link *link = &self->scene->links.items[node->first_link + i];
        if (link->node != VXSI_NO_NODE) {
            vxsi_pose placed = link->is_absolute ? link->pose : compose(pose, &link->pose);
            VXSI_TRY(list_under(self, link->node, &placed));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_scene_flatten(vxsi_scene *scene, const vxsi_graph *graph)
{
    __attribute__((cleanup(free_walk))) walk self = {.scene = scene, .graph = graph};
    VXSI_TRY(VXSI_SOUP_NEW(scene->soup, self.tallies, scene->nodes.count));
    VXSI_TRY(count_under(&self, graph->root, 0));
    VXSI_TRY(list_under(&self, graph->root, &VXSI_IDENTITY_POSE));
    if (scene->skipped_points) {
        VXSI_SOUP_WARN(scene->soup, "points beside the triangles are left out: %" PRIu64,
                       scene->skipped_points);
    }
    VXSI_TRY(vxsi_join_copies(scene, self.copies.items, self.copies.count));
    return vxsi_join_lattices(scene, self.lattices.items, self.lattices.count);
}
