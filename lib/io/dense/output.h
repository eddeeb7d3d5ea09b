/* Writing a dense file: plan it, choose its type of number, make its header, append its values. */
#ifndef VXSI_IO_DENSE_OUTPUT_H
#define VXSI_IO_DENSE_OUTPUT_H

#include "io/dense/dense.h"

/* What the values in the box are like, as the file would store them. */
typedef struct vxsi_dense_survey {
    double min, max;     /* NaN is left out */
    bool whole;          /* all are integers */
    double sum, squares; /* of the values less the pivot, if wants_moments is set */
    double pivot;
} vxsi_dense_survey;

typedef struct vxsi_dense_output {
    const vxsi_format *format;
    const vxs_write_options *options;
    vxs_grid *const *grids;
    size_t volumes;
    vxs_grid_desc desc; /* of the first grid, whose facts the file gets */
    vxs_box box;
    uint64_t size[3];        /* along the file's indices i, j and k */
    vxs_transform transform; /* of those indices, which start at 0 */
    uint32_t circumstances;  /* which facts still hold; see facts.h */
    uint64_t taken_facts;

    /* A format sets these before it chooses the number. */
    vxsi_frame frame; /* from the world to the file */
    bool scaled;      /* cleared if the scale does not give the values back */
    double slope, intercept;
    bool wants_moments;

    vxsi_number_type number;
    bool surveyed;
    vxsi_dense_survey survey;

    /* A format sets these before it writes. Volumes vary slowest, but for a slowest channel. */
    bool k_fastest;
    bool channel_slowest; /* otherwise it is the fastest */
    bool volume_fastest;
    size_t plane_volumes; /* this many at a time take turns, plane by plane */
    vxsi_packing packing;
    /* If not NULL, the values are packed in strips of whole rows of one plane. Each strip's size
     * is added here as a uint64_t. */
    vxsi_bytes *strip_sizes;
} vxsi_dense_output;

#define VXSI_DENSE_WARN(output, text, ...)                                                         \
    vxsi_warn(vxs_grid_device_mesh((output)->grids[0]), "%s " text, (output)->format->extension,   \
              __VA_ARGS__)

/* Refuses what no dense file can hold, and finds the box. */
vxs_status vxsi_dense_plan(const vxsi_format *format, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options, vxsi_dense_output *output);

/* The scan's own type if the values fit it, else the grid's, else the nearest that the format has.
 * It has those in the list, of NumPy's codes. */
vxs_status vxsi_dense_choose_number(vxsi_dense_output *output, const char *held);

#define VXSI_USUAL_NUMBERS "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8"

/* Fills in the survey, unless that has been done. */
vxs_status vxsi_dense_take_survey(vxsi_dense_output *output);

/* Fails for a frustum. */
vxs_status vxsi_dense_require_affine(const vxsi_dense_output *output);

/* Whether a stored transform puts every voxel within a thousandth of a voxel of its place. */
bool vxsi_dense_keeps_place(const vxsi_dense_output *output, const vxs_transform *stored);

/* The transform with its axes along those of the world. Warns if that moves the voxels. */
vxs_transform vxsi_dense_upright(const vxsi_dense_output *output);

/* For a format that holds no transform: the keys that restore it, or "" if none are needed. Warns
 * if none can. */
typedef struct vxsi_dense_keys {
    char text[192];
} vxsi_dense_keys;
vxs_status vxsi_dense_placing_keys(const vxsi_dense_output *output, vxsi_dense_keys *keys);

/* The rows in each strip of a plane but its last. */
uint64_t vxsi_dense_strip_rows(const vxsi_dense_output *output);

/* Appends the prefix and the values, packed together. */
vxs_status vxsi_dense_append(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                             size_t prefix_size);

/* The same, and names the facts that the header has not taken. */
vxs_status vxsi_dense_write(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                            size_t prefix_size);

/* Opens the sink's companion, and adds its name to the header's text. The new extension replaces
 * the header's, or follows it if another file has that name. */
vxs_status vxsi_dense_open_companion(vxsi_sink *sink, const vxsi_format *format,
                                     const char *extension, vxsi_bytes *name);

#endif
