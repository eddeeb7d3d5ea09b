/* Derives the 256 cases of marching cubes. On each face of the cube, segments cut off the runs of
 * inside corners, and the segments join into loops. Each loop is triangulated with the shortest
 * diagonals that lie in no face. Both cubes on a face must draw the same segments, and no other
 * edge in common: that keeps the mesh closed and manifold. */
#include "ops/meshing/meshing.h"

#include <pthread.h>

enum { EDGE_CODES = 24, FORBIDDEN = 1 << 16 };

static vxsi_cube_case cases[VXSI_CUBE_CASES];

/* The corners of a face in turn, anticlockwise from outside the cube. */
static uint32_t face_corner(uint32_t face, uint32_t turn)
{
    uint32_t axis = face / 2;
    uint32_t side = face % 2;
    uint32_t first = 4U >> (axis + 2 - side) % 3;
    uint32_t second = 4U >> (axis + 1 + side) % 3;
    return side * (4U >> axis) | ((turn + 1) & 2 ? first : 0) | (turn & 2 ? second : 0);
}

/* The edge from that corner to the next. */
static uint8_t face_edge(uint32_t face, uint32_t turn)
{
    uint32_t from = face_corner(face, turn);
    uint32_t to = face_corner(face, turn + 1);
    return (uint8_t)(8 * (2 - vxsi_lowest_bit(from ^ to)) + (from & to));
}

typedef struct segment {
    bool open;
    uint8_t face, to;
} segment;

/* Cuts off each run of inside corners on each face. That depends on the face's corners alone, so
 * both of its cubes draw the same segments. They are listed by the edge that they start from. */
static void draw_segments(uint32_t inside, segment segments[EDGE_CODES])
{
    for (uint32_t face = 0; face < 6; face++) {
        for (uint32_t turn = 0; turn < 4; turn++) {
            uint32_t last = turn;
            while (!(inside >> face_corner(face, turn) & 1) &&
                   inside >> face_corner(face, last + 1) & 1) {
                last++;
            }
            if (last != turn) {
                segments[face_edge(face, turn)] =
                    (segment){true, (uint8_t)face, face_edge(face, last)};
            }
        }
    }
}

/* The squared distance between two edges' middles. A diagonal within a face is forbidden, since
 * the cube beyond could draw it too. */
static int diagonal_cost(uint32_t a, uint32_t b)
{
    int cost = 0;
    for (int axis = 0; axis < 3; axis++) {
        int from = vxsi_edge_axis(a) == axis ? 1 : 2 * vxsi_coord_along(vxsi_corner_step(a), axis);
        int to = vxsi_edge_axis(b) == axis ? 1 : 2 * vxsi_coord_along(vxsi_corner_step(b), axis);
        cost += from == to && from != 1 ? FORBIDDEN : (from - to) * (from - to);
    }
    return cost;
}

/* The least cost of the diagonals that fill a loop from first to last, and the third corner of the
 * triangle on those two. */
static int cheapest_fill(const uint8_t *loop, int first, int last, int *apex)
{
    int least = last - first < 2 ? 0 : INT32_MAX;
    for (int middle = first + 1; middle < last; middle++) {
        int unused = 0;
        int cost = cheapest_fill(loop, first, middle, &unused) +
                   cheapest_fill(loop, middle, last, &unused) +
                   (middle - first > 1 ? diagonal_cost(loop[first], loop[middle]) : 0) +
                   (last - middle > 1 ? diagonal_cost(loop[middle], loop[last]) : 0);
        if (cost < least) {
            least = cost;
            *apex = middle;
        }
    }
    return least;
}

static void fill(vxsi_cube_case *surface, int first, int last)
{
    if (last - first < 2) {
        return;
    }
    int apex = first + 1;
    cheapest_fill(surface->edges, first, last, &apex);
    int places[3] = {first, apex, last};
    for (int i = 0; i < 3; i++) {
        surface->places[surface->triangle_count][i] = (uint8_t)places[i];
        surface->triangles[surface->triangle_count][i] = surface->edges[places[i]];
    }
    surface->triangle_count++;
    fill(surface, first, apex);
    fill(surface, apex, last);
}

static void derive_cases(void)
{
    for (uint32_t inside = 0; inside < VXSI_CUBE_CASES; inside++) {
        vxsi_cube_case *surface = &cases[inside];
        segment segments[EDGE_CODES] = {{0}};
        draw_segments(inside, segments);
        uint8_t count = 0;
        for (uint8_t start = 0; start < (uint8_t)EDGE_CODES; start++) {
            uint8_t first = count;
            for (uint8_t edge = start; segments[edge].open; edge = segments[edge].to) {
                segments[edge].open = false;
                surface->edges[count] = edge;
                surface->faces[count++] = segments[edge].face;
            }
            if (count > first) {
                surface->loop_starts[++surface->loop_count] = count;
                fill(surface, first, count - 1);
            }
        }
    }
}

const vxsi_cube_case *vxsi_cube_cases(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_cases);
    return cases;
}
