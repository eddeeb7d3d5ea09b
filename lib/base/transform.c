/* Affine and frustum maps between index space and the world: checks, inverses and voxel sizes. */
#include "base/transform.h"

#include "base/float_mode.h"
#include "base/status.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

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
static void unit_axes(const vxs_transform *transform, vxs_double3 axes[3], double lengths[3])
{
    const double(*matrix)[4] = transform->matrix;
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = length_of(matrix[0][axis], matrix[1][axis], matrix[2][axis]);
        axes[axis] =
            vxs_double3_of(matrix[0][axis] / lengths[axis], matrix[1][axis] / lengths[axis],
                           matrix[2][axis] / lengths[axis]);
    }
}

double vxsi_transform_invert(const vxs_transform *transform, double inverse[3][4])
{
    vxs_double3 axes[3];
    double lengths[3];
    double determinant = 0;
    unit_axes(transform, axes, lengths);
    for (int axis = 0; axis < 3; axis++) {
        vxs_double3 normal = vxsi_cross(axes[(axis + 1) % 3], axes[(axis + 2) % 3]);
        determinant = vxsi_dot(axes[axis], normal);
        inverse[axis][3] = 0;
        for (int column = 0; column < 3; column++) {
            inverse[axis][column] = vxsi_component(normal, column) / (determinant * lengths[axis]);
            inverse[axis][3] -= inverse[axis][column] * transform->matrix[column][3];
        }
    }
    return determinant;
}

bool vxsi_transform_is_orthogonal(const vxs_transform *transform)
{
    vxs_double3 axes[3];
    double lengths[3];
    unit_axes(transform, axes, lengths);
    bool orthogonal = transform->kind == VXS_TRANSFORM_AFFINE;
    for (int axis = 0; axis < 3; axis++) {
        orthogonal &= fabs(vxsi_dot(axes[axis], axes[(axis + 1) % 3])) <= SNAP_TOLERANCE;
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
    vxs_double3 axes[3];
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

vxs_map vxsi_transform_map(const vxs_transform *transform)
{
    vxs_map map = {.is_frustum = transform->kind == VXS_TRANSFORM_FRUSTUM};
    double inverse[3][4];
    vxsi_transform_invert(transform, inverse);
    memcpy(map.to_world, transform->matrix, sizeof map.to_world);
    for (int row = 0; row < 3; row++) {
        memcpy(map.to_index[row], inverse[row], sizeof map.to_index[row]);
    }
    if (map.is_frustum) {
        /* The unit frustum's near face is 1 wide and centred on the z axis. */
        const double *min = transform->frustum.min;
        const double *max = transform->frustum.max;
        map.middle[0] = (min[0] + max[0]) / 2;
        map.middle[1] = (min[1] + max[1]) / 2;
        map.first_k = min[2];
        map.z_step = transform->frustum.depth / (max[2] - min[2]);
        map.spread = 1 / (max[0] - min[0]);
        map.widening = (1 / transform->frustum.taper - 1) / transform->frustum.depth * map.spread;
    }
    return map;
}

static void store_vector(vxs_double3 vector, double to[3])
{
    to[0] = vector.x;
    to[1] = vector.y;
    to[2] = vector.z;
}

void vxs_transform_to_world(const vxs_transform *transform, const double index[3], double world[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    vxs_map map = vxsi_transform_map(transform);
    store_vector(vxs_map_to_world(&map, vxsi_load3(index)), world);
}

void vxs_transform_to_index(const vxs_transform *transform, const double world[3], double index[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    vxs_map map = vxsi_transform_map(transform);
    store_vector(vxs_map_to_index(&map, vxsi_load3(world)), index);
}

void vxs_transform_voxel_size(const vxs_transform *transform, double size[3])
{
    VXSI_STANDARD_FLOAT_MODE;
    vxs_double3 axes[3];
    unit_axes(transform, axes, size);
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        vxs_map map = vxsi_transform_map(transform);
        double spread = fabs(map.spread + map.widening * transform->frustum.depth / 2);
        size[0] *= spread;
        size[1] *= spread;
        size[2] *= fabs(map.z_step);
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

double vxsi_transform_shortest_side(const vxs_transform *transform)
{
    double sides[3];
    vxsi_transform_snapped_size(transform, sides);
    return fmin(sides[0], fmin(sides[1], sides[2]));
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

static bool same_numbers(const double *a, const double *b, size_t count)
{
    while (count && a[count - 1] == b[count - 1]) {
        count--;
    }
    return !count;
}

bool vxsi_transform_same(const vxs_transform *a, const vxs_transform *b)
{
    bool same = a->kind == b->kind;
    for (size_t row = 0; row < 3; row++) {
        same = same && same_numbers(a->matrix[row], b->matrix[row], 4);
    }
    return same && (a->kind == VXS_TRANSFORM_AFFINE ||
                    (same_numbers(a->frustum.min, b->frustum.min, 3) &&
                     same_numbers(a->frustum.max, b->frustum.max, 3) &&
                     a->frustum.taper == b->frustum.taper && a->frustum.depth == b->frustum.depth));
}
