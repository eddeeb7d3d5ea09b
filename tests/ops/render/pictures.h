/* Renders and slices in linear floats, and the grids that their tests share. */
#ifndef TEST_OPS_RENDER_PICTURES_H
#define TEST_OPS_RENDER_PICTURES_H

#include "../../support/samples.h"

typedef struct rgba {
    float r, g, b, a;
} rgba;

typedef struct picture {
    uint32_t width, height;
    rgba *pixels;
} picture;

/* These set the options' size and format, check that every number is finite, and record them. */
picture render_with(const vxs_grid *grid, vxs_render_options options);
#define render(grid, ...) render_with(grid, (vxs_render_options){__VA_ARGS__})

picture slice_with(const vxs_grid *grid, vxs_slice_options options);
#define slice(grid, ...) slice_with(grid, (vxs_slice_options){__VA_ARGS__})

rgba pixel_at(picture image, uint32_t x, uint32_t y);
rgba mean_of(picture image);

/* The mean difference between two pictures' numbers. */
double difference_of(picture a, picture b);

/* The pixels whose alpha is above 0, as x and y. */
vxs_box covered_box(picture image);

/* A float grid with a function's values in a box, active where they are not the background. */
vxs_grid *grid_of(vxs_device_mesh *device_mesh, vxs_grid_desc desc, vxs_box box,
                  float (*value)(vxs_coord at));

/* A lumpy puff, from -12 to 11, whose values reach about 1. */
float puff(vxs_coord at);
vxs_grid *puff_grid(vxs_device_mesh *device_mesh);

vxs_grid *with_transform(const vxs_grid *grid, vxs_transform transform);

#endif
