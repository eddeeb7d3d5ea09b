/* A scene's memory and limits. */
#include "io/scene/scene.h"

#include <ctype.h>

enum { FREE_ELEMENTS = 1 << 24, ELEMENTS_PER_BYTE = 256 };

vxs_status vxsi_grow_list(vxsi_soup *soup, void *address_of_items, size_t *capacity,
                          uint64_t needed, size_t size)
{
    uint64_t count = VXSI_MAX(needed, *capacity + *capacity / 2 + 8);
    uint64_t bytes = VXSI_MIN(vxsi_size_product(count - *capacity, size), (uint64_t)INT64_MAX);
    VXSI_TRY(vxsi_soup_claim(soup, (int64_t)bytes));
    return vxsi_reserve(address_of_items, capacity, count, size);
}

void vxsi_scene_free(vxsi_scene *scene)
{
    free(scene->positions.items);
    free(scene->normals.items);
    free(scene->extras.items);
    free(scene->triangles.items);
    free(scene->beams.items);
    free(scene->nodes.items);
    free(scene->links.items);
}

vxsi_shape vxsi_begin_shape(const vxsi_scene *scene)
{
    return (vxsi_shape){.first_vertex = scene->positions.count,
                        .first_normal = scene->normals.count,
                        .first_triangle = scene->triangles.count,
                        .first_beam = scene->beams.count};
}

void vxsi_end_shape(const vxsi_scene *scene, vxsi_shape *shape)
{
    shape->vertex_count = scene->positions.count - shape->first_vertex;
    shape->triangle_count = scene->triangles.count - shape->first_triangle;
    shape->has_normals = scene->normals.count - shape->first_normal == shape->vertex_count;
}

vxs_status vxsi_scene_allow(const vxsi_scene *scene, uint64_t elements)
{
    uint64_t most = FREE_ELEMENTS + ELEMENTS_PER_BYTE * scene->input_bytes;
    return elements <= most ? VXS_OK
                            : VXSI_FAIL_FORMAT("it comes to more than %" PRIu64
                                               " vertices and triangles, the limit for its size",
                                               most);
}

vxs_status vxsi_unescape_path(char *path)
{
    char *to = path;
    for (const char *from = path; *from; from++) {
        char next = *from;
        if (next == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            next = (char)strtol((char[]){from[1], from[2], 0}, NULL, 16);
            from += 2;
        }
        if (!next) {
            return VXSI_FAIL_FORMAT("a path has a zero byte");
        }
        *to++ = (char)(next == '\\' ? '/' : next);
    }
    *to = 0;
    return VXS_OK;
}
