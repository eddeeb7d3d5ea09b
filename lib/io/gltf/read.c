/* Reading glTF: its extensions, its scene, and the nodes that place meshes. */
#include "io/gltf/extras.h"

#ifdef HAVE_GLTF

#define INSTANCING "EXT_mesh_gpu_instancing"

static void free_gltf(vxsi_gltf *self)
{
    for (size_t i = 0; self->buffers && i < self->buffer_count; i++) {
        free(self->buffers[i].owned);
    }
    free(self->buffers);
    free(self->text);
    json_decref(self->json);
    vxsi_scene_free(&self->scene);
}

static size_t count_of(const vxsi_gltf *self, const char *list)
{
    return json_array_size(json_object_get(self->json, list));
}

static vxs_status check_version(const vxsi_gltf *self)
{
    const char *version =
        json_string_value(json_object_get(json_object_get(self->json, "asset"), "version"));
    if (!version) {
        return VXSI_FAIL_FORMAT("not a glTF file: it has no asset with a version");
    }
    return version[0] == '2' && (version[1] == '.' || !version[1])
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it is glTF %s, and only 2 is supported",
                           vxsi_quote(version).text);
}

static vxs_status check_extension(const char *name)
{
    static const char *const compressions[] = {
        "KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"};
    /* The beginnings of those that are read, or that change only how a surface looks. */
    static const char *const harmless[] = {
        "KHR_mesh_quantization", INSTANCING,    "KHR_materials_", "KHR_texture_",   "EXT_texture_",
        "MSFT_texture_",         "KHR_lights_", "EXT_lights_",    "KHR_techniques_"};
    for (size_t i = 0; i < VXSI_COUNT_OF(compressions); i++) {
        if (strcmp(name, compressions[i]) == 0) {
            return VXSI_FAIL_COMPRESSED(name);
        }
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(harmless); i++) {
        if (strncmp(name, harmless[i], strlen(harmless[i])) == 0) {
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it requires the extension %s, which is not supported",
                     vxsi_quote(name).text);
}

static vxs_status check_document(const vxsi_gltf *self)
{
    static const char *const lists[] = {"scenes", "nodes", "meshes", "extensionsRequired"};
    const json_t *list = NULL;
    VXSI_TRY(check_version(self));
    for (size_t i = 0; i < VXSI_COUNT_OF(lists); i++) {
        VXSI_TRY(vxsi_gltf_array(self->json, lists[i], &list));
    }
    list = json_object_get(self->json, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        VXSI_TRY(check_extension(name ? name : ""));
    }
    return VXS_OK;
}

typedef struct placing {
    double translation[3], rotation[4], scale[3];
} placing;

static const placing unmoved = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};

/* Dividing by the quaternion's norm keeps its rounding from scaling the mesh. */
static vxs_status pose_of(const placing *parts, vxsi_pose *pose)
{
    const double *q = parts->rotation, w = q[3];
    double norm = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + w * w;
    if (!isnormal(norm)) {
        return VXSI_FAIL_FORMAT("a rotation is not a unit quaternion");
    }
    for (int r = 0; r < 3; r++) {
        int s = (r + 1) % 3, t = (r + 2) % 3;
        pose->rows[r][r] = (1 - 2 * (q[s] * q[s] + q[t] * q[t]) / norm) * parts->scale[r];
        pose->rows[r][s] = 2 * (q[r] * q[s] - q[t] * w) / norm * parts->scale[s];
        pose->rows[r][t] = 2 * (q[r] * q[t] + q[s] * w) / norm * parts->scale[t];
        pose->rows[r][3] = parts->translation[r];
    }
    return VXS_OK;
}

static vxs_status read_matrix(const json_t *node, vxsi_pose *pose)
{
    double columns[16] = {0};
    VXSI_TRY(vxsi_gltf_reals(node, "matrix", 16, columns));
    if (fabs(columns[3]) + fabs(columns[7]) + fabs(columns[11]) + fabs(columns[15] - 1) > 1e-5) {
        return VXSI_FAIL_FORMAT("matrix is not affine; glTF lists it column by column");
    }
    for (int i = 0; i < 12; i++) {
        pose->rows[i % 3][i / 3] = columns[i / 3 * 4 + i % 3];
    }
    return VXS_OK;
}

static bool is_identity(const vxsi_pose *pose)
{
    bool same = true;
    for (int i = 0; i < 12; i++) {
        same &= pose->rows[i / 4][i % 4] == (i / 4 == i % 4);
    }
    return same;
}

/* A node may not have both forms, but some programs write the unused one's defaults. */
static vxs_status read_pose(const json_t *node, vxsi_pose *pose)
{
    placing parts = unmoved;
    vxsi_pose matrix = VXSI_IDENTITY_POSE;
    VXSI_TRY(vxsi_gltf_reals(node, "translation", 3, parts.translation));
    VXSI_TRY(vxsi_gltf_reals(node, "rotation", 4, parts.rotation));
    VXSI_TRY(vxsi_gltf_reals(node, "scale", 3, parts.scale));
    VXSI_TRY(pose_of(&parts, pose));
    VXSI_TRY(json_object_get(node, "matrix") ? read_matrix(node, &matrix) : VXS_OK);
    if (!is_identity(&matrix) && !is_identity(pose)) {
        return VXSI_FAIL_FORMAT("it has both a matrix and a translation, rotation or scale");
    }
    *pose = is_identity(&matrix) ? *pose : matrix;
    return VXS_OK;
}

static vxs_status add_link(vxsi_gltf *self, vxsi_link link)
{
    VXSI_TRY(VXSI_EXTEND(self->scene.soup, self->scene.links, 1));
    VXSI_LAST(self->scene.links) = link;
    return VXS_OK;
}

static vxs_status link_node(vxsi_gltf *self, size_t number)
{
    const json_t *node = json_array_get(json_object_get(self->json, "nodes"), number);
    vxsi_link link = {.node = number};
    VXSI_TRY(vxsi_gltf_within(read_pose(node, &link.pose), "nodes", number));
    return add_link(self, link);
}

static vxs_status link_nodes(vxsi_gltf *self, const json_t *owner, const char *key)
{
    const json_t *indices = NULL, *node = NULL;
    VXSI_TRY(vxsi_gltf_array(owner, key, &indices));
    for (size_t i = 0, number = 0; i < json_array_size(indices); i++) {
        VXSI_TRY(vxsi_gltf_entry(self, "nodes", json_array_get(indices, i), &number, &node));
        VXSI_TRY(link_node(self, number));
    }
    return VXS_OK;
}

/* Those that are missing keep a count of 0. */
static vxs_status open_instances(vxsi_gltf *self, const json_t *attributes,
                                 vxsi_accessor accessors[3], uint64_t *count)
{
    enum { LINK_ELEMENTS = sizeof(vxsi_link) / sizeof(vxsi_corners) };
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    for (int k = 0; k < 3; k++) {
        const json_t *index = json_object_get(attributes, names[k]);
        VXSI_TRY(index ? vxsi_accessor_open(self, index, k == 1 ? 4 : 3, &accessors[k]) : VXS_OK);
        if (index && *count && accessors[k].count != *count) {
            return VXSI_FAIL_FORMAT("the attributes of its instances differ in length");
        }
        *count = VXSI_MAX(*count, accessors[k].count);
    }
    return *count ? vxsi_gltf_spend(self, *count * LINK_ELEMENTS)
                  : VXSI_FAIL_FORMAT("its instances have no translation, rotation or scale");
}

static vxs_status link_instances(vxsi_gltf *self, const json_t *attributes, vxsi_link link)
{
    vxsi_accessor accessors[3] = {0};
    uint64_t count = 0;
    VXSI_TRY(open_instances(self, attributes, accessors, &count));
    for (uint64_t i = 0; i < count; i++) {
        placing parts = unmoved;
        double *const vectors[] = {parts.translation, parts.rotation, parts.scale};
        for (int k = 0; k < 3; k++) {
            if (accessors[k].count) {
                vxsi_accessor_vector(&accessors[k], i, vectors[k]);
            }
        }
        VXSI_TRY(pose_of(&parts, &link.pose));
        VXSI_TRY(add_link(self, link));
    }
    return VXS_OK;
}

static bool has_weights(const json_t *owner)
{
    const json_t *weights = json_object_get(owner, "weights");
    bool is_set = false;
    for (size_t i = 0; i < json_array_size(weights); i++) {
        is_set |= json_number_value(json_array_get(weights, i)) != 0;
    }
    return is_set;
}

/* A skin's joints place its mesh, and its node does not. */
static vxs_status link_mesh(vxsi_gltf *self, const json_t *node, const json_t *index)
{
    const json_t *mesh = NULL, *instancing = vxsi_gltf_extension(node, INSTANCING);
    vxsi_link link = {.pose = VXSI_IDENTITY_POSE, .is_absolute = json_object_get(node, "skin")};
    VXSI_TRY(vxsi_gltf_entry(self, "meshes", index, &link.node, &mesh));
    link.node += count_of(self, "nodes");
    self->is_posed |= link.is_absolute || has_weights(node);
    return instancing ? link_instances(self, json_object_get(instancing, "attributes"), link)
                      : add_link(self, link);
}

static vxs_status link_orphans(vxsi_gltf *self)
{
    const json_t *nodes = json_object_get(self->json, "nodes"), *child = NULL;
    size_t count = json_array_size(nodes), number = 0;
    VXSI_FREED bool *has_parent = NULL;
    VXSI_TRY(VXSI_SOUP_NEW(self->scene.soup, has_parent, count));
    for (size_t i = 0; i < count; i++) {
        const json_t *children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++) {
            VXSI_TRY(vxsi_gltf_entry(self, "nodes", json_array_get(children, k), &number, &child));
            has_parent[number] = true;
        }
    }
    for (size_t i = 0; i < count; i++) {
        VXSI_TRY(has_parent[i] ? VXS_OK : link_node(self, i));
    }
    return VXS_OK;
}

/* A file without scenes is a library, and all that it holds is read. */
static vxs_status link_root(vxsi_gltf *self)
{
    size_t count = count_of(self, "scenes"), number = 0;
    const json_t *index = json_object_get(self->json, "scene");
    const json_t *scene = json_array_get(json_object_get(self->json, "scenes"), 0);
    if (count) {
        VXSI_TRY(index ? vxsi_gltf_entry(self, "scenes", index, &number, &scene) : VXS_OK);
        if (count > 1) {
            VXSI_SOUP_WARN(self->scene.soup, "of its %zu scenes only the default, %zu, is read",
                           count, number);
        }
        return vxsi_gltf_within(link_nodes(self, scene, "nodes"), "scenes", number);
    }
    for (size_t i = 0; !count_of(self, "nodes") && i < count_of(self, "meshes"); i++) {
        VXSI_TRY(add_link(self, (vxsi_link){.node = i, .pose = VXSI_IDENTITY_POSE}));
    }
    return link_orphans(self);
}

static vxs_status link_contents(vxsi_gltf *self, const json_t *node)
{
    const json_t *mesh = json_object_get(node, "mesh");
    VXSI_TRY(mesh ? link_mesh(self, node, mesh) : VXS_OK);
    return link_nodes(self, node, "children");
}

static vxs_status load(void *context, size_t number)
{
    vxsi_gltf *self = context;
    vxsi_node *node = &self->scene.nodes.items[number];
    const json_t *nodes = json_object_get(self->json, "nodes");
    bool is_root = number + 1 == self->scene.nodes.count;
    *node = (vxsi_node){.first_link = self->scene.links.count};
    if (!is_root && number >= json_array_size(nodes)) {
        const json_t *mesh =
            json_array_get(json_object_get(self->json, "meshes"), number - json_array_size(nodes));
        self->is_posed |= has_weights(mesh);
        return vxsi_gltf_read_mesh(self, mesh, &node->shape);
    }
    VXSI_TRY(is_root ? link_root(self) : link_contents(self, json_array_get(nodes, number)));
    node->link_count = self->scene.links.count - node->first_link;
    return VXS_OK;
}

static void blame(void *context, size_t number)
{
    size_t nodes = count_of(context, "nodes");
    vxsi_gltf_within(VXS_ERROR_FORMAT, number < nodes ? "nodes" : "meshes",
                     number < nodes ? number : number - nodes);
}

static vxs_status report_losses(const vxsi_gltf *self)
{
    vxsi_soup *soup = self->scene.soup;
    if (!soup->total.vertices && self->skipped_lines) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it holds only lines, which are not supported");
    }
    if (!soup->total.vertices && !self->nan_points && count_of(self, "meshes")) {
        return VXSI_FAIL_FORMAT("it has meshes, but its scene places no triangles or points");
    }
    if (self->skipped_lines) {
        VXSI_SOUP_WARN(soup, "primitives of lines are left out: %" PRIu64, self->skipped_lines);
    }
    if (self->nan_points) {
        VXSI_SOUP_WARN(soup, "points that are NaN are left out: %" PRIu64, self->nan_points);
    }
    if (self->is_posed) {
        VXSI_SOUP_WARN(soup, "%s", "skins and morph weights are not applied; meshes are at rest");
    }
    return VXS_OK;
}

vxs_status vxsi_gltf_parse(vxsi_soup *soup)
{
    __attribute__((cleanup(free_gltf))) vxsi_gltf self = {.scene = vxsi_scene_of(soup)};
    VXSI_TRY(vxsi_gltf_read_document(&self));
    VXSI_TRY(check_document(&self));
    size_t root = count_of(&self, "nodes") + count_of(&self, "meshes");
    self.buffer_count = count_of(&self, "buffers");
    VXSI_TRY(VXSI_SOUP_NEW(soup, self.buffers, self.buffer_count));
    VXSI_TRY(VXSI_EXTEND(soup, self.scene.nodes, root + 1));
    VXSI_TRY(vxsi_gltf_list_extras(&self));
    VXSI_TRY(vxsi_scene_flatten(&self.scene, &(vxsi_graph){root, load, blame, &self}));
    return report_losses(&self);
}

#endif
