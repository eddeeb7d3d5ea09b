/* Where the plate and its layers lie. */
#include "ops/layers/slicer.h"

#include <inttypes.h>
#include <math.h>

/* So little of a pixel or a layer rounds to black, and needs no room. */
static const double SLIVER = 1.0 / 512;

vxs_status vxsi_check_layers_options(const vxs_layers_options *options)
{
    VXSI_REQUIRE(options->step.value > 0 && isfinite(options->step.value),
                 "the step, a layer's thickness, must be finite and above 0, not %g",
                 options->step.value);
    for (int axis = 0; axis < 3; axis++) {
        double pixel = options->pixel[axis % 2].value;
        VXSI_REQUIRE(pixel >= 0 && isfinite(pixel),
                     "a pixel's sides must be finite and not negative, not %g", pixel);
        VXSI_REQUIRE(!options->has_base || isfinite(options->base[axis]),
                     "the base must be finite");
    }
    VXSI_REQUIRE(options->width <= VXS_MAX_LAYER_SIDE && options->height <= VXS_MAX_LAYER_SIDE,
                 "a plate's sides may have at most %d pixels, not %" PRIu32 " by %" PRIu32,
                 VXS_MAX_LAYER_SIDE, options->width, options->height);
    VXSI_REQUIRE(options->unit >= 0 && isfinite(options->unit),
                 "the unit must be finite and not negative, not %g", options->unit);
    return VXS_OK;
}

static double in_world(vxs_length length, double voxel, double fallback)
{
    return length.value == 0 ? fallback : length.value * (length.in_voxels ? voxel : 1);
}

/* The bounds and the base are relative to the mesh's origin. */
static vxs_status size_plate(vxs_layers_info *stack, const vxs_layers_options *options,
                             const vxsi_bounds *bounds, const double base[3])
{
    const uint32_t given[2] = {options->width, options->height};
    double needed[2], sides[2];
    for (int axis = 0; axis < 2; axis++) {
        double reach = fmax(bounds->max[axis] - base[axis], base[axis] - bounds->min[axis]);
        needed[axis] = fmax(ceil(2 * reach / stack->cell[axis] - SLIVER), 1);
        sides[axis] = given[axis] ? given[axis] : needed[axis] + 2;
    }
    VXSI_REQUIRE(needed[0] <= sides[0] && needed[1] <= sides[1],
                 "the solid needs %.0f by %.0f pixels of %g by %g, and the plate has %.0f by %.0f; "
                 "turn, move or scale the solid",
                 needed[0], needed[1], stack->cell[0], stack->cell[1], sides[0], sides[1]);
    VXSI_REQUIRE(
        fmax(sides[0], sides[1]) <= VXS_MAX_LAYER_SIDE,
        "a layer would be %.6g by %.6g pixels, and the limit is %d a side; use larger pixels",
        sides[0], sides[1], VXS_MAX_LAYER_SIDE);
    stack->width = (uint32_t)sides[0];
    stack->height = (uint32_t)sides[1];
    return VXS_OK;
}

static vxs_status count_layers(vxsi_slicer *slicer, const vxsi_bounds *bounds, double bottom)
{
    double step = slicer->stack.cell[2];
    double count = fmax(ceil((bounds->max[2] - bottom) / step - SLIVER), 1);
    VXSI_REQUIRE(bottom - bounds->min[2] <= fmax(SLIVER * step, slicer->precision),
                 "the solid reaches %g below the base; lower the base, or clip the solid",
                 bottom - bounds->min[2]);
    VXSI_REQUIRE(count <= VXS_MAX_LAYERS,
                 "there would be %.7g layers, and the limit is %d; use a larger step", count,
                 VXS_MAX_LAYERS);
    slicer->stack.count = (uint32_t)count;
    return VXS_OK;
}

static void set_raster(vxsi_slicer *slicer, const double base[3])
{
    vxs_layers_info *stack = &slicer->stack;
    const double *cell = stack->cell, *origin = slicer->surface->origin;
    double half_width = cell[0] * stack->width / 2, half_height = cell[1] * stack->height / 2;
    /* Faces at round heights would lie in the very middle, where noise would cut them up. */
    double cut = 0.5 + fmin(slicer->voxel / 256 / cell[2], 1.0 / 32);
    slicer->raster = (vxsi_raster){{base[0] - half_width, base[1] + half_height, base[2]},
                                   {1 / cell[0], -1 / cell[1], 1 / cell[2]},
                                   cut,
                                   {stack->width, stack->height, stack->count},
                                   (uint32_t)vxsi_divide_up(stack->width, VXSI_WORD_PIXELS)};
    stack->min[0] = origin[0] + base[0] - half_width;
    stack->min[1] = origin[1] + base[1] - half_height;
    stack->min[2] = origin[2] + base[2];
}

vxs_status vxsi_lay_out_stack(vxsi_slicer *slicer, const vxs_layers_options *options)
{
    const vxs_trimesh *surface = slicer->surface;
    vxsi_bounds bounds;
    VXSI_TRY(vxsi_bound_vertices(surface->buffers[VXS_TRIMESH_POSITIONS], NULL, NULL, &bounds));
    double base[3], farthest = 0, *cell = slicer->stack.cell;
    for (int axis = 0; axis < 3; axis++) {
        double usual = axis < 2 ? (bounds.min[axis] + bounds.max[axis]) / 2 : bounds.min[axis];
        base[axis] = options->has_base ? options->base[axis] - surface->origin[axis] : usual;
        farthest = fmax(farthest, fmax(-bounds.min[axis], bounds.max[axis]));
    }
    slicer->precision = slicer->voxel / 1000 + 0x1p-22 * farthest;
    cell[0] = in_world(options->pixel[0], slicer->voxel, slicer->voxel);
    cell[1] = in_world(options->pixel[1], slicer->voxel, cell[0]);
    cell[2] = in_world(options->step, slicer->voxel, 0);
    VXSI_REQUIRE(isnormal(cell[0] * cell[1] * cell[2] * VXS_MAX_LAYERS * 0x1p32),
                 "pixels of %g by %g and a step of %g are out of range", cell[0], cell[1], cell[2]);
    VXSI_TRY(size_plate(&slicer->stack, options, &bounds, base));
    VXSI_TRY(count_layers(slicer, &bounds, base[2]));
    set_raster(slicer, base);
    return VXS_OK;
}
