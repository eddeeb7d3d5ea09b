/* Turns attributes of points into grids. Each leaf lists the points that reach it, as in cloud.c,
 * and takes the weighted mean of their values. Weights and values are rounded to integers first, so
 * the sums are exact, and neither the order of the points nor the split among devices can change
 * them. */
#include "base/options.h"
#include "device/collective.h"
#include "geometry/attributes.h"
#include "geometry/bvh.h"
#include "ops/points/ball_lists.h"
#include "ops/points/splat_kernels.h"

#include <inttypes.h>

/* A liquid's surface lies within this many of its particles' radii. */
static const double OWN_RADII_REACHED = 3;

/* In voxels. With the least, every point reaches one. */
static const double USUAL_REACH = 2, LEAST_REACH = 1;

/* An attribute, or one of the buffers that stand for one. */
static vxs_status find_source(const vxs_trimesh *points, const char *name, vxsi_attribute *source)
{
    VXSI_REQUIRE(name, "a name is NULL");
    bool is_normal = strcmp(name, "N") == 0;
    vxs_array *buffer = points->buffers[is_normal ? VXS_TRIMESH_NORMALS : VXS_TRIMESH_RADII];
    if ((is_normal || strcmp(name, "pscale") == 0) && buffer &&
        !vxsi_find_attribute(points, name)) {
        *source = (vxsi_attribute){.desc = {.name = name,
                                            .channels = is_normal ? 3 : 1,
                                            .role = is_normal ? VXS_ROLE_NORMAL : VXS_ROLE_PLAIN},
                                   .values = buffer};
        return VXS_OK;
    }
    size_t position = 0;
    VXSI_TRY(vxs_trimesh_find_attribute(points, name, &position));
    *source = (vxsi_attribute){.desc = points->attributes[position]->desc,
                               .values = points->attributes[position]->values};
    VXSI_REQUIRE(source->desc.role != VXS_ROLE_STRING,
                 "the attribute '%s' holds strings, which have no mean", name);
    VXSI_REQUIRE(source->desc.channels <= VXS_MAX_CHANNELS,
                 "the attribute '%s' has %u channels, and a grid holds at most %d", name,
                 source->desc.channels, VXS_MAX_CHANNELS);
    return VXS_OK;
}

static vxs_status replicate_floats(const vxsi_attribute *source, vxs_array **floats)
{
    const vxs_attribute *desc = &source->desc;
    const vxs_array *values = source->values;
    uint64_t fault = 0;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(
        vxsi_array_create(values->devices, values->shares, desc->channels * sizeof(float), floats));
    VXSI_TRY(vxsi_reduction_begin(values->devices, 0, 1, &reduction));
    vxsi_attribute_floats_args args = {.channels = desc->channels,
                                       .size = vxs_type_info_of(desc->type)->size,
                                       .is_color = desc->role == VXS_ROLE_COLOR,
                                       .type = desc->type};
    vxsi_launch launch = VXSI_LAUNCH(attribute_floats, &args, values->devices,
                                     vxsi_shares_times(&values->shares, desc->channels));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_binds_first(&launch, &args.first, &values->shares);
    vxsi_reads(&launch, &args.elements, values);
    vxsi_writes(&launch, &args.floats, *floats);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, &fault));
    VXSI_REQUIRE(!fault, "the attribute '%s' of point %" PRIu64 " is not a finite float",
                 desc->name, ~fault);
    return vxsi_make_replica(floats);
}

/* So that a transform of the grid turns its vectors as it would the attribute's. */
static vxs_status describe_role(vxs_role role, vxs_metadata **metadata)
{
    const char *type = role == VXS_ROLE_VECTOR     ? "contravariant relative"
                       : role == VXS_ROLE_NORMAL   ? "covariant normalize"
                       : role == VXS_ROLE_POSITION ? "contravariant absolute"
                                                   : NULL;
    VXSI_TRY(vxs_metadata_create(NULL, metadata));
    return type ? vxs_metadata_set(
                      *metadata, &(vxs_metadata_entry){"vector_type", "string", type, strlen(type)})
                : VXS_OK;
}

static vxs_status create_grid(const vxs_attribute *attribute, const vxsi_placing *placing,
                              vxsi_topology *topology, vxs_grid **grid)
{
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(describe_role(attribute->role, &metadata));
    vxs_transform transform = vxsi_placed_transform(placing);
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = attribute->name,
                          .channels = attribute->channels,
                          .transform = &transform,
                          .metadata = metadata};
    VXSI_TRY(vxsi_grid_create_changed(topology, &desc, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    return vxsi_grid_create_blank_tiles(*grid);
}

/* Every launch writes the same masks. */
static vxs_status fill(const vxsi_attribute *source, const vxsi_ball_lists *lists, vxs_grid *grid)
{
    VXSI_OWNED(vxs_array) floats = NULL;
    VXSI_TRY(replicate_floats(source, &floats));
    for (uint32_t first = 0; first < source->desc.channels; first += VXSI_SPLAT_CHANNELS) {
        vxsi_splat_args args = {.stride = source->desc.channels, .first = first};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(splat, &args, grid->topology);
        vxsi_reads_listed_balls(&launch, &args.listed, lists);
        vxsi_reads(&launch, &args.values, floats);
        vxsi_writes(&launch, &args.masks, grid->topology->masks);
        for (uint32_t c = 0; c < VXSI_SPLAT_CHANNELS && first + c < args.stride; c++) {
            vxsi_writes(&launch, &args.leaves[c], grid->channels[first + c].leaves);
        }
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status find_reaches(const vxs_trimesh *points, const vxs_splat_options *options,
                               vxsi_cloud **reaches)
{
    vxs_sdf_options placed = {.voxel_size = options->voxel_size,
                              .resolution = options->resolution,
                              .radius = options->radius};
    bool uses_own = options->radius.value == 0 && points->buffers[VXS_TRIMESH_RADII];
    if (options->radius.value == 0 && !uses_own) {
        placed.radius = (vxs_length){USUAL_REACH, true};
    }
    VXSI_OWNED(vxsi_cloud) cloud = NULL;
    VXSI_TRY(vxsi_cloud_create(points, &placed, "points", &cloud));
    VXSI_TRY(
        vxsi_cloud_of_reaches(cloud, 1, uses_own ? OWN_RADII_REACHED : 1, LEAST_REACH, reaches));
    return vxsi_plan_balls(*reaches, NULL);
}

static vxs_status splat(const vxs_trimesh *points, size_t count, const vxsi_attribute *sources,
                        const vxs_splat_options *options, vxs_grid **grids)
{
    VXSI_OWNED(vxsi_cloud) reaches = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(find_reaches(points, options, &reaches));
    vxsi_topology_spec spec = {.mark = vxsi_mark_balls, .context = reaches};
    for (size_t i = 0; i < count; i++) {
        spec.value_bytes += sources[i].desc.channels * sizeof(float);
    }
    VXSI_TRY(vxsi_topology_build(reaches->devices, &spec, &topology));
    VXSI_BALL_LISTS lists = {.cloud = reaches, .topology = topology};
    VXSI_TRY(vxsi_list_balls(&lists));
    for (size_t i = 0; i < count; i++) {
        VXSI_TRY(create_grid(&sources[i].desc, &reaches->placing, topology, &grids[i]));
        VXSI_TRY(fill(&sources[i], &lists, grids[i]));
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)(i + 1) / (double)count));
    }
    return VXS_OK;
}

vxs_status vxs_trimesh_splat(const vxs_trimesh *points, size_t count, const char *const *names,
                             const vxs_splat_options *options, vxs_grid **grids)
{
    VXSI_REQUIRE_POINTER(grids);
    VXSI_REQUIRE(count >= 1 && count <= VXS_MAX_ATTRIBUTES, "name from 1 to %d attributes",
                 VXS_MAX_ATTRIBUTES);
    memset(grids, 0, count * sizeof(vxs_grid *));
    VXSI_ENTER_TRIMESH(points);
    VXSI_REQUIRE_POINTER(names);
    VXSI_START(vxs_splat_options, ours, options);
    VXSI_FREED vxsi_attribute *sources = NULL;
    VXSI_TRY(VXSI_NEW(sources, count));
    for (size_t i = 0; i < count; i++) {
        VXSI_TRY(find_source(points, names[i], &sources[i]));
    }
    vxs_status status = splat(points, count, sources, &ours, grids);
    for (size_t i = 0; status != VXS_OK && i < count; i++) {
        vxsi_grid_replace(&grids[i], &(vxs_grid *){NULL});
    }
    return status;
}
