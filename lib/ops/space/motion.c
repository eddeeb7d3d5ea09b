/* Turns a scale, a rotation and a translation into affine maps, for points and for normals. They
 * must have the same bits on every machine, and be exact for right angles. */
#include "ops/space/motion.h"

#include "base/float_mode.h"
#include "base/options.h"

#include <math.h>

/* Exact at multiples of 90. Taylor's series, unlike libm, gives the same bits on every machine. */
static void sine_and_cosine(double degrees, double *sine, double *cosine)
{
    double within_turn = fmod(degrees, 360);
    double quarters = round(within_turn / 90);
    double x = (within_turn - 90 * quarters) * (M_PI / 180);
    double odd = 1;
    double even = 1;
    for (int term = 18; term > 0; term -= 2) {
        odd = 1 - odd * x * x / (term * (term + 1));
        even = 1 - even * x * x / (term * (term - 1));
    }
    const double cycle[4] = {x * odd, even, -x * odd, -even};
    *sine = cycle[((int)quarters + 4) % 4];
    *cosine = cycle[((int)quarters + 5) % 4];
}

static void rotate(vxsi_affine *map, int axis, double degrees)
{
    double sine = 0;
    double cosine = 0;
    sine_and_cosine(degrees, &sine, &cosine);
    double *first = map->rows[(axis + 1) % 3];
    double *second = map->rows[(axis + 2) % 3];
    for (int column = 0; column < 3; column++) {
        double turned = cosine * first[column] - sine * second[column];
        second[column] = sine * first[column] + cosine * second[column];
        first[column] = turned;
    }
}

vxs_status vxsi_place_motion(const vxs_motion *theirs, vxsi_placement *placed)
{
    vxs_motion motion;
    VXSI_REQUIRE(theirs, "the motion is NULL");
    VXSI_TRY(VXSI_STRUCT_IN(motion, theirs));
    bool unscaled = motion.scale[0] == 0 && motion.scale[1] == 0 && motion.scale[2] == 0;
    *placed = (vxsi_placement){.scale = unscaled ? 1 : fabs(motion.scale[0])};
    for (int axis = 0; axis < 3; axis++) {
        double scale = unscaled ? 1 : motion.scale[axis];
        VXSI_REQUIRE(isnormal(scale), "each part of the scale must be finite, and not 0");
        VXSI_REQUIRE(isfinite(motion.rotate[axis]) && isfinite(motion.translate[axis]),
                     "the rotation and the translation must be finite");
        placed->points.rows[axis][axis] = scale;
        placed->points.rows[axis][3] = motion.translate[axis];
        placed->normals.rows[axis][axis] = 1 / scale;
        placed->scale = fabs(scale) == placed->scale ? placed->scale : 0;
        placed->mirrors ^= scale < 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        rotate(&placed->points, axis, motion.rotate[axis]);
        rotate(&placed->normals, axis, motion.rotate[axis]);
    }
    return VXS_OK;
}

vxs_status vxsi_move_transform(const vxs_transform *transform, const vxsi_placement *placed,
                               vxs_transform *moved)
{
    vxs_transform made = *transform;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = 0;
            for (int k = 0; k < 3; k++) {
                sum += placed->points.rows[row][k] * transform->matrix[k][column];
            }
            made.matrix[row][column] = sum + (column == 3 ? placed->points.rows[row][3] : 0);
        }
    }
    VXSI_TRY(vxs_transform_check(&made));
    *moved = made;
    return VXS_OK;
}

vxs_status vxs_transform_moved(const vxs_transform *transform, const vxs_motion *motion,
                               vxs_transform *result)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_REQUIRE_POINTER(transform);
    VXSI_REQUIRE_POINTER(result);
    vxsi_placement placed;
    VXSI_TRY(vxsi_place_motion(motion, &placed));
    return vxsi_move_transform(transform, &placed, result);
}
