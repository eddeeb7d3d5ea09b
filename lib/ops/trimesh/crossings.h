/* Where faces cross the columns of a cube of samples. The tests are exact, so no column slips
 * between two faces, and the count of faces above a sample jumps just where the boundary's part of
 * the winding number does. */
#ifndef VXSI_OPS_TRIMESH_CROSSINGS_H
#define VXSI_OPS_TRIMESH_CROSSINGS_H

#include "geometry/bvh_walk.h"
#include "ops/trimesh/samples.h"

#define VXSI_NO_CEILING 0x1p40

/* The first and the last column along an axis that are within a box. */
typedef struct vxsi_columns {
    float first, last;
} vxsi_columns;

typedef struct vxsi_beam {
    float corner[3];
    float ceiling, per_spacing, last;
} vxsi_beam;

VXSI_FN vxsi_columns vxsi_columns_in(const vxsi_beam *beam, const vxsi_boxes *boxes, int axis,
                                     uint32_t box)
{
    vxsi_columns columns = {
        vxsi_max(ceilf((boxes->least[axis][box] - beam->corner[axis]) * beam->per_spacing), 0),
        vxsi_min(floorf((boxes->most[axis][box] - beam->corner[axis]) * beam->per_spacing),
                 beam->last)};
    return columns;
}

VXSI_FN bool vxsi_beam_overlaps(const vxsi_beam *beam, const vxsi_boxes *boxes, uint32_t box)
{
    vxsi_columns x = vxsi_columns_in(beam, boxes, 0, box);
    vxsi_columns y = vxsi_columns_in(beam, boxes, 1, box);
    return (x.first <= x.last) & (y.first <= y.last) & (boxes->most[2][box] >= beam->corner[2]) &
           (boxes->least[2][box] <= beam->ceiling);
}

typedef struct vxsi_crossing {
    vxs_double3 point;
    float sign; /* 1 if the face looks up, -1 if down, and 0 if the column misses it */
} vxsi_crossing;

VXSI_FN vxsi_crossing vxsi_cross_column(const vxsi_face *face, double x, double y)
{
    vxs_double3 a = face->corners[0];
    vxs_double3 b = face->corners[1];
    vxs_double3 c = face->corners[2];
    double at_a = vxsi_orientation(b.x - x, b.y - y, c.x - x, c.y - y);
    double at_b = vxsi_orientation(c.x - x, c.y - y, a.x - x, a.y - y);
    double at_c = vxsi_orientation(a.x - x, a.y - y, b.x - x, b.y - y);
    vxsi_crossing crossing = {{x, y, 0}, 0};
    if (((at_a < 0) == (at_b < 0)) & ((at_a < 0) == (at_c < 0))) {
        crossing.point.z = a.z + (at_b * (b.z - a.z) + at_c * (c.z - a.z)) / (at_a + at_b + at_c);
        crossing.sign = at_a < 0 ? -1.0F : 1.0F;
    }
    return crossing;
}

VXSI_FN void vxsi_cross_piece(const vxsi_face_piece *piece, vxsi_face face, vxsi_columns x,
                              vxsi_columns y, const vxsi_samples *samples, double ceiling,
                              float *steps)
{
    uint32_t rows = (uint32_t)(y.last - y.first) + 1;
    VXSI_TEAM_FOR (i, ((uint32_t)(x.last - x.first) + 1) * rows) {
        uint32_t row = (uint32_t)x.first + i / rows;
        uint32_t column = (uint32_t)y.first + i % rows;
        vxsi_crossing at = vxsi_cross_column(&face, samples->first.x + row * samples->spacing,
                                             samples->first.y + column * samples->spacing);
        if (at.sign != 0 && at.point.z > samples->first.z && at.point.z <= ceiling &&
            (piece->is_whole || vxsi_piece_owns(piece->id, face, at.point))) {
            double under = ceil((at.point.z - samples->first.z) / samples->spacing);
            steps[(row * 8 + column) * 8 + (uint32_t)vxsi_min_double(under, 8) - 1] += at.sign;
        }
    }
    vxsi_team_sync();
}

/* The signed count of faces from each sample up to the next, or from the last up to the ceiling. */
VXSI_FN void vxsi_find_crossings(const vxsi_bvh_view *bvh, const vxsi_samples *samples,
                                 double ceiling, float *steps)
{
    vxsi_beam beam = {{(float)samples->first.x, (float)samples->first.y, (float)samples->first.z},
                      (float)ceiling,
                      (float)(1 / samples->spacing),
                      7};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        steps[i] = 0;
    }
    vxsi_team_sync();
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_beam_overlaps(&beam, boxes, i));
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            uint32_t box = vxsi_lowest_bit(left);
            const vxsi_face_piece *piece = bvh->pieces + vxsi_walk_primitive(&walk, box);
            vxsi_cross_piece(piece, bvh->faces[piece->id.face],
                             vxsi_columns_in(&beam, boxes, 0, box),
                             vxsi_columns_in(&beam, boxes, 1, box), samples, ceiling, steps);
        }
    }
}

#endif
