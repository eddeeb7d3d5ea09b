/* A beam becomes a line with two vertices of its own, and a ball a line of no length. */
#include "io/3mf/lattice.h"

#ifdef HAVE_3MF

#include "base/vector.h"

/* The first version of the balls had no namespace. */
static const char *ball_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(vxsi_local_name(*attributes), name) == 0) {
            return *attributes;
        }
    }
    return name;
}

/* Leaves the length as it is if the attribute is missing. */
static vxs_status read_length(const vxsi_beam_lattice *lattice, const char **attributes,
                              const char *name, double *length)
{
    if (!vxsi_xml_attribute(attributes, name)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_xml_reals(attributes, name, lattice->package->scene.soup->locale, 1, length));
    if (!(*length >= 0 && *length * lattice->unit < VXSI_FLOAT_OVERFLOW)) {
        return VXSI_FAIL_FORMAT("%s=%g is negative or too large", vxsi_local_name(name), *length);
    }
    *length *= lattice->unit;
    return VXS_OK;
}

/* Gives the place of the attribute's value among three words, or leaves it if that is missing. */
static vxs_status read_choice(const char **attributes, const char *name, const char *const words[3],
                              int *choice)
{
    const char *value = vxsi_xml_attribute(attributes, name);
    for (int i = 0; value && i < 3; i++) {
        if (strcmp(value, words[i]) == 0) {
            *choice = i;
            return VXS_OK;
        }
    }
    return value ? VXSI_FAIL_FORMAT("%s=%s is not %s, %s or %s", vxsi_local_name(name),
                                    vxsi_quote(value).text, words[0], words[1], words[2])
                 : VXS_OK;
}

static vxs_status read_cap(const char **attributes, const char *name, uint16_t *cap)
{
    static const char *const words[] = {"sphere", "hemisphere", "butt"};
    int choice = *cap - VXS_CAP_BALL;
    VXSI_TRY(read_choice(attributes, name, words, &choice));
    *cap = (uint16_t)(VXS_CAP_BALL + choice);
    return VXS_OK;
}

static vxs_status read_ball_mode(vxsi_beam_lattice *lattice, const char **attributes)
{
    static const char *const modes[] = {"none", "mixed", "all"};
    vxsi_scene *scene = &lattice->package->scene;
    int mode = 0;
    VXSI_TRY(read_choice(attributes, ball_attribute(attributes, "ballmode"), modes, &mode));
    lattice->has_balls = mode > 0;
    lattice->ball_radius = 0;
    lattice->balls.count = 0;
    uint64_t count = mode == 2 ? VXSI_LAST(scene->nodes).shape.vertex_count : 0;
    if (count) {
        VXSI_TRY(VXSI_EXTEND(scene->soup, lattice->balls, count));
        memset(lattice->balls.items, 0, count * sizeof(size_t));
    }
    return read_length(lattice, attributes, ball_attribute(attributes, "ballradius"),
                       &lattice->ball_radius);
}

vxs_status vxsi_3mf_open_lattice(vxsi_beam_lattice *lattice, const char **attributes)
{
    const char *clipping = vxsi_xml_attribute(attributes, "clippingmode");
    if (clipping && strcmp(clipping, "none") != 0) {
        VXSI_LAST(lattice->package->objects).refusal =
            "its beam lattice is clipped by a mesh, which is not supported; export the two apart, "
            "and intersect them";
    }
    lattice->cap = VXS_CAP_BALL;
    lattice->min_length = 0;
    VXSI_TRY(vxsi_xml_text(attributes, "radius", &(const char *){NULL}));
    VXSI_TRY(read_length(lattice, attributes, "radius", &lattice->radius));
    VXSI_TRY(read_length(lattice, attributes, "minlength", &lattice->min_length));
    VXSI_TRY(read_cap(attributes, "cap", &lattice->cap));
    return read_ball_mode(lattice, attributes);
}

static vxs_status read_end(const vxsi_scene *scene, const char **attributes, const char *name,
                           uint32_t *vertex, double position[3])
{
    const vxsi_shape *shape = &VXSI_LAST(scene->nodes).shape;
    VXSI_TRY(vxsi_3mf_read_vertex(shape, attributes, name, vertex));
    memcpy(position, scene->positions.items[shape->first_vertex + *vertex], sizeof(vxsi_position));
    return VXS_OK;
}

static vxs_status append(vxsi_scene *scene, const vxsi_beam *beam)
{
    VXSI_TRY(VXSI_EXTEND(scene->soup, scene->beams, 1));
    VXSI_LAST(scene->beams) = *beam;
    VXSI_LAST(scene->nodes).shape.beam_count++;
    return VXS_OK;
}

/* If all beams have balls, a vertex has only one, and a ball that is listed sets its radius. */
static vxs_status put_ball(const vxsi_beam_lattice *lattice, uint32_t vertex,
                           const double position[3], double radius)
{
    vxsi_scene *scene = &lattice->package->scene;
    vxsi_beam ball = {.radii = {(float)radius, (float)radius}};
    memcpy(ball.ends[0], position, sizeof(vxsi_position));
    memcpy(ball.ends[1], position, sizeof(vxsi_position));
    size_t *place = vertex < lattice->balls.count ? &lattice->balls.items[vertex] : &(size_t){0};
    if (*place) {
        scene->beams.items[*place - 1] = ball;
        return VXS_OK;
    }
    *place = scene->beams.count + 1;
    return append(scene, &ball);
}

vxs_status vxsi_3mf_add_beam(const vxsi_beam_lattice *lattice, const char **attributes)
{
    static const char *const names[2][3] = {{"v1", "r1", "cap1"}, {"v2", "r2", "cap2"}};
    vxsi_scene *scene = &lattice->package->scene;
    vxsi_beam beam = {.caps = {lattice->cap, lattice->cap}};
    uint32_t vertices[2];
    double radius = lattice->radius; /* the second is the first, unless it is given */
    for (int end = 0; end < 2; end++) {
        VXSI_TRY(read_end(scene, attributes, names[end][0], &vertices[end], beam.ends[end]));
        VXSI_TRY(read_length(lattice, attributes, names[end][1], &radius));
        VXSI_TRY(read_cap(attributes, names[end][2], &beam.caps[end]));
        beam.radii[end] = (float)radius;
    }
    vxs_double3 along = vxsi_sub(vxsi_load3(beam.ends[1]), vxsi_load3(beam.ends[0]));
    if (sqrt(vxsi_length_squared(along)) < lattice->min_length) {
        return VXS_OK;
    }
    if (beam.radii[0] == beam.radii[1] && beam.caps[0] == VXS_CAP_BALL &&
        beam.caps[1] == VXS_CAP_BALL) {
        beam.caps[0] = beam.caps[1] = VXS_CAP_ROUND; /* the same solid, which other formats have */
    }
    for (int end = 0; end < 2; end++) {
        bool lacks_ball =
            vertices[end] < lattice->balls.count && !lattice->balls.items[vertices[end]];
        VXSI_TRY(lacks_ball ? put_ball(lattice, vertices[end], beam.ends[end], lattice->ball_radius)
                            : VXS_OK);
    }
    return append(scene, &beam);
}

vxs_status vxsi_3mf_add_ball(const vxsi_beam_lattice *lattice, const char **attributes)
{
    uint32_t vertex = 0;
    vxsi_position position;
    double radius = lattice->ball_radius;
    VXSI_TRY(read_end(&lattice->package->scene, attributes, "vindex", &vertex, position));
    VXSI_TRY(read_length(lattice, attributes, "r", &radius));
    return lattice->has_balls ? put_ball(lattice, vertex, position, radius) : VXS_OK;
}

#endif
