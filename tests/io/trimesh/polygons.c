/* Polygons become triangles that keep their edges and cover them once. */
#include "trimeshes.h"

typedef struct point {
    double x, y;
} point;

/* Where a polygon's two axes point. */
typedef struct plane {
    double u[3], v[3];
} plane;

static const plane FLAT = {{1, 0, 0}, {0, 1, 0}};
static const plane SHEARED = {{-1, 3, 2}, {2, 1, -5}};
static const plane INEXACT = {{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}};

static void save_polygon(const point *points, size_t count, const plane *on)
{
    FILE *file = fopen("a.obj", "w");
    CHECK(file);
    for (size_t i = 0; i < count; i++) {
        fputs("\nv", file);
        for (int axis = 0; axis < 3; axis++) {
            fprintf(file, " %.17g", points[i].x * on->u[axis] + points[i].y * on->v[axis]);
        }
    }
    fputs("\nf", file);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, " %zu", i + 1);
    }
    CHECK(fclose(file) == 0);
}

static vxs_trimesh_data read_polygon(vxs_device_mesh *device_mesh, const point *points,
                                     size_t count, const plane *on)
{
    save_polygon(points, count, on);
    vxs_trimesh_data data = test_load_trimesh("a.obj", device_mesh);
    CHECK(remove("a.obj") == 0);
    return data;
}

/* Each side is used once, and each diagonal once in each direction. */
static void check_edges(const vxs_trimesh_data *data)
{
    uint64_t count = data->vertex_count, balance = 0;
    CHECK_EQUAL(data->triangle_count, count - 2);
    for (uint64_t i = 0; i < 3 * data->triangle_count; i++) {
        uint64_t from = data->triangles[i], to = data->triangles[i % 3 == 2 ? i - 2 : i + 1];
        balance += test_mix(from << 32 | to) - test_mix(to << 32 | from);
    }
    for (uint64_t from = 0; from < count; from++) {
        uint64_t to = (from + 1) % count;
        balance -= test_mix(from << 32 | to) - test_mix(to << 32 | from);
    }
    CHECK_EQUAL(balance, 0);
}

/* With the edges kept, triangles that all face the polygon's way cover it once. Returns twice the
 * least area. */
static double check_cover(vxs_device_mesh *device_mesh, const point *points, size_t count,
                          const plane *on)
{
    vxs_trimesh_data data = read_polygon(device_mesh, points, count, on);
    check_edges(&data);
    double least = INFINITY;
    for (const uint32_t *at = data.triangles; at < data.triangles + 3 * (count - 2); at += 3) {
        point a = points[at[0]], b = points[at[1]], c = points[at[2]];
        least = fmin(least, (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
    }
    CHECK_THAT(least >= 0, "a triangle is turned over, with area %g", least / 2);
    return least;
}

static void concave_and_straight_corners_make_no_empty_triangle(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const struct {
        size_t count;
        point points[12];
    } shapes[] = {
        {4, {{0, 0}, {9, 1}, {0, 2}, {8, 1}}},
        {4, {{0, 0}, {1, 0}, {2, 0}, {1, 9}}},
        {6, {{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}}},
        {7, {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {2, 40}}},
        {8, {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {2, 2}, {1, 2}, {0, 2}, {0, 1}}},
        /* A hole with a bridge, and a hole that touches the outline. */
        {10, {{0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}}},
        {7, {{0, 0}, {4, 0}, {4, 4}, {0, 4}, {0, 0}, {1, 2}, {2, 1}}},
    };
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        for (size_t start = 0, count = shapes[i].count; start < count; start++) {
            test_context("shape %zu from corner %zu", i, start);
            point turned[12];
            for (size_t k = 0; k < count; k++) {
                turned[k] = shapes[i].points[(start + k) % count];
            }
            CHECK(check_cover(device_mesh, turned, count, &FLAT) >= 1);
            CHECK(check_cover(device_mesh, turned, count, &SHEARED) >= 1);
            CHECK(check_cover(device_mesh, turned, count, &INEXACT) >= 1);
        }
    }
}

static void repeated_corners_and_passages_without_width_are_kept(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const point repeats[] = {{0, 0}, {0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 1},
                                    {1, 1}, {1, 2}, {1, 5}, {1, 2}, {0, 2}, {0, 0}};
    static const point passage[] = {{-9, -9}, {0, 0}, {1, 0}, {1, 1}, {9, 2},
                                    {2, 9},   {1, 1}, {1, 0}, {0, 0}, {-9, 0}};
    check_cover(device_mesh, repeats, TEST_COUNT(repeats), &SHEARED);
    check_cover(device_mesh, passage, TEST_COUNT(passage), &SHEARED);
}

/* Grows a region by a cell at a time. Where it meets itself, its outline runs both ways. */
static size_t grow_maze(test_random *random, int cells, point *points)
{
    enum { SIDE = 12 };
    bool taken[SIDE][SIDE] = {[5] = {[5] = true}};
    memcpy(points, (point[]){{5, 5}, {6, 5}, {6, 6}, {5, 6}}, 4 * sizeof *points);
    size_t count = 4;
    while (cells > 1) {
        size_t i = (size_t)test_random_int(random, 0, (int32_t)count - 1);
        point a = points[i], b = points[(i + 1) % count], out = {b.y - a.y, a.x - b.x};
        int x = (int)floor((a.x + b.x + out.x) / 2), y = (int)floor((a.y + b.y + out.y) / 2);
        if (x >= 0 && y >= 0 && x < SIDE && y < SIDE && !taken[x][y]) {
            taken[x][y] = true;
            memmove(points + i + 3, points + i + 1, (count - i - 1) * sizeof *points);
            points[i + 1] = (point){a.x + out.x, a.y + out.y};
            points[i + 2] = (point){b.x + out.x, b.y + out.y};
            count += 2;
            cells--;
        }
    }
    return count;
}

static void random_mazes_are_covered_once(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (uint64_t seed = 1; seed <= 300; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        point points[2 * 100 + 2];
        size_t count = grow_maze(&random, test_random_int(&random, 2, 100), points);
        check_cover(device_mesh, points, count, seed % 2 ? &SHEARED : &INEXACT);
    }
}

static void huge_polygons_are_covered_once(void)
{
    enum { DISC = 100000, STAR = 3000 };
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    point *points = test_alloc(DISC, sizeof *points);
    /* Rounding makes many of the disc's corners straight or reflex. */
    for (size_t i = 0; i < DISC; i++) {
        double angle = 2 * M_PI * (double)i / DISC;
        points[i] = (point){round(1e6 * cos(angle)), round(1e6 * sin(angle))};
    }
    CHECK(check_cover(device_mesh, points, DISC, &FLAT) > 0);
    test_random random = {1};
    for (size_t i = 0; i < STAR; i++) {
        double angle = 2 * M_PI * (double)i / STAR, radius = test_random_real(&random, 1, 9);
        points[i] = (point){radius * cos(angle), radius * sin(angle)};
    }
    CHECK(check_cover(device_mesh, points, STAR, &INEXACT) > 0);
}

static void tangled_polygons_keep_their_edges(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (uint64_t seed = 0; seed < 200; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        point points[90];
        size_t count = (size_t)test_random_int(&random, 4, seed % 2 ? 8 : 90);
        for (size_t i = 0; i < count; i++) {
            points[i] = (point){test_random_int(&random, 0, (int32_t)(seed % 7)),
                                test_random_int(&random, 0, (int32_t)(seed % 5))};
        }
        vxs_trimesh_data data = read_polygon(device_mesh, points, count, &SHEARED);
        check_edges(&data);
    }
}

/* No corner lies inside another's ear, and the far one leaves the others unsorted, so the search
 * for one visits them all. */
static void a_polygon_that_would_take_quadratic_time_is_refused(void)
{
    enum { CORNERS = 8000 };
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    point *points = test_alloc(CORNERS, sizeof *points);
    test_random random = {1};
    for (size_t i = 0; i < CORNERS; i++) {
        double angle = test_random_real(&random, 0, 2 * M_PI), radius = i ? 1 : 1e9;
        points[i] = (point){radius * cos(angle), radius * sin(angle)};
    }
    save_polygon(points, CORNERS, &FLAT);
    CHECK_ERROR(test_try_trimesh("a.obj", device_mesh, NULL), VXS_ERROR_UNSUPPORTED,
                "a face of 8000 corners is too tangled");
}

static void bent_polygons_face_one_way(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    vxs_trimesh_data data = test_parse_trimesh(
        "a.obj", "v 0 0 0\nv 4 0 1\nv 4 2 0\nv 2 2 1\nv 2 4 0\nv 0 4 -1\nf 1 2 3 4 5 6",
        device_mesh);
    check_edges(&data);
    for (uint64_t i = 0; i < data.triangle_count; i++) {
        double area[3];
        test_area_vector(&data, i, area);
        CHECK(area[2] > 0);
    }
    data =
        test_parse_trimesh("a.obj", "v 0 0 0\nv 2 -1 1\nv 4 0 0\nv 2 1 1\nf 1 2 3 4", device_mesh);
    static const uint32_t along_the_shorter_diagonal[] = {1, 2, 3, 1, 3, 0};
    CHECK_BYTES(data.triangles, along_the_shorter_diagonal, sizeof along_the_shorter_diagonal);
}

TEST_MAIN(TEST_PLAIN(concave_and_straight_corners_make_no_empty_triangle),
          TEST_PLAIN(repeated_corners_and_passages_without_width_are_kept),
          TEST_PLAIN(random_mazes_are_covered_once), TEST_PLAIN(huge_polygons_are_covered_once),
          TEST_PLAIN(tangled_polygons_keep_their_edges),
          TEST_PLAIN(a_polygon_that_would_take_quadratic_time_is_refused),
          TEST_PLAIN(bent_polygons_face_one_way))
