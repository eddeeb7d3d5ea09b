#include "base/transform.h"

#include "base/float_mode.h"
#include "base/status.h"

#include <math.h>

static const double SNAP_TOLERANCE = 1e-5;

vxs_transform vxs_transform_uniform(double voxel_size)
{
    vxs_transform transform = {.kind = VXS_TRANSFORM_AFFINE};
    for (int axis = 0; axis < 3; axis++) {
        transform.matrix[axis][axis] = voxel_size;
    }
    return transform;
}

static double length_of(double x, double y, double z)
{
    /* Scaling keeps the squares in range, and a length along one axis exact. */
    double largest = fmax(fabs(x), fmax(fabs(y), fabs(z)));
    if (!(largest > 0) || isinf(largest)) {
        return fabs(x) + fabs(y) + fabs(z);
    }
    x /= largest;
    y /= largest;
    z /= largest;
    return largest * sqrt(x * x + y * y + z * z);
}

/* The matrix's columns as unit vectors, and their lengths. */
static void unit_axes(const vxs_transform *transform, double axes[3][3], double lengths[3])
{
    const double(*matrix)[4] = transform->matrix;
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = length_of(matrix[0][axis], matrix[1][axis], matrix[2][axis]);
        for (int row = 0; row < 3; row++) {
            axes[axis][row] = matrix[row][axis] / lengths[axis];
        }
    }
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double product[3])
{
    for (int i = 0; i < 3; i++) {
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    }
}

double vxsi_transform_invert(const vxs_transform *transform, double inverse[3][4])
{
    double axes[3][3];
    double lengths[3];
    double determinant = 0;
    unit_axes(transform, axes, lengths);
    for (int axis = 0; axis < 3; axis++) {
        cross(axes[(axis + 1) % 3], axes[(axis + 2) % 3], inverse[axis]);
        determinant = dot(axes[axis], inverse[axis]);
        inverse[axis][3] = 0;
        for (int column = 0; column < 3; column++) {
            inverse[axis][column] /= determinant * lengths[axis];
            inverse[axis][3] -= inverse[axis][column] * transform->matrix[column][3];
        }
    }
    return determinant;
}

bool vxsi_transform_is_orthogonal(const vxs_transform *transform)
{
    double axes[3][3];
    double lengths[3];
    unit_axes(transform, axes, lengths);
    bool orthogonal = transform->kind == VXS_TRANSFORM_AFFINE;
    for (int axis = 0; axis < 3; axis++) {
        orthogonal &= fabs(dot(axes[axis], axes[(axis + 1) % 3])) <= SNAP_TOLERANCE;
    }
    return orthogonal;
}

static vxs_status check_frustum(const vxs_transform *transform)
{
    for (int axis = 0; axis < 3; axis++) {
        double side = transform->frustum.max[axis] - transform->frustum.min[axis];
        VXSI_REQUIRE(side > 0 && isfinite(side), "the frustum's box is empty or not finite");
    }
    VXSI_REQUIRE(transform->frustum.taper > 0 && isfinite(transform->frustum.taper) &&
                     transform->frustum.depth != 0 && isfinite(transform->frustum.depth),
                 "the frustum's taper and depth must be finite, and not zero");
    return VXS_OK;
}

vxs_status vxs_transform_check(const vxs_transform *transform)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_REQUIRE_POINTER(transform);
    VXSI_REQUIRE((unsigned)transform->kind <= VXS_TRANSFORM_FRUSTUM, "unknown kind of transform");
    double axes[3][3];
    double lengths[3];
    unit_axes(transform, axes, lengths);
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(!isnan(lengths[axis]), "the voxel size is NaN (not a number)");
        VXSI_REQUIRE(!isinf(lengths[axis]), "the voxel size is infinite");
        VXSI_REQUIRE(isnormal(lengths[axis]), "the voxel size is zero");
        VXSI_REQUIRE(isfinite(transform->matrix[axis][3]), "the transform's origin is not finite");
    }
    double inverse[3][4];
    VXSI_REQUIRE(fabs(vxsi_transform_invert(transform, inverse)) > 1e-12,
                 "the transform is singular: its axes lie in one plane");
    return transform->kind == VXS_TRANSFORM_FRUSTUM ? check_frustum(transform) : VXS_OK;
}

/* The unit frustum's near face is 1 wide and centred on the z axis. This is the width of one
 * index step at a depth in it. */
static double frustum_spread(const vxs_transform *transform, double depth)
{
    double widening = (1 / transform->frustum.taper - 1) / transform->frustum.depth;
    return (1 + widening * depth) / (transform->frustum.max[0] - transform->frustum.min[0]);
}

static double frustum_middle(const vxs_transform *transform, int axis)
{
    return (transform->frustum.min[axis] + transform->frustum.max[axis]) / 2;
}

static double frustum_z_step(const vxs_transform *transform)
{
    return transform->frustum.depth / (transform->frustum.max[2] - transform->frustum.min[2]);
}

void vxs_transform_to_world(const vxs_transform *transform, const double index[3], double world[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    double local[3] = {index[0], index[1], index[2]};
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        local[2] = (index[2] - transform->frustum.min[2]) * frustum_z_step(transform);
        for (int axis = 0; axis < 2; axis++) {
            local[axis] = (index[axis] - frustum_middle(transform, axis)) *
                          frustum_spread(transform, local[2]);
        }
    }
    for (int row = 0; row < 3; row++) {
        world[row] = dot(transform->matrix[row], local) + transform->matrix[row][3];
    }
}

void vxs_transform_to_index(const vxs_transform *transform, const double world[3], double index[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    double inverse[3][4];
    double relative[3];
    vxsi_transform_invert(transform, inverse);
    for (int row = 0; row < 3; row++) {
        relative[row] = world[row] - transform->matrix[row][3];
    }
    for (int row = 0; row < 3; row++) {
        index[row] = dot(inverse[row], relative);
    }
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        for (int axis = 0; axis < 2; axis++) {
            index[axis] =
                index[axis] / frustum_spread(transform, index[2]) + frustum_middle(transform, axis);
        }
        index[2] = index[2] / frustum_z_step(transform) + transform->frustum.min[2];
    }
}

void vxs_transform_voxel_size(const vxs_transform *transform, double size[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    double axes[3][3];
    unit_axes(transform, axes, size);
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        double spread = fabs(frustum_spread(transform, transform->frustum.depth / 2));
        size[0] *= spread;
        size[1] *= spread;
        size[2] *= fabs(frustum_z_step(transform));
    }
}

void vxsi_transform_snapped_size(const vxs_transform *transform, double size[3])
{
    vxs_transform_voxel_size(transform, size);
    for (int axis = 1; axis < 3; axis++) {
        for (int earlier = 0; earlier < axis; earlier++) {
            if (fabs(size[axis] - size[earlier]) <= SNAP_TOLERANCE * size[earlier]) {
                size[axis] = size[earlier];
            }
        }
    }
}

void vxs_transform_length(const vxs_transform *transform, vxs_length length, double voxels[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    double size[3];
    vxsi_transform_snapped_size(transform, size);
    for (int axis = 0; axis < 3; axis++) {
        voxels[axis] = length.in_voxels ? length.value : length.value / size[axis];
        double whole = round(voxels[axis]);
        if (!length.in_voxels && fabs(voxels[axis] - whole) <= SNAP_TOLERANCE) {
            voxels[axis] = whole;
        }
    }
}
