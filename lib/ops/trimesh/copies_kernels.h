/* Kernels that find the patches which coincide with others; see copies.c. */
#ifndef VXSI_OPS_TRIMESH_COPIES_KERNELS_H
#define VXSI_OPS_TRIMESH_COPIES_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/cells.h"
#include "kernel/expansion.h"
#include "ops/trimesh/face_samples.h"

/* In voxels: patches that are loose may have drifted this far from their copies. */
#define VXSI_LOOSELY_COINCIDENT 0.25

typedef struct vxsi_hash_patches_args {
    vxsi_group *patches;
    uint64_t *counts; /* a power of two of them */
    uint64_t last_slot;
    bool spares_unbalanced;
} vxsi_hash_patches_args;

/* The slot for the middle of a patch's box, in cells of twice the tolerance, after a move. */
VXSI_FN uint64_t *vxsi_slot_of_patch(const vxsi_hash_patches_args *args, const vxsi_group *patch,
                                     vxs_double3 move)
{
    vxs_double3 cell = vxsi_add_scaled(move, 1 / (4 * VXSI_COINCIDENT),
                                       vxsi_add(vxsi_group_least(patch), vxsi_group_most(patch)));
    uint64_t hash = vxsi_hash_coord(
        vxs_coord_of((int32_t)floor(cell.x), (int32_t)floor(cell.y), (int32_t)floor(cell.z)));
    return args->counts + (hash & args->last_slot);
}

VXSI_ITEM_KERNEL(hash_patches, const vxsi_hash_patches_args *args, uint64_t item)
{
    vxs_double3 move =
        vxs_double3_of(item & 1 ? 0.5 : -0.5, item & 2 ? 0.5 : -0.5, item & 4 ? 0.5 : -0.5);
    vxsi_atomic_add(vxsi_slot_of_patch(args, args->patches + item / 8, move), 1);
}

typedef vxsi_hash_patches_args vxsi_find_lone_patches_args;

/* Most closed parts have no other at their place, and so need no search among crowded faces. */
VXSI_ITEM_KERNEL(find_lone_patches, const vxsi_find_lone_patches_args *args, uint64_t number)
{
    vxsi_group *patch = args->patches + number;
    bool is_spared =
        patch->flags & (VXSI_GROUP_OPEN | (args->spares_unbalanced ? VXSI_GROUP_UNBALANCED : 0));
    if (!is_spared && *vxsi_slot_of_patch(args, patch, vxs_double3_of(0, 0, 0)) < 2) {
        patch->flags |= VXSI_GROUP_SINGLE | VXSI_GROUP_ORIGINAL;
    }
}

typedef struct vxsi_find_copies_args {
    vxsi_repair_view mesh;
    vxsi_bvh_view bvh;
    bool of_larger;
    double widest_crack;
    uint8_t *backed; /* for each face; undefined in a patch that is single */
} vxsi_find_copies_args;

/* A face of one patch, which looks for others that lie along it. */
typedef struct vxsi_coincidence {
    const vxsi_group *patch;
    uint32_t shell;
    vxs_double3 centre, normal;
    double warp;     /* how far off another triangulation of the same vertices may pass */
    double sideways; /* how far beyond a face's edge the centre may lie */
} vxsi_coincidence;

/* How far another patch may be and still coincide, or less than 0 if it is of the wrong size. */
VXSI_FN double vxsi_twin_distance(const vxsi_coincidence *own, const vxsi_group *other,
                                  bool is_same_shell, double closed_tolerance)
{
    double ratio = (double)other->area / (double)own->patch->area;
    double apart =
        vxsi_max_double(vxsi_group_excess(own->patch, other), vxsi_group_excess(other, own->patch));
    double allowed = vxsi_group_flags(own->patch) & vxsi_group_flags(other) & VXSI_GROUP_OPEN
                         ? VXSI_LOOSELY_COINCIDENT
                         : closed_tolerance;
    if (!(ratio < 1.1 && ratio * 1.1 > 1) || apart > allowed) {
        return -1;
    }
    /* Two triangulations of a bent quad, and nothing else, are a tetrahedron. */
    bool is_tetrahedron = !(vxsi_group_flags(own->patch) & VXSI_GROUP_BRANCHES) && is_same_shell;
    allowed = vxsi_max_double(allowed, VXSI_COINCIDENT);
    return apart < 2 * VXSI_TOUCH && !is_tetrahedron ? vxsi_max_double(own->warp, allowed)
                                                     : allowed;
}

#define VXSI_BACKED 0x80000000U

/* The flags that a piece of another patch takes from the face's, and whether it is the face's back.
 */
VXSI_FN uint32_t vxsi_flags_denied(const vxsi_find_copies_args *args, const vxsi_coincidence *own,
                                   const vxsi_face_piece *piece)
{
    const vxsi_group_view *patches = &args->mesh.patches;
    if (patches->numbers[piece->id.face] == VXSI_NO_GROUP ||
        vxsi_group_of(patches, piece->id.face) == own->patch) {
        return 0;
    }
    vxsi_face_distance near = vxsi_distance_to_point(piece, own->centre);
    double beside = (double)(near.squared - near.height * near.height);
    double cosine = vxsi_dot(own->normal, vxsi_piece_vector(piece->axes[2]));
    if (beside > own->sideways * own->sideways || fabs(cosine) < 0.7) {
        return 0;
    }
    const vxsi_group *other = vxsi_group_of(patches, piece->id.face);
    double height = fabs((double)near.height);
    /* A closed shell just within another that looks the other way is the inside of a thin wall. */
    double tolerance =
        cosine > 0 ? VXSI_COINCIDENT
                   : vxsi_min_double(4 * VXSI_TOUCH + 2 * args->widest_crack, VXSI_COINCIDENT);
    if (height <= vxsi_twin_distance(own, other,
                                     args->mesh.shells.numbers[piece->id.face] == own->shell,
                                     tolerance)) {
        return VXSI_GROUP_SINGLE | (other < own->patch ? VXSI_GROUP_ORIGINAL : 0) |
               (cosine < 0 ? VXSI_BACKED : 0);
    }
    bool lies_on_larger = args->of_larger && vxsi_group_flags(own->patch) & VXSI_GROUP_UNBALANCED &&
                          (double)other->area >= 1.1 * (double)own->patch->area &&
                          height <= VXSI_COINCIDENT;
    return lies_on_larger ? VXSI_GROUP_SINGLE | VXSI_GROUP_ORIGINAL | VXSI_GROUP_UPON : 0;
}

/* For a team. A face that no line leaves may be a contact between parts, which orient.c settles. */
VXSI_FN bool vxsi_is_seen(const vxsi_find_copies_args *args, uint64_t face,
                          const vxsi_coincidence *own)
{
    uint64_t state = vxsi_hash64(face + 1);
    bool is_seen = vxsi_team_any(vxsi_group_flags(own->patch) & VXSI_GROUP_SEEN);
    for (int i = 0; i < 8 && !is_seen; i++) {
        vxs_double3 way = vxsi_add_scaled(own->normal, i ? 0.9 : 0.05, vxsi_random_vector(&state));
        vxsi_layers layers = vxsi_count_layers(&args->bvh, &args->mesh.shells, face, own->centre,
                                               vxsi_normalized_or_zero(way));
        is_seen = !layers.before || !layers.behind;
    }
    return is_seen;
}

/* Once one face of a patch is single, the others need not be tried. */
VXSI_TEAM_KERNEL(find_copies, const vxsi_find_copies_args *args, uint64_t face)
{
    const vxsi_repair_view *mesh = &args->mesh;
    if (mesh->patches.numbers[face] == VXSI_NO_GROUP) {
        return;
    }
    vxsi_group *patch = vxsi_group_of(&mesh->patches, face);
    if (vxsi_team_any(vxsi_group_flags(patch) & VXSI_GROUP_SINGLE)) {
        return;
    }
    vxsi_frame frame = vxsi_frame_of(args->bvh.faces[face]);
    bool is_whole_patch = vxsi_group_area(mesh, patch) < 2 * frame.base * frame.height;
    if (!vxsi_frame_has_area(&frame) || (!is_whole_patch && frame.height < 4 * VXSI_TOUCH)) {
        return;
    }
    const vxsi_coincidence own = {patch,
                                  mesh->shells.numbers[face],
                                  vxsi_face_centre(args->bvh.faces[face]),
                                  frame.axes[2],
                                  frame.height / 4,
                                  is_whole_patch ? frame.height / 10 : VXSI_LOOSELY_COINCIDENT};
    const vxsi_query_box near =
        vxsi_query_around(own.centre, vxsi_max_double(own.warp, VXSI_LOOSELY_COINCIDENT));
    uint32_t denied = 0;
    uint32_t hits = 0;
    /* An earlier twin settles it, however many more there are. */
    for (vxsi_walk walk = vxsi_walk_from(&args->bvh.boxes);
         walk.level >= 0 && !(denied & VXSI_GROUP_ORIGINAL); vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&args->bvh.boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_box_meets(boxes, i, near));
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            denied |= vxsi_flags_denied(
                args, &own, args->bvh.pieces + vxsi_walk_primitive(&walk, vxsi_lowest_bit(left)));
        }
        denied = (uint32_t)vxsi_team_or(denied);
    }
    uint32_t flags = (VXSI_GROUP_SINGLE | VXSI_GROUP_ORIGINAL) & ~denied;
    if (denied & VXSI_GROUP_UPON) {
        flags |= VXSI_GROUP_UPON | (vxsi_is_seen(args, face, &own) ? VXSI_GROUP_SEEN : 0);
    }
    if (VXSI_LANE == 0) {
        args->backed[face] = (denied & VXSI_BACKED) != 0;
        vxsi_flag_group(patch, flags | VXSI_GROUP_TRIED);
    }
}

typedef struct vxsi_choose_copies_args {
    vxsi_repair_view mesh;
} vxsi_choose_copies_args;

typedef vxsi_choose_copies_args vxsi_flag_single_shells_args;

VXSI_ITEM_KERNEL(flag_single_shells, const vxsi_flag_single_shells_args *args, uint64_t number)
{
    const vxsi_group *patch = args->mesh.patches.groups + number;
    vxsi_flag_group(vxsi_group_of(&args->mesh.shells, patch->first_face),
                    patch->flags & VXSI_GROUP_SINGLE);
}

/* Parts that touch and share their vertices are closed only with both faces of each contact. A
 * patch of nothing but slivers is never tried, and stays. */
VXSI_ITEM_KERNEL(choose_copies, const vxsi_choose_copies_args *args, uint64_t number)
{
    vxsi_group *patch = args->mesh.patches.groups + number;
    uint32_t shell = vxsi_group_of(&args->mesh.shells, patch->first_face)->flags;
    bool is_sound = (shell & (VXSI_GROUP_UNBALANCED | VXSI_GROUP_SINGLE)) == VXSI_GROUP_SINGLE;
    bool is_copy = (patch->flags & (VXSI_GROUP_TRIED | VXSI_GROUP_ORIGINAL)) == VXSI_GROUP_TRIED;
    bool is_hidden = (patch->flags & (VXSI_GROUP_UPON | VXSI_GROUP_SEEN)) == VXSI_GROUP_UPON;
    patch->flags |= is_copy && !is_sound && !is_hidden ? VXSI_GROUP_DROPS : 0;
}

typedef struct vxsi_note_two_sided_args {
    vxsi_repair_view mesh;
    vxsi_bvh_view bvh;
    const uint8_t *backed;
    uint8_t *two_sided;
} vxsi_note_two_sided_args;

/* Two faces back to back are a contact between parts only if the shell hides both. Otherwise it is
 * not sound as it was given. */
VXSI_TEAM_KERNEL(note_two_sided, const vxsi_note_two_sided_args *args, uint64_t face)
{
    const vxsi_repair_view *mesh = &args->mesh;
    if (!args->backed[face] || (vxsi_group_of(&mesh->patches, face)->flags &
                                (VXSI_GROUP_SINGLE | VXSI_GROUP_ORIGINAL)) != VXSI_GROUP_ORIGINAL) {
        return;
    }
    vxsi_group *shell = vxsi_group_of(&mesh->shells, face);
    bool is_exposed = false;
    if (!vxsi_team_any(vxsi_group_flags(shell) & VXSI_GROUP_UNBALANCED)) {
        vxsi_face own = args->bvh.faces[face];
        vxs_double3 way = vxsi_add(vxsi_normalized_or_zero(vxsi_face_normal(own)),
                                   vxs_double3_of(0.0113, 0.0171, 0.0297));
        vxsi_layers layers =
            vxsi_count_layers(&args->bvh, &mesh->shells, face, vxsi_face_centre(own), way);
        is_exposed = !layers.before || !layers.behind;
    }
    if (VXSI_LANE == 0) {
        args->two_sided[face] = 1;
        vxsi_flag_group(shell, is_exposed ? VXSI_GROUP_UNBALANCED : 0);
    }
}

typedef struct vxsi_list_backs_args {
    vxsi_expansion faces;
    vxsi_repair_view mesh;
    const uint8_t *two_sided;
    double least_flatness;
} vxsi_list_backs_args;

VXSI_ITEM_KERNEL(list_backs, const vxsi_list_backs_args *args, uint64_t face)
{
    const uint32_t *corners = args->mesh.welded.corners + 3 * face;
    uint64_t count = 0;
    if (args->two_sided[face] && corners[0] != corners[1] &&
        (vxsi_group_of(&args->mesh.patches, face)->flags & VXSI_GROUP_FIN ||
         vxsi_flatness(vxsi_group_of(&args->mesh.shells, face)) > args->least_flatness)) {
        const vxsi_corner_triple back = {{corners[0], corners[2], corners[1]}};
        VXSI_EMIT(args->faces, face, count, vxsi_corner_triple, back);
    }
    vxsi_emitted(&args->faces, face, count);
}

#endif
