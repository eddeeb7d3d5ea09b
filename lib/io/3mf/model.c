/* The XML of a 3MF model: the core specification, and the production extension's paths. Lengths
 * become millimetres here, because each part has a unit of its own. */
#include "io/3mf/lattice.h"

#ifdef HAVE_3MF

#define PRODUCTION VXSI_3MF_SCHEMAS "production/2015/06"

enum element {
    MODEL = VXSI_XML_DOCUMENT + 1,
    RESOURCES,
    OBJECT,
    MESH,
    VERTICES,
    TRIANGLES,
    COMPONENTS,
    BUILD,
    LATTICE,
    BEAMS,
    BALLS,
    SETTINGS,
    AID_SETTING,
    LEAF
};

typedef struct prefix {
    char *name, *uri;
} prefix;

typedef struct model {
    vxsi_package *package;
    vxsi_scene *scene;
    size_t part;
    double unit; /* in millimetres */
    VXSI_LIST(prefix) prefixes;
    const char *core; /* what the root's name begins with, as do those of the core's elements */
    size_t core_length;
    size_t node; /* the object or build that is open */
    bool has_body, has_build;
    vxsi_beam_lattice lattice;
} model;

static void free_model(model *self)
{
    for (size_t i = 0; i < self->prefixes.count; i++) {
        free(self->prefixes.items[i].name);
        free(self->prefixes.items[i].uri);
    }
    free(self->prefixes.items);
    free(self->lattice.balls.items);
}

static vxs_status declare(void *context, const char *name, const char *uri)
{
    enum { MOST_PREFIXES = 256 };
    model *self = context;
    if (self->prefixes.count == MOST_PREFIXES) {
        return VXSI_FAIL_FORMAT("it has more than %d namespaces, the limit", MOST_PREFIXES);
    }
    VXSI_TRY(VXSI_EXTEND(self->scene->soup, self->prefixes, 1));
    prefix *added = &VXSI_LAST(self->prefixes);
    *added = (prefix){vxsi_duplicate(name, strlen(name)), vxsi_duplicate(uri, strlen(uri))};
    return added->name && added->uri ? VXS_OK : VXS_ERROR_MEMORY;
}

/* Those that are read, or that leave shapes alone. */
static bool is_known_extension(const char *uri)
{
    static const char *const known[] = {"core/",  "production/2015/", "material/",
                                        "slice/", "beamlattice/",     "trianglesets/"};
    size_t length = strlen(VXSI_3MF_SCHEMAS);
    for (size_t i = 0; i < VXSI_COUNT_OF(known); i++) {
        if (strncmp(uri, VXSI_3MF_SCHEMAS, length) == 0 &&
            strncmp(uri + length, known[i], strlen(known[i])) == 0) {
            return true;
        }
    }
    return false;
}

static vxs_status check_extension(const model *self, const char *name, size_t length)
{
    for (size_t i = 0; i < self->prefixes.count; i++) {
        const prefix *each = &self->prefixes.items[i];
        if (strncmp(each->name, name, length) == 0 && !each->name[length]) {
            return is_known_extension(each->uri)
                       ? VXS_OK
                       : VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                                   "it requires the extension %s, which is not supported",
                                   vxsi_quote(each->uri).text);
        }
    }
    return VXSI_FAIL_FORMAT("requiredextensions has a prefix that is not declared: %s",
                            vxsi_quote(name).text);
}

static vxs_status read_unit(model *self, const char *name)
{
    static const struct {
        const char *name;
        double millimetres;
    } units[] = {{"micron", 0.001}, {"millimeter", 1}, {"centimeter", 10},
                 {"inch", 25.4},    {"foot", 304.8},   {"meter", 1000}};
    for (size_t i = 0; i < VXSI_COUNT_OF(units); i++) {
        if (strcmp(name, units[i].name) == 0) {
            self->unit = units[i].millimetres;
            return VXS_OK;
        }
    }
    return VXSI_FAIL_FORMAT(
        "the unit %s is not micron, millimeter, centimeter, inch, foot or meter",
        vxsi_quote(name).text);
}

static vxs_status open_model(model *self, const char **attributes)
{
    const char *unit = vxsi_xml_attribute(attributes, "unit");
    const char *required = vxsi_xml_attribute(attributes, "requiredextensions");
    while (required && *(required += strspn(required, " "))) {
        size_t length = strcspn(required, " ");
        VXSI_TRY(check_extension(self, required, length));
        required += length;
    }
    return read_unit(self, unit ? unit : "millimeter");
}

static bool attribute_is(const char **attributes, const char *name, const char *value)
{
    const char *found = vxsi_xml_attribute(attributes, name);
    return found && strcmp(found, value) == 0;
}

static vxs_status open_object(model *self, const char **attributes)
{
    vxsi_scene *scene = self->scene;
    vxsi_object object = {
        .key.part = self->part,
        .refusal = "it has neither a mesh nor components",
        .is_aid = attribute_is(attributes, "type", "support") ||
                  attribute_is(attributes, "type", "solidsupport") ||
                  attribute_is(attributes, "type", "other"),
        .is_coarse =
            attribute_is(attributes, VXSI_3MF_SCHEMAS "slice/2015/07 meshresolution", "lowres")};
    VXSI_TRY(vxsi_xml_index(attributes, "id", &object.key.id));
    VXSI_TRY(VXSI_EXTEND(scene->soup, self->package->objects, 1));
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->nodes, 1));
    VXSI_LAST(self->package->objects) = object;
    VXSI_LAST(scene->nodes) = (vxsi_node){vxsi_begin_shape(scene), scene->links.count, 0};
    self->node = scene->nodes.count - 1;
    self->has_body = false;
    return VXS_OK;
}

static vxs_status open_body(model *self, const char **attributes)
{
    (void)attributes;
    if (self->has_body) {
        return VXSI_FAIL_FORMAT("an object may have only one mesh or list of components");
    }
    self->has_body = true;
    VXSI_LAST(self->package->objects).refusal = NULL;
    return VXS_OK;
}

static vxs_status open_build(model *self, const char **attributes)
{
    (void)attributes;
    if (self->has_build) {
        return VXSI_FAIL_FORMAT("a model may have only one build");
    }
    self->has_build = true;
    self->node = 0;
    self->scene->nodes.items[0].first_link = self->scene->links.count;
    return VXS_OK;
}

static vxs_status add_vertex(model *self, const char **attributes)
{
    static const char *const names[] = {"x", "y", "z"};
    vxsi_scene *scene = self->scene;
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->positions, 1));
    double *position = VXSI_LAST(scene->positions);
    for (int axis = 0; axis < 3; axis++) {
        VXSI_TRY(vxsi_xml_reals(attributes, names[axis], scene->soup->locale, 1, &position[axis]));
        position[axis] *= self->unit;
    }
    return ++VXSI_LAST(scene->nodes).shape.vertex_count <= VXS_MAX_VERTICES
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_RANGE, "more vertices than a trimesh can hold");
}

static vxs_status add_triangle(model *self, const char **attributes)
{
    static const char *const names[] = {"v1", "v2", "v3"};
    vxsi_scene *scene = self->scene;
    vxsi_shape *shape = &VXSI_LAST(scene->nodes).shape;
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->triangles, 1));
    uint32_t *corners = VXSI_LAST(scene->triangles);
    for (int i = 0; i < 3; i++) {
        VXSI_TRY(vxsi_3mf_read_vertex(shape, attributes, names[i], &corners[i]));
    }
    shape->triangle_count++;
    return VXS_OK;
}

/* 3MF multiplies rows by its matrices, so it lists ours column by column. */
static vxs_status read_pose(const model *self, const char **attributes, vxsi_pose *pose)
{
    const char *text = vxsi_xml_attribute(attributes, "transform");
    *pose = VXSI_IDENTITY_POSE;
    if (!text || !*text) {
        return VXS_OK;
    }
    double numbers[12];
    VXSI_TRY(vxsi_xml_reals(attributes, "transform", self->scene->soup->locale, 12, numbers));
    for (int i = 0; i < 12; i++) {
        pose->rows[i % 3][i / 3] = numbers[i] * (i < 9 ? 1 : self->unit);
    }
    return VXS_OK;
}

static vxs_status add_link(model *self, const char **attributes)
{
    vxsi_package *package = self->package;
    vxsi_scene *scene = self->scene;
    vxsi_object_key target = {.part = self->part};
    vxsi_link link = {0};
    const char *path = vxsi_xml_attribute(attributes, PRODUCTION " path");
    VXSI_TRY(path && *path ? vxsi_archive_require(package->archive, path, &target.part) : VXS_OK);
    VXSI_TRY(vxsi_3mf_queue(package, target.part));
    VXSI_TRY(vxsi_xml_index(attributes, "objectid", &target.id));
    VXSI_TRY(read_pose(self, attributes, &link.pose));
    VXSI_TRY(VXSI_EXTEND(scene->soup, package->targets, 1));
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->links, 1));
    VXSI_LAST(package->targets) = target;
    VXSI_LAST(scene->links) = link;
    scene->nodes.items[self->node].link_count++;
    return VXS_OK;
}

/* Slicers keep parts on the plate that they do not print. */
static vxs_status add_item(model *self, const char **attributes)
{
    bool is_unprinted = attribute_is(attributes, "printable", "0") ||
                        attribute_is(attributes, "printable", "false");
    self->package->unprinted += is_unprinted;
    return is_unprinted ? VXS_OK : add_link(self, attributes);
}

/* Cura's support blockers and modifiers are ordinary objects with one of these set to True. */
static bool is_aid_setting(const char **attributes)
{
    static const char *const names[] = {"anti_overhang_mesh", "support_mesh", "infill_mesh",
                                        "cutting_mesh"};
    const char *name = vxsi_xml_attribute(attributes, "name");
    name = name && strncmp(name, "cura:", strlen("cura:")) == 0 ? name + strlen("cura:") : name;
    for (size_t i = 0; name && i < VXSI_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* The text may come in pieces, and these letters are not in False or 0. */
static void hear_aid_setting(void *context, const char *text, size_t size)
{
    const model *self = context;
    VXSI_LAST(self->package->objects).is_aid |=
        memchr(text, 'T', size) || memchr(text, 't', size) || memchr(text, '1', size);
}

/* The commonest come first. */
static const struct rule {
    const char *name;
    int parent, kind;
    vxs_status (*open)(model *self, const char **attributes);
} rules[] = {
    {"triangle", TRIANGLES, LEAF, add_triangle},
    {"vertex", VERTICES, LEAF, add_vertex},
    {"component", COMPONENTS, LEAF, add_link},
    {"item", BUILD, LEAF, add_item},
    {"object", RESOURCES, OBJECT, open_object},
    {"mesh", OBJECT, MESH, open_body},
    {"components", OBJECT, COMPONENTS, open_body},
    {"vertices", MESH, VERTICES, NULL},
    {"triangles", MESH, TRIANGLES, NULL},
    {"metadatagroup", OBJECT, SETTINGS, NULL},
    {"resources", MODEL, RESOURCES, NULL},
    {"build", MODEL, BUILD, open_build},
    {"model", VXSI_XML_DOCUMENT, MODEL, open_model},
};

/* Early programs wrote a draft's namespace, or none. */
static vxs_status find_core(model *self, const char *root)
{
    static const char *const cores[] = {VXSI_3MF_CORE " ", VXSI_3MF_SCHEMAS "2013/01 ", ""};
    for (size_t i = 0; i < VXSI_COUNT_OF(cores); i++) {
        self->core = cores[i];
        self->core_length = strlen(cores[i]);
        if (strncmp(root, self->core, self->core_length) == 0 &&
            strcmp(root + self->core_length, "model") == 0) {
            return VXS_OK;
        }
    }
    return VXSI_FAIL_FORMAT("%s is not a 3MF model", vxsi_quote(root).text);
}

static vxs_status open_lattice(model *self, const char **attributes)
{
    self->lattice.package = self->package;
    self->lattice.unit = self->unit;
    return vxsi_3mf_open_lattice(&self->lattice, attributes);
}

static vxs_status add_beam(model *self, const char **attributes)
{
    return vxsi_3mf_add_beam(&self->lattice, attributes);
}

static vxs_status add_ball(model *self, const char **attributes)
{
    return vxsi_3mf_add_ball(&self->lattice, attributes);
}

/* The extensions that give an object its shape. */
static vxs_status open_foreign(model *self, int parent, const char *name, const char **attributes,
                               int *kind)
{
    static const struct rule lattices[] = {
        {"beam", BEAMS, LEAF, add_beam},
        {"ball", BALLS, LEAF, add_ball},
        {"beams", LATTICE, BEAMS, NULL},
        {"balls", LATTICE, BALLS, NULL},
        {"beamlattice", MESH, LATTICE, open_lattice},
    };
    static const char *const refusals[][2] = {
        {"booleanshape", "it is a boolean shape, which is not supported"},
        {"displacementmesh", "it is a displacement mesh, which is not supported"},
        {"levelset", "it is an implicit level set, which is not supported"},
    };
    for (const struct rule *rule = lattices; rule < lattices + VXSI_COUNT_OF(lattices); rule++) {
        if (rule->parent == parent && strcmp(rule->name, name) == 0) {
            *kind = rule->kind;
            return rule->open ? rule->open(self, attributes) : VXS_OK;
        }
    }
    for (size_t i = 0; parent == OBJECT && i < VXSI_COUNT_OF(refusals); i++) {
        if (strcmp(refusals[i][0], name) == 0) {
            VXSI_LAST(self->package->objects).refusal = refusals[i][1];
        }
    }
    return VXS_OK;
}

/* Skipping one of the core's elements that is out of place would lose geometry. */
static vxs_status open_other(model *self, int parent, const char *name, const char **attributes,
                             int *kind)
{
    const char *local = vxsi_local_name(name);
    bool is_ours = local == name || ((size_t)(local - name) == self->core_length &&
                                     strncmp(name, self->core, self->core_length) == 0);
    bool is_misplaced = parent == VERTICES || parent == TRIANGLES || parent == COMPONENTS;
    for (size_t i = 0; i < VXSI_COUNT_OF(rules); i++) {
        is_misplaced |= rules[i].kind != SETTINGS && strcmp(rules[i].name, local) == 0;
    }
    if (is_ours && is_misplaced) {
        return VXSI_FAIL_FORMAT("the element %s does not belong here", vxsi_quote(local).text);
    }
    return open_foreign(self, parent, local, attributes, kind);
}

static vxs_status open_element(void *context, int parent, const char *name, const char **attributes,
                               int *kind)
{
    model *self = context;
    VXSI_TRY(parent == VXSI_XML_DOCUMENT ? find_core(self, name) : VXS_OK);
    bool is_core = strncmp(name, self->core, self->core_length) == 0;
    for (const struct rule *rule = rules; is_core && rule < rules + VXSI_COUNT_OF(rules); rule++) {
        if (rule->parent == parent && strcmp(rule->name, name + self->core_length) == 0) {
            /* Only the root's build counts. */
            *kind = rule->kind == BUILD && self->part != self->package->root_part ? 0 : rule->kind;
            return *kind && rule->open ? rule->open(self, attributes) : VXS_OK;
        }
    }
    if (parent == SETTINGS) {
        *kind = is_aid_setting(attributes) ? AID_SETTING : 0;
        return VXS_OK;
    }
    return open_other(self, parent, name, attributes, kind);
}

vxs_status vxsi_3mf_read_model(vxsi_package *package, size_t part)
{
    __attribute__((cleanup(free_model))) model self = {package, &package->scene, .part = part};
    return vxsi_read_xml(
        package->archive, part,
        &(vxsi_xml_reader){open_element, declare, hear_aid_setting, AID_SETTING, &self});
}

#endif
