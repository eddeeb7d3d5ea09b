/* The exact distance to simple solids, in voxels. */
#ifndef VXSI_OPS_LEVELSET_SHAPES_KERNELS_H
#define VXSI_OPS_LEVELSET_SHAPES_KERNELS_H

#include "grid/stage_slots.h"
#include "kernel/math.h"
#include "kernel/team.h"

/* A sphere is a capsule of length 0. */
typedef enum vxsi_solid_kind { VXSI_CAPSULE, VXSI_CONE, VXSI_CUBOID, VXSI_TORUS } vxsi_solid_kind;

typedef struct vxsi_solid {
    vxsi_solid_kind kind;
    double centre[3]; /* for a capsule or a cone, one end */
    double extent[3]; /* to the other end, or to a corner; for a torus, the ring's radius first */
    double per_length_squared;
    double radius;
    double far_radius, length; /* of a cone */
    double band;
} vxsi_solid;

VXSI_FN double vxsi_norm(double x, double y, double z)
{
    return sqrt(x * x + y * y + z * z);
}

/* In the plane through the axis, where the cone is a trapezium. */
VXSI_FN double vxsi_cone_distance(const vxsi_solid *solid, double out, double up)
{
    double flare = solid->far_radius - solid->radius, length = solid->length;
    double past_end = fabs(up - length / 2) - length / 2;
    double past_rim =
        vxsi_max_double(out - (up < length / 2 ? solid->radius : solid->far_radius), 0);
    out -= solid->radius;
    double along = (out * flare + up * length) / (flare * flare + length * length);
    along = vxsi_min_double(vxsi_max_double(along, 0), 1);
    double x = out - along * flare, y = up - along * length;
    double distance =
        sqrt(vxsi_min_double(x * x + y * y, past_end * past_end + past_rim * past_rim));
    return vxsi_max_double(past_end, out * length - up * flare) < 0 ? -distance : distance;
}

/* At a point some way up the diagonal from a coordinate. */
VXSI_FN double vxsi_solid_distance(const vxsi_solid *solid, vxsi_solid_kind kind, vxs_coord at,
                                   double shift)
{
    const double *extent = solid->extent;
    double x = at.x + shift - solid->centre[0];
    double y = at.y + shift - solid->centre[1];
    double z = at.z + shift - solid->centre[2];
    if (kind == VXSI_TORUS) {
        return vxsi_norm(vxsi_norm(x, 0, z) - extent[0], y, 0) - solid->radius;
    }
    if (kind == VXSI_CUBOID) {
        x = fabs(x) - extent[0];
        y = fabs(y) - extent[1];
        z = fabs(z) - extent[2];
        return vxsi_norm(vxsi_max_double(x, 0), vxsi_max_double(y, 0), vxsi_max_double(z, 0)) +
               vxsi_min_double(vxsi_max_double(x, vxsi_max_double(y, z)), 0);
    }
    double along = (x * extent[0] + y * extent[1] + z * extent[2]) * solid->per_length_squared;
    along = kind == VXSI_CONE ? along : vxsi_min_double(vxsi_max_double(along, 0), 1);
    double out = vxsi_norm(x - along * extent[0], y - along * extent[1], z - along * extent[2]);
    return kind == VXSI_CONE ? vxsi_cone_distance(solid, out, along * solid->length)
                             : out - solid->radius;
}

typedef struct vxsi_mark_solid_args {
    vxsi_stage_slots slots;
    vxsi_solid solid;
    vxsi_lattice in_box; /* the slots around the solid */
    uint64_t by_box;     /* whether only those are the items */
} vxsi_mark_solid_args;

/* An item is a slot. It needs a child if the band may reach its bounding ball. */
VXSI_ITEM_KERNEL(mark_solid, const vxsi_mark_solid_args *args, uint64_t item)
{
    uint64_t slot = args->slots.first + item;
    vxs_coord origin = args->by_box ? vxsi_lattice_point(&args->in_box, slot)
                                    : vxsi_stage_origin(&args->slots, slot);
    double half_side = ((1 << vxsi_slot_shift(args->slots.marks.level)) - 1) * 0.5;
    double distance = vxsi_solid_distance(&args->solid, args->solid.kind, origin, half_side);
    double reach = args->solid.band + half_side * 1.7321;
    if (distance > reach) {
        return;
    }
    uint32_t mark = distance < -reach ? VXSI_MARK_INSIDE : VXSI_MARK_CHILD;
    if (args->by_box) {
        vxsi_mark(&args->slots.marks, origin, mark);
    } else {
        vxsi_stage_mark(&args->slots, slot, mark);
    }
}

typedef struct vxsi_fill_solid_args {
    vxsi_solid solid;
    double voxel_size;
    const vxs_coord *origins;
    float *leaves;
} vxsi_fill_solid_args;

VXSI_FN void vxsi_fill_solid_leaf(const vxsi_fill_solid_args *args, uint64_t leaf,
                                  vxsi_solid_kind kind)
{
    vxs_coord origin = args->origins[leaf];
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        values[i] =
            (float)(vxsi_solid_distance(&args->solid, kind, vxsi_voxel_coord(origin, i), 0) *
                    args->voxel_size);
    }
}

/* One loop for each kind, so that none has a branch in it. */
VXSI_TEAM_KERNEL(fill_solid, const vxsi_fill_solid_args *args, uint64_t leaf)
{
    if (args->solid.kind == VXSI_TORUS) {
        vxsi_fill_solid_leaf(args, leaf, VXSI_TORUS);
    } else if (args->solid.kind == VXSI_CUBOID) {
        vxsi_fill_solid_leaf(args, leaf, VXSI_CUBOID);
    } else if (args->solid.kind == VXSI_CONE) {
        vxsi_fill_solid_leaf(args, leaf, VXSI_CONE);
    } else {
        vxsi_fill_solid_leaf(args, leaf, VXSI_CAPSULE);
    }
}

#endif
