/* Places the scene's origin, the camera and the lights. Unless the caller gives its position, the
 * camera is the nearest one that has all of the field's matter in view. */
#include "ops/render/render.h"

#define DEGREE (M_PI / 180)

/* The share of the picture's width or height that the grid fills. */
#define FILLED 0.88

typedef struct basis {
    vxs_double3 right, up, forward;
} basis;

/* Works for vectors whose squares would overflow or vanish. Zero gives the fallback. */
static vxs_double3 unit_or(vxs_double3 vector, vxs_double3 fallback)
{
    double longest = vxsi_max_norm(vector);
    return longest > 0 ? vxsi_normalized(vxs_double3_of(vector.x / longest, vector.y / longest,
                                                        vector.z / longest))
                       : fallback;
}

/* The way that a level camera looks at azimuth 0. */
static vxs_double3 level_forward(vxs_double3 up)
{
    vxs_double3 ahead = fabs(up.z) < 0.7 ? vxs_double3_of(0, 0, -1) : vxs_double3_of(0, 1, 0);
    return vxsi_normalized(vxsi_add_scaled(ahead, -vxsi_dot(ahead, up), up));
}

static basis basis_of(vxs_double3 forward, vxs_double3 right)
{
    return (basis){right, vxsi_cross(right, forward), forward};
}

static basis orbit(const vxs_render_options *options, vxs_double3 up)
{
    double azimuth = DEGREE * (options->has_azimuth ? fmod(options->azimuth, 360) : 30);
    double elevation = DEGREE * (options->has_elevation ? options->elevation : 20);
    vxs_double3 ahead = level_forward(up);
    ahead = vxsi_add_scaled(vxsi_scale(ahead, cos(azimuth)), sin(azimuth), vxsi_cross(up, ahead));
    return basis_of(vxsi_add_scaled(vxsi_scale(ahead, cos(elevation)), -sin(elevation), up),
                    vxsi_cross(ahead, up));
}

/* A camera that looks straight up or down is turned as at azimuth 0. */
static basis look_along(vxs_double3 forward, vxs_double3 up)
{
    vxs_double3 right = vxsi_cross(forward, up);
    return basis_of(forward, vxsi_length(right) > 1e-9 ? vxsi_normalized(right)
                                                       : vxsi_cross(level_forward(up), up));
}

static vxs_double3 in_scene(const vxsi_framing *framing, const double world[3])
{
    return vxsi_scale(vxsi_sub(vxsi_load3(world), framing->middle), 1 / framing->unit);
}

static vxs_double3 column(const vxs_transform *transform, int axis)
{
    return vxs_double3_of(transform->matrix[0][axis], transform->matrix[1][axis],
                          transform->matrix[2][axis]);
}

vxs_transform vxsi_into_scene(const vxsi_framing *framing, const vxs_transform *transform)
{
    vxs_transform moved = *transform;
    for (int row = 0; row < 3; row++) {
        moved.matrix[row][3] -= vxsi_component(framing->middle, row);
        for (int k = 0; k < 4; k++) {
            moved.matrix[row][k] /= framing->unit;
        }
    }
    return moved;
}

/* The outward normals of the view's left, right, bottom and top planes, in index space. */
static void side_planes(basis axes, const double slopes[2], const vxs_transform *space,
                        vxs_double3 normals[VXSI_SIDE_PLANES])
{
    for (int i = 0; i < VXSI_SIDE_PLANES; i++) {
        vxs_double3 normal = vxsi_add_scaled(vxsi_scale(axes.forward, -slopes[i / 2]),
                                             i % 2 ? 1 : -1, i < 2 ? axes.right : axes.up);
        normals[i] =
            vxs_double3_of(vxsi_dot(normal, column(space, 0)), vxsi_dot(normal, column(space, 1)),
                           vxsi_dot(normal, column(space, 2)));
    }
}

/* Summarises the field, and puts the scene's origin in the middle of its matter. */
static vxs_status place_scene(const vxs_grid *field, bool is_surface, basis axes,
                              const double slopes[2], vxsi_framing *framing)
{
    const vxs_transform *transform = field->desc->transform;
    vxsi_field_summary *summary = &framing->summary;
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    framing->unit = fmin(sides[0], fmin(sides[1], sides[2]));
    framing->space = vxsi_into_scene(framing, transform);
    vxs_double3 normals[VXSI_SIDE_PLANES];
    side_planes(axes, slopes, &framing->space, normals);
    VXSI_TRY(vxsi_summarise_field(field, is_surface, normals, summary));
    for (int i = 0; i < VXSI_SIDE_PLANES; i++) {
        /* Samples see a voxel from as far as the next one. */
        summary->reaches[i] += fabs(normals[i].x) + fabs(normals[i].y) + fabs(normals[i].z);
    }
    double index[3];
    double world[3];
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = (summary->low[axis] + summary->high[axis]) / 2;
        framing->sides[axis] =
            (summary->high[axis] - summary->low[axis] + 1) * sides[axis] / framing->unit;
    }
    vxs_transform_to_world(transform, index, world);
    framing->middle = vxsi_load3(world);
    for (int row = 0; row < 3; row++) {
        double *matrix = framing->space.matrix[row];
        matrix[3] = -vxsi_dot(vxsi_load3(matrix), vxsi_load3(index));
    }
    return VXS_OK;
}

/* The nearest camera that has all matter inside its side planes. Returns half the height that it
 * sees, at a distance of 1 unless it is orthographic. */
static double fit_camera(const vxs_render_options *options, basis axes, const double spans[2],
                         vxsi_framing *framing)
{
    vxs_double3 at = options->has_at ? in_scene(framing, options->at) : vxs_double3_of(0, 0, 0);
    vxs_double3 eye = vxs_double3_of(0, 0, 0);
    double distance = -HUGE_VAL;
    for (size_t i = 0; i < 2; i++) {
        const double *reaches = framing->summary.reaches + 2 * i;
        vxs_double3 axis = i ? axes.up : axes.right;
        double aside = options->has_at ? vxsi_dot(at, axis) : (reaches[1] - reaches[0]) / 2;
        eye = vxsi_add_scaled(eye, aside, axis);
        distance =
            fmax(distance, fmax(reaches[0] + aside, reaches[1] - aside) / (FILLED * spans[i]));
    }
    double clear = 2 * (framing->sides[0] + framing->sides[1] + framing->sides[2]);
    double behind = fmax(options->orthographic ? clear : distance, -vxsi_dot(at, axes.forward));
    framing->camera.eye = vxsi_add_scaled(eye, -behind, axes.forward);
    return spans[1] * (options->orthographic ? distance : 1);
}

/* The same for a ball around the matter's box, which looks alike from every side. */
static double fit_steady_camera(const vxs_render_options *options, basis axes,
                                const double spans[2], vxsi_framing *framing)
{
    const vxsi_field_summary *summary = &framing->summary;
    vxs_double3 at = options->has_at ? in_scene(framing, options->at) : vxs_double3_of(0, 0, 0);
    double radius = 0;
    for (int corner = 0; corner < 8; corner++) {
        double point[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = corner >> axis & 1 ? summary->high[axis] + 1 : summary->low[axis] - 1;
        }
        vxs_transform_to_world(&framing->space, point, point);
        radius = fmax(radius, vxsi_length(vxsi_sub(vxsi_load3(point), at)));
    }
    double span = fmin(spans[0], spans[1]);
    framing->camera.eye = vxsi_add_scaled(at, -radius * hypot(1, span) / span, axes.forward);
    return spans[1] * (options->orthographic ? radius / span : 1);
}

/* Fog shows its shape best when lit from the side. The sky leans the other way, as a fill light. */
static vxsi_lights light(const vxs_render_options *options, basis axes)
{
    const vxs_double3 frame[3] = {axes.right, axes.up, axes.forward};
    vxs_double3 usual = vxsi_normalized(
        vxsi_combination(frame, options->has_iso ? vxs_double3_of(-0.55, 0.65, -0.55)
                                                 : vxs_double3_of(-0.75, 0.58, -0.3)));
    vxsi_lights lights = {
        .sun = unit_or(vxsi_load3(options->sun), usual),
        .brightest = vxsi_normalized(vxsi_combination(frame, vxs_double3_of(0.7, 0.7, 0.1))),
        .sunlight = vxsi_grey((float)options->sun_strength),
        .zenith = {0.32F, 0.43F, 0.66F},
        .nadir = {0.04F, 0.035F, 0.035F}};
    if (options->color_by) {
        /* A blue sky would shift the colours in the shade along the map. */
        lights.zenith = vxsi_grey(0.55F);
        lights.nadir = vxsi_grey(0.15F);
    }
    if (options->has_sky) {
        lights.zenith = vxsi_rgb_from(options->sky);
        lights.nadir = lights.zenith;
    }
    return lights;
}

vxs_status vxsi_frame_field(const vxs_grid *field, const vxs_render_options *options,
                            vxsi_framing *framing)
{
    *framing = (vxsi_framing){.camera.orthographic = options->orthographic};
    vxs_double3 up = unit_or(vxsi_load3(options->up), vxs_double3_of(0, 1, 0));
    basis axes = orbit(options, up);
    double half_height = tan(DEGREE * options->field_of_view / 2);
    const double spans[2] = {half_height * options->width / options->height, half_height};
    double taper = options->orthographic ? 0 : FILLED;
    VXSI_TRY(place_scene(field, options->has_iso, axes,
                         (const double[2]){taper * spans[0], taper * spans[1]}, framing));

    vxsi_camera *camera = &framing->camera;
    if (options->has_from) {
        camera->eye = in_scene(framing, options->from);
        vxs_double3 sight =
            vxsi_sub(options->has_at ? in_scene(framing, options->at) : vxs_double3_of(0, 0, 0),
                     camera->eye);
        VXSI_REQUIRE(sight.x != 0 || sight.y != 0 || sight.z != 0,
                     "the camera is at the point that it should look at");
        axes = look_along(unit_or(sight, axes.forward), up);
        half_height *= options->orthographic ? vxsi_dot(sight, axes.forward) : 1;
    } else {
        half_height =
            (options->steady ? fit_steady_camera : fit_camera)(options, axes, spans, framing);
    }
    VXSI_REQUIRE(vxsi_length(camera->eye) + half_height < 1e15,
                 "the camera is too far from the grid, or its field of view too narrow, to tell "
                 "the voxels apart");
    camera->forward = axes.forward;
    camera->right = vxsi_scale(axes.right, 2 * half_height / options->height);
    camera->down = vxsi_scale(axes.up, -2 * half_height / options->height);
    framing->lights = light(options, axes);
    return VXS_OK;
}
