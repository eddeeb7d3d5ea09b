/* Kernels that tell parts from cavities; see nest.c. */
#ifndef VXSI_OPS_TRIMESH_NEST_KERNELS_H
#define VXSI_OPS_TRIMESH_NEST_KERNELS_H

#include "kernel/expansion.h"
#include "ops/trimesh/face_samples.h"

/* A survey of the shells. The sums are their volume as given, how many are solids with holes, and
 * how many are sheets. The maxima are the volumes of those given looking outward and inward. */
enum {
    VXSI_GIVEN_VOLUME,
    VXSI_OPEN_SOLIDS,
    VXSI_SHEETS,
    VXSI_OUTWARD_VOLUME,
    VXSI_INWARD_VOLUME,
    VXSI_SURVEY_WORDS
};

/* Among more shells than this, a cavity must be smaller than one of the parts around it. That
 * spares a pile of parts, some of them inside out, a search from each. */
enum { VXSI_FEW_SHELLS = 64 };

typedef struct vxsi_nest_args {
    vxsi_totals totals; /* where a kernel says so */
    vxsi_expansion faces;
    vxsi_repair_view mesh;
    vxsi_bvh_view bvh;
    double diagonal; /* of the whole mesh */
    uint64_t shell_count;
    uint64_t survey[VXSI_SURVEY_WORDS];
    bool finds_cavities; /* else shells look as they were given, */
    bool opens_cavities; /* or closed ones all look outward */
} vxsi_nest_args;

VXSI_FN bool vxsi_mesh_is_inside_out(const vxsi_nest_args *args)
{
    return (int64_t)args->survey[VXSI_GIVEN_VOLUME] < 0;
}

/* A shell counts as inside out only if most of it clearly is. */
#define VXSI_INSIDE_OUT_SHARE 0.75

/* Closed parts that share edges are taken as they were given, so some may be inside out. */
VXSI_FN bool vxsi_is_assembly(const vxsi_group *shell)
{
    return (vxsi_group_flags(shell) & (VXSI_GROUP_DIVIDED | VXSI_GROUP_UNBALANCED)) ==
           VXSI_GROUP_DIVIDED;
}

typedef vxsi_nest_args vxsi_survey_shells_args;

VXSI_ITEM_KERNEL(survey_shells, const vxsi_survey_shells_args *args, uint64_t number)
{
    const vxsi_group *shell = args->mesh.shells.groups + number;
    bool is_sheet = vxsi_is_sheet(shell);
    bool is_negative = (int64_t)shell->volume < 0;
    double inward = is_negative ? 1 - vxsi_turned_share(shell) : vxsi_turned_share(shell);
    uint64_t volume = is_negative ? 0 - shell->volume : shell->volume;
    vxsi_total_add(&args->totals, number, VXSI_GIVEN_VOLUME, inward > 0.5 ? 0 - volume : volume);
    vxsi_total_add(&args->totals, number, VXSI_OPEN_SOLIDS,
                   shell->flags & VXSI_GROUP_OPEN && !is_sheet);
    vxsi_total_add(&args->totals, number, VXSI_SHEETS, is_sheet);
    vxsi_total_max(&args->totals, number,
                   inward > VXSI_INSIDE_OUT_SHARE ? VXSI_INWARD_VOLUME : VXSI_OUTWARD_VOLUME,
                   volume + 1);
    for (uint32_t word = VXSI_OUTWARD_VOLUME; word <= VXSI_INWARD_VOLUME && vxsi_is_assembly(shell);
         word++) {
        vxsi_total_max(&args->totals, number, word, UINT64_MAX);
    }
}

typedef vxsi_nest_args vxsi_turn_outward_args;

/* Afterwards, the turned share of a shell is that which was given looking inward. */
VXSI_ITEM_KERNEL(turn_outward, const vxsi_turn_outward_args *args, uint64_t number)
{
    vxsi_group *shell = args->mesh.shells.groups + number;
    bool turns = vxsi_is_sheet(shell)
                     ? vxsi_mesh_is_inside_out(args) && !(shell->flags & VXSI_GROUP_DIVIDED)
                     : (int64_t)shell->volume < 0;
    shell->flags |= turns ? VXSI_GROUP_TURNS : 0;
}

VXSI_FN bool vxsi_is_inside_out(const vxsi_group *shell)
{
    return vxsi_turned_share(shell) > VXSI_INSIDE_OUT_SHARE;
}

/* Whether a shell may be a cavity in a solid that looks outward, or in one that is inside out. One
 * with no clear direction may be a cavity in either. */
VXSI_FN bool vxsi_may_be_cavity(const vxsi_nest_args *args, const vxsi_group *shell, int container)
{
    double inward = vxsi_turned_share(shell);
    uint64_t least = args->shell_count <= VXSI_FEW_SHELLS || args->survey[VXSI_OPEN_SOLIDS]
                         ? 0
                         : shell->volume + shell->volume / 4096;
    return (container == VXSI_OUTWARD_VOLUME ? inward > 0.4 : inward < 0.6) &&
           args->survey[container] > least;
}

/* Whether one shell counts toward the solid around another. An inward shell may span several parts.
 * Otherwise the outer must enclose it, and one that looks the same way must be no near copy. */
VXSI_FN bool vxsi_may_contain(const vxsi_group *outer, const vxsi_group *inner)
{
    bool is_inward = vxsi_turned_share(inner) > 0.5;
    if (outer == inner || vxsi_is_sheet(inner)) {
        return outer != inner && !vxsi_is_sheet(outer);
    }
    if (vxsi_group_flags(outer) & VXSI_GROUP_OPEN || vxsi_is_assembly(outer) ||
        (is_inward && !vxsi_is_inside_out(outer))) {
        return true;
    }
    return vxsi_group_excess(inner, outer) <= 0 &&
           (is_inward != vxsi_is_inside_out(outer) ||
            outer->volume > inner->volume + inner->volume / 4);
}

typedef struct vxsi_windings {
    int32_t given, turned;
} vxsi_windings;

/* The winding number of the shells around one, along a ray: as they were given, and as they are. */
VXSI_FN vxsi_windings vxsi_winding_around(const vxsi_nest_args *args, const vxsi_group *shell,
                                          vxs_double3 from, vxs_double3 way)
{
    const vxsi_repair_view *mesh = &args->mesh;
    const vxsi_ray ray = vxsi_ray_of(from, vxsi_scale(way, args->diagonal), 0);
    int64_t given = 0;
    int64_t turned = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_ray_meets_box(&ray, boxes, box), {
        uint32_t face = piece->id.face;
        if (mesh->shells.numbers[face] != VXSI_NO_GROUP &&
            vxsi_may_contain(vxsi_group_of(&mesh->shells, face), shell)) {
            int crossing = vxsi_hit_piece(&args->bvh, piece, ray.from, ray.along).way *
                           (mesh->turned[face] ? -1 : 1);
            given += vxsi_is_inside_out(vxsi_group_of(&mesh->shells, face)) ? -crossing : crossing;
            turned += crossing;
        }
    });
    vxsi_windings windings = {(int32_t)(int64_t)vxsi_team_sum((uint64_t)given),
                              (int32_t)(int64_t)vxsi_team_sum((uint64_t)turned)};
    return windings;
}

/* How many solids that look the other way are around a point beside a shell. One ray may leave by a
 * hole, but not all six. A sheet may be the lid of that hole, so all its rays must agree. */
VXSI_FN uint32_t vxsi_depth_at(const vxsi_nest_args *args, vxsi_group *shell, vxs_double3 point)
{
    bool is_sheet = vxsi_is_sheet(shell);
    int rays = args->survey[VXSI_OPEN_SOLIDS] || (args->survey[VXSI_SHEETS] && !is_sheet) ? 6 : 1;
    int64_t winding = 0;
    for (int i = 0; i < rays && (!i || (winding != 0) == is_sheet); i++) {
        vxs_double3 way = vxsi_add(vxsi_axis_vector(i / 2, i % 2 ? -1 : 1),
                                   vxs_double3_of(0.0113, 0.0171, 0.0297));
        vxsi_windings around = vxsi_winding_around(args, shell, point, way);
        winding = around.given;
        bool counts =
            is_sheet ||
            vxsi_may_be_cavity(args, shell, winding > 0 ? VXSI_OUTWARD_VOLUME : VXSI_INWARD_VOLUME);
        winding = counts ? winding : 0;
        vxsi_flag_group(shell, winding && around.turned < 0 ? VXSI_GROUP_MIRRORED : 0);
    }
    return (uint32_t)(winding < 0 ? -winding : winding);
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

typedef vxsi_nest_args vxsi_find_emerging_args;

/* Samples a shell every few voxels, and at its extremes. One sample outside settles it. */
VXSI_TEAM_KERNEL(find_emerging, const vxsi_find_emerging_args *args, uint64_t face)
{
    const vxsi_repair_view *mesh = &args->mesh;
    if (mesh->shells.numbers[face] == VXSI_NO_GROUP) {
        return;
    }
    vxsi_group *shell = vxsi_group_of(&mesh->shells, face);
    if (vxsi_team_any(vxsi_group_flags(shell) & VXSI_GROUP_EMERGES)) {
        return;
    }
    uint64_t state = vxsi_hash64(face + 1);
    vxsi_face own = args->bvh.faces[face];
    bool is_sheet = vxsi_is_sheet(shell);
    double most = vxsi_min_double(65536 / (double)args->shell_count + 16, 4096);
    uint32_t count = vxsi_samples_on(
        mesh, shell, own, vxsi_min_double(vxsi_group_area(mesh, shell) / 16 + 32, most), &state);
    int corner = is_sheet ? -1 : vxsi_outermost_corner(own, shell);
    bool may_be_within = is_sheet ? args->survey[VXSI_SHEETS] < args->shell_count
                                  : vxsi_may_be_cavity(args, shell, VXSI_OUTWARD_VOLUME) ||
                                        vxsi_may_be_cavity(args, shell, VXSI_INWARD_VOLUME);
    uint32_t depth = may_be_within ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < count + (corner >= 0) && depth; i++) {
        vxs_double3 point = vxsi_random_point(own, &state);
        point = i < count ? point
                          : vxsi_add_scaled(own.corners[corner], 1e-3,
                                            vxsi_sub(point, own.corners[corner]));
        uint32_t here = vxsi_depth_at(
            args, shell, vxsi_add_scaled(point, 2 * VXSI_TOUCH, vxsi_turned_normal(mesh, face)));
        depth = here < depth ? here : depth;
    }
    if (VXSI_LANE == 0) {
        vxsi_flag_group(shell, depth ? 0 : VXSI_GROUP_EMERGES);
        vxsi_atomic_max32(&shell->not_depth, ~depth);
    }
}

typedef vxsi_nest_args vxsi_count_misoriented_args;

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

typedef vxsi_nest_args vxsi_turn_inward_args;

/* Sums the cavities' depths, and counts the assemblies, whose parts may be inside out, the cavities
 * and the inner walls. Those are the sheets within a solid. */
VXSI_ITEM_KERNEL(turn_inward, const vxsi_turn_inward_args *args, uint64_t number)
{
    vxsi_group *shell = args->mesh.shells.groups + number;
    bool is_within = shell->not_depth && !(shell->flags & VXSI_GROUP_EMERGES);
    bool is_cavity = args->finds_cavities && is_within && !vxsi_is_sheet(shell);
    bool stays =
        args->finds_cavities || (args->opens_cavities && !(shell->flags & VXSI_GROUP_OPEN));
    bool turns = (is_cavity && !(shell->flags & VXSI_GROUP_MIRRORED)) ||
                 (!stays && (vxsi_turned_share(shell) > 0.5) != vxsi_mesh_is_inside_out(args));
    shell->flags |=
        (turns ? VXSI_GROUP_TURNS : 0) | (is_within && vxsi_is_sheet(shell) ? VXSI_GROUP_DROPS : 0);
    shell->not_depth = is_cavity ? shell->not_depth : ~1U;
    vxsi_total_add(&args->totals, number, 0, is_cavity ? ~shell->not_depth : 0);
    vxsi_total_add(&args->totals, number, 1, vxsi_is_assembly(shell));
    vxsi_total_add(&args->totals, number, 2, is_cavity);
    vxsi_total_add(&args->totals, number, 3, is_within && vxsi_is_sheet(shell));
}

typedef vxsi_nest_args vxsi_repeat_cavities_args;

/* A cavity is subtracted once for each solid that is all around it, as a doubled shell is. */
VXSI_ITEM_KERNEL(repeat_cavities, const vxsi_repeat_cavities_args *args, uint64_t face)
{
    const uint32_t *corners = args->mesh.welded.corners + 3 * face;
    const vxsi_corner_triple copy = {{corners[0], corners[1], corners[2]}};
    uint32_t depth =
        corners[0] != corners[1] ? ~vxsi_group_of(&args->mesh.shells, face)->not_depth : 1;
    uint64_t count = 0;
    for (uint32_t i = 1; i < depth && i < 8; i++) {
        VXSI_EMIT(args->faces, face, count, vxsi_corner_triple, copy);
    }
    vxsi_emitted(&args->faces, face, count);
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
