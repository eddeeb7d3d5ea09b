/* Reading 3MF: finds the models of a package, and links their objects. */
#include "io/3mf/package.h"

#ifdef HAVE_3MF

static void free_package(vxsi_package *self)
{
    vxsi_scene_free(&self->scene);
    vxsi_archive_release(self->archive);
    free(self->objects.items);
    free(self->targets.items);
    free(self->queue.items);
    free(self->is_queued);
    free(self->by_key);
}

static vxs_status open_relationship(void *context, int parent, const char *name,
                                    const char **attributes, int *kind)
{
    vxsi_package *self = context;
    const char *type = vxsi_xml_attribute(attributes, "Type"), *target = NULL;
    *kind = parent == VXSI_XML_DOCUMENT ? parent + 1 : 0;
    if (strcmp(vxsi_local_name(name), "Relationship") != 0 || !type ||
        strcmp(type, VXSI_3MF_START) != 0) {
        return VXS_OK;
    }
    size_t earlier = self->root_part;
    VXSI_TRY(vxsi_xml_text(attributes, "Target", &target));
    VXSI_TRY(vxsi_archive_require(self->archive, target, &self->root_part));
    return earlier == VXSI_NO_PART || earlier == self->root_part
               ? VXS_OK
               : VXSI_FAIL_FORMAT("it names two models to start from");
}

/* A package that was zipped by hand often lacks its hidden .rels file. */
static vxs_status find_root(vxsi_package *self)
{
    size_t part = VXSI_NO_PART;
    vxsi_xml_reader reader = {open_relationship, .context = self};
    VXSI_TRY(vxsi_archive_find(self->archive, "_rels/.rels", &part));
    VXSI_TRY(part == VXSI_NO_PART ? VXS_OK : vxsi_read_xml(self->archive, part, &reader));
    return self->root_part == VXSI_NO_PART
               ? vxsi_archive_require(self->archive, "3D/3dmodel.model", &self->root_part)
               : VXS_OK;
}

vxs_status vxsi_3mf_queue(vxsi_package *package, size_t part)
{
    if (!package->is_queued[part]) {
        VXSI_TRY(VXSI_EXTEND(package->scene.soup, package->queue, 1));
        VXSI_LAST(package->queue) = part;
        package->is_queued[part] = true;
    }
    return VXS_OK;
}

static vxs_status read_models(vxsi_package *self)
{
    vxsi_soup *soup = self->scene.soup;
    VXSI_TRY(VXSI_NEW(self->is_queued, vxsi_archive_count(self->archive)));
    VXSI_TRY(VXSI_EXTEND(soup, self->objects, 1));
    VXSI_TRY(VXSI_EXTEND(soup, self->scene.nodes, 1));
    VXSI_LAST(self->objects) = (vxsi_object){0};
    VXSI_LAST(self->scene.nodes) = (vxsi_node){0};
    VXSI_TRY(vxsi_3mf_queue(self, self->root_part));
    for (size_t i = 0; i < self->queue.count; i++) {
        VXSI_TRY(vxsi_3mf_read_model(self, self->queue.items[i]));
    }
    return VXS_OK;
}

static int compare_keys(vxsi_object_key a, vxsi_object_key b)
{
    return a.part != b.part ? (a.part > b.part) - (a.part < b.part) : (a.id > b.id) - (a.id < b.id);
}

static int compare_objects(const void *a, const void *b, void *context)
{
    const vxsi_object *objects = context;
    return compare_keys(objects[*(const size_t *)a].key, objects[*(const size_t *)b].key);
}

static void blame_key(const vxsi_package *self, vxsi_object_key key)
{
    vxsi_set_error("%s: object %" PRIu32 ": %s",
                   vxsi_quote(vxsi_archive_name(self->archive, key.part)).text, key.id,
                   vxs_last_error());
}

static void blame(void *context, size_t node)
{
    const vxsi_package *self = context;
    blame_key(self, self->objects.items[node].key);
}

static vxs_status sort_objects(vxsi_package *self)
{
    size_t count = self->objects.count - 1;
    VXSI_TRY(VXSI_SOUP_NEW(self->scene.soup, self->by_key, count));
    for (size_t i = 0; i < count; i++) {
        self->by_key[i] = i + 1;
    }
    qsort_r(self->by_key, count, sizeof *self->by_key, compare_objects, self->objects.items);
    for (size_t i = 1; i < count; i++) {
        if (compare_objects(&self->by_key[i - 1], &self->by_key[i], self->objects.items) == 0) {
            vxsi_set_error("two objects have this id");
            blame(self, self->by_key[i]);
            return VXS_ERROR_FORMAT;
        }
    }
    return VXS_OK;
}

size_t vxsi_3mf_find_object(const vxsi_package *package, vxsi_object_key key)
{
    for (size_t low = 0, high = package->objects.count - 1; low < high;) {
        size_t middle = low + (high - low) / 2, node = package->by_key[middle];
        int order = compare_keys(package->objects.items[node].key, key);
        if (!order) {
            return node;
        }
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return VXSI_NO_NODE;
}

static vxs_status resolve_link(vxsi_package *self, size_t number)
{
    vxsi_link *link = &self->scene.links.items[number];
    if (link->node == VXSI_NO_NODE) {
        return VXS_OK;
    }
    link->node = vxsi_3mf_find_object(self, self->targets.items[number]);
    if (link->node == VXSI_NO_NODE) {
        vxsi_set_error("it is used, but not defined");
        blame_key(self, self->targets.items[number]);
        return VXS_ERROR_FORMAT;
    }
    if (self->objects.items[link->node].is_aid) {
        link->node = VXSI_NO_NODE;
        self->aids++;
    }
    return VXS_OK;
}

static void drop_cut_triangles(vxsi_scene *scene, vxsi_shape *shape)
{
    vxsi_corners *triangles = scene->triangles.items + shape->first_triangle;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < shape->triangle_count; i++) {
        if (triangles[i][0] != VXSI_CUT_TRIANGLE) {
            memmove(triangles[kept++], triangles[i], sizeof *triangles);
        }
    }
    shape->triangle_count = kept;
}

static vxs_status load(void *context, size_t number)
{
    vxsi_package *self = context;
    const vxsi_object *object = &self->objects.items[number];
    vxsi_node *node = &self->scene.nodes.items[number];
    if (object->refusal) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s", object->refusal);
    }
    self->has_coarse_mesh |= object->is_coarse;
    for (size_t i = 0; i < node->link_count; i++) {
        VXSI_TRY(resolve_link(self, node->first_link + i));
    }
    if (object->has_cuts) {
        drop_cut_triangles(&self->scene, &node->shape);
    }
    return vxsi_drop_unused_vertices(&self->scene, &node->shape);
}

static vxs_status report_losses(const vxsi_package *self)
{
    vxsi_soup *soup = self->scene.soup;
    if (self->aids) {
        VXSI_SOUP_WARN(soup, "supports and modifiers are left out: %" PRIu64, self->aids);
    }
    if (self->unprinted) {
        VXSI_SOUP_WARN(soup, "items that are marked as not printable are left out: %" PRIu64,
                       self->unprinted);
    }
    if (self->has_coarse_mesh) {
        VXSI_SOUP_WARN(soup, "%s",
                       "a coarse mesh is read in place of the slices that it stands for");
    }
    return !soup->total.vertices && self->scene.positions.count
               ? VXSI_FAIL_FORMAT("it has meshes, but its build places no triangles")
               : VXS_OK;
}

vxs_status vxsi_3mf_parse(vxsi_soup *soup)
{
    __attribute__((cleanup(free_package)))
    vxsi_package self = {vxsi_scene_of(soup), .root_part = VXSI_NO_PART};
    vxsi_soup_begin_phase(soup, 0.8);
    VXSI_TRY(vxsi_archive_open(soup, &self.archive));
    VXSI_TRY(find_root(&self));
    VXSI_TRY(read_models(&self));
    VXSI_TRY(sort_objects(&self));
    VXSI_TRY(vxsi_3mf_read_projects(&self));
    VXSI_TRY(vxsi_scene_flatten(&self.scene, &(vxsi_graph){0, load, blame, &self}));
    return report_losses(&self);
}

#endif
