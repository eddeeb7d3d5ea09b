/* Which of a level set's values survive when its distances are recomputed. */
#ifndef VXSI_FIELD_DISTANCE_INTERFACE_H
#define VXSI_FIELD_DISTANCE_INTERFACE_H

#include "kernel/math.h"

#include <float.h>

/* For one leaf, a bit for each voxel. */
typedef struct vxsi_interface {
    uint32_t voxels[16];  /* those beside a change of sign */
    uint32_t pinned[16];  /* those near a sharp feature whose values are known to be distances */
    uint32_t creased[16]; /* those beside the surface that are at a crease */
    uint32_t doubted[16]; /* those whose values may be short: they measure the plane of a face
                           * beyond its end, or a surface that has gone */
} vxsi_interface;

/* The magnitude of a voxel that has changed sides, until it is measured again. */
#define VXSI_UNKNOWN_DISTANCE FLT_MAX

/* In voxels: a value this near the computed distance is taken to be the more accurate of the two.
 * The sites along a sharp feature have gaps and overhangs, so a value may differ from the distance
 * to them by more, and they describe it less well than the voxels that touch it. */
#define VXSI_KEEP_TOLERANCE 0.04F
#define VXSI_GAP_TOLERANCE 0.16F
#define VXSI_PINNED_TOLERANCE 0.25F

#endif
