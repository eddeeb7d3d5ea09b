#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"

#include <string.h>
#include <voxspan/resample.h>

static const key_choice order_choices[] = {
    {.word = "0", .meaning = VXS_INTERPOLATION_NEAREST},
    {.word = "1", .meaning = VXS_INTERPOLATION_TRILINEAR},
    {.word = "2", .meaning = VXS_INTERPOLATION_TRIQUADRATIC},
    {0},
};

/* clang-format off */
#define ORDER_KEY \
    {"order", "nearest, linear or quadratic samples; by default 0 for labels, else 1", \
     .type = KEY_CHOICE, .choices = order_choices, .kinds = VXS_HOLDS_GRIDS}
/* clang-format on */

static const key_spec resample_keys[] = {
    {"voxel", "the sides of the new voxels", .type = KEY_LENGTHS, .range = ABOVE(0),
     .required = true},
    ORDER_KEY,
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static const key_spec transform_keys[] = {
    {"scale", "the factors, applied first; a negative one mirrors", .type = KEY_VECTOR,
     .or_scalar = true, .fallback = "1"},
    {"rotate", "degrees about x, then y, then z", .type = KEY_VECTOR, .fallback = "0,0,0"},
    {"translate", "the translation, applied last", .type = KEY_VECTOR, .of_lengths = true,
     .fallback = "0,0,0"},
    {"resample", "whether to resample onto axis-aligned voxels", .type = KEY_YES_NO,
     .kinds = VXS_HOLDS_GRIDS},
    {"voxel", "the size of those voxels; by default unchanged", .type = KEY_LENGTHS,
     .range = ABOVE(0), .kinds = VXS_HOLDS_GRIDS},
    ORDER_KEY,
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static vxs_resample_options options_of(const step *self)
{
    return (vxs_resample_options){.struct_size = sizeof(vxs_resample_options),
                                  .progress = cancellable_progress(),
                                  .interpolation =
                                      (vxs_interpolation)step_value(self, "order")->choice,
                                  .edge = step_edge(self),
                                  .blends_labels = is_given(self, "order")};
}

/* One length makes cubes, so its vx is the shortest side. */
static vxs_status with_new_voxels(const step *self, const vxs_transform *old, vxs_transform *result)
{
    const key_value *voxel = step_value(self, "voxel");
    return strchr(voxel->text, ',') ? vxs_transform_resized(old, voxel->vector, result)
                                    : vxs_transform_cubic(old, voxel->vector[0], result);
}

static bool can_be_resampled(const step *self, const vxs_grid_desc *desc)
{
    return is_float_or_scan(desc) || step_value(self, "order")->choice == VXS_INTERPOLATION_NEAREST;
}

static const grid_requirement resampled_grids = {
    "a float or vec3s grid (--cast float makes one, and order=0 takes any)",
    .is_met = can_be_resampled};

/* One length does not make an image a stack. */
static vxs_status keep_flat_axes(const vxs_grid_desc *desc, vxs_transform *onto)
{
    const vxs_metadata_entry *first = vxs_metadata_find(desc->metadata, VXS_DENSE_MIN);
    const vxs_metadata_entry *last = vxs_metadata_find(desc->metadata, VXS_DENSE_MAX);
    vxs_length sides[3] = {{1, true}, {1, true}, {1, true}};
    double old[3];
    vxs_transform_voxel_size(desc->transform, old);
    bool is_scan = first && last && first->size == sizeof(vxs_coord) && last->size == first->size &&
                   desc->grid_class != VXS_CLASS_LEVEL_SET;
    for (size_t axis = 0; axis < 3 && is_scan; axis++) {
        if (((const int32_t *)first->value)[axis] == ((const int32_t *)last->value)[axis]) {
            sides[axis] = (vxs_length){old[axis], false};
        }
    }
    return is_scan ? vxs_transform_resized(onto, sides, onto) : VXS_OK;
}

static vxs_status resample(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_resample_options options = options_of(self);
    vxs_transform onto;
    vxs_grid_desc desc = describe_grid(grid);
    vxs_status status = with_new_voxels(self, desc.transform, &onto);
    if (status == VXS_OK && !strchr(step_value(self, "voxel")->text, ',')) {
        status = keep_flat_axes(&desc, &onto);
    }
    return status == VXS_OK ? vxs_grid_resample(grid, &onto, &options, result) : status;
}

static bool resamples(const step *self)
{
    return is_given(self, "resample") ? step_value(self, "resample")->choice
                                      : is_given(self, "voxel") || is_given(self, "order");
}

/* Resampling can make a grid of any size. */
static double transform_reach(const step *self)
{
    return resamples(self) ? HUGE_VAL : 0;
}

static bool check_transform(const step *self)
{
    const vxs_length *scale = step_value(self, "scale")->vector;
    if (scale[0].value == 0 || scale[1].value == 0 || scale[2].value == 0) {
        return BAD_USAGE("no part of scale= may be 0");
    }
    return resamples(self) || !(is_given(self, "voxel") || is_given(self, "order")) ||
           BAD_USAGE("voxel= and order= resample, so they do not go with resample=no");
}

static bool check_transform_kinds(const step *self, uint32_t *kinds)
{
    const vxs_length *move = step_value(self, "translate")->vector;
    if (move[0].in_voxels || move[1].in_voxels || move[2].in_voxels) {
        *kinds &= VXS_HOLDS_GRIDS;
    }
    return *kinds || BAD_USAGE("triangles and points have no voxels; give translate= without vx");
}

static bool is_on_world_axes(const vxs_transform *transform)
{
    bool aligned = transform->kind == VXS_TRANSFORM_AFFINE;
    for (int i = 0; i < 9; i++) {
        aligned &= i / 3 == i % 3 || transform->matrix[i / 3][i % 3] == 0;
    }
    return aligned;
}

/* The grid's own voxels if they lie along the world's axes; else cubes that do. */
static vxs_transform axis_aligned_voxels(const vxs_transform *own)
{
    return is_on_world_axes(own) ? *own : vxs_transform_uniform(shortest_voxel_side(own));
}

static vxs_motion motion_of(const step *self, const vxs_transform *voxels)
{
    vxs_motion motion = {.struct_size = sizeof motion};
    key_numbers(step_value(self, "scale"), motion.scale);
    key_numbers(step_value(self, "rotate"), motion.rotate);
    for (int axis = 0; axis < 3; axis++) {
        vxs_length move = step_value(self, "translate")->vector[axis];
        motion.translate[axis] =
            move.value * (move.in_voxels ? fabs(voxels->matrix[axis][axis]) : 1);
    }
    return motion;
}

static vxs_status transform_grid(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_resample_options options = options_of(self);
    vxs_transform onto = axis_aligned_voxels(describe_grid(grid).transform);
    vxs_motion motion = motion_of(self, &onto);
    vxs_status status = is_given(self, "voxel") ? with_new_voxels(self, &onto, &onto) : VXS_OK;
    return status == VXS_OK
               ? vxs_grid_transform(grid, &motion, resamples(self) ? &onto : NULL, &options, result)
               : status;
}

static vxs_status transform_trimesh(const step *self, const vxs_trimesh *trimesh,
                                    vxs_trimesh **result)
{
    const vxs_transform *voxels = labels_of(trimesh).transform;
    vxs_transform units = voxels ? axis_aligned_voxels(voxels) : vxs_transform_uniform(1);
    vxs_motion motion = motion_of(self, &units);
    return vxs_trimesh_transform(trimesh, &motion, CANCELLABLE(vxs_trimesh_transform_options),
                                 result);
}

static vxs_status flip(const step *self, const vxs_trimesh *trimesh, vxs_trimesh **result)
{
    (void)self;
    return vxs_trimesh_flip(trimesh, CANCELLABLE(vxs_trimesh_transform_options), result);
}

const step_type transform_steps[] = {
    {"--resample", "resample onto voxels of another size", resample_keys, .on_grid = resample,
     .requirement = &resampled_grids, .cost = COST_HEAVY},
    {"--transform", "scale, rotate and translate about the world's origin", transform_keys,
     .check = check_transform, .takes = ANY_KIND, .check_kinds = check_transform_kinds,
     .on_grid = transform_grid, .on_trimesh = transform_trimesh, .takes_clouds = true,
     .reach = transform_reach, .free_keys = "translate"},
    {"--flip", "turn a mesh's faces, as for a cavity", .takes = VXS_HOLDS_TRIANGLES,
     .on_trimesh = flip, .cost = COST_NONE,
     .example = "--sphere radius=5 voxel=0.5 --mesh normals=yes --flip -o flipped.ply"},
    {0},
};
