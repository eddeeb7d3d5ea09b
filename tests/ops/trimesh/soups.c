/* Shapes made of triangles, and changes to them. */
#include "soups.h"

point random_point(test_random *random, double reach)
{
    double x = test_random_real(random, -reach, reach);
    double y = test_random_real(random, -reach, reach);
    return POINT(x, y, test_random_real(random, -reach, reach));
}

soup *soup_empty(void)
{
    return test_alloc(1, sizeof(soup));
}

void soup_add(soup *to, point a, point b, point c)
{
    if (to->count == to->capacity) {
        to->capacity = 2 * to->count + 16;
        triangle *faces = test_alloc(to->capacity, sizeof *faces);
        to->faces = to->count ? memcpy(faces, to->faces, to->count * sizeof *faces) : faces;
    }
    to->faces[to->count++] = (triangle){{a, b, c}};
}

void soup_add_quad(soup *to, point a, point b, point c, point d)
{
    soup_add(to, a, b, c);
    soup_add(to, a, c, d);
}

void soup_turn_face(soup *in, size_t face)
{
    const point *at = in->faces[face].corners;
    in->faces[face] = (triangle){{at[0], at[2], at[1]}};
}

soup *soup_box(point low, point high)
{
    static const int sides[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                    {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    point at[8];
    for (int i = 0; i < 8; i++) {
        at[i] = POINT(i & 1 ? high.x : low.x, i & 2 ? high.y : low.y, i & 4 ? high.z : low.z);
    }
    soup *box = soup_empty();
    for (int i = 0; i < 6; i++) {
        soup_add_quad(box, at[sides[i][0]], at[sides[i][1]], at[sides[i][2]], at[sides[i][3]]);
    }
    return box;
}

soup *soup_cube(double side)
{
    point half = times(POINT(1, 1, 1), side / 2);
    return soup_box(times(half, -1), half);
}

soup *soup_tetrahedron(point a, point b, point c, point d)
{
    soup *made = soup_empty();
    soup_add(made, a, c, b);
    soup_add(made, a, b, d);
    soup_add(made, b, c, d);
    soup_add(made, c, a, d);
    return soup_volume(made) < 0 ? soup_inside_out(made) : made;
}

static point swept(point from, int step, int segments)
{
    double angle = 2 * M_PI * (step % segments) / segments;
    return from.x > 0 ? POINT(from.x * cos(angle), from.x * sin(angle), from.z) : from;
}

soup *soup_lathe(const point *profile, size_t count, int segments)
{
    soup *made = soup_empty();
    for (const point *from = profile, *to = from + 1; to < profile + count; from++, to++) {
        for (int i = 0; i < segments; i++) {
            point start = swept(*from, i, segments);
            point opposite = swept(*to, i + 1, segments);
            if (from->x > 0) {
                soup_add(made, start, swept(*from, i + 1, segments), opposite);
            }
            if (to->x > 0) {
                soup_add(made, start, opposite, swept(*to, i, segments));
            }
        }
    }
    return made;
}

soup *soup_bowl(double radius, int segments, int rings)
{
    point *profile = test_alloc((size_t)rings + 1, sizeof *profile);
    for (int i = 0; i <= rings; i++) {
        double angle = 2 * M_PI * i / segments;
        profile[i] = POINT(2 * i == segments ? 0 : radius * sin(angle), 0, -radius * cos(angle));
    }
    return soup_lathe(profile, (size_t)rings + 1, segments);
}

soup *soup_ball(double radius, int segments)
{
    return soup_bowl(radius, segments, segments / 2);
}

soup *soup_torus(double radius, double tube, int segments)
{
    int rings = segments / 2;
    point *profile = test_alloc((size_t)rings + 1, sizeof *profile);
    for (int i = 0; i <= rings; i++) {
        point around = swept(POINT(tube, 0, 0), i, rings);
        profile[i] = POINT(radius + around.x, 0, around.y);
    }
    return soup_lathe(profile, (size_t)rings + 1, segments);
}

soup *soup_cylinder(double radius, double bottom, double top, int segments)
{
    const point profile[] = {{0, 0, bottom}, {radius, 0, bottom}, {radius, 0, top}, {0, 0, top}};
    return soup_lathe(profile, TEST_COUNT(profile), segments);
}

static void add_faces(soup *to, const triangle *faces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        soup_add(to, faces[i].corners[0], faces[i].corners[1], faces[i].corners[2]);
    }
}

void soup_append(soup *to, const soup *more)
{
    add_faces(to, more->faces, more->count);
}

soup *soup_part(const soup *from, size_t first, size_t count)
{
    soup *part = soup_empty();
    part->origin = from->origin;
    if (count) {
        add_faces(part, from->faces + first, count);
    }
    return part;
}

soup *soup_copy(const soup *from)
{
    return soup_part(from, 0, from->count);
}

soup *soup_joined(const soup *a, const soup *b)
{
    soup *both = soup_copy(a);
    soup_append(both, b);
    return both;
}

static point *corner(soup *of, size_t number)
{
    return &of->faces[number / 3].corners[number % 3];
}

static soup *mapped(const soup *from, const point rows[3], point shift)
{
    soup *made = soup_copy(from);
    for (size_t i = 0; i < 3 * made->count; i++) {
        point *at = corner(made, i);
        *at = plus(POINT(dot(rows[0], *at), dot(rows[1], *at), dot(rows[2], *at)), shift);
    }
    return made;
}

soup *soup_moved(const soup *from, point by)
{
    return mapped(from, (point[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, by);
}

soup *soup_scaled(const soup *from, double factor)
{
    return mapped(from, (point[]){{factor, 0, 0}, {0, factor, 0}, {0, 0, factor}}, POINT(0, 0, 0));
}

soup *soup_tilted(const soup *from, double angle)
{
    double c = cos(angle);
    double s = sin(angle);
    return mapped(from, (point[]){{c, -s, 0}, {c * s, c * c, -s}, {s * s, s * c, c}},
                  times(POINT(0.37, -0.21, 0.13), angle));
}

static point unit(point along)
{
    return times(along, 1 / norm(along));
}

soup *soup_spun(const soup *from, test_random *random)
{
    point x = unit(random_point(random, 1));
    point y = unit(cross(x, random_point(random, 1)));
    return mapped(from, (point[]){x, y, cross(x, y)}, POINT(0, 0, 0));
}

soup *soup_inside_out(const soup *from)
{
    soup *made = soup_copy(from);
    for (size_t i = 0; i < made->count; i++) {
        soup_turn_face(made, i);
    }
    return made;
}

soup *soup_two_sided(const soup *from)
{
    return soup_joined(from, soup_inside_out(from));
}

/* From 0 to 5. */
static size_t side_of(const triangle *face)
{
    point normal = normal_of(face);
    const double along[] = {-normal.x, normal.x, -normal.y, normal.y, -normal.z, normal.z};
    size_t best = 0;
    for (size_t i = 1; i < TEST_COUNT(along); i++) {
        best = along[i] > along[best] ? i : best;
    }
    return best;
}

static size_t nearest_of(const point *points, size_t count, point to)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        best = norm(minus(points[i], to)) < norm(minus(points[best], to)) ? i : best;
    }
    return best;
}

static soup *cut_into_patches(const soup *from, size_t regions, test_random *random)
{
    point *centres = test_alloc(regions, sizeof *centres);
    for (size_t i = 0; i < regions; i++) {
        centres[i] = triangle_centre(&from->faces[test_random_bits(random) % from->count]);
    }
    soup *patches = test_alloc(6 * regions, sizeof *patches);
    for (const triangle *face = from->faces; face < from->faces + from->count; face++) {
        size_t region = nearest_of(centres, regions, triangle_centre(face));
        add_faces(&patches[6 * region + side_of(face)], face, 1);
    }
    return patches;
}

soup *soup_cracked(const soup *from, size_t regions, double reach, double turned_share,
                   test_random *random)
{
    const soup *patches = cut_into_patches(from, regions, random);
    double area_to_turn = turned_share * soup_area(from);
    soup *made = soup_part(from, 0, 0);
    for (size_t i = 0; i < 6 * regions; i++) {
        soup *patch = soup_moved(&patches[i], random_point(random, reach));
        if (test_random_int(random, 0, 1) && soup_area(patch) <= area_to_turn) {
            area_to_turn -= soup_area(patch);
            patch = soup_inside_out(patch);
        }
        soup_append(made, patch);
    }
    return made;
}

soup *soup_subdivided(const soup *from)
{
    soup *made = soup_part(from, 0, 0);
    for (size_t i = 0; i < from->count; i++) {
        const point *at = from->faces[i].corners;
        point middle[3];
        for (int k = 0; k < 3; k++) {
            middle[k] = times(plus(at[k], at[(k + 1) % 3]), 0.5);
        }
        for (int k = 0; k < 3; k++) {
            soup_add(made, at[k], middle[k], middle[(k + 2) % 3]);
        }
        soup_add(made, middle[0], middle[1], middle[2]);
    }
    return made;
}

soup *soup_with_t_junctions(const soup *from, test_random *random)
{
    soup *made = soup_empty();
    for (size_t i = 0; i < from->count; i++) {
        soup *face = soup_part(from, i, 1);
        for (int rounds = test_random_int(random, -1, from->count < 100 ? 2 : 1); rounds > 0;
             rounds--) {
            face = soup_subdivided(face);
        }
        soup_append(made, face);
    }
    return made;
}

soup *soup_jittered(const soup *from, double reach, uint64_t seed)
{
    test_random random = {seed};
    soup *made = soup_copy(from);
    for (size_t i = 0; i < 3 * made->count; i++) {
        corner(made, i)->x += test_random_real(&random, -reach, reach);
        corner(made, i)->y += test_random_real(&random, -reach, reach);
        corner(made, i)->z += test_random_real(&random, -reach, reach);
    }
    return made;
}
