/* A 3MF file on its way to a scene. Each object is a node, and node 0 is the build. */
#ifndef VXSI_IO_3MF_PACKAGE_H
#define VXSI_IO_3MF_PACKAGE_H

#include "io/3mf/xml.h"

#define VXSI_3MF_SCHEMAS "http://schemas.microsoft.com/3dmanufacturing/"
#define VXSI_3MF_CORE VXSI_3MF_SCHEMAS "core/2015/02"
#define VXSI_3MF_START VXSI_3MF_SCHEMAS "2013/01/3dmodel"

/* An id is unique only within its part. */
typedef struct vxsi_object_key {
    size_t part;
    uint32_t id;
} vxsi_object_key;

typedef struct vxsi_object {
    vxsi_object_key key;
    const char *refusal; /* why it cannot be read, should the build need it */
    bool is_aid;         /* a support or the like, which is no part of the product */
    bool is_coarse;      /* its mesh only sketches its slices */
    bool has_cuts;       /* some of its triangles are marked as left out */
    size_t parts_seen;   /* in a slicer's settings */
} vxsi_object;

typedef struct vxsi_package {
    vxsi_scene scene;
    vxsi_archive *archive;
    size_t root_part;
    VXSI_LIST(vxsi_object) objects;     /* one for each node */
    VXSI_LIST(vxsi_object_key) targets; /* one for each link */
    VXSI_LIST(size_t) queue;            /* of the parts that hold models */
    bool *is_queued;                    /* for each part */
    size_t *by_key;                     /* the objects in order, but for the build */
    uint64_t aids, unprinted;           /* how many were left out */
    bool has_coarse_mesh;
} vxsi_package;

/* In place of a triangle's first corner. */
#define VXSI_CUT_TRIANGLE UINT32_MAX

/* Adds a model's objects, and the build if it is the root. Queues the parts that they refer to. */
vxs_status vxsi_3mf_read_model(vxsi_package *package, size_t part);
vxs_status vxsi_3mf_queue(vxsi_package *package, size_t part);

/* An attribute that must be the index of one of a shape's vertices. */
static inline vxs_status vxsi_3mf_read_vertex(const vxsi_shape *shape, const char **attributes,
                                              const char *name, uint32_t *vertex)
{
    VXSI_TRY(vxsi_xml_index(attributes, name, vertex));
    return *vertex < shape->vertex_count
               ? VXS_OK
               : VXSI_FAIL_FORMAT("the index %" PRIu32 " is out of range: there are %" PRIu64
                                  " vertices, numbered from 0",
                                  *vertex, shape->vertex_count);
}

/* VXSI_NO_NODE if there is none. All models must have been read. */
size_t vxsi_3mf_find_object(const vxsi_package *package, vxsi_object_key key);

/* Marks what a slicer's project says is not part of its objects. */
vxs_status vxsi_3mf_read_projects(vxsi_package *package);

vxs_status vxsi_3mf_parse(vxsi_soup *soup);

/* For writing: the same triangles with their seams closed, and perhaps no normals. */
vxs_status vxsi_3mf_weld(const vxs_trimesh *trimesh, vxs_trimesh **welded);

#endif
