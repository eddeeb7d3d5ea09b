/* Kernels that gather faces into patches and shells, and act on those; see groups.c. */
#ifndef VXSI_OPS_TRIMESH_GROUPS_KERNELS_H
#define VXSI_OPS_TRIMESH_GROUPS_KERNELS_H

#include "kernel/union_find.h"
#include "ops/trimesh/group.h"

typedef struct vxsi_find_mates_args {
    vxsi_welded welded;
    vxsi_edges edges;
    uint32_t *mates;
} vxsi_find_mates_args;

/* As the front and the back of a double-sided face do at its rim. */
VXSI_FN bool vxsi_faces_fold(const vxsi_welded *welded, uint64_t side, uint64_t other)
{
    vxs_double3 from = welded->points[welded->corners[side]];
    vxs_double3 to = welded->points[welded->corners[vxsi_next_corner(side)]];
    vxs_double3 a = vxsi_area_vector(
        from, to, welded->points[welded->corners[vxsi_next_corner(vxsi_next_corner(side))]]);
    vxs_double3 b = vxsi_area_vector(
        from, to, welded->points[welded->corners[vxsi_next_corner(vxsi_next_corner(other))]]);
    double product = vxsi_dot(a, b);
    return product > 0 && product * product > 0.8 * vxsi_dot(a, a) * vxsi_dot(b, b);
}

VXSI_ITEM_KERNEL(find_mates, const vxsi_find_mates_args *args, uint64_t side)
{
    uint64_t tally = vxsi_tally_of(&args->edges, side);
    uint32_t up = vxsi_sides_up(tally);
    uint32_t down = vxsi_sides_down(tally);
    uint32_t other = (uint32_t)(tally >> 32) - (uint32_t)side;
    if (up + down < 2) {
        args->mates[side] = up + down ? VXSI_OPEN_SIDE : VXSI_COLLAPSED_SIDE;
    } else if (up + down > 2) {
        args->mates[side] = up == down ? VXSI_BRANCHING_SIDE : VXSI_UNBALANCED_SIDE;
    } else if (other < side && vxsi_faces_fold(&args->welded, side, other)) {
        args->mates[side] = VXSI_FOLDED_SIDE;
    } else {
        args->mates[side] = 2 * other + (up != down);
    }
}

/* Member 2 t is face t as it is, and 2 t + 1 is it turned. A patch then makes two sets, one for
 * each orientation; or one, if it is non-orientable like a Moebius strip. The later side does the
 * joining. */
typedef struct vxsi_join_patches_args {
    const uint32_t *mates;
    uint32_t *links;
} vxsi_join_patches_args;

VXSI_ITEM_KERNEL(join_patches, const vxsi_join_patches_args *args, uint64_t side)
{
    uint32_t mate = args->mates[side];
    if (mate / 2 < side) {
        uint32_t own = (uint32_t)side / 3 * 2;
        vxsi_join_sets(args->links, own, mate / 6 * 2 + mate % 2);
        vxsi_join_sets(args->links, own + 1, mate / 6 * 2 + 1 - mate % 2);
    }
}

typedef struct vxsi_untwist_patches_args {
    vxsi_totals totals; /* a sum of the sides that were parted */
    const uint32_t *corners, *on_cracks;
    uint32_t *links, *mates;
} vxsi_untwist_patches_args;

/* One wrongly welded edge makes a whole patch non-orientable. Nothing says which, so such a patch
 * is parted along all its cracks, and rays orient the pieces. */
VXSI_ITEM_KERNEL(untwist_patches, const vxsi_untwist_patches_args *args, uint64_t side)
{
    uint32_t own = (uint32_t)side / 3 * 2;
    bool parts = args->mates[side] < VXSI_FOLDED_SIDE && args->on_cracks[args->corners[side]] &&
                 args->on_cracks[args->corners[vxsi_next_corner(side)]] &&
                 vxsi_find_set(args->links, own) == vxsi_find_set(args->links, own + 1);
    args->mates[side] = parts ? VXSI_OVERLAPPED_SIDE : args->mates[side];
    vxsi_total_add(&args->totals, side, 0, parts);
}

/* A shell has only the even members. */
typedef struct vxsi_join_shells_args {
    const uint32_t *mates;
    const uint32_t *slots;
    uint32_t *edge_faces; /* for each slot of the table of edges: one of its faces plus 1, or 0 */
    vxsi_group_view patches;
    uint32_t *links;
} vxsi_join_shells_args;

VXSI_ITEM_KERNEL(join_shells, const vxsi_join_shells_args *args, uint64_t face)
{
    if (args->patches.numbers[face] == VXSI_NO_GROUP) {
        return;
    }
    uint32_t own = 2 * (uint32_t)face;
    vxsi_join_sets(args->links, own, 2 * vxsi_group_of(&args->patches, face)->first_face);
    for (uint64_t side = 3 * face; side < 3 * face + 3; side++) {
        uint32_t mate = args->mates[side];
        uint32_t held =
            mate < VXSI_FOLDED_SIDE ? mate / 6 + 1
            : mate == VXSI_OPEN_SIDE
                ? 0
                : vxsi_atomic_cas32(args->edge_faces + args->slots[side], 0, (uint32_t)face + 1);
        if (held && args->patches.numbers[held - 1] != args->patches.numbers[face]) {
            vxsi_join_sets(args->links, own, 2 * (held - 1));
        }
    }
}

typedef struct vxsi_find_roots_args {
    const uint32_t *mates;
    uint32_t *links;
    uint32_t *numbers; /* each face's root, the first of its group */
    uint64_t *roots;   /* 1 for a root */
    uint8_t *turned;   /* if not NULL: whether each face disagrees with its root */
} vxsi_find_roots_args;

VXSI_ITEM_KERNEL(find_roots, const vxsi_find_roots_args *args, uint64_t face)
{
    uint32_t kept = vxsi_find_set(args->links, 2 * (uint32_t)face);
    bool is_collapsed = args->mates[3 * face] == VXSI_COLLAPSED_SIDE;
    args->numbers[face] = is_collapsed ? VXSI_NO_GROUP : kept / 2;
    args->roots[face] = !is_collapsed && kept / 2 == face;
    if (args->turned) {
        args->turned[face] = kept % 2;
    }
}

typedef struct vxsi_number_groups_args {
    const uint64_t *roots; /* how many come before each face */
    uint32_t *numbers;
    vxsi_group *groups;
} vxsi_number_groups_args;

VXSI_ITEM_KERNEL(number_groups, const vxsi_number_groups_args *args, uint64_t face)
{
    uint32_t root = args->numbers[face];
    args->numbers[face] = root == VXSI_NO_GROUP ? root : (uint32_t)args->roots[root];
    if (root == face) {
        args->groups[args->roots[root]].first_face = root;
    }
}

typedef struct vxsi_sum_groups_args {
    vxsi_repair_view mesh;
    bool of_shells;
    const uint32_t *mates;
    uint64_t face_count;
} vxsi_sum_groups_args;

VXSI_FN uint32_t vxsi_flags_of_face(const vxsi_sum_groups_args *args, uint64_t face, uint32_t first)
{
    const uint32_t *patches = args->mesh.patches.numbers;
    uint32_t flags = patches[face] != patches[first] ? VXSI_GROUP_DIVIDED : 0;
    for (uint64_t side = 3 * face; side < 3 * face + 3; side++) {
        uint32_t mate = args->mates[side];
        flags |= mate == VXSI_OPEN_SIDE || mate == VXSI_OVERLAPPED_SIDE
                     ? VXSI_GROUP_OPEN | VXSI_GROUP_UNBALANCED
                     : 0;
        flags |= mate == VXSI_UNBALANCED_SIDE || (mate < VXSI_FOLDED_SIDE && mate % 2)
                     ? VXSI_GROUP_UNBALANCED
                     : 0;
        flags |=
            mate == VXSI_UNBALANCED_SIDE || mate == VXSI_BRANCHING_SIDE ? VXSI_GROUP_BRANCHES : 0;
    }
    return flags;
}

/* Adds faces to a group while they belong to it, and returns the next. */
VXSI_FN uint64_t vxsi_sum_run(const vxsi_sum_groups_args *args, const vxsi_group_view *view,
                              uint64_t face, uint64_t end)
{
    const vxsi_repair_view *mesh = &args->mesh;
    vxsi_group *group = vxsi_group_of(view, face);
    vxs_double3 apex = vxsi_welded_face(&mesh->welded, group->first_face).corners[0];
    vxs_double3 least = apex;
    vxs_double3 most = apex;
    uint64_t areas[2] = {0, 0};
    int64_t volume = 0;
    vxs_double3 facing = {0, 0, 0};
    uint32_t flags = 0;
    for (uint32_t number = view->numbers[face]; face < end && view->numbers[face] == number;
         face++) {
        vxsi_face own = vxsi_welded_face(&mesh->welded, face);
        vxs_double3 normal = vxsi_face_normal(own);
        int64_t cone = (int64_t)(vxsi_dot(normal, vxsi_sub(own.corners[0], apex)) *
                                 (mesh->per_area / (6 * VXSI_VOLUME_UNIT)));
        areas[mesh->turned[face]] += (uint64_t)(vxsi_length(normal) / 2 * mesh->per_area);
        volume += mesh->turned[face] ? -cone : cone;
        facing =
            vxsi_add_scaled(facing, (mesh->turned[face] ? -0.5 : 0.5) * mesh->per_area, normal);
        least = vxsi_min3(least, vxsi_face_least(own));
        most = vxsi_max3(most, vxsi_face_most(own));
        flags |= vxsi_flags_of_face(args, face, group->first_face);
    }
    vxsi_atomic_add(&group->area, areas[0] + areas[1]);
    vxsi_atomic_add(&group->turned_area, areas[1]);
    vxsi_atomic_add(&group->volume, (uint64_t)volume);
    for (int axis = 0; axis < 3; axis++) {
        vxsi_atomic_add(group->facing + axis, (uint64_t)(int64_t)vxsi_component(facing, axis));
        vxsi_atomic_max(group->not_least + axis, ~vxsi_ordered(vxsi_component(least, axis)));
        vxsi_atomic_max(group->most + axis, vxsi_ordered(vxsi_component(most, axis)));
    }
    vxsi_flag_group(group, flags);
    return face;
}

/* An item is a run of faces, which mostly share a group and so its atomics. */
VXSI_ITEM_KERNEL(sum_groups, const vxsi_sum_groups_args *args, uint64_t run)
{
    const vxsi_group_view *view = args->of_shells ? &args->mesh.shells : &args->mesh.patches;
    uint64_t face = run * VXSI_SUMMED_FACES;
    uint64_t end =
        face + VXSI_SUMMED_FACES < args->face_count ? face + VXSI_SUMMED_FACES : args->face_count;
    while (face < end) {
        face =
            view->numbers[face] == VXSI_NO_GROUP ? face + 1 : vxsi_sum_run(args, view, face, end);
    }
}

typedef struct vxsi_apply_to_faces_args {
    vxsi_totals totals; /* sums of the faces that are turned, and that are dropped */
    vxsi_group_view view;
    uint8_t *turned;
    uint32_t *corners;
} vxsi_apply_to_faces_args;

VXSI_ITEM_KERNEL(apply_to_faces, const vxsi_apply_to_faces_args *args, uint64_t face)
{
    uint32_t flags =
        args->view.numbers[face] == VXSI_NO_GROUP ? 0 : vxsi_group_of(&args->view, face)->flags;
    args->turned[face] ^= (flags & VXSI_GROUP_TURNS) != 0;
    if (flags & VXSI_GROUP_DROPS) {
        args->corners[3 * face + 1] = args->corners[3 * face + 2] = args->corners[3 * face];
    }
    vxsi_total_add(&args->totals, face, 0, args->turned[face]);
    vxsi_total_add(&args->totals, face, 1, (flags & VXSI_GROUP_DROPS) != 0);
}

typedef struct vxsi_apply_to_groups_args {
    vxsi_group *groups;
} vxsi_apply_to_groups_args;

VXSI_ITEM_KERNEL(apply_to_groups, const vxsi_apply_to_groups_args *args, uint64_t number)
{
    vxsi_group *group = args->groups + number;
    if (group->flags & VXSI_GROUP_TURNS) {
        group->turned_area = group->area - group->turned_area;
        group->volume = 0 - group->volume;
    }
    group->flags &= ~(uint32_t)(VXSI_GROUP_TURNS | VXSI_GROUP_DROPS);
}

typedef vxsi_apply_to_groups_args vxsi_clear_groups_args;

VXSI_ITEM_KERNEL(clear_groups, const vxsi_clear_groups_args *args, uint64_t number)
{
    vxsi_group *group = args->groups + number;
    uint32_t first_face = group->first_face;
    memset(group, 0, sizeof *group);
    group->first_face = first_face;
}

#endif
