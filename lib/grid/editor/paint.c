/* Painting a box. One walk counts the nodes it will need, they are allocated, and a second walk,
 * which cannot fail, makes the change. */
#include "base/boxes.h"
#include "grid/editor/tree.h"

typedef struct box_edit {
    vxs_editor *editor;
    vxs_box box;
    vxsi_paint paint;
    uint64_t needed[VXSI_DEPTHS];
    vxsi_node *spares[VXSI_DEPTHS];
} box_edit;

/* The aligned cubes of side 2^shift that a box touches, numbered along each axis. */
typedef struct cubes {
    int64_t first[3], last[3], next[3];
    uint32_t shift;
} cubes;

static cubes cubes_touching(vxs_box box, uint32_t shift)
{
    cubes range = {.first = {box.min.x >> shift, box.min.y >> shift, box.min.z >> shift},
                   .last = {box.max.x >> shift, box.max.y >> shift, box.max.z >> shift},
                   .shift = shift};
    for (int axis = 0; axis < 3; axis++) {
        range.next[axis] = range.first[axis];
    }
    return range;
}

static bool next_cube(cubes *range, vxs_coord *origin)
{
    if (range->next[0] > range->last[0]) {
        return false;
    }
    int64_t side = (int64_t)1 << range->shift;
    *origin = vxs_coord_of((int32_t)(range->next[0] * side), (int32_t)(range->next[1] * side),
                           (int32_t)(range->next[2] * side));
    for (int axis = 2; ++range->next[axis] > range->last[axis] && axis > 0; axis--) {
        range->next[axis] = range->first[axis];
    }
    return true;
}

static uint64_t count_touched(vxs_box box, uint32_t shift)
{
    cubes range = cubes_touching(box, shift);
    uint64_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        count *= (uint64_t)(range.last[axis] - range.first[axis] + 1);
    }
    return count;
}

static uint64_t covered_along(int64_t min, int64_t max, uint32_t shift)
{
    int64_t count = ((max + 1) >> shift) + (-min >> shift);
    return count > 0 ? (uint64_t)count : 0;
}

static uint64_t count_covered(vxs_box box, uint32_t shift)
{
    return covered_along(box.min.x, box.max.x, shift) * covered_along(box.min.y, box.max.y, shift) *
           covered_along(box.min.z, box.max.z, shift);
}

/* The part of a box inside the cube of side 2^shift at origin. */
static vxs_box clip(vxs_box box, vxs_coord origin, uint32_t shift)
{
    return vxsi_box_intersection(box, vxsi_box_of_cube(origin, shift));
}

/* A tile that the box cuts becomes a node, and so does each cut slot of that node in turn. */
static void count_splits(box_edit *edit, vxs_box part, int tile_depth)
{
    for (int depth = tile_depth; depth < VXSI_DEPTH_LEAF; depth++) {
        uint32_t shift = vxsi_depth_shift(depth);
        edit->needed[depth + 1] += count_touched(part, shift) - count_covered(part, shift);
    }
}

static void count_in_node(box_edit *edit, const vxsi_node *node, vxs_box box)
{
    if (node->depth == VXSI_DEPTH_LEAF) {
        return;
    }
    uint32_t shift = vxsi_depth_shift(node->depth);
    vxs_coord origin;
    for (cubes slots = cubes_touching(box, shift); next_cube(&slots, &origin);) {
        vxs_box part = clip(box, origin, shift);
        uint32_t slot = vxsi_node_slot_at(node, origin);
        if (count_covered(part, shift)) {
            continue;
        }
        if (node->children[slot]) {
            count_in_node(edit, node->children[slot], part);
        } else if (!vxsi_paint_equal(edit->editor, vxsi_node_get(edit->editor, node, slot),
                                     edit->paint)) {
            count_splits(edit, part, node->depth);
        }
    }
}

static vxsi_node *take_spare(box_edit *edit, int depth, vxs_coord origin, vxsi_paint tile)
{
    vxsi_node *node = edit->spares[depth];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first walk counted this node */
    edit->spares[depth] = node->next;
    vxsi_node_start(edit->editor, node, origin, tile);
    return node;
}

static void paint_node(box_edit *edit, vxsi_node *node, vxs_box box)
{
    uint32_t shift = vxsi_depth_shift(node->depth);
    vxs_coord origin;
    for (cubes slots = cubes_touching(box, shift); next_cube(&slots, &origin);) {
        vxs_box part = clip(box, origin, shift);
        uint32_t slot = vxsi_node_slot_at(node, origin);
        if (node->depth == VXSI_DEPTH_LEAF || count_covered(part, shift)) {
            vxsi_node_set(edit->editor, node, slot, edit->paint);
            continue;
        }
        if (!node->children[slot]) {
            vxsi_paint tile = vxsi_node_get(edit->editor, node, slot);
            if (vxsi_paint_equal(edit->editor, tile, edit->paint)) {
                continue;
            }
            node->children[slot] = take_spare(edit, node->depth + 1, origin, tile);
        }
        paint_node(edit, node->children[slot], part);
    }
}

static uint64_t bytes_needed(const box_edit *edit)
{
    uint64_t total = 0;
    for (int depth = 0; depth < VXSI_DEPTHS; depth++) {
        total += edit->needed[depth] * vxsi_node_bytes(edit->editor, depth);
    }
    return total;
}

/* The system grants more memory than it has, and then kills the process, so refuse first. */
static vxs_status check_fit(const box_edit *edit, uint64_t bytes)
{
    if (bytes <= edit->editor->host_memory) {
        return VXS_OK;
    }
    vxs_box box = edit->box;
    return VXSI_FAIL(VXS_ERROR_MEMORY,
                     "out of memory: the box from (%d, %d, %d) to (%d, %d, %d) needs more than "
                     "the host's %s",
                     box.min.x, box.min.y, box.min.z, box.max.x, box.max.y, box.max.z,
                     vxsi_format_size(edit->editor->host_memory).text);
}

typedef enum edit_pass { PASS_COUNT, PASS_PAINT } edit_pass;

/* The entry is NULL where the root map has none. */
static vxs_status visit_root_cube(box_edit *edit, edit_pass pass, vxs_coord origin,
                                  vxsi_node *entry)
{
    vxs_box part = clip(edit->box, origin, vxsi_depth_shift(VXSI_LEVEL_ROOT));
    if (vxsi_box_is_empty(part)) {
        return VXS_OK;
    }
    if (pass == PASS_PAINT) {
        if (!entry) {
            entry = take_spare(edit, VXSI_LEVEL_ROOT, origin, vxsi_editor_background(edit->editor));
            vxsi_root_insert(edit->editor, entry);
        }
        paint_node(edit, entry, part);
        return VXS_OK;
    }
    if (entry) {
        count_in_node(edit, entry, part);
    } else {
        edit->needed[VXSI_LEVEL_ROOT]++;
        count_splits(edit, part, VXSI_LEVEL_ROOT);
    }
    return check_fit(edit, bytes_needed(edit));
}

static vxs_status visit_root(box_edit *edit, edit_pass pass)
{
    const vxs_editor *editor = edit->editor;
    uint32_t shift = vxsi_depth_shift(VXSI_LEVEL_ROOT);
    uint64_t touched = count_touched(edit->box, shift);
    bool erases = vxsi_paint_equal(editor, edit->paint, vxsi_editor_background(editor));

    /* Erasing concerns only the entries there are, however large the box. */
    if (erases && touched > editor->root_count) {
        for (size_t i = 0; i < editor->bucket_count; i++) {
            for (vxsi_node *entry = editor->buckets[i]; entry; entry = entry->next) {
                VXSI_TRY(visit_root_cube(edit, pass, entry->origin, entry));
            }
        }
        return VXS_OK;
    }
    VXSI_TRY(check_fit(edit, vxsi_size_product(touched, vxsi_node_bytes(editor, VXSI_LEVEL_ROOT))));
    vxs_coord origin;
    for (cubes range = cubes_touching(edit->box, shift); next_cube(&range, &origin);) {
        vxsi_node *entry = vxsi_root_find(editor, origin);
        if (entry || !erases) {
            VXSI_TRY(visit_root_cube(edit, pass, origin, entry));
        }
    }
    return VXS_OK;
}

static vxs_status allocate_spares(box_edit *edit)
{
    for (int depth = 0; depth < VXSI_DEPTHS; depth++) {
        for (uint64_t i = 0; i < edit->needed[depth]; i++) {
            vxsi_node *node = vxsi_node_allocate(edit->editor, depth);
            if (!node) {
                return VXSI_FAIL(VXS_ERROR_MEMORY,
                                 "out of memory: the host cannot allocate the %s this edit needs",
                                 vxsi_format_size(bytes_needed(edit)).text);
            }
            node->next = edit->spares[depth];
            edit->spares[depth] = node;
        }
    }
    return vxsi_root_reserve(edit->editor, edit->needed[VXSI_LEVEL_ROOT]);
}

static void release_spares(const box_edit *edit)
{
    for (int depth = 0; depth < VXSI_DEPTHS; depth++) {
        vxsi_node_release(edit->spares[depth]);
    }
}

vxs_status vxsi_editor_paint(vxs_editor *editor, vxs_box box, vxsi_paint paint)
{
    VXSI_REQUIRE(!vxsi_box_is_empty(box),
                 "the box's min (%d, %d, %d) is above its max (%d, %d, %d)", box.min.x, box.min.y,
                 box.min.z, box.max.x, box.max.y, box.max.z);
    __attribute__((cleanup(release_spares))) box_edit edit = {editor, box, paint, {0}, {NULL}};
    VXSI_TRY(visit_root(&edit, PASS_COUNT));
    VXSI_TRY(allocate_spares(&edit));
    return visit_root(&edit, PASS_PAINT);
}
