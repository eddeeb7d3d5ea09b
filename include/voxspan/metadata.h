/* Named, typed values that travel with a grid or a file. */
#ifndef VOXSPAN_METADATA_H
#define VOXSPAN_METADATA_H

#include <voxspan/base.h>

VXS_BEGIN_DECLS

typedef struct vxs_metadata vxs_metadata;

/* The type is a .vdb type name, such as "string", "float", "int64", "vec3i" or "mat4d", and the
 * value its little-endian bytes. Unknown types are kept as they are. In an entry that you get, a
 * zero byte follows the value, so a string can be used as it is. */
typedef struct vxs_metadata_entry {
    const char *name;
    const char *type;
    const void *value;
    size_t size;
} vxs_metadata_entry;

/* The names of two "vec3i" entries: the first and the last voxel of the dense file that a grid came
 * from. A grid that has them is a scan, unless it is a level set: every voxel in that box is data,
 * and there is nothing outside it. */
#define VXS_DENSE_MIN "dense_box_min"
#define VXS_DENSE_MAX "dense_box_max"

/* A "string" entry, such as "int16": the type that a scan had in its file. Dense files are written
 * with it while the values fit. A cast replaces it, and operations that compute new values remove
 * it. */
#define VXS_DENSE_TYPE "dense_type"

/* A "bool" entry that is true if a scan's values are labels, which resampling must not blend. */
#define VXS_DENSE_LABELS "dense_labels"

/* A new set of entries: empty, or a copy of source if that is not NULL. */
VXS_API vxs_status vxs_metadata_create(const vxs_metadata *source, vxs_metadata **metadata);

/* Frees a set from vxs_metadata_create. */
VXS_API void vxs_metadata_release(vxs_metadata *metadata);

/* Adds a copy of the entry, replacing any of the same name. */
VXS_API vxs_status vxs_metadata_set(vxs_metadata *metadata, const vxs_metadata_entry *entry);

/* Sets an entry from text, such as "24", "0,-9.8,0" or "true", or removes it if the text is NULL.
 * If the type is NULL, an entry that exists keeps its own. A new one is then an int32, an int64, a
 * double, a vector or matrix of those, or a bool if the text plainly is one, and else a string.
 * Entries that a file's writer computes, such as file_bbox_min, are refused. */
VXS_API vxs_status vxs_metadata_edit(vxs_metadata *metadata, const char *name, const char *type,
                                     const char *text);

/* Removes the entry of that name, if there is one. */
VXS_API void vxs_metadata_remove(vxs_metadata *metadata, const char *name);

/* The number of entries; 0 for NULL. */
VXS_API size_t vxs_metadata_count(const vxs_metadata *metadata);

/* Entries are sorted by name, and valid until the set changes. NULL past the end. */
VXS_API const vxs_metadata_entry *vxs_metadata_at(const vxs_metadata *metadata, size_t position);

/* The entry of that name, or NULL. */
VXS_API const vxs_metadata_entry *vxs_metadata_find(const vxs_metadata *metadata, const char *name);

VXS_END_DECLS

#endif
