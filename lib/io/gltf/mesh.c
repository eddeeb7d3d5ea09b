/* A glTF mesh as one shape. Exporters split vertices wherever a normal, a texture coordinate or a
 * material changes, so those seams are closed again. */
#include "io/gltf/extras.h"

#ifdef HAVE_GLTF

#define DRACO "KHR_draco_mesh_compression"

enum { PIECE_ELEMENTS = 1 << 14 };

typedef struct primitive {
    vxsi_gltf *gltf;
    uint64_t mode;
    vxsi_accessor positions, normals, indices;
    vxsi_extra_accessors extras;
    bool has_normals, has_indices;
    /* Many primitives may share one long accessor. One that uses little of it takes a vertex for
     * each index, so that its cost follows its own size. */
    bool gathers;
    uint64_t vertex_count, triangle_count;
    vxsi_shape place; /* where it goes in the scene */
    uint32_t base;    /* its first vertex's number in the mesh */
} primitive;

static vxs_status read_mode(const json_t *entry, uint64_t *mode)
{
    if (!json_is_object(json_object_get(entry, "attributes"))) {
        return VXSI_FAIL_FORMAT("it has no attributes");
    }
    VXSI_TRY(vxsi_gltf_whole(entry, "mode", VXSI_GLTF_TRIANGLES, mode));
    return *mode <= VXSI_GLTF_FAN ? VXS_OK : VXSI_FAIL_FORMAT("there is no mode %" PRIu64, *mode);
}

static const json_t *attribute(const json_t *entry, const char *name)
{
    return json_object_get(json_object_get(entry, "attributes"), name);
}

static vxs_status open_accessors(primitive *self, const json_t *entry)
{
    const json_t *normals = attribute(entry, "NORMAL"),
                 *indices = json_object_get(entry, "indices");
    VXSI_TRY(vxsi_accessor_open(self->gltf, attribute(entry, "POSITION"), 3, &self->positions));
    VXSI_TRY(normals ? vxsi_accessor_open(self->gltf, normals, 3, &self->normals) : VXS_OK);
    VXSI_TRY(indices ? vxsi_accessor_open(self->gltf, indices, 1, &self->indices) : VXS_OK);
    self->has_normals = normals;
    self->has_indices = indices;
    /* A file may have a plain copy to fall back on. */
    if (vxsi_gltf_extension(entry, DRACO) &&
        (!self->positions.bytes || (indices && !self->indices.bytes))) {
        return VXSI_FAIL_COMPRESSED(DRACO);
    }
    return !normals || self->normals.count == self->positions.count
               ? VXS_OK
               : VXSI_FAIL_FORMAT("it has %" PRIu64 " positions, but %" PRIu64 " normals",
                                  self->positions.count, self->normals.count);
}

static vxs_status count_elements(primitive *self)
{
    uint64_t count = self->has_indices ? self->indices.count : self->positions.count;
    self->gathers = self->mode == VXSI_GLTF_POINTS || count < self->positions.count;
    self->vertex_count = self->gathers ? count : self->positions.count;
    if (self->mode == VXSI_GLTF_TRIANGLES && count % 3) {
        return VXSI_FAIL_FORMAT("%" PRIu64 " corners do not make whole triangles", count);
    }
    self->triangle_count = self->mode == VXSI_GLTF_POINTS      ? 0
                           : self->mode == VXSI_GLTF_TRIANGLES ? count / 3
                                                               : VXSI_MAX(count, 2) - 2;
    return vxsi_gltf_spend(self->gltf, vxsi_vertex_cost(&self->gltf->scene, self->vertex_count) +
                                           self->triangle_count);
}

static inline vxs_status read_index(const primitive *self, uint64_t place, uint64_t *index)
{
    *index = self->has_indices ? vxsi_accessor_index(&self->indices, place) : place;
    return *index < self->positions.count
               ? VXS_OK
               : VXSI_FAIL_FORMAT("the index %" PRIu64 " is out of range: there are %" PRIu64
                                  " vertices, numbered from 0",
                                  *index, self->positions.count);
}

static void read_normal(const primitive *self, uint64_t index, float *to)
{
    double normal[3];
    vxsi_accessor_vector(&self->normals, index, normal);
    bool is_finite = isfinite(normal[0] + normal[1] + normal[2]);
    for (int axis = 0; axis < 3; axis++) {
        to[axis] = is_finite ? (float)normal[axis] : 0;
    }
}

static vxs_status decode_vertices(void *context, uint64_t piece)
{
    const primitive *self = context;
    const vxsi_scene *scene = &self->gltf->scene;
    uint64_t end = VXSI_MIN((piece + 1) * PIECE_ELEMENTS, self->vertex_count);
    for (uint64_t i = piece * PIECE_ELEMENTS; i < end; i++) {
        uint64_t index = i;
        VXSI_TRY(self->gathers ? read_index(self, i, &index) : VXS_OK);
        vxsi_accessor_vector(&self->positions, index,
                             scene->positions.items[self->place.first_vertex + i]);
        if (self->has_normals) {
            read_normal(self, index, scene->normals.items[self->place.first_normal + i]);
        }
        if (scene->extra_width) {
            vxsi_gltf_read_extras(scene->soup, &self->extras, index,
                                  vxsi_extras_of(scene, self->place.first_vertex + i));
        }
    }
    return VXS_OK;
}

/* Where a triangle's corner is among the indices. Every other triangle of a strip is reversed. */
static inline uint64_t place_of(uint64_t mode, uint64_t triangle, uint64_t corner)
{
    if (mode == VXSI_GLTF_TRIANGLES) {
        return 3 * triangle + corner;
    }
    if (mode == VXSI_GLTF_FAN) {
        return corner == 2 ? 0 : triangle + 1 + corner;
    }
    return triangle + (triangle % 2 && corner ? 3 - corner : corner);
}

static vxs_status decode_triangles(void *context, uint64_t piece)
{
    const primitive *self = context;
    vxsi_corners *triangles = self->gltf->scene.triangles.items + self->place.first_triangle;
    uint64_t end = VXSI_MIN((piece + 1) * PIECE_ELEMENTS, self->triangle_count);
    for (uint64_t i = piece * PIECE_ELEMENTS; i < end; i++) {
        for (uint64_t corner = 0; corner < 3; corner++) {
            uint64_t index = place_of(self->mode, i, corner);
            VXSI_TRY(self->gathers ? VXS_OK : read_index(self, index, &index));
            triangles[i][corner] = self->base + (uint32_t)index;
        }
    }
    return VXS_OK;
}

/* Progress is a guess, which takes an element for 12 bytes of the input. */
static vxs_status run(primitive *self, uint64_t count, vxs_status (*task)(void *, uint64_t))
{
    const vxsi_scene *scene = &self->gltf->scene;
    double done =
        12 * (double)(scene->positions.count + scene->triangles.count) / (double)scene->input_bytes;
    return vxsi_soup_run(scene->soup,
                         VXSI_MAX(0.2 + 0.5 * VXSI_MIN(done, 1), scene->soup->reported),
                         vxsi_divide_up(count, PIECE_ELEMENTS), task, self);
}

static vxs_status decode(primitive *self, const vxsi_shape *shape)
{
    vxsi_scene *scene = &self->gltf->scene;
    self->place = vxsi_begin_shape(scene);
    uint64_t base = self->place.first_vertex - shape->first_vertex;
    if (base + self->vertex_count > VXS_MAX_VERTICES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more vertices than a trimesh can hold");
    }
    self->base = (uint32_t)base;
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->positions, self->vertex_count));
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->normals, self->has_normals * self->vertex_count));
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->extras, scene->extra_width * self->vertex_count));
    VXSI_TRY(run(self, self->vertex_count, decode_vertices));
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->triangles, self->triangle_count));
    return run(self, self->triangle_count, decode_triangles);
}

/* What a mesh's primitives are, a bit for each mode. */
typedef uint32_t mode_set;

static bool has_faces(mode_set modes)
{
    return modes >> VXSI_GLTF_TRIANGLES;
}

static vxs_status read_primitive(vxsi_gltf *gltf, const json_t *entry, mode_set modes,
                                 const vxsi_shape *shape)
{
    primitive self = {.gltf = gltf};
    VXSI_TRY(read_mode(entry, &self.mode));
    if (!attribute(entry, "POSITION")) {
        return VXS_OK;
    }
    if (self.mode != VXSI_GLTF_POINTS && self.mode < VXSI_GLTF_TRIANGLES) {
        gltf->skipped_lines++;
        return VXS_OK;
    }
    VXSI_TRY(open_accessors(&self, entry));
    VXSI_TRY(count_elements(&self));
    if (self.mode == VXSI_GLTF_POINTS && has_faces(modes)) {
        gltf->scene.skipped_points += self.vertex_count;
        return VXS_OK;
    }
    VXSI_TRY(vxsi_gltf_open_extras(gltf, entry, self.positions.count, &self.extras));
    return decode(&self, shape);
}

/* Strips are joined end to end by triangles that repeat a vertex. */
static void drop_joints(vxsi_scene *scene, vxsi_shape *shape)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < shape->triangle_count; i++) {
        vxsi_corners *triangles = scene->triangles.items + shape->first_triangle;
        if (!vxsi_repeats_a_vertex(triangles[i])) {
            memmove(triangles[kept++], triangles[i], sizeof *triangles);
        }
    }
    shape->triangle_count = kept;
}

static void drop_nan_points(vxsi_gltf *gltf, vxsi_shape *shape)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < shape->vertex_count; i++) {
        const double *position = gltf->scene.positions.items[shape->first_vertex + i];
        if (!isnan(position[0]) && !isnan(position[1]) && !isnan(position[2])) {
            vxsi_move_vertex(&gltf->scene, shape, i, kept++);
        }
    }
    gltf->nan_points += shape->vertex_count - kept;
    shape->vertex_count = kept;
}

static vxs_status tidy(vxsi_gltf *gltf, mode_set modes, vxsi_shape *shape)
{
    if (!has_faces(modes)) {
        drop_nan_points(gltf, shape);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_close_seams(&gltf->scene, shape, 0));
    if (modes >> VXSI_GLTF_STRIP) {
        drop_joints(&gltf->scene, shape);
    }
    return vxsi_drop_unused_vertices(&gltf->scene, shape);
}

vxs_status vxsi_gltf_read_mesh(vxsi_gltf *gltf, const json_t *mesh, vxsi_shape *shape)
{
    const json_t *primitives = json_object_get(mesh, "primitives");
    if (!json_is_array(primitives)) {
        return VXSI_FAIL_FORMAT("it has no primitives");
    }
    mode_set modes = 0;
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        uint64_t mode = 0;
        VXSI_TRY(
            vxsi_gltf_within(read_mode(json_array_get(primitives, i), &mode), "primitives", i));
        modes |= 1U << mode;
    }
    *shape = vxsi_begin_shape(&gltf->scene);
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        VXSI_TRY(vxsi_gltf_within(read_primitive(gltf, json_array_get(primitives, i), modes, shape),
                                  "primitives", i));
    }
    vxsi_end_shape(&gltf->scene, shape);
    return tidy(gltf, modes, shape);
}

#endif
