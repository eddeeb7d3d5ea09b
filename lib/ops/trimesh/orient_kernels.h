/* Kernels that drop duplicate faces, and flip faces to agree with their neighbours. */
#ifndef VXSI_OPS_TRIMESH_ORIENT_KERNELS_H
#define VXSI_OPS_TRIMESH_ORIENT_KERNELS_H

#include "kernel/union_find.h"
#include "ops/trimesh/connect_kernels.h"

/* A triangle's corners from the least on. Unless the side matters, the other two are in order. */
typedef struct vxsi_face_key {
    uint32_t first, second, third;
} vxsi_face_key;

VXSI_FN vxsi_face_key vxsi_face_key_of(const uint32_t *corners, uint64_t triangle, bool either_side)
{
    const uint32_t *own = corners + 3 * triangle;
    int least = own[0] < own[1] ? (own[0] < own[2] ? 0 : 2) : (own[1] < own[2] ? 1 : 2);
    uint32_t second = own[(least + 1) % 3];
    uint32_t third = own[(least + 2) % 3];
    bool swapped = either_side && second > third;
    vxsi_face_key key = {own[least], swapped ? third : second, swapped ? second : third};
    return key;
}

typedef struct vxsi_hash_faces_args {
    const uint32_t *corners;
    bool either_side;
    uint32_t *table; /* the complement of the first triangle with a key, or 0 */
    uint32_t last_slot;
    uint32_t *slots;
} vxsi_hash_faces_args;

VXSI_ITEM_KERNEL(hash_faces, const vxsi_hash_faces_args *args, uint64_t triangle)
{
    vxsi_face_key key = vxsi_face_key_of(args->corners, triangle, args->either_side);
    uint32_t slot =
        (uint32_t)vxsi_hash64(vxsi_hash64((uint64_t)key.first << 32 | key.second) + key.third);
    for (;; slot++) {
        uint32_t *entry = args->table + (slot & args->last_slot);
        uint32_t held = vxsi_atomic_cas32(entry, 0, ~(uint32_t)triangle);
        vxsi_face_key other =
            held ? vxsi_face_key_of(args->corners, ~held, args->either_side) : key;
        if (other.first == key.first && other.second == key.second && other.third == key.third) {
            vxsi_atomic_max32(entry, ~(uint32_t)triangle);
            args->slots[triangle] = slot & args->last_slot;
            return;
        }
    }
}

enum { VXSI_DUPLICATES, VXSI_ORIGINALS, VXSI_DUPLICATE_SUMS };

typedef struct vxsi_drop_duplicates_args {
    vxsi_totals totals;
    const uint32_t *table, *slots;
    uint32_t *corners;
} vxsi_drop_duplicates_args;

VXSI_ITEM_KERNEL(drop_duplicates, const vxsi_drop_duplicates_args *args, uint64_t triangle)
{
    uint32_t *corners = args->corners + 3 * triangle;
    bool duplicate = ~args->table[args->slots[triangle]] != triangle;
    vxsi_total_add(&args->totals, triangle, duplicate ? VXSI_DUPLICATES : VXSI_ORIGINALS,
                   corners[0] != corners[1]);
    if (duplicate) {
        corners[1] = corners[2] = corners[0];
    }
}

/* Member 2 t is triangle t as it is, and 2 t + 1 is it flipped. A connected surface then makes two
 * sets, one for each orientation; or one, if it is non-orientable like a Moebius strip. */
typedef struct vxsi_join_faces_args {
    vxsi_edges edges;
    uint32_t *links;
} vxsi_join_faces_args;

VXSI_ITEM_KERNEL(join_faces, const vxsi_join_faces_args *args, uint64_t side)
{
    uint64_t tally = vxsi_tally_of(&args->edges, side);
    uint32_t other = (uint32_t)(tally >> 32) - (uint32_t)side;
    if (vxsi_sides_up(tally) + vxsi_sides_down(tally) == 2 && other < side) {
        uint32_t misoriented = vxsi_sides_up(tally) != 1;
        vxsi_join_sets(args->links, (uint32_t)side / 3 * 2, other / 3 * 2 + misoriented);
        vxsi_join_sets(args->links, (uint32_t)side / 3 * 2 + 1, other / 3 * 2 + 1 - misoriented);
    }
}

typedef struct vxsi_weigh_faces_args {
    vxsi_welded welded;
    uint32_t *links;
    uint64_t *weights; /* of each set: the area that already faces its way */
    double per_area;
} vxsi_weigh_faces_args;

VXSI_ITEM_KERNEL(weigh_faces, const vxsi_weigh_faces_args *args, uint64_t triangle)
{
    double weight = vxsi_face_area(vxsi_welded_face(&args->welded, triangle)) * args->per_area;
    vxsi_atomic_add(args->weights + vxsi_find_set(args->links, 2 * (uint32_t)triangle),
                    (uint64_t)weight);
}

typedef struct vxsi_weigh_shells_args {
    vxsi_welded welded;
    vxsi_edges edges;
    uint32_t *links;
    uint64_t *weights;
    double per_volume;
} vxsi_weigh_shells_args;

/* For faces that agree. The heavier set is that in which the shell's signed volume is positive:
 * cones of positive volume weigh for keeping it, and the others for flipping it. If the shell is
 * not closed, the top bit keeps it as it is. */
VXSI_ITEM_KERNEL(weigh_shells, const vxsi_weigh_shells_args *args, uint64_t triangle)
{
    uint32_t kept = vxsi_find_set(args->links, 2 * (uint32_t)triangle);
    uint32_t flipped = vxsi_find_set(args->links, 2 * (uint32_t)triangle + 1);
    vxsi_face face = vxsi_welded_face(&args->welded, triangle);
    vxs_double3 apex = args->welded.points[args->welded.corners[(uint64_t)kept / 2 * 3]];
    double volume =
        vxsi_dot(vxsi_face_normal(face), vxsi_sub(face.corners[0], apex)) * args->per_volume;
    vxsi_atomic_add(args->weights + (volume > 0 ? kept : flipped), (uint64_t)fabs(volume));
    for (uint64_t side = 3 * triangle; side < 3 * triangle + 3; side++) {
        uint64_t tally = vxsi_tally_of(&args->edges, side);
        if (vxsi_sides_up(tally) != 1 || vxsi_sides_down(tally) != 1) {
            vxsi_set_bits(args->weights + kept, (uint64_t)1 << 63);
        }
    }
}

typedef struct vxsi_flip_faces_args {
    vxsi_totals totals;
    uint32_t *links;
    const uint64_t *weights;
    uint32_t *corners;
} vxsi_flip_faces_args;

VXSI_ITEM_KERNEL(flip_faces, const vxsi_flip_faces_args *args, uint64_t triangle)
{
    uint32_t kept = vxsi_find_set(args->links, 2 * (uint32_t)triangle);
    uint32_t flipped = vxsi_find_set(args->links, 2 * (uint32_t)triangle + 1);
    if (args->weights[flipped] == args->weights[kept]
            ? flipped < kept
            : args->weights[flipped] > args->weights[kept]) {
        uint32_t *corners = args->corners + 3 * triangle;
        uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
        vxsi_total_add(&args->totals, triangle, 0, 1);
    }
}

#endif
