/* glTF 2.0 on its way to a scene. The scene's nodes are the file's nodes, then its meshes, and last
 * the root. Only what the root reaches is decoded. */
#ifndef VXSI_IO_GLTF_GLTF_H
#define VXSI_IO_GLTF_GLTF_H

#include "io/scene/scene.h"

enum {
    VXSI_GLTF_INT8 = 5120,
    VXSI_GLTF_UINT8 = 5121,
    VXSI_GLTF_INT16 = 5122,
    VXSI_GLTF_UINT16 = 5123,
    VXSI_GLTF_UINT32 = 5125,
    VXSI_GLTF_FLOAT = 5126
};

enum {
    VXSI_GLTF_POINTS = 0,
    VXSI_GLTF_TRIANGLES = 4,
    VXSI_GLTF_STRIP = 5,
    VXSI_GLTF_FAN = 6,
};

enum { VXSI_GLTF_MOST_EXTRAS = 32 };

/* An accessor's type, for 1 to 4 numbers. */
static inline const char *vxsi_gltf_type_name(size_t width)
{
    return width == 1 ? "SCALAR" : width == 2 ? "VEC2" : width == 3 ? "VEC3" : "VEC4";
}

#define VXSI_BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* A GLB file is a header, and chunks with headers of their own. */
typedef struct vxsi_glb_header {
    char magic[4];
    uint32_t version, length;
} vxsi_glb_header;

typedef struct vxsi_glb_chunk {
    uint32_t length;
    char type[4];
} vxsi_glb_chunk;

#ifdef HAVE_GLTF

#include <jansson.h>

typedef struct vxsi_gltf_buffer {
    const uint8_t *bytes; /* NULL until it is needed */
    uint64_t size;
    uint8_t *owned;
} vxsi_gltf_buffer;

typedef struct vxsi_gltf {
    vxsi_scene scene;
    char *text; /* the JSON as it is in the file, and a zero byte */
    size_t text_size;
    json_t *json;
    uint64_t chunk_offset, chunk_size; /* of a GLB file's binary chunk; 0 if there is none */
    vxsi_gltf_buffer *buffers;
    size_t buffer_count;
    uint64_t decoded; /* elements so far */
    uint64_t skipped_lines, nan_points;
    const char *extra_keys[VXSI_GLTF_MOST_EXTRAS]; /* of the soup's columns */
    bool is_posed;                                 /* by a skin or morph weights */
} vxsi_gltf;

vxs_status vxsi_gltf_parse(vxsi_soup *soup);

/* Reads and parses the JSON of either kind of file. */
vxs_status vxsi_gltf_read_document(vxsi_gltf *gltf);

/* The data URI that a buffer's uri is or stands for, and its length; or NULL. */
const char *vxsi_gltf_data_uri(const vxsi_gltf *gltf, const char *uri, size_t *length);

/* These read an object's members. One that is missing is an error unless there is a fallback. */
#define VXSI_GLTF_REQUIRED UINT64_MAX
vxs_status vxsi_gltf_whole(const json_t *object, const char *key, uint64_t fallback,
                           uint64_t *whole);
/* A missing one leaves the numbers as they are. */
vxs_status vxsi_gltf_reals(const json_t *object, const char *key, size_t count, double *reals);
/* A missing one is NULL, which Jansson takes as empty. */
vxs_status vxsi_gltf_array(const json_t *object, const char *key, const json_t **array);

/* The object that an index names in one of the document's lists, such as "nodes". */
vxs_status vxsi_gltf_entry(const vxsi_gltf *gltf, const char *list, const json_t *index,
                           size_t *number, const json_t **entry);

static inline const json_t *vxsi_gltf_extension(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

/* Passes a status on. The message of a failure gains the place. */
static inline vxs_status vxsi_gltf_within(vxs_status status, const char *list, size_t number)
{
    if (status != VXS_OK && status != VXS_ERROR_CANCELLED) {
        vxsi_set_error("%s[%zu]: %s", list, number, vxs_last_error());
    }
    return status;
}

#define VXSI_FAIL_COMPRESSED(extension)                                                            \
    VXSI_FAIL(VXS_ERROR_UNSUPPORTED,                                                               \
              "the geometry is compressed with %s, which is not supported; export it without "     \
              "compression",                                                                       \
              extension)

/* Counts work against the limit for the file's size, since accessors may overlap or be all zeros.
 */
static inline vxs_status vxsi_gltf_spend(vxsi_gltf *gltf, uint64_t elements)
{
    gltf->decoded += elements;
    return vxsi_scene_allow(&gltf->scene, gltf->decoded);
}

/* Loads a buffer when it is first asked for. */
vxs_status vxsi_gltf_buffer_at(vxsi_gltf *gltf, const json_t *index,
                               const vxsi_gltf_buffer **buffer);

/* Decodes all of a mesh's primitives as one shape. */
vxs_status vxsi_gltf_read_mesh(vxsi_gltf *gltf, const json_t *mesh, vxsi_shape *shape);

#endif
#endif
