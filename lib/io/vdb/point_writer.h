/* Writing a cloud as a point grid: sorting its points into voxels, choosing how its attributes are
 * stored, and encoding them. */
#ifndef VXSI_IO_VDB_POINT_WRITER_H
#define VXSI_IO_VDB_POINT_WRITER_H

#include "geometry/attributes.h"
#include "geometry/labels.h"
#include "io/vdb/point_types.h"
#include "io/vdb/writer.h"

/* A whole array on the host: in place, or else a copy. */
typedef struct vxsi_host_view {
    vxsi_claim claim;
    const void *data;
    void *copy;
} vxsi_host_view;

#define VXSI_HOST_VIEW __attribute__((cleanup(vxsi_host_view_free))) vxsi_host_view
void vxsi_host_view_free(vxsi_host_view *view);

/* These fill in a zeroed view. The second has undefined contents. */
vxs_status vxsi_host_view_of(const vxs_array *array, vxsi_host_view *view);
vxs_status vxsi_host_view_create(vxs_device_mesh *devices, uint64_t bytes, vxsi_host_view *view);

typedef struct vxsi_placed_point {
    vxs_coord voxel;
    uint32_t vertex;
} vxsi_placed_point;

typedef struct vxsi_point_order {
    vxs_transform transform;
    uint64_t count;
    vxsi_host_view placed;  /* vxsi_placed_point, in the order of the file */
    vxsi_host_view offsets; /* three floats for each vertex, in the cloud's order */
    bool is_permuted;
} vxsi_point_order;

/* Fills in a zeroed order. Free its views even after a failure. */
vxs_status vxsi_point_sort(const vxs_trimesh *cloud, vxsi_point_order *order);

/* A voxel size for positions from any origin. It is a power of two, so that it loses nothing. */
vxs_status vxsi_point_choose_voxel(const float *positions, uint64_t count, double *size);

/* One attribute of the file. */
typedef struct vxsi_point_output {
    char *name;
    vxs_attribute desc;
    const vxs_array *array; /* NULL for the offsets and for an array of groups */
    const vxsi_point_type *type;
    uint32_t position;    /* where the file that it came from had it */
    uint32_t first_group; /* of an array of groups */
    uint8_t *is_uniform;  /* for each leaf */
    struct vxsi_point_page *pages;
    size_t page_count;
} vxsi_point_output;

typedef struct vxsi_point_page {
    size_t first_leaf, end_leaf;
    vxsi_bytes bytes;
    size_t plain_size;
} vxsi_point_page;

typedef struct vxsi_point_writer {
    const vxs_trimesh *cloud;
    const char *path;
    vxsi_vdb_plan *plan;
    vxsi_point_order order;
    vxsi_claim claim;
    uint32_t *firsts; /* each leaf's first point, and then the count */
    vxsi_point_output *outputs, *groups;
    uint32_t output_count, group_count;
    vxsi_string_table strings;
} vxsi_point_writer;

#define VXSI_POINT_WRITER __attribute__((cleanup(vxsi_point_writer_free))) vxsi_point_writer
void vxsi_point_writer_free(vxsi_point_writer *writer);

/* Given a writer with its cloud, path and plan, fills in the plan and the order. */
vxs_status vxsi_point_plan(vxsi_point_writer *writer, const vxsi_vdb_tree *tree);

/* Writes what follows the topology. */
vxs_status vxsi_point_write_leaves(vxsi_stream *stream, vxsi_point_writer *writer);

/* Lists the outputs, groups and strings, with the names and types that the file will have. */
vxs_status vxsi_point_list_outputs(vxsi_point_writer *writer);

/* Fills in an output's pages. If its codec would change a value, it gets the plain one. */
vxs_status vxsi_point_encode_output(vxsi_point_writer *writer, vxsi_point_output *output,
                                    const double fractions[2]);

void vxsi_point_drop_pages(vxsi_point_output *output);

vxs_status vxsi_point_put_descriptor(vxsi_bytes *bytes, const vxsi_point_writer *writer);

static inline uint32_t vxsi_point_stride(const vxsi_point_output *output)
{
    return output->desc.channels / output->type->components;
}

/* The bytes of a leaf's array, unless it is uniform. */
static inline uint64_t vxsi_point_array_bytes(const vxsi_point_writer *writer,
                                              const vxsi_point_output *output, size_t leaf)
{
    return (uint64_t)(writer->firsts[leaf + 1] - writer->firsts[leaf]) * vxsi_point_stride(output) *
           output->type->stored_size;
}

static inline bool vxsi_point_is_paged(const vxsi_point_writer *writer)
{
    return writer->plan->coding.codec == VXS_CODEC_BLOSC;
}

#endif
