/* Named values that each vertex of a trimesh carries, such as a particle's velocity or a colour. */
#ifndef VOXSPAN_ATTRIBUTES_H
#define VOXSPAN_ATTRIBUTES_H

#include <voxspan/grid.h>
#include <voxspan/trimesh.h>

VXS_BEGIN_DECLS

enum { VXS_MAX_ATTRIBUTES = 1024, VXS_MAX_ATTRIBUTE_CHANNELS = 1024 };

/* What an attribute's values mean, and so how they follow a transform and how files store them. */
typedef enum vxs_role {
    VXS_ROLE_PLAIN = 0,
    /* These three have three channels of floats or doubles. */
    VXS_ROLE_VECTOR = 1, /* turns and scales, as a velocity does */
    VXS_ROLE_NORMAL = 2,
    VXS_ROLE_POSITION = 3, /* in the world */
    VXS_ROLE_COLOR = 4,    /* three or four channels: floats are linear, and uint8 is sRGB */
    VXS_ROLE_GROUP = 5,    /* one bool: whether the vertex belongs */
    VXS_ROLE_STRING = 6    /* each value is a uint32 that picks one of the strings */
} vxs_role;

/* "plain", "vector", "normal", "position", "color", "group" or "string"; NULL for no role. */
VXS_API const char *vxs_role_name(vxs_role role);

typedef struct vxs_attribute {
    size_t struct_size;
    const char *name;  /* not empty */
    vxs_type type;     /* any but VXS_TYPE_BYTES and VXS_TYPE_MASK */
    uint32_t channels; /* the values of each vertex, which lie together; 0: one */
    vxs_role role;
    size_t string_count;
    const char *const *strings;
    const vxs_metadata *metadata; /* how a file stored it; may be NULL */
} vxs_attribute;

/* How many attributes the trimesh has, beside its positions, normals and radii; 0 for NULL. */
VXS_API size_t vxs_trimesh_attribute_count(const vxs_trimesh *trimesh);

/* Gives the position of the attribute with that name, or fails with the names that there are. */
VXS_API vxs_status vxs_trimesh_find_attribute(const vxs_trimesh *trimesh, const char *name,
                                              size_t *position);

/* Fills in attribute, whose struct_size you set. Its pointers are valid as long as the trimesh is.
 */
VXS_API vxs_status vxs_trimesh_describe_attribute(const vxs_trimesh *trimesh, size_t position,
                                                  vxs_attribute *attribute);

/* Copies out the values of count vertices, starting at vertex first. */
VXS_API vxs_status vxs_trimesh_read_attribute(const vxs_trimesh *trimesh, size_t position,
                                              uint64_t first, uint64_t count, void *values,
                                              vxs_memory memory);

/* As vxs_trimesh_segment. It has the same vertices as the segment of the positions. */
VXS_API vxs_status vxs_trimesh_attribute_segment(const vxs_trimesh *trimesh, size_t position,
                                                 uint32_t device, vxs_segment *segment);

/* A trimesh that shares all of this one, and has a copy of the values of every vertex as an
 * attribute. It replaces any of the same name. */
VXS_API vxs_status vxs_trimesh_set_attribute(const vxs_trimesh *trimesh,
                                             const vxs_attribute *attribute, const void *values,
                                             vxs_memory memory, vxs_trimesh **result);

/* A trimesh that shares all of this one but an attribute. */
VXS_API vxs_status vxs_trimesh_remove_attribute(const vxs_trimesh *trimesh, size_t position,
                                                vxs_trimesh **result);

typedef struct vxs_attribute_sampling_options {
    size_t struct_size;
    vxs_progress progress;
    const char *name; /* of the attribute; NULL: the grid's */
} vxs_attribute_sampling_options;

/* A trimesh that shares all of this one, and has the grid's values at its vertices as an attribute.
 * Real numbers are interpolated, and others are the nearest voxel's. Inactive voxels play no part,
 * except in a scalar that is fog, a level set, a mask or a scan of real numbers. The role follows
 * from a name such as "Cd" or "v", or else from the grid's vector type. */
VXS_API vxs_status vxs_trimesh_sample_grid(const vxs_trimesh *trimesh, const vxs_grid *grid,
                                           const vxs_attribute_sampling_options *options,
                                           vxs_trimesh **result);

VXS_END_DECLS

#endif
