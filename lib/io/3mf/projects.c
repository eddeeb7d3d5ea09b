/* Slicers' projects. Their objects also hold modifiers, support blockers and negative volumes as
 * ordinary meshes, and only a part with the slicer's settings tells which is which. PrusaSlicer
 * names runs of an object's triangles. Bambu Studio and OrcaSlicer name its components, in order.
 */
#include "io/3mf/package.h"

#ifdef HAVE_3MF

enum { CONFIG = VXSI_XML_DOCUMENT + 1, OBJECT, VOLUME };

#define NEGATIVE "it has a negative volume, which only its slicer subtracts; export it as a mesh"

typedef struct project {
    vxsi_package *package;
    size_t node;
    uint32_t first, last; /* the open volume's triangles */
    uint64_t cut;         /* triangles so far, which bounds the work if volumes overlap */
    bool is_cut;
} project;

static vxs_status open_object(project *self, const char **attributes, int *kind)
{
    vxsi_object_key key = {.part = self->package->root_part};
    VXSI_TRY(vxsi_xml_index(attributes, "id", &key.id));
    self->node = vxsi_3mf_find_object(self->package, key);
    *kind = self->node == VXSI_NO_NODE ? 0 : OBJECT;
    return VXS_OK;
}

static vxs_status cut_volume(project *self)
{
    vxsi_scene *scene = &self->package->scene;
    const vxsi_shape *shape = &scene->nodes.items[self->node].shape;
    /* A further instance of an object has its settings, and its triangles through a component. */
    if (self->is_cut || !shape->triangle_count) {
        return VXS_OK;
    }
    self->cut += (uint64_t)self->last - self->first + 1;
    if (self->first > self->last || self->last >= shape->triangle_count ||
        self->cut > scene->triangles.count) {
        return VXSI_FAIL_FORMAT("a volume's triangles are not those of its object");
    }
    for (uint64_t i = self->first; i <= self->last; i++) {
        scene->triangles.items[shape->first_triangle + i][0] = VXSI_CUT_TRIANGLE;
    }
    self->is_cut = self->package->objects.items[self->node].has_cuts = true;
    self->package->aids++;
    return VXS_OK;
}

static vxs_status read_volume_setting(project *self, const char **attributes)
{
    const char *key = vxsi_xml_attribute(attributes, "key");
    const char *value = vxsi_xml_attribute(attributes, "value");
    if (!key || !value) {
        return VXS_OK;
    }
    bool is_type = strcmp(key, "volume_type") == 0;
    if (is_type && strcmp(value, "NegativeVolume") == 0) {
        self->package->objects.items[self->node].refusal = NEGATIVE;
    }
    bool is_aid = is_type ? strcmp(value, "ModelPart") != 0
                          : strcmp(key, "modifier") == 0 && strcmp(value, "1") == 0;
    return is_aid ? cut_volume(self) : VXS_OK;
}

/* Components may share an id, so a part is the one in its place, unless a script wrote the settings
 * in another order. NULL if there is none. */
static vxsi_link *find_component(vxsi_package *package, const vxsi_node *node, size_t place,
                                 uint32_t id)
{
    enum { LONGEST_SEARCH = 1024 };
    for (size_t i = 0; i < VXSI_MIN(node->link_count, (size_t)LONGEST_SEARCH); i++) {
        size_t number = node->first_link + (place + i) % node->link_count;
        vxsi_link *link = &package->scene.links.items[number];
        if (package->targets.items[number].id == id && link->node != VXSI_NO_NODE) {
            return link;
        }
    }
    return NULL;
}

static vxs_status read_part(project *self, const char **attributes)
{
    vxsi_package *package = self->package;
    vxsi_object *object = &package->objects.items[self->node];
    const vxsi_node *node = &package->scene.nodes.items[self->node];
    const char *type = vxsi_xml_attribute(attributes, "subtype");
    size_t place = object->parts_seen++;
    if (!type || strcmp(type, "normal_part") == 0) {
        return VXS_OK;
    }
    uint32_t id = 0;
    VXSI_TRY(vxsi_xml_index(attributes, "id", &id));
    vxsi_link *link = find_component(package, node, place, id);
    if (!link) {
        return VXSI_FAIL_FORMAT("an object's parts are not its components");
    }
    object->refusal = strcmp(type, "negative_part") == 0 ? NEGATIVE : object->refusal;
    link->node = VXSI_NO_NODE;
    package->aids++;
    return VXS_OK;
}

static vxs_status open_element(void *context, int parent, const char *name, const char **attributes,
                               int *kind)
{
    project *self = context;
    if (parent == VXSI_XML_DOCUMENT) {
        *kind = CONFIG;
    } else if (parent == CONFIG && strcmp(name, "object") == 0) {
        return open_object(self, attributes, kind);
    } else if (parent == OBJECT && strcmp(name, "part") == 0) {
        return read_part(self, attributes);
    } else if (parent == OBJECT && strcmp(name, "volume") == 0) {
        *kind = VOLUME;
        self->is_cut = false;
        VXSI_TRY(vxsi_xml_index(attributes, "firstid", &self->first));
        return vxsi_xml_index(attributes, "lastid", &self->last);
    } else if (parent == VOLUME && strcmp(name, "metadata") == 0) {
        return read_volume_setting(self, attributes);
    }
    return VXS_OK;
}

vxs_status vxsi_3mf_read_projects(vxsi_package *package)
{
    static const char *const names[] = {"Metadata/Slic3r_PE_model.config",
                                        "Metadata/model_settings.config"};
    for (size_t i = 0; i < VXSI_COUNT_OF(names); i++) {
        size_t part = VXSI_NO_PART;
        vxsi_xml_reader reader = {open_element, .context = &(project){.package = package}};
        VXSI_TRY(vxsi_archive_find(package->archive, names[i], &part));
        VXSI_TRY(part == VXSI_NO_PART ? VXS_OK : vxsi_read_xml(package->archive, part, &reader));
    }
    return VXS_OK;
}

#endif
