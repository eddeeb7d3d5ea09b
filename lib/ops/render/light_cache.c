/* Renders fog from cached light. Neighbouring pixels' paths find almost the same light after their
 * first bounce, so that is found once, at the nodes of lattices around the fog:
 *
 * 1. The sun's transmittance, on a fine lattice along its rays: a deep shadow map.
 * 2. All other light, roughly, by whole paths from the nodes of a coarse lattice. Each node keeps
 *    the first two bands of spherical harmonics.
 * 3. The same, smoothly, by a final gather: rays from the nodes of a finer lattice march through 1
 *    and 2, and so average many paths. Each node keeps what it scatters toward the camera.
 *
 * The camera's rays then march through the field itself, lit by 1 and 3. All grow finer with more
 * samples. Light must be smooth between nodes, so fog that is too thick for the lattices that the
 * picture can pay for is left to the path tracer. The plan never depends on the devices. */
#include "base/transform.h"
#include "ops/render/light_cache_kernels.h"
#include "ops/render/render.h"

/* Beyond these, paths are more accurate: they have no bias, and any phase function. */
#define MOST_SAMPLES 256
#define MOST_ANISOTROPY 0.5

/* Optical depths in the fog's typical part: between nodes at most, and of a camera's step. */
#define SUN_DEPTH 0.5
#define GATHER_DEPTH 1.0
#define STEP_DEPTH 0.55

/* Even thin fog needs enough nodes to follow its shape. */
#define FEWEST_NODES_ACROSS 10

/* At 16 samples. A gathering node costs about as much as 25 paths. */
#define SUN_NODES_A_PIXEL 6
#define PIXELS_A_NODE 48
#define FEWEST_PIXELS_A_NODE 4

/* In spacings of the gathering nodes. Paths from much coarser nodes would darken thick fog. */
#define ROUGH_SPACING 1.3
#define LONGEST_STEP 1.1

/* A gathering ray's steps, against those of the camera's. */
#define GATHER_STRIDE 1.5

enum { PATHS_A_NODE = 16, RAYS_A_NODE = 32, SAMPLES_A_RAY = 4 };
enum { MOST_SUN_NODES = 1 << 24, MOST_DIFFUSE_NODES = 1 << 20 };

/* A box in the scene: a corner, three unit axes, and its sides along them. */
typedef struct frame {
    vxs_double3 corner, axes[3];
    double sides[3];
} frame;

typedef struct lattice {
    frame box;
    double spacing;
} lattice;

typedef struct plan {
    const vxsi_fog *fog;
    lattice sun, rough, smooth;
    double effort; /* multiplies the paths and rays of a node */
    double longest_step;
} plan;

/* Samples see a voxel from as far as the next one. */
static frame box_of_fog(const vxsi_framing *framing)
{
    frame box = {0};
    for (int axis = 0; axis < 3; axis++) {
        const double(*matrix)[4] = framing->space.matrix;
        vxs_double3 voxel = vxs_double3_of(matrix[0][axis], matrix[1][axis], matrix[2][axis]);
        box.axes[axis] = vxsi_normalized(voxel);
        box.sides[axis] = framing->sides[axis] + vxsi_length(voxel);
        box.corner = vxsi_add_scaled(box.corner, -box.sides[axis] / 2, box.axes[axis]);
    }
    return box;
}

/* The box around that one whose last axis leads away from the sun. */
static frame box_along_sunlight(const frame *fog, vxs_double3 sun)
{
    int longest = fog->sides[0] > fog->sides[1] ? 0 : 1;
    vxs_double3 across =
        vxsi_cross(sun, fog->axes[fog->sides[2] > fog->sides[longest] ? 2 : longest]);
    across = vxsi_length(across) > 1e-3 ? vxsi_normalized(across) : vxsi_direction_about(sun, 0, 0);
    frame box = {.axes = {across, vxsi_cross(sun, across), vxsi_scale(sun, -1)}};
    for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < 3; k++) {
            box.sides[axis] += fog->sides[k] * fabs(vxsi_dot(fog->axes[k], box.axes[axis]));
        }
        box.corner = vxsi_add_scaled(box.corner, -box.sides[axis] / 2, box.axes[axis]);
    }
    return box;
}

static double nodes_along(const lattice *nodes, int axis)
{
    return floor(nodes->box.sides[axis] / nodes->spacing) + 2;
}

/* The finest lattice, from some spacing up, that has no more than so many nodes. */
static lattice lattice_in(frame box, double spacing, double most)
{
    lattice nodes = {box, spacing};
    while (nodes_along(&nodes, 0) * nodes_along(&nodes, 1) * nodes_along(&nodes, 2) >
           fmax(most, 8)) {
        nodes.spacing *= 1.03125;
    }
    return nodes;
}

static vxsi_node_places places_of(const lattice *nodes)
{
    vxsi_node_places places = {.first = nodes->box.corner};
    for (int axis = 0; axis < 3; axis++) {
        places.steps[axis] = vxsi_scale(nodes->box.axes[axis], nodes->spacing);
    }
    return places;
}

static vxsi_nodes nodes_of(const lattice *planned)
{
    vxsi_node_places places = places_of(planned);
    vxsi_nodes nodes = {.count = 1};
    for (int axis = 0; axis < 3; axis++) {
        vxs_double3 row = vxsi_cross(places.steps[(axis + 1) % 3], places.steps[(axis + 2) % 3]);
        row = vxsi_scale(row, 1 / vxsi_dot(row, places.steps[axis]));
        for (int k = 0; k < 3; k++) {
            nodes.from_scene[axis][k] = (float)vxsi_component(row, k);
        }
        nodes.from_scene[axis][3] = (float)-vxsi_dot(row, places.first);
        nodes.size[axis] = (uint32_t)nodes_along(planned, axis);
        nodes.count *= nodes.size[axis];
    }
    return nodes;
}

static bool suits_options(const vxs_render_options *options)
{
    return !options->keep_noise && options->samples <= MOST_SAMPLES && options->bounces >= 2 &&
           fabs(options->anisotropy) <= MOST_ANISOTROPY;
}

/* A camera that sees only a small part of the fog would see single nodes. */
static bool sees_enough(const vxsi_render_job *job, double spacing)
{
    const vxsi_camera *camera = &job->framing.camera;
    double distance = vxsi_length(camera->eye) + vxsi_length(vxsi_load3(job->framing.sides)) / 4;
    double pixel = vxsi_length(camera->down) * (camera->orthographic ? 1 : distance);
    return pixel * VXSI_MAX(job->options.width, job->options.height) > 8 * spacing;
}

/* Fog with one density throughout has a hard edge, where light changes fastest. */
static double gather_depth(const vxsi_field_summary *summary)
{
    double evenness = summary->voxels / fmax(summary->occupied, 1);
    return GATHER_DEPTH * (1 - fmin(fmax(2.5 * (evenness - 0.75), 0), 0.5));
}

/* Returns whether the lattices are fine enough, and cheaper than paths. */
static bool plan_lattices(const vxsi_fog *fog, plan *planned)
{
    const vxsi_render_job *job = fog->job;
    const vxsi_framing *framing = &job->framing;
    double voxel[3];
    vxs_transform_voxel_size(&framing->space, voxel);
    double volume = framing->summary.occupied * voxel[0] * voxel[1] * voxel[2];
    double extinction = fog->extinction * framing->summary.typical;
    double thickness = cbrt(framing->summary.voxels * voxel[0] * voxel[1] * voxel[2]);
    double widest =
        fmin(gather_depth(&framing->summary) / extinction, thickness / FEWEST_NODES_ACROSS);
    double effort = sqrt(job->options.samples / 16.0);
    double pixels = effort * job->options.width * job->options.height;
    double spacing = fmin(cbrt(volume * PIXELS_A_NODE / pixels), 0.9 * widest);
    if (!(volume * FEWEST_PIXELS_A_NODE < pixels * spacing * spacing * spacing)) {
        return false;
    }
    frame box = box_of_fog(framing);
    *planned = (plan){.fog = fog};
    planned->smooth = lattice_in(box, fmax(spacing, 0.25), fmin(2 * pixels, MOST_DIFFUSE_NODES));
    spacing = planned->smooth.spacing;
    /* Where thickness has called for many nodes, a pixel averages more of them. */
    bool is_crowded = volume * PIXELS_A_NODE > 4 * pixels * spacing * spacing * spacing;
    planned->effort = ceil(effort) / (is_crowded ? 2 : 1);
    planned->rough = (lattice){box, ROUGH_SPACING * spacing};
    planned->sun = lattice_in(box_along_sunlight(&box, framing->lights.sun), fmin(0.7, spacing / 2),
                              fmin(SUN_NODES_A_PIXEL * pixels, MOST_SUN_NODES));
    planned->longest_step = LONGEST_STEP * spacing;
    return spacing <= widest && extinction * planned->sun.spacing <= SUN_DEPTH &&
           sees_enough(job, spacing);
}

static vxs_device_mesh *devices_of(const plan *planned)
{
    return planned->fog->job->scene->grid->topology->devices;
}

/* So many for each device that traces. */
static vxsi_shares for_each_tracer(const plan *planned, uint64_t count)
{
    const vxs_device_mesh *devices = devices_of(planned);
    return devices->all_peers ? vxsi_shares_each(devices, count) : vxsi_shares_leader(count);
}

/* Each device casts all the shadows, which is cheaper than exchanging them. */
static vxs_status cast_shadows(const plan *planned, vxs_array **sun)
{
    vxsi_nodes nodes = nodes_of(&planned->sun);
    vxsi_cast_shadows_args args = {.places = places_of(&planned->sun),
                                   .size = {nodes.size[0], nodes.size[1], nodes.size[2]},
                                   .substeps = (uint32_t)fmin(ceil(planned->sun.spacing / 1.5), 4)};
    VXSI_TRY(vxsi_array_create(devices_of(planned), for_each_tracer(planned, nodes.count),
                               sizeof(float), sun));
    vxsi_launch launch = VXSI_LAUNCH(cast_shadows, &args, devices_of(planned),
                                     for_each_tracer(planned, nodes.count / nodes.size[2]));
    vxsi_declare_tracer(planned->fog->job, &launch, &args.fog.tracer);
    vxsi_declare_fog(planned->fog, &launch, &args.fog);
    vxsi_writes(&launch, &args.sun, *sun);
    return vxsi_run(&launch);
}

/* The light so far, as rays march through it. */
typedef struct lighting {
    const vxs_array *sun, *diffuse;
    const lattice *diffuse_nodes;
    double stride; /* of a ray's steps, against the camera's */
} lighting;

static void declare_lit_fog(const plan *planned, lighting light, vxsi_launch *launch,
                            vxsi_lit_fog *lit)
{
    vxsi_declare_fog(planned->fog, launch, &lit->fog);
    lit->sun_nodes = nodes_of(&planned->sun);
    lit->diffuse_nodes = nodes_of(light.diffuse_nodes);
    lit->step_depth = (float)(light.stride * STEP_DEPTH);
    lit->longest_step = (float)(light.stride * planned->longest_step);
    lit->shortest_step = lit->longest_step / 4;
    vxsi_reads(launch, &lit->sun, light.sun);
    vxsi_reads(launch, &lit->diffuse, light.diffuse);
}

static vxs_double3 reach_of(const plan *planned, const lattice *nodes)
{
    double voxel[3];
    vxs_transform_voxel_size(&planned->fog->job->framing.space, voxel);
    double reach = 1.001 * nodes->spacing;
    return vxs_double3_of(reach / voxel[0], reach / voxel[1], reach / voxel[2]);
}

/* The devices share out the nodes, and then each gets them all. */
static vxs_status light_nodes(const plan *planned, VXSI_VARIANT(vxsi_light_nodes_args) kernel,
                              const lattice *filled, lighting light, vxs_array **lights)
{
    vxs_device_mesh *devices = devices_of(planned);
    vxsi_nodes nodes = nodes_of(filled);
    VXSI_OWNED(vxs_array) own = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices,
                                      vxsi_scene_shares(planned->fog->job->scene, nodes.count),
                                      sizeof(vxsi_diffuse_light), &own));
    vxsi_light_nodes_args args = {
        .lit.rays = (uint32_t)((light.diffuse ? RAYS_A_NODE : PATHS_A_NODE) * planned->effort),
        .places = places_of(filled),
        .size = {nodes.size[0], nodes.size[1]},
        .reach = reach_of(planned, filled)};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(kernel, &args, devices, own->shares);
    vxsi_declare_tracer(planned->fog->job, &launch, &args.lit.fog.tracer);
    declare_lit_fog(planned, light, &launch, &args.lit);
    vxsi_binds_first(&launch, &args.first, &own->shares);
    vxsi_writes(&launch, &args.lights, own);
    VXSI_TRY(vxsi_run(&launch));
    if (devices->all_peers) {
        return vxsi_array_replicate(own, lights);
    }
    VXSI_MOVE(*lights, own);
    return VXS_OK;
}

static vxs_status march_pixels(const plan *planned, lighting light)
{
    vxsi_render_job job = *planned->fog->job;
    job.options.samples = (uint32_t)VXSI_MAX(vxsi_divide_up(job.options.samples, SAMPLES_A_RAY), 2);
    vxsi_lit_fog args = {.rays = job.options.samples};
    vxsi_launch launch = VXSI_LAUNCH(march_fog, &args, devices_of(planned), vxsi_shares_leader(0));
    declare_lit_fog(planned, light, &launch, &args);
    return vxsi_render_picture(&job, &launch, &args.fog.tracer);
}

vxs_status vxsi_render_with_cached_light(const vxsi_fog *fog, bool *done)
{
    plan planned;
    *done = suits_options(&fog->job->options) && plan_lattices(fog, &planned);
    if (!*done) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) sun = NULL;
    VXSI_OWNED(vxs_array) rough = NULL;
    VXSI_OWNED(vxs_array) smooth = NULL;
    VXSI_TRY(cast_shadows(&planned, &sun));
    VXSI_TRY(light_nodes(&planned, VXSI_KERNEL(trace_node_paths), &planned.rough,
                         (lighting){.diffuse_nodes = &planned.rough}, &rough));
    VXSI_TRY(light_nodes(&planned, VXSI_KERNEL(gather_node_light), &planned.smooth,
                         (lighting){sun, rough, &planned.rough, GATHER_STRIDE}, &smooth));
    return march_pixels(&planned, (lighting){sun, smooth, &planned.smooth, 1});
}
