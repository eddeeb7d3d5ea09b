/* Triangles on the host in double precision, and answers about them that owe nothing to the
 * library. A function returns a new soup, which lasts until the end of the case. */
#ifndef TEST_TRIMESH_SOUPS_H
#define TEST_TRIMESH_SOUPS_H

#include "../levelset/solids.h"

typedef struct point {
    double x, y, z;
} point;

#define POINT(x, y, z) ((point){x, y, z})

static inline point plus(point a, point b)
{
    return POINT(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline point minus(point a, point b)
{
    return POINT(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline point times(point a, double factor)
{
    return POINT(a.x * factor, a.y * factor, a.z * factor);
}

static inline point between(point a, point b, double share)
{
    return plus(a, times(minus(b, a), share));
}

static inline point cross(point a, point b)
{
    return POINT(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double dot(point a, point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double norm(point a)
{
    return sqrt(dot(a, a));
}

/* Up to that far from the origin on each axis. */
point random_point(test_random *random, double reach);

typedef struct triangle {
    point corners[3];
} triangle;

/* As long as twice the area. */
static inline point normal_of(const triangle *face)
{
    return cross(minus(face->corners[1], face->corners[0]),
                 minus(face->corners[2], face->corners[0]));
}

typedef struct soup {
    size_t count, capacity;
    triangle *faces;
    point origin;  /* corners are relative to it */
    bool unwelded; /* its trimesh has three vertices of its own for each triangle */
} soup;

/* Building in place */

soup *soup_empty(void);
void soup_add(soup *to, point a, point b, point c);
void soup_add_quad(soup *to, point a, point b, point c, point d);
void soup_append(soup *to, const soup *more);
void soup_turn_face(soup *in, size_t face);

/* Shapes, facing outward */

/* Two triangles each for -x, +x, -y, +y, -z and +z. */
soup *soup_box(point low, point high);
soup *soup_cube(double side);
soup *soup_tetrahedron(point a, point b, point c, point d);

/* Sweeps a line in the xz plane around the z axis. Outside is to the right of a rising line. */
soup *soup_lathe(const point *profile, size_t count, int segments);

/* With half as many rings as segments. */
soup *soup_ball(double radius, int segments);

/* The same from the south pole up to the given ring, where it is open. */
soup *soup_bowl(double radius, int segments, int rings);

soup *soup_torus(double radius, double tube, int segments);

/* Along the z axis. */
soup *soup_cylinder(double radius, double bottom, double top, int segments);

/* Changes */

soup *soup_part(const soup *from, size_t first, size_t count);
soup *soup_copy(const soup *from);
soup *soup_joined(const soup *a, const soup *b);
soup *soup_moved(const soup *from, point by);
soup *soup_scaled(const soup *from, double factor);
soup *soup_inside_out(const soup *from);

/* Turned about two axes by the angle, and moved a little, so that it is in line with no voxel. An
 * angle of 0 changes nothing. */
soup *soup_tilted(const soup *from, double angle);

/* Turned any way about the origin. */
soup *soup_spun(const soup *from, test_random *random);

/* Each face, and then each face's back. */
soup *soup_two_sided(const soup *from);

/* Cut into up to six patches for each of that many regions: those that face along each axis. Each
 * moves by up to the reach on each axis. Patches are turned over at random, as long as they make up
 * no more than that share of the area. */
soup *soup_cracked(const soup *from, size_t regions, double reach, double turned_share,
                   test_random *random);

/* Each triangle as four. */
soup *soup_subdivided(const soup *from);

/* Some faces become four, or sixteen, whose new corners lie on their neighbours' edges. */
soup *soup_with_t_junctions(const soup *from, test_random *random);

/* Each corner of each triangle moves on its own, by up to that much on each axis. */
soup *soup_jittered(const soup *from, double reach, uint64_t seed);

/* References */

point triangle_centre(const triangle *face);
double triangle_distance(const triangle *face, point to);
double soup_distance(const soup *from, point to);

/* The sum of solid angles, over that of a sphere. */
double soup_winding_number(const soup *around, point at);

double soup_area(const soup *of);
double soup_volume(const soup *of);
void soup_bounds(const soup *of, point *low, point *high);

/* What is left of the faces of convex parts once all that their union buries is cut away. */
soup *soup_exposed(const soup *const *parts, size_t count);

/* A closed soup that does not cross itself, with every face outward, by counting a ray's hits. */
soup *soup_oriented(const soup *from);

#endif
