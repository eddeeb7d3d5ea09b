/* Path traces a file's fog on the CPU, under a white sky, by delta tracking. It looks along -z, and
 * DENSITY is the extinction in a world unit where the fog's value is 1. Given a grid of
 * velocities, the fog is blurred by its motion while a shutter is open for a time around its own.
 *
 *     cc -O2 path_tracer.c $(pkg-config --cflags --libs voxspan) -lm -o path_tracer
 *     ./path_tracer IN.vdb GRID DENSITY OUT.png [SIDE [VELOCITY SHUTTER]]
 */
#include <voxspan/voxspan.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATHS_A_PIXEL = 32, MOST_BOUNCES = 64 };

static const double albedo = 0.9;
static const double full_turn = 6.283185307179586;

typedef struct scene {
    vxs_view view;
    vxs_view velocity, bounds; /* only if the shutter is open for some time */
    double density, shutter;
    double middle[3], radius; /* of a ball around the fog */
} scene;

static void check(vxs_status status)
{
    if (status != VXS_OK) {
        fprintf(stderr, "path_tracer: %s\n", vxs_last_error());
        exit(1);
    }
}

/* From 0 to just under 1. */
static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1;
    return (double)(*state >> 11) / (double)(UINT64_C(1) << 53);
}

static vxs_double3 any_direction(uint64_t *state)
{
    double y = 2 * uniform(state) - 1;
    double angle = full_turn * uniform(state);
    return vxs_double3_of(sqrt(1 - y * y) * cos(angle), y, sqrt(1 - y * y) * sin(angle));
}

/* Finds where a ray of unit direction next collides. Each segment is taken to be as dense as its
 * majorant, and a collision there is real with the share of that which the true value makes up. */
static bool collides(const scene *fog, vxs_ray ray, double time, uint64_t *state, double *t)
{
    vxs_medium medium;
    vxs_media_segment segment;
    if (fog->shutter > 0) {
        vxs_medium_begin_moving(&medium, &fog->bounds, &fog->view, &fog->velocity, ray, time);
    } else {
        vxs_medium_begin(&medium, &fog->view, ray);
    }
    while (vxs_media_next(&medium, 1, &segment)) {
        for (double along = 0; segment.majorant > 0;) {
            along -= log(1 - uniform(state)) / (fog->density * segment.majorant);
            if (along >= segment.length) {
                break;
            }
            if (uniform(state) * segment.majorant < vxs_medium_sample(&medium, (float)along)) {
                *t = segment.t + along;
                return true;
            }
        }
    }
    return false;
}

/* The light that leaves a collision. The sky is brightest overhead, and black underneath. */
static double scattered_light(const scene *fog, vxs_double3 point, double time, uint64_t *state)
{
    double share = 1;
    for (int bounce = 0; bounce < MOST_BOUNCES; bounce++) {
        vxs_ray ray = vxs_ray_of(point, any_direction(state));
        double t = 0;
        share *= albedo;
        if (!collides(fog, ray, time, state, &t)) {
            return share * (1 + ray.direction.y);
        }
        point = vxs_ray_at(ray, t);
    }
    return 0;
}

/* Alpha is the share of the camera's rays that collide. All of a path is at one time. */
static void trace_pixel(const scene *fog, uint32_t side, uint32_t pixel, uint64_t *state,
                        uint8_t rgba[4])
{
    uint32_t row = pixel / side;
    int collisions = 0;
    double light = 0;
    for (int path = 0; path < PATHS_A_PIXEL; path++) {
        double x = (2 * (pixel % side + uniform(state)) / side - 1) * fog->radius;
        double y = (1 - 2 * (row + uniform(state)) / side) * fog->radius;
        vxs_double3 eye =
            vxs_double3_of(fog->middle[0] + x, fog->middle[1] + y, fog->middle[2] + fog->radius);
        vxs_ray ray = vxs_ray_of(eye, vxs_double3_of(0, 0, -1));
        double t = 0;
        double time = ((path + uniform(state)) / PATHS_A_PIXEL - 0.5) * fog->shutter;
        if (collides(fog, ray, time, state, &t)) {
            collisions++;
            light += scattered_light(fog, vxs_ray_at(ray, t), time, state);
        }
    }
    double grey = collisions ? fmin(light / collisions, 1) : 0;
    memset(rgba, (int)lround(255 * pow(grey, 1 / 2.2)), 3);
    rgba[3] = (uint8_t)lround(255.0 * collisions / PATHS_A_PIXEL);
}

/* Rays need floats, so a grid of another type is cast. */
static vxs_grid *read_grid(vxs_device_mesh *device_mesh, const char *path, const char *name)
{
    vxs_file *file = NULL;
    vxs_grid *stored = NULL;
    check(vxs_file_open(path, &file));
    for (size_t i = 0; !stored && i < vxs_file_grid_count(file); i++) {
        vxs_file_grid_info entry = {.struct_size = sizeof entry};
        check(vxs_file_describe_grid(file, i, &entry));
        if (strcmp(entry.name, name) == 0 && entry.transform->kind == VXS_TRANSFORM_AFFINE) {
            check(vxs_file_read_grid(file, i, device_mesh, NULL, &stored));
        }
    }
    vxs_file_release(file);
    if (!stored) {
        fprintf(stderr, "path_tracer: %s has no affine grid named '%s'\n", path, name);
        exit(1);
    }
    vxs_grid *grid = NULL;
    check(vxs_grid_cast(stored, VXS_TYPE_FLOAT, NULL, &grid));
    vxs_grid_release(stored);
    return grid;
}

/* Samples reach one voxel beyond the box of the active ones. */
static void frame(const vxs_grid *grid, scene *fog)
{
    vxs_grid_desc desc = {.struct_size = sizeof desc};
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    check(vxs_grid_describe(grid, &desc));
    check(vxs_grid_statistics(grid, &statistics));
    vxs_box box = statistics.bbox;
    double low[3];
    double high[3];
    vxs_transform_to_world(desc.transform,
                           (double[]){box.min.x - 1.0, box.min.y - 1.0, box.min.z - 1.0}, low);
    vxs_transform_to_world(desc.transform,
                           (double[]){box.max.x + 1.0, box.max.y + 1.0, box.max.z + 1.0}, high);
    for (int axis = 0; axis < 3; axis++) {
        fog->middle[axis] = (low[axis] + high[axis]) / 2;
        fog->radius = hypot(fog->radius, (high[axis] - low[axis]) / 2);
    }
}

/* The caller's reference goes to the view, which keeps the grid until it is released. */
static vxs_grid *view_grid(vxs_grid *grid, vxs_view *view)
{
    view->struct_size = sizeof *view;
    check(vxs_grid_acquire_view(grid, 0, NULL, view));
    vxs_grid_release(grid);
    return grid;
}

int main(int argc, char **argv)
{
    scene fog = {.density = argc == 5 || argc == 6 || argc == 8 ? strtod(argv[3], NULL) : 0,
                 .shutter = argc == 8 ? strtod(argv[7], NULL) : 0};
    long asked = argc >= 6 ? strtol(argv[5], NULL, 10) : 256;
    if (!(fog.density > 0) || isinf(fog.density) || !(fog.shutter >= 0) || asked < 1 ||
        asked > VXS_MAX_IMAGE_SIDE) {
        fputs("usage: path_tracer IN.vdb GRID DENSITY OUT.png [SIDE [VELOCITY SHUTTER]]\n", stderr);
        return 2;
    }
    uint32_t side = (uint32_t)asked;
    uint8_t(*pixels)[4] = calloc((size_t)side * side, sizeof *pixels);
    if (!pixels) {
        perror("path_tracer");
        return 1;
    }
    const vxs_device_mesh_options options = {.struct_size = sizeof options,
                                             .backend = VXS_BACKEND_CPU};
    vxs_device_mesh *device_mesh = NULL;
    check(vxs_device_mesh_create(&options, &device_mesh));
    vxs_grid *grids[3] = {view_grid(read_grid(device_mesh, argv[1], argv[2]), &fog.view)};
    if (fog.shutter > 0) {
        grids[1] = view_grid(read_grid(device_mesh, argv[1], argv[6]), &fog.velocity);
        check(vxs_grid_motion_bounds(grids[0], grids[1], -fog.shutter / 2, fog.shutter / 2, NULL,
                                     &grids[2]));
        view_grid(grids[2], &fog.bounds);
    }
    frame(grids[2] ? grids[2] : grids[0], &fog);

    uint64_t state = 1;
    for (uint32_t pixel = 0; pixel < side * side; pixel++) {
        trace_pixel(&fog, side, pixel, &state, pixels[pixel]);
    }
    for (int i = 0; i < 3 && grids[i]; i++) {
        check(vxs_grid_release_view(grids[i], 0, NULL));
    }
    check(vxs_image_write_png(argv[4], side, side, pixels[0]));

    free(pixels);
    vxs_device_mesh_release(device_mesh);
    return 0;
}
