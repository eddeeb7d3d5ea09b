/* Pictures of grids: rendered views and slices. They are the same on every device mesh.
 *
 * A picture is an array on the host, which the caller provides: rows from the top, pixels from the
 * left, and red, green, blue and alpha in each. Alpha is 1 unless `transparent` is set. */
#ifndef VOXSPAN_RENDER_H
#define VOXSPAN_RENDER_H

#include <voxspan/surface.h>

VXS_BEGIN_DECLS

enum {
    VXS_MAX_IMAGE_SIDE = 16384,
    VXS_MAX_RENDER_SAMPLES = 65536,
    VXS_DEFAULT_RENDER_WIDTH = 960,
    VXS_DEFAULT_RENDER_HEIGHT = 720
};

typedef enum vxs_pixel_format {
    VXS_PIXEL_SRGB8 = 0, /* four bytes, ready to show. Colours are not multiplied by alpha */
    VXS_PIXEL_LINEAR = 1 /* four floats, with no tone curve. Colours are multiplied by alpha */
} vxs_pixel_format;

typedef enum vxs_colors {
    VXS_COLORS_SEQUENTIAL = 0, /* from dark blue through green to pale yellow */
    VXS_COLORS_DIVERGING = 1,  /* from blue to orange, and white at 0 if that is in the range */
    VXS_COLORS_WARNING = 2     /* red and orange in the lower half, so that low values stand out */
} vxs_colors;

/* Vectors and positions are in the world, angles in degrees, and colours are linear RGB. A field
 * with a has_ flag is read only if that is set. */
typedef struct vxs_render_options {
    size_t struct_size;
    vxs_progress progress;

    uint32_t width, height; /* 0: the default, or 4 by 3 if the other is given */
    uint32_t samples;       /* paths per pixel; 0: 16 for fog, 8 for a surface */
    vxs_pixel_format format;
    uint64_t seed;
    double exposure;  /* in stops: each doubles the light */
    bool transparent; /* no backdrop; alpha is the grid's opacity */
    bool keep_noise;  /* no denoising, so each pixel is the mean of its samples */

    /* The camera looks at the middle of the grid, from just far enough to see all of it. */
    bool has_from, has_at, has_azimuth, has_elevation;
    bool orthographic; /* frames what the field of view covers at the distance of `at` */
    bool steady;       /* keeps one distance and aim from every side, as a turntable needs */
    double from[3];    /* if given, azimuth and elevation may not be */
    double at[3];
    double up[3];         /* zero: +y */
    double azimuth;       /* anticlockwise about up. 0 looks along -z, or along +y if z is up */
    double elevation;     /* above the horizon, from -90 to 90 */
    double field_of_view; /* from top to bottom, below 180; 0: thirty */

    bool has_sun_strength, has_sky;
    double sun[3];       /* toward the sun; zero: above the camera and to its left */
    double sun_strength; /* a white surface that faces the sun reflects this much */
    double sky[3];       /* the same light from all directions, which is the backdrop too */

    /* A level set is a surface. Any other grid is fog, unless it is given an iso-value. */
    bool has_color, has_iso;
    double color[3]; /* the albedo of the surface or the fog, from 0 to 1 */
    double iso;
    vxs_inside inside;

    /* Fog. Inactive voxels, and values that are negative or not finite, are empty space. */
    bool has_anisotropy, has_bounces;
    uint32_t bounces;     /* the most scattering events; with 0, fog only absorbs and emits */
    double density_scale; /* extinction per world unit at a value of 1; 0: chosen from the grid */
    double anisotropy;    /* Henyey-Greenstein's g, between -1 (backward) and 1 (forward) */

    /* Fog glows with the colour of a black body, and in proportion to its density. */
    const vxs_grid *temperature; /* on the same device mesh, with any transform; NULL: no glow */
    double temperature_scale;    /* kelvins where its value is 1; 0: the hottest part is 3000 K */
    double emission;             /* multiplies the brightness, whatever the scale; 0: one */

    vxs_edge edge;

    /* A surface can take its colour from another grid's active values, through a colour map. It has
     * `color` where there are none. */
    const vxs_grid *color_by; /* on the same device mesh, with any transform; NULL: one colour */
    vxs_colors colors;
    bool has_range;
    /* Otherwise a legend takes the lowest rows of a picture that has 136 or more on each side. */
    bool no_legend;
    /* The values at the map's ends; by default the grid's extrema, and 0 too for a warning. */
    double range[2];
} vxs_render_options;

/* The size of the picture that these options give. */
VXS_API vxs_status vxs_render_size(const vxs_render_options *options, uint32_t *width,
                                   uint32_t *height);

/* Renders a grid of any numeric type. A grid of several channels is shown as the length of the
 * vector of its first three. A frustum is resampled first. */
VXS_API vxs_status vxs_grid_render(const vxs_grid *grid, const vxs_render_options *options,
                                   void *pixels);

/* An axis of index space, and how a slice across it is laid out. */
typedef enum vxs_slice_axis {
    VXS_SLICE_Z = 0, /* x to the right and y up */
    VXS_SLICE_X = 1, /* y to the right and z up */
    VXS_SLICE_Y = 2  /* x to the right and z up */
} vxs_slice_axis;

typedef struct vxs_slice_options {
    size_t struct_size;
    vxs_progress progress;

    /* The picture shows a scan's box, or else that of the active voxels, each voxel with its shape
     * in the world. With neither side given, a voxel is a whole number of pixels, provided the
     * longer side then has 512 to 2048. With one, the other is chosen to match. With both, the box
     * is centred, and as large as fits. */
    uint32_t width, height;
    vxs_pixel_format format;
    bool transparent; /* alpha is 0 at inactive voxels */

    bool devices; /* each leaf in the colour of the device that owns it, and tiles in grey */
    bool has_position, has_range;
    vxs_slice_axis axis;
    /* The slice's position along the axis; the nearest plane of voxels is shown. In voxels, it is
     * an index. In world units, it is the coordinate of the picture's centre along the world axis
     * closest to the slice axis. The default is the middle of the active box. */
    vxs_length position;
    /* The values at the two ends of the colour map; by default the grid's extrema. A level set's
     * map is blue inside, white at 0 and orange outside, and spans its band. Other maps are dimmer
     * at inactive voxels. NaN and infinities are magenta. */
    double range[2];
    vxs_edge edge;
} vxs_slice_options;

/* The size of the picture that these options give. */
VXS_API vxs_status vxs_grid_slice_size(const vxs_grid *grid, const vxs_slice_options *options,
                                       uint32_t *width, uint32_t *height);

/* One plane of voxels, through a colour map. Types and channels count as for vxs_grid_render. */
VXS_API vxs_status vxs_grid_slice(const vxs_grid *grid, const vxs_slice_options *options,
                                  void *pixels);

/* Writes VXS_PIXEL_SRGB8 pixels as a PNG file, which appears whole or not at all. */
VXS_API vxs_status vxs_image_write_png(const char *path, uint32_t width, uint32_t height,
                                       const uint8_t *pixels);

typedef struct vxs_png_options {
    size_t struct_size;
    vxs_progress progress;
    const int *descriptor; /* as in vxs_write_options */
} vxs_png_options;

/* The same with options. */
VXS_API vxs_status vxs_image_write_png_with(const char *path, uint32_t width, uint32_t height,
                                            const uint8_t *pixels, const vxs_png_options *options);

VXS_END_DECLS

#endif
