/* Making one vertex of equal positions, numbered in order of first use. */
#ifndef VXSI_IO_TRIMESH_WELD_H
#define VXSI_IO_TRIMESH_WELD_H

#include "io/trimesh/soup.h"

typedef struct vxsi_weld_vertex {
    double position[3];
    uint32_t *slot; /* in the whole file's table */
} vxsi_weld_vertex;

/* The distinct positions of one piece, with a hash table of their numbers from 1. */
typedef struct vxsi_weld {
    vxsi_weld_vertex *vertices;
    uint64_t count, room;
    uint32_t *slots;
    int slot_bits;
} vxsi_weld;

/* The seed is an address, which differs from run to run, so no file can be made to crowd a few
 * slots. The high bits are the best. */
static inline uint64_t vxsi_hash_position(const void *seed, const double position[3])
{
    uint64_t hash = (uintptr_t)seed;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t bits = 0;
        memcpy(&bits, &(double){position[axis] + 0.0}, sizeof bits); /* -0 equals 0 */
        hash ^= bits;
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    }
    return hash;
}

static inline bool vxsi_same_position(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* The position's number in its piece. There must be room for one more. */
static inline uint32_t vxsi_weld_corner(vxsi_weld *weld, const double position[3])
{
    uint64_t last = (UINT64_C(1) << weld->slot_bits) - 1;
    uint64_t i = vxsi_hash_position(weld->slots, position) >> (64 - weld->slot_bits);
    for (; weld->slots[i]; i = (i + 1) & last) {
        if (vxsi_same_position(weld->vertices[weld->slots[i] - 1].position, position)) {
            return weld->slots[i] - 1;
        }
    }
    memcpy(weld->vertices[weld->count].position, position, 3 * sizeof(double));
    weld->slots[i] = (uint32_t)++weld->count;
    return weld->slots[i] - 1;
}

/* Joins the pieces of a batch to each other, and to the soup's vertices so far. */
typedef struct vxsi_welder {
    vxsi_soup *soup;
    uint64_t batch, room; /* pieces, and vertices for each */
    uint64_t first;       /* the batch's first piece */
    vxsi_weld_vertex *vertices;
    struct vxsi_welded_piece *pieces;
    uint64_t capacity; /* of the soup's positions */
    uint32_t *slots;
    uint64_t slot_count;
} vxsi_welder;

/* Free the welder even after a failure. */
vxs_status vxsi_welder_create(vxsi_welder *welder, vxsi_soup *soup, uint64_t batch);
void vxsi_welder_free(vxsi_welder *welder);

/* These run on any thread, before and after a piece is read. Its corners lie at triangles. */
vxs_status vxsi_welder_begin_piece(const vxsi_welder *welder, uint64_t piece, vxsi_bytes *table,
                                   vxsi_weld *weld);
void vxsi_welder_end_piece(const vxsi_welder *welder, uint64_t piece, const vxsi_weld *weld,
                           uint32_t *triangles);

/* Adds the new vertices of the batch's count pieces to the soup, and renumbers their corners. */
vxs_status vxsi_welder_end_batch(vxsi_welder *welder, uint64_t count);

#endif
