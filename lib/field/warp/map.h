/* A warp says where each new voxel is sampled in a source, which may be a frustum. */
#ifndef VXSI_FIELD_WARP_MAP_H
#define VXSI_FIELD_WARP_MAP_H

#include "field/mapping.h"

/* A position this near a voxel's centre is on it, so that rounding gives no neighbour a weight. */
#define VXSI_WARP_SNAP 1e-5

/* The most source voxels that a frustum's filter reaches to each side. */
#define VXSI_WIDEST_TENT 16.0

/* A box of positions in an index space. */
typedef struct vxsi_bbox {
    double low[3], high[3];
} vxsi_bbox;

/* The affine map gives (x, y, k). A frustum divides x and y by its spread, the relative width of
 * its voxels at depth k. Then the shift is added. */
typedef struct vxsi_warp {
    vxsi_affine to_source;
    double shift[3];
    double spread, widening; /* at k = 0, and for each step of k */
    double least_spread;     /* keeps the apex away */
    double tents[2];         /* over the spread: the half-widths of a frustum's filter */
    double slack;            /* in voxels of both grids, for staggered channels */
    vxs_interpolation interpolation;
    bool tapers;
    /* For a scan: samples move to the nearest point of its box, and only new voxels in the target
     * are wanted. The others in their leaves are undefined. */
    bool is_bounded;
    vxsi_bbox bounds; /* kernels get infinite ones for any other grid */
    vxs_box target;
} vxsi_warp;

VXSI_FN vxsi_bbox vxsi_bbox_of_cube(vxs_coord origin, uint32_t side)
{
    double last = side - 1.0;
    vxsi_bbox bbox = {{(double)origin.x, (double)origin.y, (double)origin.z},
                      {origin.x + last, origin.y + last, origin.z + last}};
    return bbox;
}

VXSI_FN vxsi_bbox vxsi_bbox_mapped(const vxsi_affine *map, vxsi_bbox bbox, double margin)
{
    vxsi_bbox image;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        image.low[axis] = image.high[axis] = map->rows[axis][3];
        VXSI_UNROLL
        for (int k = 0; k < 3; k++) {
            double a = map->rows[axis][k] * (bbox.low[k] - margin);
            double b = map->rows[axis][k] * (bbox.high[k] + margin);
            image.low[axis] += vxsi_min_double(a, b);
            image.high[axis] += vxsi_max_double(a, b);
        }
    }
    return image;
}

/* Multiplies one axis by every positive factor between two. */
VXSI_FN void vxsi_bbox_stretch(vxsi_bbox *bbox, int axis, double first, double last)
{
    bbox->low[axis] = vxsi_min_double(bbox->low[axis] * first, bbox->low[axis] * last);
    bbox->high[axis] = vxsi_max_double(bbox->high[axis] * first, bbox->high[axis] * last);
}

VXSI_FN bool vxsi_bbox_in_range(vxsi_bbox bbox)
{
    bool within = true;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        within &= bbox.low[axis] > INT32_MIN - 1.0 && bbox.high[axis] < INT32_MAX + 1.0;
    }
    return within;
}

VXSI_FN bool vxsi_bbox_beyond_range(vxsi_bbox bbox)
{
    bool beyond = false;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        beyond |= bbox.high[axis] < INT32_MIN || bbox.low[axis] > INT32_MAX;
    }
    return beyond;
}

VXSI_FN int32_t vxsi_whole_in_range(double position)
{
    return (int32_t)floor(vxsi_min_double(vxsi_max_double(position, INT32_MIN), INT32_MAX));
}

/* The voxels at or below its corners, as far as there are any. */
VXSI_FN vxs_box vxsi_bbox_box(vxsi_bbox bbox, double margin)
{
    vxs_box box = {
        {vxsi_whole_in_range(bbox.low[0] - margin), vxsi_whole_in_range(bbox.low[1] - margin),
         vxsi_whole_in_range(bbox.low[2] - margin)},
        {vxsi_whole_in_range(bbox.high[0] + margin), vxsi_whole_in_range(bbox.high[1] + margin),
         vxsi_whole_in_range(bbox.high[2] + margin)}};
    return box;
}

VXSI_FN double vxsi_warp_spread(const vxsi_warp *warp, double k)
{
    return vxsi_max_double(warp->spread + k * warp->widening, warp->least_spread);
}

VXSI_FN double vxsi_warp_tent(const vxsi_warp *warp, int axis, double spread)
{
    return vxsi_min_double(vxsi_max_double(warp->tents[axis] / spread, 1), VXSI_WIDEST_TENT);
}

/* How many voxels to each side have a weight under a tent. */
VXSI_FN int32_t vxsi_tent_radius(double half_width)
{
    return (int32_t)(half_width - VXSI_WARP_SNAP);
}

VXSI_FN double vxsi_warp_bounded(const vxsi_warp *warp, int axis, double position)
{
    return vxsi_min_double(vxsi_max_double(position, warp->bounds.low[axis]),
                           warp->bounds.high[axis]);
}

/* The source's voxels that have a weight in the samples of a cube of new ones. */
VXSI_FN vxsi_bbox vxsi_warp_sources(const vxsi_warp *warp, vxs_coord origin, uint32_t side)
{
    vxsi_bbox bbox =
        vxsi_bbox_mapped(&warp->to_source, vxsi_bbox_of_cube(origin, side), warp->slack);
    double near = vxsi_warp_spread(warp, bbox.low[2]);
    double far = vxsi_warp_spread(warp, bbox.high[2]);
    bool nearest = warp->interpolation == VXS_INTERPOLATION_NEAREST;
    double below = nearest ? -0.5 : warp->interpolation == VXS_INTERPOLATION_TRIQUADRATIC ? 1 : 0;
    double above = nearest ? 0.5 + 2 * VXSI_WARP_SNAP : 1 - VXSI_WARP_SNAP / 2;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double margin = warp->slack;
        if (warp->tapers && axis < 2) {
            vxsi_bbox_stretch(&bbox, axis, 1 / near, 1 / far);
            margin += floor(vxsi_warp_tent(warp, axis, vxsi_min_double(near, far)));
        }
        double low = vxsi_warp_bounded(warp, axis, bbox.low[axis] + warp->shift[axis]);
        double high = vxsi_warp_bounded(warp, axis, bbox.high[axis] + warp->shift[axis]);
        bbox.low[axis] = floor(low - (margin + below - VXSI_WARP_SNAP / 2));
        bbox.high[axis] = floor(high + (margin + above));
    }
    return bbox;
}

/* Where a box of the source, grown by a margin, lies among the new voxels. */
VXSI_FN vxsi_bbox vxsi_warp_image(const vxsi_warp *warp, const vxsi_affine *from_source,
                                  vxsi_bbox bbox, double margin)
{
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        bbox.low[axis] -= warp->shift[axis] + margin;
        bbox.high[axis] -= warp->shift[axis] - margin;
    }
    if (warp->tapers) {
        double near = vxsi_warp_spread(warp, bbox.low[2]);
        double far = vxsi_warp_spread(warp, bbox.high[2]);
        vxsi_bbox_stretch(&bbox, 0, near, far);
        vxsi_bbox_stretch(&bbox, 1, near, far);
    }
    return vxsi_bbox_mapped(from_source, bbox, 0);
}

/* Where a new voxel is sampled, and the spread there. */
VXSI_FN vxs_double3 vxsi_warp_point(const vxsi_warp *warp, bool tapers, vxs_coord at,
                                    double *spread)
{
    double k = vxsi_mapped(&warp->to_source, 2, at, 0);
    *spread = tapers ? vxsi_warp_spread(warp, k) : 1;
    double x = vxsi_mapped(&warp->to_source, 0, at, 0) / *spread + warp->shift[0];
    double y = vxsi_mapped(&warp->to_source, 1, at, 0) / *spread + warp->shift[1];
    return vxs_double3_of(vxsi_warp_bounded(warp, 0, x), vxsi_warp_bounded(warp, 1, y),
                          vxsi_warp_bounded(warp, 2, k + warp->shift[2]));
}

/* Rounded down, this is the coordinate's voxel. */
VXSI_FN double vxsi_warp_biased(double coordinate, bool nearest)
{
    return coordinate + (nearest ? 0.5 + VXSI_WARP_SNAP : VXSI_WARP_SNAP);
}

VXSI_FN bool vxsi_warp_reaches(vxs_double3 at, bool nearest)
{
    double least = vxsi_min_double(at.x, vxsi_min_double(at.y, at.z));
    double greatest = vxsi_max_double(at.x, vxsi_max_double(at.y, at.z));
    return vxsi_warp_biased(least, nearest) >= INT32_MIN &&
           vxsi_warp_biased(greatest, nearest) < INT32_MAX + 1.0;
}

/* Splits a coordinate within the 32-bit range, as in a vxs_position. */
VXSI_FN float vxsi_warp_split(double coordinate, bool nearest, int32_t *voxel)
{
    double below = floor(vxsi_warp_biased(coordinate, nearest));
    float rest = (float)(coordinate - below);
    *voxel = (int32_t)below;
    return nearest || rest < (float)VXSI_WARP_SNAP ? 0 : rest;
}

VXSI_FN vxs_position vxsi_warp_position(vxs_double3 at, bool nearest)
{
    vxs_position position;
    position.offset.x = vxsi_warp_split(at.x, nearest, &position.voxel.x);
    position.offset.y = vxsi_warp_split(at.y, nearest, &position.voxel.y);
    position.offset.z = vxsi_warp_split(at.z, nearest, &position.voxel.z);
    return position;
}

#endif
