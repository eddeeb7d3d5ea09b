/* Slices. The devices fetch the one voxel that each pixel shows, and the host colours it through a
 * colour map. */
#include "base/options.h"
#include "base/transform.h"
#include "grid/scan.h"
#include "grid/voxels.h"
#include "ops/render/color_map.h"

#include <voxspan/read.h>
#include <voxspan/statistics.h>

/* Devices with neighbouring numbers get colours that are far apart. */
static vxsi_rgb color_of_device(uint32_t device)
{
    float hue = 3.9F + 2.39996F * (float)device; /* the golden angle */
    float roots[3];
    for (int i = 0; i < 3; i++) {
        roots[i] = 0.58F + 0.36F * cosf(hue - 2.0944F * (float)i);
    }
    return (vxsi_rgb){roots[0] * roots[0], roots[1] * roots[1], roots[2] * roots[2]};
}

enum { SHORTEST_USUAL_SIDE = 512, LONGEST_USUAL_SIDE = 2048, BAND_PIXELS = 1 << 18 };

typedef struct slice {
    vxs_slice_options options; /* with the size filled in */
    int axes[3];               /* to the right, up, and across the plane */
    double middle[3];          /* of the box that is shown, in that order */
    double voxels_per_pixel[2];
    int32_t plane;
    vxsi_scan scan;
} slice;

static vxs_status choose_size(slice *s, const double voxels[2], const double sides[2])
{
    double lengths[2] = {voxels[0] * sides[0], voxels[1] * sides[1]};
    double size[2] = {s->options.width, s->options.height};
    double pixel = 0;
    for (int i = 0; i < 2; i++) {
        pixel = size[i] > 0 ? fmax(pixel, lengths[i] / size[i]) : pixel;
    }
    if (pixel == 0) {
        double longest = fmax(lengths[0], lengths[1]);
        pixel = fmin(sides[0], sides[1]);
        pixel = fmax(pixel / ceil(SHORTEST_USUAL_SIDE / round(longest / pixel)),
                     longest / LONGEST_USUAL_SIDE);
    }
    for (int i = 0; i < 2; i++) {
        s->voxels_per_pixel[i] = pixel / sides[i];
        if (size[i] == 0) {
            size[i] = fmin(fmax(round(lengths[i] / pixel), 1), 1e18);
            s->voxels_per_pixel[i] = voxels[i] / size[i];
        }
    }
    VXSI_TRY(vxsi_check_picture((uint64_t)size[0], (uint64_t)size[1], s->options.format));
    s->options.width = (uint32_t)size[0];
    s->options.height = (uint32_t)size[1];
    return VXS_OK;
}

/* The index at which the line through the middle of the picture has some world coordinate. */
static double plane_in_world(const slice *s, const vxs_transform *transform, double coordinate)
{
    double index[3];
    double here[3];
    double next[3];
    for (int i = 0; i < 3; i++) {
        index[s->axes[i]] = s->middle[i];
    }
    vxs_transform_to_world(transform, index, here);
    index[s->axes[2]] += 1;
    vxs_transform_to_world(transform, index, next);
    int nearest = s->axes[2];
    for (int axis = 0; axis < 3; axis++) {
        nearest =
            fabs(next[axis] - here[axis]) > fabs(next[nearest] - here[nearest]) ? axis : nearest;
    }
    return s->middle[2] + (coordinate - here[nearest]) / (next[nearest] - here[nearest]);
}

static vxs_status lay_out(const vxs_grid *grid, const vxs_slice_options *theirs, slice *s,
                          vxs_box *box)
{
    static const int layouts[3][3] = {{0, 1, 2}, {1, 2, 0}, {0, 2, 1}};
    vxs_slice_options *options = &s->options;
    VXSI_TRY(VXSI_STRUCT_IN(*options, theirs));
    VXSI_TRY(vxsi_require_numbers(grid, "the grid"));
    VXSI_REQUIRE((unsigned)options->axis <= VXS_SLICE_Y, "there is no axis %d", (int)options->axis);
    VXSI_TRY(vxsi_check_color_range(options->has_range, options->range));
    uint64_t active = 0;
    VXSI_TRY(vxsi_count_active(grid->topology, &active, box));
    VXSI_TRY(vxsi_scan_of(grid, options->edge, &s->scan));
    *box = s->scan.is_scan ? s->scan.box : *box;
    vxs_box shown = active || s->scan.is_scan ? *box : (vxs_box){{0, 0, 0}, {0, 0, 0}};
    double voxel_size[3];
    double voxels[3];
    double sides[3];
    vxsi_transform_snapped_size(grid->desc->transform, voxel_size);
    for (int i = 0; i < 3; i++) {
        int axis = s->axes[i] = layouts[options->axis][i];
        double low = vxsi_coord_along(shown.min, axis);
        double high = vxsi_coord_along(shown.max, axis);
        s->middle[i] = (low + high) / 2;
        voxels[i] = high - low + 1;
        sides[i] = voxel_size[axis];
    }
    double plane = s->middle[2];
    if (options->has_position) {
        plane = options->position.in_voxels
                    ? options->position.value
                    : plane_in_world(s, grid->desc->transform, options->position.value);
    }
    plane = floor(plane + 0.5);
    VXSI_REQUIRE(plane >= INT32_MIN && plane <= INT32_MAX,
                 "the slice's position is outside the 32-bit coordinates");
    s->plane = (int32_t)plane;
    return choose_size(s, voxels, sides);
}

vxs_status vxs_grid_slice_size(const vxs_grid *grid, const vxs_slice_options *options,
                               uint32_t *width, uint32_t *height)
{
    VXSI_REQUIRE_POINTER(width);
    VXSI_REQUIRE_POINTER(height);
    VXSI_ENTER_GRID(grid);
    slice s;
    vxs_box box;
    VXSI_TRY(lay_out(grid, options, &s, &box));
    VXSI_WATCH(s.options.progress);
    *width = s.options.width;
    *height = s.options.height;
    return VXS_OK;
}

static vxs_status choose_colors(const vxs_grid *grid, const vxs_grid *field,
                                const vxs_slice_options *options, vxsi_color_map *map)
{
    bool level_set = vxsi_is_surface(grid->desc);
    double background = (double)vxsi_background_of(field);
    double low = options->range[0];
    double high = options->range[1];
    if (!options->has_range) {
        vxs_statistics statistics = {.struct_size = sizeof statistics};
        VXSI_TRY(vxs_grid_statistics(field, &statistics));
        low = statistics.min[0];
        high = statistics.max[0];
        if (level_set) {
            high = fmax(fabs(low), fabs(high));
            high = high > 0 ? high : fabs(background);
            low = -high;
        }
        if (!(low < high)) {
            /* A grid of one value, such as a mask, is at the bright end. */
            high = level_set || isnan(high) ? 1 : high;
            low = high - fmax(fabs(high), 1) * (level_set ? 2 : 1);
        }
    }
    vxsi_color_map_fill(map, level_set ? VXS_COLORS_DIVERGING : VXS_COLORS_SEQUENTIAL, low, high);
    return VXS_OK;
}

static vxs_coord voxel_at(const slice *s, uint64_t pixel)
{
    uint64_t row = pixel / s->options.width;
    const double from_middle[2] = {(double)(pixel % s->options.width) + 0.5 -
                                       0.5 * s->options.width,
                                   0.5 * s->options.height - 0.5 - (double)row};
    int32_t at[3];
    at[s->axes[2]] = s->plane;
    for (int i = 0; i < 2; i++) {
        double index = floor(s->middle[i] + 0.5 + from_middle[i] * s->voxels_per_pixel[i]);
        at[s->axes[i]] = (int32_t)fmin(fmax(index, INT32_MIN), INT32_MAX);
    }
    return (vxs_coord){at[0], at[1], at[2]};
}

/* Leaves are chequered, so that each shows, and are dimmer at their inactive voxels. */
static vxsi_rgb color_of_owner(const vxsi_topology *topology, const vxsi_index *index, vxs_coord at,
                               bool active)
{
    vxsi_ref ref = vxsi_index_find(index, at);
    if (!vxsi_is_leaf(ref)) {
        return vxsi_grey(active ? 0.3F : ref == VXSI_REF_BACKGROUND ? 0.01F : 0.06F);
    }
    uint32_t device = vxsi_shares_owner(&topology->leaves, ref);
    float chequer = (at.x ^ at.y ^ at.z) & 8 ? 0.8F : 1;
    return vxsi_rgb_times(color_of_device(device), vxsi_grey(chequer * (active ? 1 : 0.4F)));
}

static vxs_status paint(const slice *s, const vxs_grid *field, const vxsi_color_map *map,
                        const vxsi_host_index *owners, void *pixels)
{
    const vxs_slice_options *options = &s->options;
    uint64_t count = (uint64_t)options->width * options->height;
    uint64_t band = VXSI_MIN(count, BAND_PIXELS);
    VXSI_FREED vxs_coord *coords = NULL;
    VXSI_FREED float *values = NULL;
    VXSI_FREED uint8_t *active = NULL;
    VXSI_TRY(VXSI_NEW(coords, band));
    VXSI_TRY(VXSI_NEW(values, band));
    VXSI_TRY(VXSI_NEW(active, band));
    for (uint64_t first = 0; first < count; first += band) {
        uint64_t length = VXSI_MIN(count - first, band);
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)first / (double)count));
        for (uint64_t i = 0; i < length; i++) {
            coords[i] = voxel_at(s, first + i);
        }
        VXSI_TRY(vxs_grid_get_voxels(field, length, coords, values, active, VXS_MEMORY_HOST));
        for (uint64_t i = 0; i < length; i++) {
            vxsi_rgb color =
                owners ? color_of_owner(field->topology, &owners->index, coords[i], active[i])
                       : vxsi_rgb_times(
                             vxsi_color_of_value(map, values[i]),
                             vxsi_grey(active[i] || map->kind == VXS_COLORS_DIVERGING ? 1 : 0.3F));
            bool hidden = options->transparent && !active[i];
            vxsi_store_pixel(pixels, options->format, first + i, hidden ? vxsi_grey(0) : color,
                             hidden ? 0 : 1);
        }
    }
    return vxsi_progress_report(&options->progress, 1);
}

vxs_status vxs_grid_slice(const vxs_grid *grid, const vxs_slice_options *options, void *pixels)
{
    VXSI_REQUIRE_POINTER(pixels);
    VXSI_ENTER_GRID(grid);
    slice s;
    vxs_box box;
    VXSI_TRY(lay_out(grid, options, &s, &box));
    VXSI_WATCH(s.options.progress);
    int32_t low = vxsi_coord_along(box.min, s.axes[2]);
    int32_t high = vxsi_coord_along(box.max, s.axes[2]);
    if (low <= high && (s.plane < low || s.plane > high)) {
        vxsi_warn(grid->topology->devices,
                  "the slice at index %d misses the %s voxels, which run from %d to %d", s.plane,
                  s.scan.is_scan ? "scan's" : "active", low, high);
    }
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_host_index) owners = NULL;
    vxsi_color_map map;
    VXSI_TRY(vxsi_field_create(grid, (vxsi_field_rule){.kind = VXSI_FIELD_VALUES}, &field));
    VXSI_TRY(s.options.devices ? VXS_OK : vxsi_scan_activate(&field, &s.scan));
    VXSI_TRY(choose_colors(grid, field, &s.options, &map));
    if (s.options.devices) {
        VXSI_TRY(vxsi_host_index_create(grid->topology, &owners));
    }
    return paint(&s, field, &map, owners, pixels);
}
