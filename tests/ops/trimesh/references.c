/* Distances, winding numbers and unions, by brute force. */
#include "soups.h"

/* Nearer to a plane than this is on it. */
static const double touching = 1e-9;

static double segment_distance(point a, point b, point to)
{
    point along = minus(b, a);
    double reach = dot(minus(to, a), along);
    double whole = dot(along, along);
    return norm(minus(to, reach <= 0 ? a : reach >= whole ? b : between(a, b, reach / whole)));
}

point triangle_centre(const triangle *face)
{
    return times(plus(face->corners[0], plus(face->corners[1], face->corners[2])), 1.0 / 3);
}

double triangle_distance(const triangle *face, point to)
{
    point normal = normal_of(face);
    double nearest = HUGE_VAL;
    for (int k = 0; k < 3; k++) {
        point a = face->corners[k];
        point b = face->corners[(k + 1) % 3];
        if (dot(cross(minus(b, a), minus(to, a)), normal) <= 0) {
            double distance = segment_distance(a, b, to);
            nearest = distance < nearest ? distance : nearest;
        }
    }
    return nearest < HUGE_VAL ? nearest
                              : fabs(dot(minus(to, face->corners[0]), normal)) / norm(normal);
}

double soup_distance(const soup *from, point to)
{
    double nearest = HUGE_VAL;
    for (size_t i = 0; i < from->count; i++) {
        nearest = fmin(nearest, triangle_distance(&from->faces[i], to));
    }
    return nearest;
}

double soup_winding_number(const soup *around, point at)
{
    double sum = 0;
    for (size_t i = 0; i < around->count; i++) {
        point a = minus(around->faces[i].corners[0], at);
        point b = minus(around->faces[i].corners[1], at);
        point c = minus(around->faces[i].corners[2], at);
        double lengths[3] = {norm(a), norm(b), norm(c)};
        sum += atan2(dot(a, cross(b, c)), lengths[0] * lengths[1] * lengths[2] +
                                              dot(b, c) * lengths[0] + dot(c, a) * lengths[1] +
                                              dot(a, b) * lengths[2]);
    }
    return sum / (2 * M_PI);
}

double soup_area(const soup *of)
{
    double sum = 0;
    for (size_t i = 0; i < of->count; i++) {
        sum += norm(normal_of(&of->faces[i]));
    }
    return sum / 2;
}

double soup_volume(const soup *of)
{
    double sum = 0;
    for (size_t i = 0; i < of->count; i++) {
        sum += dot(of->faces[i].corners[0], normal_of(&of->faces[i]));
    }
    return sum / 6;
}

void soup_bounds(const soup *of, point *low, point *high)
{
    *low = POINT(HUGE_VAL, HUGE_VAL, HUGE_VAL);
    *high = times(*low, -1);
    for (size_t i = 0; i < 3 * of->count; i++) {
        point at = of->faces[i / 3].corners[i % 3];
        *low = POINT(fmin(low->x, at.x), fmin(low->y, at.y), fmin(low->z, at.z));
        *high = POINT(fmax(high->x, at.x), fmax(high->y, at.y), fmax(high->z, at.z));
    }
}

enum { MAX_CORNERS = 64 };

typedef struct polygon {
    int count;
    point corners[MAX_CORNERS];
} polygon;

static double height_over(const triangle *plane, point at)
{
    point normal = normal_of(plane);
    double height = dot(minus(at, plane->corners[0]), normal) / norm(normal);
    return fabs(height) < touching ? 0 : height;
}

/* The part over the plane for a side of 1, or under it for -1. It has no corners if it has no area
 * off the plane. */
static polygon clipped(const polygon *whole, const triangle *plane, double side)
{
    polygon part = {0};
    bool leaves_plane = false;
    CHECK(whole->count < MAX_CORNERS - 1);
    for (int i = 0; i < whole->count; i++) {
        point a = whole->corners[i];
        point b = whole->corners[(i + 1) % whole->count];
        double from = side * height_over(plane, a);
        double to = side * height_over(plane, b);
        leaves_plane |= from > 0;
        if (from >= 0) {
            part.corners[part.count++] = a;
        }
        if (from * to < 0) {
            part.corners[part.count++] = between(a, b, from / (from - to));
        }
    }
    part.count = leaves_plane ? part.count : 0;
    return part;
}

static void add_polygon(soup *to, const polygon *piece)
{
    for (int i = 2; i < piece->count; i++) {
        soup_add(to, piece->corners[0], piece->corners[i - 1], piece->corners[i]);
    }
}

/* A face that lies on the part's surface is buried only if the two look at each other. */
static void add_what_is_outside(soup *to, const triangle *face, const soup *part)
{
    polygon whole = {3, {face->corners[0], face->corners[1], face->corners[2]}};
    polygon rest = whole;
    size_t count_before = to->count;
    for (size_t i = 0; i < part->count; i++) {
        const triangle *plane = &part->faces[i];
        polygon over = clipped(&rest, plane, 1);
        polygon under = clipped(&rest, plane, -1);
        if (under.count) {
            add_polygon(to, &over);
            rest = under;
        } else if (over.count || dot(normal_of(face), normal_of(plane)) > 0) {
            to->count = count_before;
            add_polygon(to, &whole);
            return;
        }
    }
}

soup *soup_exposed(const soup *const *parts, size_t count)
{
    soup *all = soup_empty();
    for (size_t own = 0; own < count; own++) {
        const soup *left = parts[own];
        for (size_t other = 0; other < count; other++) {
            if (other != own) {
                soup *outside = soup_empty();
                for (size_t i = 0; i < left->count; i++) {
                    add_what_is_outside(outside, &left->faces[i], parts[other]);
                }
                left = outside;
            }
        }
        all = soup_joined(all, left);
    }
    return all;
}

static bool ray_hits(const triangle *face, point from, point along)
{
    point a = minus(face->corners[0], from);
    point b = minus(face->corners[1], from);
    point c = minus(face->corners[2], from);
    double side = dot(a, cross(b, c));
    return side * dot(along, cross(a, b)) > 0 && side * dot(along, cross(b, c)) > 0 &&
           side * dot(along, cross(c, a)) > 0;
}

soup *soup_oriented(const soup *from)
{
    const point along = {0.5377, 0.3188, 0.7805};
    soup *made = soup_copy(from);
    for (size_t i = 0; i < from->count; i++) {
        point middle = triangle_centre(&from->faces[i]);
        bool enters = false;
        for (size_t other = 0; other < from->count; other++) {
            enters ^= other != i && ray_hits(&from->faces[other], middle, along);
        }
        if (enters == (dot(normal_of(&from->faces[i]), along) > 0)) {
            soup_turn_face(made, i);
        }
    }
    return made;
}
