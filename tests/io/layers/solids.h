/* Solids of known volume, and their layers' files. */
#ifndef TEST_IO_LAYERS_SOLIDS_H
#define TEST_IO_LAYERS_SOLIDS_H

#include "../files.h"

#include <stdio.h>

#define AT(x, y, z) (&SIZED(vxs_shape_options, .voxel_size = 1, .center = {x, y, z}))
#define LAYERS(...) (&SIZED(vxs_layers_options, __VA_ARGS__))

static inline vxs_grid *box_of(vxs_device_mesh *device_mesh, double x, double y, double z,
                               const vxs_shape_options *options)
{
    const double size[3] = {x, y, z};
    return MAKE_GRID(vxs_shape_box, device_mesh, size, options);
}

/* The same voxels under another transform. */
static inline vxs_grid *moved(const vxs_grid *grid, const vxs_motion *motion)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    vxs_transform transform;
    CHECK_OK(vxs_transform_moved(desc.transform, motion, &transform));
    desc.transform = &transform;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

typedef struct solid {
    vxs_grid *grid;
    double volume;
} solid;

enum { THIN_SOLIDS = 3 };

/* A slanting strut, a ring, and a shell that is turned, stretched, mirrored and far away. */
static inline solid thin_solid(vxs_device_mesh *device_mesh, int number)
{
    if (number == 0) {
        const double from[3] = {0, 0, 0}, to[3] = {8, 9, 12};
        return (solid){MAKE_GRID(vxs_shape_capsule, device_mesh, from, to, 3, AT(0.3, 0.1, 0.2)),
                       M_PI * 9 * (17 + 4)};
    }
    if (number == 1) {
        return (solid){MAKE_GRID(vxs_shape_torus, device_mesh, 8, 3, AT(0.4, 0.3, 0.2)),
                       2 * M_PI * M_PI * 8 * 9};
    }
    vxs_grid *outer = MAKE_GRID(vxs_shape_sphere, device_mesh, 10, AT(0.2, 0.3, 0.4));
    vxs_grid *inner = MAKE_GRID(vxs_shape_sphere, device_mesh, 8, AT(0.2, 0.3, 0.4));
    vxs_grid *shell = MAKE_GRID(vxs_level_set_combine, outer, inner, VXS_CSG_DIFFERENCE, NULL);
    const vxs_motion motion = SIZED(vxs_motion, .scale = {1.5, -1, 0.5}, .rotate = {10, 20, 30},
                                    .translate = {1e6, -2e6, 5});
    return (solid){moved(shell, &motion), 0.75 * 4 / 3 * M_PI * (1000 - 512)};
}

/* Into a new folder. */
static inline vxs_layers_info write_layers(const vxs_grid *grid, const char *pattern,
                                           const vxs_layers_options *options)
{
    vxs_layers_info stack = {.struct_size = sizeof stack};
    test_enter_folder();
    CHECK_OK(vxs_level_set_write_layers(grid, pattern, options, &stack));
    CHECK_EQUAL(test_count_folder_entries(), stack.count);
    return stack;
}

static inline test_bytes load_layer(uint32_t layer, const char *extension)
{
    char name[32];
    snprintf(name, sizeof name, "%03u.%s", layer, extension);
    test_bytes file = test_load(name);
    test_record_bytes(file.data, file.size);
    return file;
}

#endif
