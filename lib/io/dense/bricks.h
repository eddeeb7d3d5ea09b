/* A volume cut into bricks of 8^3 cells, and a brick's values turned into leaves. A voxel is active
 * if any channel differs from the background by more than the tolerance. */
#ifndef VXSI_IO_DENSE_BRICKS_H
#define VXSI_IO_DENSE_BRICKS_H

#include "io/dense/loose_leaf.h"
#include "io/dense/volume.h"
#include "ops/topology/clip_box.h"

enum { VXSI_MOST_BRICK_CELLS = 128 };

/* Axes go from the file's fastest to its slowest, and so do the numbers of bricks and cells. */
typedef struct vxsi_bricking {
    const vxsi_dense_volume *volume;
    const vxs_grid_desc *desc; /* with every field filled in */
    double tolerance;
    bool x_fastest;             /* otherwise z is */
    const vxsi_clip_box *reach; /* if not NULL, cells beyond it are left out */

    uint32_t cells[3];  /* in a brick */
    uint64_t bricks[3]; /* in the volume */
} vxsi_bricking;

/* Fills in the cells and bricks. */
void vxsi_cut_into_bricks(vxsi_bricking *self);

/* Whether the reach includes any of some planes. */
bool vxsi_wants_planes(const vxsi_bricking *self, uint64_t first, uint64_t end);

typedef struct vxsi_brick {
    uint64_t occupied[VXSI_MOST_BRICK_CELLS / 64]; /* the cells with an active voxel */
    uint64_t rounded;                              /* values that the grid's type cannot hold */
} vxsi_brick;

static inline uint32_t vxsi_brick_leaf_count(const vxsi_brick *brick)
{
    return vxsi_popcount(brick->occupied[0]) + vxsi_popcount(brick->occupied[1]);
}

/* The origins of its occupied cells, in order. */
void vxsi_brick_origins(const vxsi_bricking *self, uint64_t number, const vxsi_brick *brick,
                        vxs_coord *origins);

typedef enum vxsi_brick_pass {
    VXSI_FIND_CELLS = 1, /* alone, it stops reading once all are occupied */
    VXSI_PACK_CELLS = 2  /* makes a loose leaf of each occupied cell */
} vxsi_brick_pass;

/* Runs on any thread. The scratch has room for the brick's values. */
vxs_status vxsi_read_brick(const vxsi_bricking *self, uint64_t number, uint32_t passes,
                           uint8_t *scratch, vxsi_brick *brick, uint8_t *leaves);

#endif
