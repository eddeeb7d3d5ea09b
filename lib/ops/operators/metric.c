#include "ops/operators/metric.h"

#include "base/transform.h"
#include "base/vector.h"

#include <math.h>

static const double LARGEST_SIDE = 1e36;

/* A turn by right angles leaves less than this share of an axis along the other two. */
static const double ROUNDING = 1e-12;

vxs_status vxsi_metric_of(const vxs_transform *transform, const char *operation,
                          vxsi_metric *metric)
{
    VXSI_REQUIRE(transform->kind == VXS_TRANSFORM_AFFINE,
                 "%s needs an affine transform, not a frustum; resample the grid first", operation);
    double inverse[3][4];
    double sides[3];
    double steepest = 0;
    vxsi_transform_invert(transform, inverse);
    vxs_transform_voxel_size(transform, sides);
    for (int axis = 0; axis < 3; axis++) {
        double steepness = vxsi_length(vxsi_load3(inverse[axis]));
        VXSI_REQUIRE(steepness <= LARGEST_SIDE && sides[axis] <= LARGEST_SIDE,
                     "%s needs voxels from %g to %g across, not of %g x %g x %g", operation,
                     1 / LARGEST_SIDE, LARGEST_SIDE, sides[0], sides[1], sides[2]);
        steepest = fmax(steepest, steepness);
        for (int world = 0; world < 3; world++) {
            double slope = inverse[axis][world];
            metric->slopes[axis][world] =
                fabs(slope) > ROUNDING * steepness ? (float)(slope / 2) : 0;
        }
    }
    double unit = ldexp(1, ilogb(steepest));
    bool orthogonal = vxsi_transform_is_orthogonal(transform);
    metric->unit = (float)unit;
    metric->per_unit = (float)(1 / unit);
    for (int axis = 0; axis < 3; axis++) {
        double bend = orthogonal ? 1 / (sides[axis] * sides[axis])
                                 : vxsi_dot(vxsi_load3(inverse[axis]), vxsi_load3(inverse[axis]));
        double twist =
            vxsi_dot(vxsi_load3(inverse[(axis + 1) % 3]), vxsi_load3(inverse[(axis + 2) % 3])) / 2;
        metric->bends[axis] = (float)(bend / unit);
        metric->twists[axis] = (float)(twist / unit);
    }
    return VXS_OK;
}

bool vxsi_metric_is_aligned(const vxsi_metric *metric)
{
    bool aligned = true;
    for (int axis = 0; axis < 3; axis++) {
        aligned &=
            metric->slopes[axis][(axis + 1) % 3] == 0 && metric->slopes[axis][(axis + 2) % 3] == 0;
    }
    return aligned;
}
