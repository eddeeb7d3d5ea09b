/* Kernels that decide which way patches and shells look; see orient.c. */
#ifndef VXSI_OPS_TRIMESH_ORIENT_KERNELS_H
#define VXSI_OPS_TRIMESH_ORIENT_KERNELS_H

#include "ops/trimesh/group.h"

/* Maxima: the volumes of the shells that were given looking outward and inward, and whether any
 * is open. */
enum { VXSI_OUTWARD_VOLUME, VXSI_INWARD_VOLUME, VXSI_ANY_OPEN, VXSI_CONTAINER_KINDS };

typedef struct vxsi_orient_args {
    vxsi_totals totals; /* where a kernel says so */
    vxsi_repair_view mesh;
    vxsi_bvh_view bvh;
    double diagonal;     /* of the whole mesh */
    bool is_inside_out;  /* as a whole */
    bool finds_cavities; /* else shells look as they were given, */
    bool opens_cavities; /* or closed ones all look outward */
    uint64_t containers[VXSI_CONTAINER_KINDS];
} vxsi_orient_args;

typedef vxsi_orient_args vxsi_follow_majority_args;

VXSI_ITEM_KERNEL(follow_majority, const vxsi_follow_majority_args *args, uint64_t number)
{
    vxsi_group *patch = args->mesh.patches.groups + number;
    patch->flags |= vxsi_turned_share(patch) > 0.5 ? VXSI_GROUP_TURNS : 0;
}

/* The next number from 0 to 1 of a sequence that depends on its seed alone. */
VXSI_FN double vxsi_next_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return (double)(vxsi_hash64(*state) >> 11) * 0x1p-53;
}

/* Of length 1 at most. */
VXSI_FN vxs_double3 vxsi_random_vector(uint64_t *state)
{
    double x = vxsi_next_random(state) - 0.5;
    double y = vxsi_next_random(state) - 0.5;
    double z = vxsi_next_random(state) - 0.5;
    return vxsi_normalized_or_zero(vxs_double3_of(x, y, z));
}

VXSI_FN vxs_double3 vxsi_random_point(vxsi_face face, uint64_t *state)
{
    double along = sqrt(vxsi_next_random(state));
    double across = vxsi_next_random(state);
    return vxsi_combination(face.corners,
                            vxs_double3_of(1 - along, along * (1 - across), along * across));
}

/* A face's share of the samples that are spread over a group's area. */
VXSI_FN uint32_t vxsi_samples_on(const vxsi_repair_view *mesh, const vxsi_group *group,
                                 vxsi_face face, double samples, uint64_t *state)
{
    return (uint32_t)(samples * vxsi_face_area(face) /
                          vxsi_max_double(vxsi_group_area(mesh, group), 1e-9) +
                      vxsi_next_random(state));
}

VXSI_FN vxs_double3 vxsi_turned_normal(const vxsi_orient_args *args, uint64_t face)
{
    return vxsi_scale(vxsi_normalized_or_zero(vxsi_face_normal(args->bvh.faces[face])),
                      args->mesh.turned[face] ? -1 : 1);
}

enum { VXSI_RAYS_PER_PATCH = 16 };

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
        vxsi_atomic_add(&patch->escapes, !before || !behind);
        vxsi_atomic_add(&patch->odd_rays, (before + behind) % 2 == 0);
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
            vxsi_add_scaled(vxsi_turned_normal(args, face), 0.9, vxsi_random_vector(&state));
        vxsi_cast_vote(args, face, point, vxsi_normalized_or_zero(way));
    }
}

typedef vxsi_orient_args vxsi_count_votes_args;

/* A line crosses a closed surface an even number of times, unless it passes through an inner wall
 * or a fin.
 */
VXSI_ITEM_KERNEL(count_votes, const vxsi_count_votes_args *args, uint64_t number)
{
    vxsi_group *patch = args->mesh.patches.groups + number;
    bool is_inner_wall = 6 * patch->escapes < patch->rays && 4 * patch->odd_rays > patch->rays;
    patch->flags |= is_inner_wall ? VXSI_GROUP_DROPS : 0;
    bool is_fin = patch->flags & VXSI_GROUP_BRANCHES && patch->flags & VXSI_GROUP_OPEN &&
                  2 * patch->odd_rays > patch->rays;
    patch->flags |= is_fin                                              ? VXSI_GROUP_FIN
                    : -2 * (int64_t)patch->votes > (int64_t)patch->rays ? VXSI_GROUP_TURNS
                                                                        : 0;
}

typedef vxsi_orient_args vxsi_sum_volumes_args;

/* Sums the shells' volumes as they were given, and counts the solids that have holes. */
VXSI_ITEM_KERNEL(sum_volumes, const vxsi_sum_volumes_args *args, uint64_t number)
{
    const vxsi_group *shell = args->mesh.shells.groups + number;
    vxsi_total_add(&args->totals, number, 0,
                   vxsi_turned_share(shell) > 0.5 ? 0 - shell->volume : shell->volume);
    vxsi_total_add(&args->totals, number, 1,
                   shell->flags & VXSI_GROUP_OPEN && !vxsi_is_sheet(shell));
}

typedef vxsi_orient_args vxsi_turn_outward_args;

/* Afterwards, the turned share of a shell is that which was given looking inward. */
VXSI_ITEM_KERNEL(turn_outward, const vxsi_turn_outward_args *args, uint64_t number)
{
    vxsi_group *shell = args->mesh.shells.groups + number;
    bool turns = vxsi_is_sheet(shell) ? args->is_inside_out && !(shell->flags & VXSI_GROUP_DIVIDED)
                                      : (int64_t)shell->volume < 0;
    shell->flags |= turns ? VXSI_GROUP_TURNS : 0;
}

VXSI_FN bool vxsi_is_inside_out(const vxsi_group *shell)
{
    return vxsi_turned_share(shell) > 0.75;
}

typedef vxsi_orient_args vxsi_survey_containers_args;

VXSI_ITEM_KERNEL(survey_containers, const vxsi_survey_containers_args *args, uint64_t number)
{
    const vxsi_group *shell = args->mesh.shells.groups + number;
    bool is_open = shell->flags & VXSI_GROUP_OPEN;
    vxsi_total_max(&args->totals, number,
                   vxsi_is_inside_out(shell) ? VXSI_INWARD_VOLUME : VXSI_OUTWARD_VOLUME,
                   is_open ? UINT64_MAX : shell->volume);
    vxsi_total_max(&args->totals, number, VXSI_ANY_OPEN, is_open);
}

/* Whether a shell may be a cavity in a solid that looks outward, or in one that is inside out. One
 * with no clear direction may be a cavity in either. */
VXSI_FN bool vxsi_may_be_cavity(const vxsi_orient_args *args, const vxsi_group *shell,
                                int container)
{
    double inward = vxsi_turned_share(shell);
    return (container == VXSI_OUTWARD_VOLUME ? inward > 0.4 : inward < 0.6) &&
           args->containers[container] > shell->volume + shell->volume / 4096;
}

/* Whether one shell may be what another is a cavity in. Parts of one size only overlap. */
VXSI_FN bool vxsi_may_contain(const vxsi_group *outer, const vxsi_group *inner)
{
    return outer != inner &&
           (vxsi_group_flags(outer) & VXSI_GROUP_OPEN || vxsi_group_excess(inner, outer) <= 0 ||
            (vxsi_turned_share(inner) > 0.5 &&
             vxsi_group_diagonal(outer) > 1.5 * vxsi_group_diagonal(inner)));
}

/* The winding number of the shells around one, as they were given, along a ray. */
VXSI_FN int64_t vxsi_winding_around(const vxsi_orient_args *args, const vxsi_group *shell,
                                    vxs_double3 from, vxs_double3 way)
{
    const vxsi_repair_view *mesh = &args->mesh;
    const vxsi_ray ray = vxsi_ray_of(from, vxsi_scale(way, args->diagonal), 0);
    int64_t winding = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_ray_meets_box(&ray, boxes, box), {
        uint32_t face = piece->id.face;
        if (mesh->shells.numbers[face] != VXSI_NO_GROUP &&
            vxsi_may_contain(vxsi_group_of(&mesh->shells, face), shell)) {
            bool is_inside_out = vxsi_is_inside_out(vxsi_group_of(&mesh->shells, face));
            int crossing = vxsi_hit_piece(&args->bvh, piece, ray.from, ray.along).way;
            winding += is_inside_out == (mesh->turned[face] != 0) ? crossing : -crossing;
        }
    });
    return (int64_t)vxsi_team_sum((uint64_t)winding);
}

/* Whether a point beside a shell is within a solid that looks the other way. One ray may leave by a
 * hole, but not all six. */
VXSI_FN bool vxsi_is_within_solid(const vxsi_orient_args *args, const vxsi_group *shell,
                                  vxs_double3 point)
{
    bool is_within = false;
    for (int i = 0; i < (args->containers[VXSI_ANY_OPEN] ? 6 : 1) && !is_within; i++) {
        vxs_double3 way = vxsi_add(vxsi_axis_vector(i / 2, i % 2 ? -1 : 1),
                                   vxs_double3_of(0.0113, 0.0171, 0.0297));
        int64_t winding = vxsi_winding_around(args, shell, point, way);
        is_within =
            winding &&
            vxsi_may_be_cavity(args, shell, winding > 0 ? VXSI_OUTWARD_VOLUME : VXSI_INWARD_VOLUME);
    }
    return is_within;
}

/* A corner of a face that lies on its shell's box, where the face does not; else -1. */
VXSI_FN int vxsi_outermost_corner(vxsi_face face, const vxsi_group *shell)
{
    vxs_double3 least = vxsi_group_least(shell);
    vxs_double3 most = vxsi_group_most(shell);
    int count = 0;
    int found = -1;
    for (int i = 0; i < 3; i++) {
        if (vxsi_largest_component(vxsi_max3(vxsi_sub(least, face.corners[i]),
                                             vxsi_sub(face.corners[i], most))) == 0) {
            count++;
            found = i;
        }
    }
    return count == 1 ? found : -1;
}

typedef vxsi_orient_args vxsi_find_emerging_args;

/* Samples a shell every few voxels, and at its extremes. One sample outside settles it. */
VXSI_TEAM_KERNEL(find_emerging, const vxsi_find_emerging_args *args, uint64_t face)
{
    const vxsi_repair_view *mesh = &args->mesh;
    if (mesh->shells.numbers[face] == VXSI_NO_GROUP) {
        return;
    }
    vxsi_group *shell = vxsi_group_of(&mesh->shells, face);
    if (vxsi_is_sheet(shell) || vxsi_team_any(vxsi_group_flags(shell) & VXSI_GROUP_EMERGES)) {
        return;
    }
    uint64_t state = vxsi_hash64(face + 1);
    vxsi_face own = args->bvh.faces[face];
    double samples = vxsi_min_double(vxsi_group_area(mesh, shell) / 16 + 32, 4096);
    uint32_t count = vxsi_samples_on(mesh, shell, own, samples, &state);
    int corner = vxsi_outermost_corner(own, shell);
    bool emerges = !vxsi_may_be_cavity(args, shell, VXSI_OUTWARD_VOLUME) &&
                   !vxsi_may_be_cavity(args, shell, VXSI_INWARD_VOLUME);
    for (uint32_t i = 0; i < count + (corner >= 0) && !emerges; i++) {
        vxs_double3 point = vxsi_random_point(own, &state);
        point = i < count ? point
                          : vxsi_add_scaled(own.corners[corner], 1e-3,
                                            vxsi_sub(point, own.corners[corner]));
        emerges = !vxsi_is_within_solid(
            args, shell, vxsi_add_scaled(point, 2 * VXSI_TOUCH, vxsi_turned_normal(args, face)));
    }
    if (emerges && VXSI_LANE == 0) {
        vxsi_flag_group(shell, VXSI_GROUP_EMERGES);
    }
}

typedef vxsi_orient_args vxsi_count_misoriented_args;

/* Sums the faces that were given looking the other way than most of their shell. */
VXSI_ITEM_KERNEL(count_misoriented, const vxsi_count_misoriented_args *args, uint64_t face)
{
    const vxsi_repair_view *mesh = &args->mesh;
    const uint32_t *corners = mesh->welded.corners + 3 * face;
    if (corners[0] != corners[1]) {
        vxsi_total_add(&args->totals, face, 0,
                       (vxsi_turned_share(vxsi_group_of(&mesh->shells, face)) > 0.5) !=
                           (mesh->turned[face] != 0));
    }
}

typedef vxsi_orient_args vxsi_turn_inward_args;

VXSI_ITEM_KERNEL(turn_inward, const vxsi_turn_inward_args *args, uint64_t number)
{
    vxsi_group *shell = args->mesh.shells.groups + number;
    bool stays = args->opens_cavities && !(shell->flags & VXSI_GROUP_OPEN);
    bool turns = args->finds_cavities
                     ? !(shell->flags & VXSI_GROUP_EMERGES) && !vxsi_is_sheet(shell)
                     : !stays && (vxsi_turned_share(shell) > 0.5) != args->is_inside_out;
    shell->flags |= turns ? VXSI_GROUP_TURNS : 0;
}

typedef struct vxsi_turn_faces_args {
    const uint8_t *turned;
    uint32_t *corners;
} vxsi_turn_faces_args;

VXSI_ITEM_KERNEL(turn_faces, const vxsi_turn_faces_args *args, uint64_t face)
{
    uint32_t *corners = args->corners + 3 * face;
    if (args->turned[face]) {
        uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
    }
}

#endif
