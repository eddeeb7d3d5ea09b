/* Chooses a mesh's origin, and finds how precisely 32-bit floats can place its vertices from there.
 * Vertices keep that far from the ends of their edges, so rounding never merges two or flattens a
 * triangle. */
#include "base/transform.h"
#include "ops/meshing/meshing.h"

#include <float.h>

/* Rounding moves a point by up to 0.87 gaps between floats, so two by 1.73, and a cube's vertices
 * are at least 0.7 of their margin from a line through two others. */
static const double ULPS_OF_PRECISION = 3;

/* In voxels. Keeps tiny triangles within reach of tools that weld with a tolerance. */
static const double LEAST_MARGIN = 0x1p-10;

/* In voxels. If the precision or the margin is worse than fine, the origin moves to the middle of
 * the surface. */
static const double FINE_PRECISION = 1.0 / 256;
static const double FINE_MARGIN = 1.0 / 64;
static const double COARSEST_PRECISION = 0.5;

static vxsi_world_map map_of(const vxs_transform *transform)
{
    vxsi_world_map map = {0};
    vxs_transform affine = *transform;
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        const double *min = transform->frustum.min;
        const double *max = transform->frustum.max;
        map.middle = vxs_double3_of((min[0] + max[0]) / 2, (min[1] + max[1]) / 2, min[2]);
        map.growth = (1 / transform->frustum.taper - 1) / (max[2] - min[2]);
        for (int row = 0; row < 3; row++) {
            affine.matrix[row][0] /= max[0] - min[0];
            affine.matrix[row][1] /= max[0] - min[0];
            affine.matrix[row][2] *= transform->frustum.depth / (max[2] - min[2]);
        }
    }
    double inverse[3][4];
    map.mirrors = vxsi_transform_invert(&affine, inverse) < 0;
    for (int column = 0; column < 4; column++) {
        *(column < 3 ? &map.axes[column] : &map.shift) = vxs_double3_of(
            affine.matrix[0][column], affine.matrix[1][column], affine.matrix[2][column]);
    }
    for (int row = 0; row < 3; row++) {
        map.duals[row] = vxs_double3_of(inverse[row][0], inverse[row][1], inverse[row][2]);
    }
    return map;
}

static vxs_double3 corner_of(const vxsi_bounds *bounds, int corner)
{
    return vxs_double3_of((corner & 4 ? bounds->max : bounds->min)[0],
                          (corner & 2 ? bounds->max : bounds->min)[1],
                          (corner & 1 ? bounds->max : bounds->min)[2]);
}

static vxsi_bounds positions_within(const vxsi_world_map *map, const vxsi_bounds *voxels)
{
    vxsi_bounds bounds = {{DBL_MAX, DBL_MAX, DBL_MAX}, {-DBL_MAX, -DBL_MAX, -DBL_MAX}};
    for (int corner = 0; corner < 8; corner++) {
        vxs_double3 position = vxsi_world_position(map, corner_of(voxels, corner));
        for (int axis = 0; axis < 3; axis++) {
            bounds.min[axis] = VXSI_MIN(bounds.min[axis], vxsi_component(position, axis));
            bounds.max[axis] = VXSI_MAX(bounds.max[axis], vxsi_component(position, axis));
        }
    }
    return bounds;
}

/* At least the most voxels that a unit of length covers, and exact for square corners. */
static double voxels_in_unit(const vxsi_world_map *map, const vxsi_bounds *voxels)
{
    double most = 0;
    for (int corner = 0; corner < 8; corner++) {
        vxs_double3 at = corner_of(voxels, corner);
        for (int axis = 0; axis < 3; axis++) {
            vxs_double3 slope = vxsi_world_gradient(map, at, vxsi_axis_vector(axis, 1));
            double sum = 0;
            for (int other = 0; other < 3; other++) {
                sum +=
                    fabs(vxsi_dot(slope, vxsi_world_gradient(map, at, vxsi_axis_vector(other, 1))));
            }
            most = VXSI_MAX(most, sum);
        }
    }
    return sqrt(most);
}

/* Along the world's axes, rounding only slides crossings along their edges. Otherwise it also tilts
 * a side as short as the margin, by up to 0.56 of the precision over the margin. The triangles on
 * that side may open by as little as the margin, and must not be tilted through each other. */
static double margin_of(const vxsi_world_map *map)
{
    int terms = 0;
    for (int i = 0; i < 9; i++) {
        terms += vxsi_component(map->axes[i / 3], i % 3) != 0;
    }
    bool oblique = terms > 3 || map->growth != 0;
    double margin = oblique ? 0.75 * sqrt(map->precision) : map->precision;
    return VXSI_MIN(VXSI_MAX(margin, LEAST_MARGIN), 0.5);
}

static vxsi_world_map seen_from(vxsi_world_map map, const double origin[3],
                                const vxsi_bounds *voxels)
{
    map.shift = vxsi_sub(map.shift, vxs_double3_of(origin[0], origin[1], origin[2]));
    vxsi_bounds with_features = *voxels;
    for (int axis = 0; axis < 3; axis++) {
        with_features.min[axis] -= VXSI_FEATURE_REACH;
        with_features.max[axis] += VXSI_FEATURE_REACH;
    }
    vxsi_bounds bounds = positions_within(&map, &with_features);
    double reach = FLT_MIN;
    for (int axis = 0; axis < 3; axis++) {
        reach = VXSI_MAX(reach, VXSI_MAX(-bounds.min[axis], bounds.max[axis]));
    }
    map.ulp = reach < (double)FLT_MAX ? ldexp(FLT_EPSILON, ilogb(reach)) : HUGE_VAL;
    map.precision = ULPS_OF_PRECISION * map.ulp * voxels_in_unit(&map, voxels);
    map.margin = margin_of(&map);
    return map;
}

vxs_status vxsi_world_map_fit(const vxs_transform *transform, const vxsi_bounds *voxels,
                              vxsi_world_map *map, double origin[3])
{
    vxsi_world_map whole = map_of(transform);
    VXSI_REQUIRE(vxsi_world_spread(&whole, corner_of(voxels, 0)) > 0 &&
                     vxsi_world_spread(&whole, corner_of(voxels, 7)) > 0,
                 "the surface reaches the frustum's apex, where voxels have no width");
    vxsi_bounds world = positions_within(&whole, voxels);
    vxsi_choose_origin(&world, origin);
    *map = seen_from(whole, origin, voxels);
    if (map->precision > FINE_PRECISION || map->margin > FINE_MARGIN) {
        for (int axis = 0; axis < 3; axis++) {
            origin[axis] = world.min[axis] / 2 + world.max[axis] / 2;
        }
        *map = seen_from(whole, origin, voxels);
    }
    if (!(map->precision <= COARSEST_PRECISION)) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "the surface spans %.0f x %.0f x %.0f voxels, and at that extent and "
                         "voxel size a mesh's 32-bit floats cannot keep its vertices apart",
                         voxels->max[0] - voxels->min[0], voxels->max[1] - voxels->min[1],
                         voxels->max[2] - voxels->min[2]);
    }
    return VXS_OK;
}
