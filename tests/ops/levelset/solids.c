/* Exact solids, and the grids that sample them. */
#include "solids.h"

static test_solid *copy_of(test_solid solid)
{
    return memcpy(test_alloc(1, sizeof solid), &solid, sizeof solid);
}

const test_solid *test_ball(double x, double y, double z, double radius)
{
    return copy_of((test_solid){.center = {x, y, z}, .radius = radius});
}

const test_solid *test_central_ball(double radius)
{
    return test_ball(0.3, -0.2, 0.1, radius);
}

const test_solid *test_block(double x, double y, double z, double side)
{
    return copy_of((test_solid){.center = {x, y, z}, .half = {side / 2, side / 2, side / 2}});
}

static double extent(const test_solid *solid, int axis)
{
    return solid->half[axis] + solid->radius + solid->chamfer;
}

const test_solid *test_combined(const test_solid *a, const test_solid *b, vxs_csg operation)
{
    test_solid *both = copy_of((test_solid){.a = a, .b = b, .operation = operation});
    for (int axis = 0; axis < 3; axis++) {
        double low = fmin(a->center[axis] - extent(a, axis), b->center[axis] - extent(b, axis));
        double high = fmax(a->center[axis] + extent(a, axis), b->center[axis] + extent(b, axis));
        both->center[axis] = (low + high) / 2;
        both->half[axis] = (high - low) / 2;
    }
    return both;
}

const test_solid *test_grown(const test_solid *solid, double distance)
{
    test_solid *grown = copy_of(*solid);
    grown->radius += distance;
    return grown;
}

const test_solid *test_moved(const test_solid *solid, double x, double y, double z)
{
    test_solid *moved = copy_of(*solid);
    moved->center[0] += x;
    moved->center[1] += y;
    moved->center[2] += z;
    if (solid->a) {
        moved->a = test_moved(solid->a, x, y, z);
        moved->b = test_moved(solid->b, x, y, z);
    }
    return moved;
}

const test_solid *test_wall(const test_solid *solid, double inner, double outer)
{
    return test_combined(test_grown(solid, outer), test_grown(solid, inner), VXS_CSG_DIFFERENCE);
}

static double combine(double a, double b, vxs_csg operation)
{
    switch (operation) {
    case VXS_CSG_UNION:
        return fmin(a, b);
    case VXS_CSG_INTERSECTION:
        return fmax(a, b);
    case VXS_CSG_DIFFERENCE:
        return fmax(a, -b);
    default:
        return fmax(fmin(a, b), -fmax(a, b));
    }
}

/* Each set of axes gives a plane. Inside, the nearest plane is the surface. Outside, the nearest
 * point of the octahedron is found by taking the same amount, or all there is, from each axis. */
static double chamfered_distance(const test_solid *solid, const double point[3])
{
    double beyond[3];
    double nearest_plane = -HUGE_VAL;
    double amount = 0;
    for (int axis = 0; axis < 3; axis++) {
        beyond[axis] = fabs(point[axis] - solid->center[axis]) - solid->half[axis];
    }
    for (int axes = 1; axes < 8; axes++) {
        double excess = -solid->chamfer;
        int count = 0;
        for (int axis = 0; axis < 3; axis++) {
            excess += axes >> axis & 1 ? beyond[axis] : 0;
            count += axes >> axis & 1;
        }
        nearest_plane = fmax(nearest_plane, excess / sqrt(count));
        amount = fmax(amount, excess / count);
    }
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        squares += pow(fmin(fmax(beyond[axis], 0), amount), 2);
    }
    return amount > 0 ? sqrt(squares) : nearest_plane;
}

double test_distance(const test_solid *solid, const double point[3])
{
    if (solid->chamfer > 0) {
        return chamfered_distance(solid, point);
    }
    if (solid->a) {
        return combine(test_distance(solid->a, point), test_distance(solid->b, point),
                       solid->operation) -
               solid->radius;
    }
    double squares = 0;
    double largest = -HUGE_VAL;
    for (int axis = 0; axis < 3; axis++) {
        double beyond = fabs(point[axis] - solid->center[axis]) - solid->half[axis];
        squares += beyond > 0 ? beyond * beyond : 0;
        largest = beyond > largest ? beyond : largest;
    }
    return (largest > 0 ? sqrt(squares) : largest) - solid->radius;
}

double test_ball_volume(double radius)
{
    return 4 * M_PI / 3 * radius * radius * radius;
}

const vxs_transform *test_transform(double voxel_size, double angle, double shift)
{
    double c = cos(angle);
    double s = sin(angle);
    const double turn[3][3] = {{c, -s * c, s * s}, {s, c * c, -c * s}, {0, s, c}};
    vxs_transform *transform = test_alloc(1, sizeof *transform);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            transform->matrix[row][column] = voxel_size * turn[row][column];
        }
        transform->matrix[row][3] = shift * (1 - 0.75 * row);
    }
    return transform;
}

const vxs_transform *test_unequal_sides(void)
{
    static const vxs_transform transform = {.matrix = {{0.5}, {0, 1}, {0, 0, 0.75}}};
    return &transform;
}

void test_voxel_position(const vxs_transform *transform, vxs_coord at, double point[3])
{
    vxs_transform_to_world(transform, (double[]){at.x, at.y, at.z}, point);
}

vxs_box test_solid_box(const test_solid *solid, const vxs_transform *transform, double margin)
{
    vxs_box box = test_cube(INT32_MAX, INT32_MIN);
    for (int corner = 0; corner < 8; corner++) {
        double point[3];
        double index[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = solid->center[axis] +
                          (corner >> axis & 1 ? 1 : -1) * (extent(solid, axis) + margin);
        }
        vxs_transform_to_index(transform, point, index);
        vxs_coord at = {(int32_t)floor(index[0]), (int32_t)floor(index[1]),
                        (int32_t)floor(index[2])};
        test_box_add_cube(&box, at, 2);
    }
    return box;
}

test_model *test_level_set_model(const vxs_transform *transform, float background)
{
    return test_model_create(&SIZED(vxs_grid_desc, .name = "solid",
                                    .grid_class = VXS_CLASS_LEVEL_SET, .background = &background,
                                    .transform = transform));
}

static float distance_at(const test_model *model, const test_solid *solid, vxs_coord at)
{
    double point[3];
    test_voxel_position(model->desc.transform, at, point);
    return (float)test_distance(solid, point);
}

static void sample_leaf(test_model *model, const test_solid *solid, vxs_coord origin, float reach)
{
    float background = *(const float *)model->desc.background;
    float middle = distance_at(model, solid, (vxs_coord){origin.x + 4, origin.y + 4, origin.z + 4});
    float values[VXS_LEAF_VOXELS] = {0};
    bool in_band = false;
    for (size_t i = 0; fabsf(middle) < background + reach && i < VXS_LEAF_VOXELS; i++) {
        float distance = distance_at(model, solid, test_leaf_coord(origin, i));
        values[i] = fabsf(distance) < background ? distance : copysignf(background, distance);
        in_band |= fabsf(distance) < background;
    }
    for (size_t i = 0; in_band && i < VXS_LEAF_VOXELS; i++) {
        test_model_set(model, test_leaf_coord(origin, i), &values[i],
                       fabsf(values[i]) < background);
    }
    if (!in_band && middle < 0) {
        test_model_add_tile(model, (vxs_tile){origin, 8, 0}, &(float){-background});
    }
}

test_model *test_solid_model(const test_solid *solid, const vxs_transform *transform, double band)
{
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    double background = band * fmin(sides[0], fmin(sides[1], sides[2]));
    float leaf_reach = (float)(4 * hypot(sides[0], hypot(sides[1], sides[2])));
    test_model *model = test_level_set_model(transform, (float)background);
    vxs_box box = test_solid_box(solid, transform, background);
    for (int32_t x = box.min.x & ~7; x <= box.max.x; x += 8) {
        for (int32_t y = box.min.y & ~7; y <= box.max.y; y += 8) {
            for (int32_t z = box.min.z & ~7; z <= box.max.z; z += 8) {
                sample_leaf(model, solid, (vxs_coord){x, y, z}, leaf_reach);
            }
        }
    }
    return model;
}

vxs_grid *test_sampled(vxs_device_mesh *device_mesh, const test_solid *solid,
                       const vxs_transform *transform, double band)
{
    return test_model_grid(test_solid_model(solid, transform, band), device_mesh);
}

/* The library's own shapes are quicker to make, and have large tiles. */
vxs_grid *test_level_set(vxs_device_mesh *device_mesh, const test_solid *solid)
{
    vxs_shape_options options = SIZED(vxs_shape_options, .voxel_size = 1);
    memcpy(options.center, solid->center, sizeof options.center);
    if (!solid->a && solid->half[0] == 0) {
        return MAKE_GRID(vxs_shape_sphere, device_mesh, solid->radius, &options);
    }
    if (!solid->a && solid->radius == 0) {
        double size[3] = {2 * solid->half[0], 2 * solid->half[1], 2 * solid->half[2]};
        return MAKE_GRID(vxs_shape_box, device_mesh, size, &options);
    }
    return test_sampled(device_mesh, solid, test_transform(1, 0, 0), 3);
}

vxs_grid *test_empty_level_set(vxs_device_mesh *device_mesh)
{
    return test_model_grid(test_level_set_model(NULL, 3), device_mesh);
}

vxs_grid *test_field_grid(vxs_device_mesh *device_mesh, const test_field *field)
{
    const vxs_transform *transform = field->transform ? field->transform : test_transform(4, 0, 0);
    vxs_box box =
        test_solid_box(test_ball(0, 0, 0, field->reach > 0 ? field->reach : 24), transform, 0);
    size_t count = test_box_volume(box) * field->channels;
    float *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        vxs_coord at = test_box_coord(box, i / field->channels);
        const double *row = field->rows[i % field->channels];
        double index[3] = {at.x, at.y, at.z};
        double point[3];
        index[i % field->channels] -= field->staggered ? 0.5 : 0;
        vxs_transform_to_world(transform, index, point);
        values[i] = (float)(row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]);
    }
    vxs_grid_desc desc =
        SIZED(vxs_grid_desc, .channels = field->channels, .transform = transform,
              .grid_class = field->staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN);
    return MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc, &SIZED(vxs_dense, .box = box),
                     values);
}

vxs_grid *test_half_space(vxs_device_mesh *device_mesh, uint32_t channels, const float *value)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .channels = channels));
    for (int32_t i = 0; i < 4; i++) {
        test_model_add_tile(model, (vxs_tile){{0, i % 2 * -128, i / 2 * -128}, 128, true}, value);
    }
    return test_model_grid(model, device_mesh);
}
