/* Level sets of simple solids, from their exact distance functions in doubles.
 * Slots are tested against the band from the root down, by their bounding balls, so the cost
 * follows the surface and not the volume. */
#include "base/options.h"
#include "field/band.h"
#include "grid/stage_launch.h"
#include "ops/levelset/placing.h"
#include "ops/levelset/shapes_kernels.h"

#include <voxspan/shapes.h>
#include <voxspan/statistics.h>

/* A solid in world units, around the options' centre. */
typedef struct shape {
    const char *name;
    vxsi_solid solid;
    double area;
} shape;

typedef struct placed_solid {
    vxsi_solid solid;
    vxs_box box; /* holds the band */
} placed_solid;

static vxs_status mark_solid(const vxsi_stage *stage, const void *context)
{
    const placed_solid *placed = context;
    vxsi_lattice in_box = vxsi_lattice_over(placed->box, vxsi_slot_shift(stage->level), false);
    vxsi_mark_solid_args args = {.solid = placed->solid, .slots.roots = in_box, .in_box = in_box};
    vxsi_launch launch = VXSI_LAUNCH(mark_solid, &args, stage->topology->devices, (vxsi_shares){0});
    vxsi_marks_slots(&launch, &args.slots, stage, 1);
    /* A small solid has far fewer slots in its box than in its nodes. */
    double boxed = (double)in_box.size[0] * (double)in_box.size[1] * (double)in_box.size[2];
    if (boxed < (double)vxsi_shares_total(&launch.items)) {
        args.by_box = true;
        launch.items = vxsi_shares_even(launch.devices, vxsi_lattice_count(&in_box));
    }
    return vxsi_run(&launch);
}

/* Converts the solid to voxels, and finds the box around it. */
static vxs_status place(vxsi_solid solid, const vxs_shape_options *options, placed_solid *placed)
{
    int32_t low[3];
    int32_t high[3];
    double length_squared = 0;
    solid.band = options->band;
    solid.radius /= options->voxel_size;
    solid.far_radius /= options->voxel_size;
    for (int axis = 0; axis < 3; axis++) {
        solid.centre[axis] = (solid.centre[axis] + options->center[axis]) / options->voxel_size;
        solid.extent[axis] /= options->voxel_size;
        double extent = solid.extent[solid.kind == VXSI_TORUS ? 0 : axis];
        double from =
            solid.kind == VXSI_CAPSULE || solid.kind == VXSI_CONE ? VXSI_MIN(extent, 0) : -extent;
        double margin = fmax(solid.radius, solid.far_radius) + solid.band + 1;
        double bounds[] = {solid.centre[axis] + from - margin,
                           solid.centre[axis] + VXSI_MAX(extent, 0) + margin};
        if (!(bounds[0] >= INT32_MIN && bounds[1] <= INT32_MAX)) {
            return VXSI_FAIL(VXS_ERROR_RANGE,
                             "at this voxel size the shape reaches beyond the 32-bit coordinates");
        }
        low[axis] = (int32_t)bounds[0];
        high[axis] = (int32_t)bounds[1];
        length_squared += solid.extent[axis] * solid.extent[axis];
    }
    solid.per_length_squared = isnormal(length_squared) ? 1 / length_squared : 0;
    solid.length = sqrt(length_squared);
    *placed = (placed_solid){solid, {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}}};
    return VXS_OK;
}

static vxs_status read_options(const vxs_shape_options *theirs, vxs_shape_options *options)
{
    VXSI_TRY(VXSI_STRUCT_IN(*options, theirs));
    VXSI_TRY(vxsi_check_voxel_size(options->voxel_size));
    VXSI_TRY(vxsi_resolve_band(&options->band));
    VXSI_REQUIRE(isfinite(options->center[0] + options->center[1] + options->center[2]),
                 "the centre must be finite");
    return VXS_OK;
}

static vxs_status fill(vxs_device_mesh *devices, const placed_solid *placed,
                       const vxs_shape_options *options, vxs_grid **grid)
{
    vxsi_placing placing = {.voxel_size = options->voxel_size, .band = options->band};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = mark_solid, .context = placed, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    VXSI_TRY(vxsi_placed_grid(&placing, options->name, topology, grid));
    vxsi_fill_solid_args args = {.solid = placed->solid, .voxel_size = options->voxel_size};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fill_solid, &args, topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

/* Only a solid that is thin somewhere can miss every voxel. */
static vxs_status warn_if_missed(const vxsi_solid *solid, const vxs_grid *grid)
{
    const double *extent = solid->extent;
    double half = solid->kind == VXSI_CUBOID ? fmin(fmin(extent[0], extent[1]), extent[2])
                  : solid->kind == VXSI_CONE
                      ? fmin(solid->length, fmax(solid->radius, solid->far_radius)) / 4
                      : solid->radius;
    if (half >= 1) {
        return VXS_OK;
    }
    vxs_statistics found = {.struct_size = sizeof found};
    VXSI_TRY(vxs_grid_statistics(grid, &found));
    if (!(found.min[0] < 0)) {
        vxsi_warn(grid->topology->devices,
                  "the shape is so thin that no voxel is inside it; use smaller voxels");
    }
    return VXS_OK;
}

static vxs_status build(vxs_device_mesh *devices, shape wanted, const vxs_shape_options *theirs,
                        vxs_grid **grid)
{
    vxs_shape_options options;
    placed_solid placed;
    VXSI_TRY(read_options(theirs, &options));
    VXSI_WATCH(options.progress);
    options.name = options.name ? options.name : wanted.name;
    VXSI_TRY(place(wanted.solid, &options, &placed));
    /* The band is at least a leaf thick, so what cannot fit is refused before any work. */
    double bytes = wanted.area / (options.voxel_size * options.voxel_size) * 8 * sizeof(float);
    VXSI_TRY(vxsi_pool_require_about(devices, bytes));
    VXSI_OWNED(vxs_grid) built = NULL;
    VXSI_TRY(vxsi_progress_report(&options.progress, 0));
    VXSI_TRY(fill(devices, &placed, &options, &built));
    VXSI_TRY(vxsi_band_prune(&built, true));
    VXSI_TRY(warn_if_missed(&placed.solid, built));
    VXSI_TRY(vxsi_progress_report(&options.progress, 1));
    VXSI_MOVE(*grid, built);
    return VXS_OK;
}

static vxs_status check_length(double length, const char *what)
{
    VXSI_REQUIRE(length > 0 && isfinite(length), "%s must be a positive number, not %g", what,
                 length);
    return VXS_OK;
}

vxs_status vxs_shape_sphere(vxs_device_mesh *device_mesh, double radius,
                            const vxs_shape_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_TRY(check_length(radius, "the radius"));
    shape sphere = {"sphere", {.kind = VXSI_CAPSULE, .radius = radius}, 4 * M_PI * radius * radius};
    return build(device_mesh, sphere, options, grid);
}

vxs_status vxs_shape_box(vxs_device_mesh *device_mesh, const double size[3],
                         const vxs_shape_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_REQUIRE_POINTER(size);
    shape box = {.name = "box", .solid.kind = VXSI_CUBOID};
    for (int axis = 0; axis < 3; axis++) {
        VXSI_TRY(check_length(size[axis], "each side of the size"));
        box.solid.extent[axis] = size[axis] / 2;
        box.area += size[axis] * size[(axis + 1) % 3]; /* opposite faces may share their leaves */
    }
    return build(device_mesh, box, options, grid);
}

vxs_status vxs_shape_torus(vxs_device_mesh *device_mesh, double radius, double tube,
                           const vxs_shape_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_TRY(check_length(radius, "the radius"));
    VXSI_TRY(check_length(tube, "the tube's radius"));
    VXSI_REQUIRE(tube <= radius, "the tube's radius, %g, is more than the ring's, %g", tube,
                 radius);
    shape torus = {"torus",
                   {.kind = VXSI_TORUS, .extent = {radius}, .radius = tube},
                   4 * M_PI * M_PI * radius * tube};
    return build(device_mesh, torus, options, grid);
}

static vxs_status set_ends(shape *rod, const double from[3], const double to[3], double *length)
{
    double *extent = rod->solid.extent;
    VXSI_REQUIRE(from && to, "the %s's ends are NULL", rod->name);
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(isfinite(from[axis]) && isfinite(to[axis]), "the %s's ends must be finite",
                     rod->name);
        rod->solid.centre[axis] = from[axis];
        extent[axis] = to[axis] - from[axis];
    }
    *length = vxsi_norm(extent[0], extent[1], extent[2]);
    return VXS_OK;
}

vxs_status vxs_shape_capsule(vxs_device_mesh *device_mesh, const double from[3], const double to[3],
                             double radius, const vxs_shape_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    shape capsule = {.name = "capsule", .solid = {.kind = VXSI_CAPSULE, .radius = radius}};
    double length = 0;
    VXSI_TRY(set_ends(&capsule, from, to, &length));
    VXSI_TRY(check_length(radius, "the radius"));
    capsule.area = 2 * M_PI * radius * (2 * radius + length);
    return build(device_mesh, capsule, options, grid);
}

vxs_status vxs_shape_cylinder(vxs_device_mesh *device_mesh, const double from[3],
                              const double to[3], double from_radius, double to_radius,
                              const vxs_shape_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    shape cone = {.name = "cylinder",
                  .solid = {.kind = VXSI_CONE, .radius = from_radius, .far_radius = to_radius}};
    double length = 0, widest = fmax(from_radius, to_radius);
    VXSI_TRY(set_ends(&cone, from, to, &length));
    VXSI_TRY(check_length(length, "the distance between the ends"));
    VXSI_REQUIRE(from_radius >= 0 && to_radius >= 0, "the radii must be 0 or more, not %g and %g",
                 from_radius, to_radius);
    VXSI_TRY(check_length(widest, "the greater radius"));
    cone.area = M_PI * (widest * widest + (from_radius + to_radius) * length);
    return build(device_mesh, cone, options, grid);
}
