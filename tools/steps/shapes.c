#include "../common/interrupt.h"
#include "groups.h"

#include <voxspan/shapes.h>

#define POSITION .type = KEY_VECTOR, .of_lengths = true
#define RADIUS .type = KEY_LENGTH, .range = ABOVE(0), .required = true

/* clang-format off */
#define SHAPE_KEYS \
    VOXEL_KEY, \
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

void world_vector(const step *self, const char *name, double vector[3])
{
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = in_world(self, step_value(self, name)->vector[axis]);
    }
}

static vxs_shape_options shape_options(const step *self)
{
    vxs_shape_options options = {.struct_size = sizeof options,
                                 .progress = cancellable_progress(),
                                 .voxel_size = voxel_size(self),
                                 .band = step_value(self, "band")->length.value};
    world_vector(self, "center", options.center);
    return options;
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

static const key_spec capsule_keys[] = {
    {"from", "one end, relative to the centre", POSITION, .or_scalar = true, .required = true},
    {"to", "the other end", POSITION, .or_scalar = true, .required = true},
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

static const key_spec cylinder_keys[] = {
    {"from", "the middle of one end, relative to the centre", POSITION, .or_scalar = true,
     .required = true},
    {"to", "the middle of the other end", POSITION, .or_scalar = true, .required = true},
    {"radius", "the radius", RADIUS},
    {"radius2", "another radius at to=, which makes a cone", .type = KEY_LENGTH,
     .range = AT_LEAST(0)},
    SHAPE_KEYS,
    {0},
};

static vxs_status cylinder(const step *self, vxs_grid **result)
{
    vxs_shape_options options = shape_options(self);
    double ends[2][3];
    world_vector(self, "from", ends[0]);
    world_vector(self, "to", ends[1]);
    return vxs_shape_cylinder(self->device_mesh, ends[0], ends[1], world_length(self, "radius"),
                              world_length(self, is_given(self, "radius2") ? "radius2" : "radius"),
                              &options, result);
}

static double rod_reach(const step *self)
{
    double from[3];
    double to[3];
    world_vector(self, "from", from);
    world_vector(self, "to", to);
    return hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]) / 2 / voxel_size(self);
}

const step_type shape_steps[] = {
    {"--sphere", "the level set of a ball", sphere_keys, .create = sphere, .free_keys = "center"},
    {"--box", "the level set of an axis-aligned box", box_keys, .create = box,
     .free_keys = "center"},
    {"--torus", "the level set of a ring around the y axis", torus_keys, .create = torus,
     .free_keys = "center"},
    {"--capsule", "the level set of a rod with round ends", capsule_keys, .create = capsule,
     .reach = rod_reach, .free_keys = "center from to"},
    {"--cylinder", "the level set of a cylinder or cone with flat ends", cylinder_keys,
     .create = cylinder,
     .example = "--cylinder from=0,0,0 to=1,2,8 radius=4 radius2=1 voxel=0.25 -o cone.vdb",
     .reach = rod_reach, .free_keys = "center from to"},
    {0},
};
