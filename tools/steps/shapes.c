#include "groups.h"

#include <voxspan/shapes.h>

#define POSITION .type = KEY_VECTOR, .of_lengths = true
#define RADIUS .type = KEY_LENGTH, .range = ABOVE(0), .required = true

/* clang-format off */
#define SHAPE_KEYS \
    {"voxel", "the voxel size", .type = KEY_NUMBER, .range = ABOVE(0), .required = true}, \
    {"center", "the centre", POSITION, .fallback = "0,0,0"}, \
    BAND_KEY
/* clang-format on */

static double voxel_size(const step *self)
{
    return step_value(self, "voxel")->length.value;
}

static double in_world(const step *self, vxs_length length)
{
    return length.in_voxels ? length.value * voxel_size(self) : length.value;
}

static double world_length(const step *self, const char *name)
{
    return in_world(self, step_value(self, name)->length);
}

static void world_vector(const step *self, const char *name, double vector[3])
{
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = in_world(self, step_value(self, name)->vector[axis]);
    }
}

static vxs_shape_options shape_options(const step *self)
{
    vxs_shape_options options = {.struct_size = sizeof options,
                                 .voxel_size = voxel_size(self),
                                 .band = step_value(self, "band")->length.value};
    world_vector(self, "center", options.center);
    return options;
}

static item_estimate band_on_surface(const step *self, double world_area)
{
    double leaves = world_area / voxel_size(self) / voxel_size(self) *
                    leaves_per_area(step_number(self, "band"));
    return (item_estimate){leaves, voxel_size(self), .has_level_set = true};
}

static const key_spec sphere_keys[] = {
    {"radius", "the radius", RADIUS},
    SHAPE_KEYS,
    {0},
};

static vxs_status sphere(const step *self, vxs_grid **result)
{
    vxs_shape_options options = shape_options(self);
    return vxs_shape_sphere(self->device_mesh, world_length(self, "radius"), &options, result);
}

static void predict_sphere(const step *self, item_estimate *estimate)
{
    double radius = world_length(self, "radius");
    *estimate = band_on_surface(self, 4 * M_PI * radius * radius);
}

static const key_spec box_keys[] = {
    {"size", "the full side lengths", POSITION, .or_scalar = true, .range = ABOVE(0),
     .required = true},
    SHAPE_KEYS,
    {0},
};

static vxs_status box(const step *self, vxs_grid **result)
{
    vxs_shape_options options = shape_options(self);
    double size[3];
    world_vector(self, "size", size);
    return vxs_shape_box(self->device_mesh, size, &options, result);
}

static void predict_box(const step *self, item_estimate *estimate)
{
    double size[3];
    world_vector(self, "size", size);
    *estimate =
        band_on_surface(self, 2 * (size[0] * size[1] + size[1] * size[2] + size[2] * size[0]));
}

static const key_spec torus_keys[] = {
    {"radius", "the distance to the middle of the tube", RADIUS},
    {"tube", "the tube's radius", RADIUS},
    SHAPE_KEYS,
    {0},
};

static vxs_status torus(const step *self, vxs_grid **result)
{
    vxs_shape_options options = shape_options(self);
    return vxs_shape_torus(self->device_mesh, world_length(self, "radius"),
                           world_length(self, "tube"), &options, result);
}

static void predict_torus(const step *self, item_estimate *estimate)
{
    *estimate = band_on_surface(self, 4 * M_PI * M_PI * world_length(self, "radius") *
                                          world_length(self, "tube"));
}

static const key_spec capsule_keys[] = {
    {"from", "one end, relative to the centre", POSITION, .required = true},
    {"to", "the other end", POSITION, .required = true},
    {"radius", "the radius", RADIUS},
    SHAPE_KEYS,
    {0},
};

static vxs_status capsule(const step *self, vxs_grid **result)
{
    vxs_shape_options options = shape_options(self);
    double ends[2][3];
    world_vector(self, "from", ends[0]);
    world_vector(self, "to", ends[1]);
    return vxs_shape_capsule(self->device_mesh, ends[0], ends[1], world_length(self, "radius"),
                             &options, result);
}

static void predict_capsule(const step *self, item_estimate *estimate)
{
    double length = 0;
    for (int axis = 0; axis < 3; axis++) {
        length = hypot(length, in_world(self, step_value(self, "to")->vector[axis]) -
                                   in_world(self, step_value(self, "from")->vector[axis]));
    }
    double radius = world_length(self, "radius");
    *estimate = band_on_surface(self, 2 * M_PI * radius * (2 * radius + length));
}

const step_type shape_steps[] = {
    {"--sphere", "the level set of a ball", sphere_keys, .create = sphere,
     .predict = predict_sphere, .leaf_microseconds = 5},
    {"--box", "the level set of an axis-aligned box", box_keys, .create = box,
     .predict = predict_box, .leaf_microseconds = 5},
    {"--torus", "the level set of a ring around the y axis", torus_keys, .create = torus,
     .predict = predict_torus, .leaf_microseconds = 5},
    {"--capsule", "the level set of a rod with round ends", capsule_keys, .create = capsule,
     .predict = predict_capsule, .leaf_microseconds = 5},
    {0},
};
