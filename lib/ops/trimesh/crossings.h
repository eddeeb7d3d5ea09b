/* Counting the faces that rays up the z axis cross. */
#ifndef VXSI_OPS_TRIMESH_CROSSINGS_H
#define VXSI_OPS_TRIMESH_CROSSINGS_H

#include "geometry/bvh_walk.h"

/* A cube of points, z fastest. */
typedef struct vxsi_samples {
    vxs_double3 first;
    double spacing; /* a power of two */
    uint32_t side;
} vxsi_samples;

/* They are moved off the snapped positions, so that no ray meets a vertex. */
VXSI_FN vxsi_samples vxsi_samples_from(vxs_double3 first, double spacing, uint32_t side)
{
    vxsi_samples samples = {
        vxsi_add_scaled(first, VXSI_SNAP, vxs_double3_of(0x1.3p-5, 0x1.bp-6, 0x1.1p-6)), spacing,
        side};
    return samples;
}

/* The first and the last column along an axis that are within a box. */
typedef struct vxsi_columns {
    float first, last;
} vxsi_columns;

typedef struct vxsi_beam {
    float corner[3];
    float per_spacing, last;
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

VXSI_FN bool vxsi_beam_meets(const vxsi_beam *beam, const vxsi_boxes *boxes, uint32_t box)
{
    vxsi_columns x = vxsi_columns_in(beam, boxes, 0, box);
    vxsi_columns y = vxsi_columns_in(beam, boxes, 1, box);
    return (x.first <= x.last) & (y.first <= y.last) & (boxes->most[2][box] >= beam->corner[2]);
}

/* Counts a piece for each sample of a column that is below it. */
VXSI_FN void vxsi_cross_column(const vxsi_face_piece *piece, const vxsi_face *face,
                               const vxsi_samples *samples, uint32_t column_x, uint32_t column_y,
                               float *counts)
{
    double x = samples->first.x + column_x * samples->spacing;
    double y = samples->first.y + column_y * samples->spacing;
    vxs_double3 a = face->corners[0];
    vxs_double3 b = face->corners[1];
    vxs_double3 c = face->corners[2];
    double at_a = vxsi_orientation(b.x - x, b.y - y, c.x - x, c.y - y);
    double at_b = vxsi_orientation(c.x - x, c.y - y, a.x - x, a.y - y);
    double at_c = vxsi_orientation(a.x - x, a.y - y, b.x - x, b.y - y);
    if (((at_a < 0) != (at_b < 0)) | ((at_a < 0) != (at_c < 0))) {
        return;
    }
    double z = a.z + (at_b * (b.z - a.z) + at_c * (c.z - a.z)) / (at_a + at_b + at_c);
    if (piece->is_whole || vxsi_piece_owns(piece->id, *face, vxs_double3_of(x, y, z))) {
        float *column = counts + (size_t)(column_x * samples->side + column_y) * samples->side;
        for (uint32_t k = 0; k < samples->side; k++) {
            column[k] += samples->first.z + k * samples->spacing >= z ? 0.0F
                         : at_a < 0                                   ? -1.0F
                                                                      : 1.0F;
        }
    }
}

/* The signed count of faces above each sample. The tests are exact, so no ray slips between two
 * faces, and the count jumps just where the rim's curtains do. */
VXSI_FN void vxsi_count_crossings(const vxsi_bvh_view *tree, const vxsi_samples *samples,
                                  float *counts)
{
    vxsi_beam beam = {{(float)samples->first.x, (float)samples->first.y, (float)samples->first.z},
                      (float)(1 / samples->spacing),
                      (float)(samples->side - 1)};
    VXSI_TEAM_FOR (i, samples->side * samples->side * samples->side) {
        counts[i] = 0;
    }
    vxsi_team_sync();
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(tree); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(tree, &walk);
        VXSI_VOTE(hits, i, vxsi_beam_meets(&beam, boxes, i));
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            uint32_t box = vxsi_lowest_bit(left);
            const vxsi_face_piece *piece = tree->pieces + vxsi_walk_piece(&walk, box);
            vxsi_columns x = vxsi_columns_in(&beam, boxes, 0, box);
            vxsi_columns y = vxsi_columns_in(&beam, boxes, 1, box);
            uint32_t rows = (uint32_t)(y.last - y.first) + 1;
            VXSI_TEAM_FOR (i, ((uint32_t)(x.last - x.first) + 1) * rows) {
                vxsi_cross_column(piece, tree->faces + piece->id.face, samples,
                                  (uint32_t)x.first + i / rows, (uint32_t)y.first + i % rows,
                                  counts);
            }
            vxsi_team_sync();
        }
    }
}

#endif
