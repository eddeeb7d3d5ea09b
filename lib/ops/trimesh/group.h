/* Groups of faces, as kernels see them. A patch is joined by edges that have just two faces. A
 * shell is joined by edges of any kind, and across cracks. */
#ifndef VXSI_OPS_TRIMESH_GROUP_H
#define VXSI_OPS_TRIMESH_GROUP_H

#include "geometry/ray.h"
#include "ops/trimesh/connect_kernels.h"

/* A side's mate is twice the number of the other side, plus 1 if the two run the same way, or else
 * one of these. */
#define VXSI_COLLAPSED_SIDE 0xffffffffU
#define VXSI_OPEN_SIDE 0xfffffffeU
#define VXSI_UNBALANCED_SIDE                                                                       \
    0xfffffffdU /* over two faces, and more along its edge one way than the other */
#define VXSI_BRANCHING_SIDE 0xfffffffcU  /* over two, and as many each way */
#define VXSI_OVERLAPPED_SIDE 0xfffffffbU /* two or more that may be wrongly paired */
#define VXSI_FOLDED_SIDE                                                                           \
    0xfffffffaU /* two that fold onto each other. The first side keeps its mate */

/* In voxels. Where a crack turns a corner, its ends are further apart than its sides. */
#define VXSI_WIDEST_CRACK 1.0
#define VXSI_WIDEST_CRACK_END 1.8

#define VXSI_NO_GROUP 0xffffffffU

enum {
    VXSI_GROUP_OPEN = 1,       /* it has a side that is open */
    VXSI_GROUP_UNBALANCED = 2, /* as given, its faces have a boundary */
    VXSI_GROUP_DIVIDED = 4,    /* a shell of more than one patch */
    VXSI_GROUP_SINGLE = 8,     /* some face has no copy */
    VXSI_GROUP_ORIGINAL = 16,  /* some face has no copy that takes precedence */
    VXSI_GROUP_TRIED = 32,     /* some face has looked for copies */
    VXSI_GROUP_EMERGES = 64,   /* some point of it is not within a solid */
    VXSI_GROUP_BRANCHES = 128, /* over two faces meet at one of its edges */
    VXSI_GROUP_FIN = 256, /* a patch that stands on its shell, and is no part of its boundary */
    VXSI_GROUP_MIRRORED = 512, /* it is within a part of an assembly that stays inside out */
    VXSI_GROUP_TURNS = 1024,   /* these two say what is to be done with it */
    VXSI_GROUP_DROPS = 2048,
    VXSI_GROUP_TOUCHES = 4096, /* a patch that lies on another, within the solid */
    VXSI_GROUP_UPON = 8192,    /* some face lies on a larger patch */
    VXSI_GROUP_SEEN = 16384    /* and a line from there escapes the shell */
};

/* All sums are integers, so their order never matters. Zeroed memory is an empty group. */
typedef struct vxsi_group {
    uint64_t area, turned_area;     /* in units that make the whole mesh's 2^61 */
    uint64_t volume;                /* signed, of the cones from its first face */
    uint64_t facing[3];             /* signed: the sum of the faces' areas along their normals */
    uint64_t not_least[3], most[3]; /* its box, as ordered numbers */
    uint64_t rays, votes, odd_rays; /* of the lines through a patch; see orient.c */
    uint64_t escapes[2];            /* those that meet nothing before it, and behind */
    uint32_t not_depth;             /* the complement of how many solids are all around a shell */
    uint32_t first_face;
    uint32_t flags;
} vxsi_group;

typedef struct vxsi_group_view {
    const uint32_t *numbers; /* each face's group, or VXSI_NO_GROUP if it is collapsed */
    vxsi_group *groups;
} vxsi_group_view;

typedef struct vxsi_repair_view {
    vxsi_welded welded;
    double per_area; /* from voxels to the groups' units */
    vxsi_group_view patches, shells;
    uint8_t *turned; /* for each face: whether it is to look the other way than it was given */
} vxsi_repair_view;

/* For a face that is not collapsed. */
VXSI_FN vxsi_group *vxsi_group_of(const vxsi_group_view *view, uint64_t face)
{
    return view->groups + view->numbers[face];
}

VXSI_FN uint32_t vxsi_group_flags(const vxsi_group *group)
{
    return vxsi_atomic_load32(&group->flags);
}

VXSI_FN void vxsi_flag_group(vxsi_group *group, uint32_t flags)
{
    if ((vxsi_group_flags(group) & flags) != flags) {
        vxsi_atomic_or32(&group->flags, flags);
    }
}

VXSI_FN double vxsi_group_area(const vxsi_repair_view *mesh, const vxsi_group *group)
{
    return (double)group->area / mesh->per_area;
}

/* No face is more than 2^26 voxels from another, so the volumes fit too. */
#define VXSI_VOLUME_UNIT 0x1p26

VXSI_FN double vxsi_turned_share(const vxsi_group *group)
{
    return (double)group->turned_area / vxsi_max_double((double)group->area, 1);
}

VXSI_FN vxs_double3 vxsi_group_least(const vxsi_group *group)
{
    return vxs_double3_of(vxsi_unordered(~group->not_least[0]),
                          vxsi_unordered(~group->not_least[1]),
                          vxsi_unordered(~group->not_least[2]));
}

VXSI_FN vxs_double3 vxsi_group_most(const vxsi_group *group)
{
    return vxs_double3_of(vxsi_unordered(group->most[0]), vxsi_unordered(group->most[1]),
                          vxsi_unordered(group->most[2]));
}

VXSI_FN double vxsi_group_diagonal(const vxsi_group *group)
{
    return vxsi_length(vxsi_sub(vxsi_group_most(group), vxsi_group_least(group)));
}

VXSI_FN double vxsi_largest_component(vxs_double3 a)
{
    return vxsi_max_double(vxsi_max_double(a.x, a.y), a.z);
}

/* The most that one group's box reaches beyond another's. */
VXSI_FN double vxsi_group_excess(const vxsi_group *group, const vxsi_group *other)
{
    return vxsi_largest_component(
        vxsi_max3(vxsi_sub(vxsi_group_least(other), vxsi_group_least(group)),
                  vxsi_sub(vxsi_group_most(group), vxsi_group_most(other))));
}

/* 1 for a flat sheet, a half for a hemisphere, and 0 for a closed shell. */
VXSI_FN double vxsi_flatness(const vxsi_group *shell)
{
    vxs_double3 facing =
        vxs_double3_of((double)(int64_t)shell->facing[0], (double)(int64_t)shell->facing[1],
                       (double)(int64_t)shell->facing[2]);
    return vxsi_length(facing) / vxsi_max_double((double)shell->area, 1);
}

#define VXSI_SHEET_FLATNESS 0.6

/* Whether a shell is so flat and open that it has no outside of its own. */
VXSI_FN bool vxsi_is_sheet(const vxsi_group *shell)
{
    return vxsi_flatness(shell) > VXSI_SHEET_FLATNESS;
}

typedef struct vxsi_layers {
    int32_t before, behind;
    uint32_t coincident; /* another face that passes through the point, plus 1; or 0 */
} vxsi_layers;

/* For a team: the other faces of a shell that a line crosses, each way from a point of one face. */
VXSI_FN vxsi_layers vxsi_count_layers(const vxsi_bvh_view *bvh, const vxsi_group_view *shells,
                                      uint64_t face, vxs_double3 point, vxs_double3 way)
{
    double reach = vxsi_group_diagonal(vxsi_group_of(shells, face)) + 1;
    const vxsi_ray ray =
        vxsi_ray_of(vxsi_add_scaled(point, -reach, way), vxsi_scale(way, 2 * reach), 0);
    uint64_t counts = 0;
    uint32_t coincident = 0;
    VXSI_FOR_PIECES(piece, bvh, vxsi_ray_meets_box(&ray, boxes, box), {
        if (shells->numbers[piece->id.face] == shells->numbers[face]) {
            vxsi_hit hit = vxsi_hit_piece(bvh, piece, ray.from, ray.along);
            double ahead = (2 * hit.t - 1) * reach;
            bool coincides = hit.way && fabs(ahead) < VXSI_COINCIDENT;
            coincident = coincides && piece->id.face != face && piece->id.face >= coincident
                             ? piece->id.face + 1
                             : coincident;
            counts += !hit.way || coincides ? 0 : ahead > 0 ? 1 : (uint64_t)1 << 32;
        }
    });
    counts = vxsi_team_sum(counts);
    vxsi_layers layers = {(int32_t)(counts & INT32_MAX), (int32_t)(counts >> 32),
                          (uint32_t)vxsi_team_max(coincident)};
    return layers;
}

#endif
