/* Kernels that decide which way patches look; see orient.c. */
#ifndef VXSI_OPS_TRIMESH_ORIENT_KERNELS_H
#define VXSI_OPS_TRIMESH_ORIENT_KERNELS_H

#include "kernel/union_find.h"
#include "ops/trimesh/face_samples.h"

typedef struct vxsi_cell_votes {
    uint64_t rays, escapes;
    uint64_t leaks; /* sides of open patches, around which the cell may run into another */
    uint64_t backs; /* sides that show it is no void: backs, and those of outer patches */
} vxsi_cell_votes;

typedef struct vxsi_orient_args {
    vxsi_repair_view mesh;
    vxsi_bvh_view bvh;
    const uint32_t *mates, *slots;
    const uint8_t *two_sided;
    uint32_t *heads, *nexts; /* the sides of each branching edge as a list, each plus 1 */
    uint32_t *cell_links;
    vxsi_cell_votes *cells;
    /* Member 2 p is patch p as it is, and 2 p + 1 is it turned. A set holds patches that are back
     * to back, and sums the lines that escape from their fronts. */
    uint32_t *contact_links;
    uint64_t *contact_escapes;
} vxsi_orient_args;

typedef vxsi_orient_args vxsi_follow_majority_args;

VXSI_ITEM_KERNEL(follow_majority, const vxsi_follow_majority_args *args, uint64_t number)
{
    vxsi_group *patch = args->mesh.patches.groups + number;
    patch->flags |= vxsi_turned_share(patch) > 0.5 ? VXSI_GROUP_TURNS : 0;
}

enum { VXSI_RAYS_PER_PATCH = 16 };

VXSI_FN void vxsi_join_contact(const vxsi_orient_args *args, uint64_t face, uint32_t other)
{
    const vxsi_repair_view *mesh = &args->mesh;
    uint32_t own = mesh->patches.numbers[face];
    uint32_t theirs = mesh->patches.numbers[other];
    double cosine = vxsi_dot(vxsi_turned_normal(mesh, face), vxsi_turned_normal(mesh, other));
    for (uint32_t turn = 0; turn < 2 && fabs(cosine) > 0.99 && own != theirs; turn++) {
        vxsi_join_sets(args->contact_links, 2 * own + turn, 2 * theirs + (turn ^ (cosine > 0)));
        vxsi_flag_group(mesh->patches.groups + (turn ? own : theirs), VXSI_GROUP_TOUCHES);
    }
}

VXSI_FN void vxsi_cast_vote(const vxsi_orient_args *args, uint64_t face, vxs_double3 point,
                            vxs_double3 way)
{
    vxsi_layers layers = vxsi_count_layers(&args->bvh, &args->mesh.shells, face, point, way);
    int32_t before = layers.before;
    int32_t behind = layers.behind;
    if (VXSI_LANE == 0) {
        vxsi_group *patch = vxsi_group_of(&args->mesh.patches, face);
        int32_t vote = before && behind ? behind % 2 - before % 2 : !before - !behind;
        vxsi_atomic_add(&patch->rays, 1);
        vxsi_atomic_add(&patch->votes, (uint64_t)(int64_t)vote);
        vxsi_atomic_add(patch->escapes, !before);
        vxsi_atomic_add(patch->escapes + 1, !behind);
        vxsi_atomic_add(&patch->odd_rays, (before + behind) % 2 == 0);
        if (layers.coincident && before && behind) {
            vxsi_join_contact(args, face, layers.coincident - 1);
        }
        vxsi_group *shell = vxsi_group_of(&args->mesh.shells, face);
        vxsi_atomic_add(&shell->rays, 1);
        vxsi_atomic_add(&shell->odd_rays, (before + behind) % 2 == 0);
    }
}

typedef vxsi_orient_args vxsi_cast_votes_args;

VXSI_TEAM_KERNEL(cast_votes, const vxsi_cast_votes_args *args, uint64_t face)
{
    const uint32_t doubtful = VXSI_GROUP_DIVIDED | VXSI_GROUP_UNBALANCED;
    const vxsi_repair_view *mesh = &args->mesh;
    if (mesh->shells.numbers[face] == VXSI_NO_GROUP ||
        (vxsi_group_of(&mesh->shells, face)->flags & doubtful) != doubtful) {
        return;
    }
    uint64_t state = vxsi_hash64(face + 1);
    vxsi_face own = args->bvh.faces[face];
    for (uint32_t left = vxsi_samples_on(mesh, vxsi_group_of(&mesh->patches, face), own,
                                         VXSI_RAYS_PER_PATCH, &state);
         left; left--) {
        vxs_double3 point = vxsi_random_point(own, &state);
        vxs_double3 way =
            vxsi_add_scaled(vxsi_turned_normal(mesh, face), 0.9, vxsi_random_vector(&state));
        vxsi_cast_vote(args, face, point, vxsi_normalized_or_zero(way));
    }
}

/* A cell is a space that patches enclose: a set of their sides. Member 2 p is the front of patch p,
 * as it is turned, and 2 p + 1 its back. */
VXSI_FN uint32_t vxsi_side_member(const vxsi_repair_view *mesh, uint64_t face, uint32_t back)
{
    return 2 * mesh->patches.numbers[face] + (back ^ mesh->turned[face]);
}

VXSI_FN bool vxsi_is_branching(uint32_t mate)
{
    return mate == VXSI_BRANCHING_SIDE || mate == VXSI_UNBALANCED_SIDE;
}

typedef vxsi_orient_args vxsi_list_branches_args;

VXSI_ITEM_KERNEL(list_branches, const vxsi_list_branches_args *args, uint64_t side)
{
    for (bool listed = !vxsi_is_branching(args->mates[side]); !listed;) {
        uint32_t *head = args->heads + args->slots[side];
        uint32_t held = vxsi_atomic_load32(head);
        args->nexts[side] = held;
        listed = vxsi_atomic_cas32(head, held, (uint32_t)side + 1) == held;
    }
}

/* The direction in which a side's face leaves its edge. */
VXSI_FN vxs_double3 vxsi_wing_of(const vxsi_welded *welded, uint64_t side)
{
    vxsi_face face = vxsi_face_from(vxsi_welded_face(welded, side / 3), (int)(side % 3));
    return vxsi_normalized_or_zero(
        vxsi_cross(vxsi_face_normal(face), vxsi_sub(face.corners[1], face.corners[0])));
}

typedef vxsi_orient_args vxsi_join_cells_args;

/* An item is the front or the back of a side. It looks at the next face around the edge. */
VXSI_ITEM_KERNEL(join_cells, const vxsi_join_cells_args *args, uint64_t item)
{
    const vxsi_welded *welded = &args->mesh.welded;
    uint32_t side = (uint32_t)(item / 2);
    uint32_t back = item % 2;
    if (!vxsi_is_branching(args->mates[side])) {
        return;
    }
    vxs_double3 wing = vxsi_wing_of(welded, side);
    vxs_double3 ahead =
        vxsi_scale(vxsi_normalized_or_zero(vxsi_face_normal(vxsi_welded_face(welded, side / 3))),
                   back ? -1 : 1);
    uint64_t best = UINT64_MAX;
    for (uint32_t next = args->heads[args->slots[side]]; next; next = args->nexts[next - 1]) {
        vxs_double3 other = vxsi_wing_of(welded, next - 1);
        double cosine = vxsi_dot(other, wing);
        double turn = vxsi_dot(other, ahead) > 0 ? 1 - cosine : 3 + cosine;
        uint64_t key = (uint64_t)(turn * 0x1p29) << 32 | (next - 1);
        /* Faces that lie on each other are in no order. */
        best = cosine < 0.9999 && vxsi_dot(other, other) > 0 && key < best ? key : best;
    }
    if (best != UINT64_MAX && vxsi_dot(wing, wing) > 0) {
        uint32_t other = (uint32_t)best;
        uint32_t runs_along = welded->corners[other] == welded->corners[side];
        vxsi_join_sets(args->cell_links, vxsi_side_member(&args->mesh, side / 3, back),
                       vxsi_side_member(&args->mesh, other / 3, back ^ runs_along));
    }
}

typedef vxsi_orient_args vxsi_pool_votes_args;

VXSI_ITEM_KERNEL(pool_votes, const vxsi_pool_votes_args *args, uint64_t member)
{
    const vxsi_group *patch = args->mesh.patches.groups + member / 2;
    vxsi_cell_votes *cell = args->cells + vxsi_find_set(args->cell_links, (uint32_t)member);
    bool is_front = (vxsi_turned_share(patch) > 0.5) == (member % 2 != 0) &&
                    !args->two_sided[patch->first_face];
    vxsi_atomic_add(args->contact_escapes + vxsi_find_set(args->contact_links, (uint32_t)member),
                    patch->escapes[member % 2]);
    vxsi_atomic_add(&cell->rays, patch->rays);
    vxsi_atomic_add(&cell->escapes, patch->escapes[member % 2]);
    vxsi_atomic_add(&cell->leaks, (patch->flags & VXSI_GROUP_OPEN) != 0);
    vxsi_atomic_add(&cell->backs, !is_front || patch->escapes[1 - member % 2]);
}

VXSI_FN const vxsi_cell_votes *vxsi_votes_of_cell(const vxsi_orient_args *args, uint32_t member)
{
    return args->cells + vxsi_find_set(args->cell_links, member);
}

/* The share of a cell's rays that escape. A void, which has only fronts around it, is outside too.
 */
VXSI_FN double vxsi_cell_openness(const vxsi_orient_args *args, uint32_t member)
{
    const vxsi_cell_votes *cell = vxsi_votes_of_cell(args, member);
    return cell->backs || cell->leaks
               ? (double)cell->escapes / vxsi_max_double((double)cell->rays, 1)
               : 1;
}

/* A line crosses a closed surface an even number of times, unless it passes through an inner wall
 * or a fin. Where a shell has many of those, a patch's own lines may be even by chance. */
VXSI_FN uint32_t vxsi_verdict_of_rays(const vxsi_orient_args *args, const vxsi_group *patch)
{
    const vxsi_group *shell = vxsi_group_of(&args->mesh.shells, patch->first_face);
    if (6 * (patch->escapes[0] + patch->escapes[1]) < patch->rays &&
        (4 * patch->odd_rays > patch->rays || 4 * shell->odd_rays > shell->rays)) {
        return VXSI_GROUP_DROPS;
    }
    bool is_fin = patch->flags & VXSI_GROUP_BRANCHES && patch->flags & VXSI_GROUP_OPEN &&
                  2 * patch->odd_rays > patch->rays && patch->escapes[0] && patch->escapes[1];
    return is_fin                                              ? VXSI_GROUP_FIN
           : -2 * (int64_t)patch->votes > (int64_t)patch->rays ? VXSI_GROUP_TURNS
                                                               : 0;
}

/* For a patch that is closed on all sides by others. A cell that leaks may seem too open. */
VXSI_FN uint32_t vxsi_verdict_of_cells(const vxsi_orient_args *args, uint32_t number)
{
    double front = vxsi_cell_openness(args, 2 * number);
    double back = vxsi_cell_openness(args, 2 * number + 1);
    if (vxsi_max_double(front, back) < 0.15) {
        return VXSI_GROUP_DROPS;
    }
    if (vxsi_votes_of_cell(args, 2 * number)->leaks ||
        vxsi_votes_of_cell(args, 2 * number + 1)->leaks) {
        return vxsi_verdict_of_rays(args, args->mesh.patches.groups + number);
    }
    return back > front + 0.1 ? VXSI_GROUP_TURNS : 0;
}

typedef vxsi_orient_args vxsi_count_votes_args;

VXSI_ITEM_KERNEL(count_votes, const vxsi_count_votes_args *args, uint64_t number)
{
    vxsi_group *patch = args->mesh.patches.groups + number;
    /* A face that is partly buried stays, so the faces that cover it must too, and so on. */
    uint64_t fronts =
        args->contact_escapes[vxsi_find_set(args->contact_links, 2 * (uint32_t)number)];
    uint64_t backs =
        args->contact_escapes[vxsi_find_set(args->contact_links, 2 * (uint32_t)number + 1)];
    if (patch->flags & VXSI_GROUP_TOUCHES && (fronts > 2 * backs + 2 || backs > 2 * fronts + 2)) {
        patch->flags |= backs > fronts ? VXSI_GROUP_TURNS : 0;
        return;
    }
    bool has_cells = patch->rays && (patch->flags & (VXSI_GROUP_BRANCHES | VXSI_GROUP_OPEN)) ==
                                        VXSI_GROUP_BRANCHES;
    patch->flags |= has_cells ? vxsi_verdict_of_cells(args, (uint32_t)number)
                              : vxsi_verdict_of_rays(args, patch);
}

#endif
