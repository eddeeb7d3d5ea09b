/* What 3MF and glTF have in common: meshes that a graph of transforms places, perhaps many times.
 * A format fills in the graph, and flattening joins all that it places into one trimesh. */
#ifndef VXSI_IO_SCENE_SCENE_H
#define VXSI_IO_SCENE_SCENE_H

#include "io/message.h"
#include "io/trimesh/soup.h"

#define VXSI_FAIL_FORMAT(...) VXSI_FAIL(VXS_ERROR_FORMAT, __VA_ARGS__)

/* A growable array, whose room a soup claims. */
#define VXSI_LIST(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Lengthens a list by that many undefined items. */
#define VXSI_EXTEND(soup, list, more)                                                              \
    vxsi_extend_list(soup, &(list).items, &(list).count, &(list).capacity, more,                   \
                     sizeof *(list).items)
#define VXSI_LAST(list) ((list).items[(list).count - 1])

vxs_status vxsi_grow_list(vxsi_soup *soup, void *address_of_items, size_t *capacity,
                          uint64_t needed, size_t size);

static inline vxs_status vxsi_extend_list(vxsi_soup *soup, void *address_of_items, size_t *count,
                                          size_t *capacity, uint64_t more, size_t size)
{
    if (more > *capacity - *count) {
        VXSI_TRY(vxsi_grow_list(soup, address_of_items, capacity, *count + more, size));
    }
    *count += more;
    return VXS_OK;
}

/* world[r] = rows[r] . (x, y, z, 1) */
typedef struct vxsi_pose {
    double rows[3][4];
} vxsi_pose;

#define VXSI_IDENTITY_POSE ((vxsi_pose){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* A strut with its own ends, since the beams at one vertex may differ in radius. */
typedef struct vxsi_beam {
    double ends[2][3];
    float radii[2];
    uint16_t caps[2];
} vxsi_beam;

/* Runs of the scene's lists. Corners count from its first vertex. Without triangles it is points.
 */
typedef struct vxsi_shape {
    uint64_t first_vertex, first_normal, vertex_count;
    uint64_t first_triangle, triangle_count;
    uint64_t first_beam, beam_count;
    bool has_normals;
} vxsi_shape;

/* In a link that is left out. */
#define VXSI_NO_NODE SIZE_MAX

typedef struct vxsi_link {
    size_t node;
    vxsi_pose pose;
    bool is_absolute; /* the poses above it do not apply */
} vxsi_link;

typedef struct vxsi_node {
    vxsi_shape shape;
    size_t first_link, link_count;
} vxsi_node;

typedef double vxsi_position[3];
typedef float vxsi_normal[3];
typedef uint32_t vxsi_corners[3];

typedef struct vxsi_scene {
    vxs_device_mesh *devices;
    vxsi_soup *soup;         /* the functions that tidy a shape need none */
    uint64_t input_bytes;    /* which bound how much it may place */
    uint64_t skipped_points; /* beside triangles */
    VXSI_LIST(vxsi_position) positions;
    VXSI_LIST(vxsi_normal) normals;
    /* For each position, a row of floats: those of each of the soup's columns in turn. */
    VXSI_LIST(float) extras;
    size_t extra_width;
    VXSI_LIST(vxsi_corners) triangles;
    VXSI_LIST(vxsi_beam) beams;
    VXSI_LIST(vxsi_node) nodes;
    VXSI_LIST(vxsi_link) links;
} vxsi_scene;

static inline vxsi_scene vxsi_scene_of(vxsi_soup *soup)
{
    return (vxsi_scene){
        .devices = soup->device_mesh, .soup = soup, .input_bytes = soup->source.size};
}

static inline float *vxsi_extras_of(const vxsi_scene *scene, uint64_t vertex)
{
    return scene->extras.items + vertex * scene->extra_width;
}

/* What vertices count as against the limit: more if their extras are larger than a position. */
static inline uint64_t vxsi_vertex_cost(const vxsi_scene *scene, uint64_t count)
{
    return count * (1 + scene->extra_width * sizeof(float) / sizeof(vxsi_position));
}

void vxsi_scene_free(vxsi_scene *scene);

/* Begins a shape at the ends of the lists, and ends it there. */
vxsi_shape vxsi_begin_shape(const vxsi_scene *scene);
void vxsi_end_shape(const vxsi_scene *scene, vxsi_shape *shape);

/* Fails if a file of this size may not come to that many vertices and triangles. */
vxs_status vxsi_scene_allow(const vxsi_scene *scene, uint64_t elements);

/* Adds to each vertex's sum. After all of a mesh's triangles, it is 0 except on open edges. */
vxs_status vxsi_sum_neighbours(vxsi_corners *triangles, uint64_t count, uint64_t *sums);

/* Makes one vertex of those on open edges that have the same position, to the nearest step if that
 * is not 0. The others are not touched, so closed surfaces stay as they are. If two such vertices
 * have unlike normals, the shape loses its normals. Those with unlike extras stay apart. */
vxs_status vxsi_close_seams(vxsi_scene *scene, vxsi_shape *shape, double step);

vxs_status vxsi_drop_unused_vertices(vxsi_scene *scene, vxsi_shape *shape);

/* With its normal and extras, over another of the shape's. */
void vxsi_move_vertex(vxsi_scene *scene, const vxsi_shape *shape, uint64_t from, uint64_t to);

static inline bool vxsi_repeats_a_vertex(const uint32_t corners[3])
{
    return corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0];
}

/* A format's part in flattening. */
typedef struct vxsi_graph {
    size_t root;
    /* Completes a node's shape and links when it is first reached. It may add no nodes. */
    vxs_status (*load)(void *context, size_t node);
    /* Puts the node's name before the latest message. */
    void (*blame)(void *context, size_t node);
    void *context;
} vxsi_graph;

/* Gives the soup the vertices, triangles and lines of all that the root places. */
vxs_status vxsi_scene_flatten(vxsi_scene *scene, const vxsi_graph *graph);

/* Replaces a URI's escapes in place, and Windows' separators. Fails if one is a zero byte. */
vxs_status vxsi_unescape_path(char *path);

#endif
