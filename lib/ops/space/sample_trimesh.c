/* Samples a grid at a trimesh's vertices, each on the device that holds it.
 *
 * A colour or a velocity is unknown where its grid is inactive, not zero. So the trilinear weights
 * are shared among the active voxels around a vertex, and a vertex with none takes the nearest.
 * Fog, level sets, masks and scalar scans have true values in their inactive voxels too. */
#include "ops/space/sample_trimesh.h"

#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "grid/scan.h"
#include "ops/space/motion.h"
#include "ops/space/sample_trimesh_kernels.h"

#include <inttypes.h>

/* The search around a vertex stays within the range of coordinates. */
enum { FARTHEST = INT32_MAX - 16 };

typedef struct sampler {
    const vxs_grid *grid;
    const vxs_array *positions;
    vxs_array *values;
    vxsi_reduction *misses;
    vxsi_sample_vertices_args args;
} sampler;

static vxs_role role_of_vectors(const vxs_grid_desc *desc)
{
    if (vxsi_has_entry(desc, "vector_type", "contravariant absolute")) {
        return VXS_ROLE_POSITION;
    }
    if (vxsi_has_entry(desc, "vector_type", "covariant normalize")) {
        return VXS_ROLE_NORMAL;
    }
    return vxsi_is_staggered(desc) || vxsi_has_entry(desc, "vector_type", "covariant") ||
                   vxsi_has_entry(desc, "vector_type", "contravariant relative")
               ? VXS_ROLE_VECTOR
               : VXS_ROLE_PLAIN;
}

vxs_status vxsi_describe_samples(const vxs_grid *grid, const vxs_device_mesh *devices,
                                 const char *name, vxs_attribute *attribute)
{
    VXSI_REQUIRE(grid, "the grid to sample is NULL");
    const vxs_grid_desc *desc = grid->desc;
    VXSI_REQUIRE(grid->topology->devices == devices,
                 "the grid to sample is on another device mesh");
    VXSI_REQUIRE(desc->type != VXS_TYPE_BYTES, "a grid of opaque bytes cannot be sampled");
    VXSI_REQUIRE(name || *desc->name, "the grid to sample has no name for the attribute to take");
    *attribute = (vxs_attribute){.name = name ? name : desc->name,
                                 .type = desc->type == VXS_TYPE_HALF   ? VXS_TYPE_FLOAT
                                         : desc->type == VXS_TYPE_MASK ? VXS_TYPE_BOOL
                                                                       : desc->type,
                                 .channels = desc->channels,
                                 .role = role_of_vectors(desc)};
    attribute->role = vxsi_customary_role(*attribute);
    return VXS_OK;
}

static bool has_true_background(const vxs_grid_desc *desc, bool is_scan)
{
    return desc->channels == 1 && (is_scan || desc->grid_class == VXS_CLASS_LEVEL_SET ||
                                   desc->grid_class == VXS_CLASS_FOG ||
                                   vxs_type_info_of(desc->type)->kind == VXS_KIND_BOOLEAN);
}

static vxs_status prepare(sampler *self, const vxs_trimesh *trimesh, const vxs_attribute *attribute)
{
    const vxs_grid_desc *desc = self->grid->desc;
    const vxs_box all = {{-FARTHEST, -FARTHEST, -FARTHEST}, {FARTHEST, FARTHEST, FARTHEST}};
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(self->grid, VXS_EDGE_DEFAULT, &scan));
    vxs_box box = scan.is_scan ? scan.box : all;
    bool is_nearest = vxs_type_info_of(desc->type)->kind != VXS_KIND_REAL;
    self->args = (vxsi_sample_vertices_args){
        .probes = {.map = vxsi_transform_map(desc->transform),
                   .origin = {trimesh->origin[0], trimesh->origin[1], trimesh->origin[2]},
                   .box = {vxsi_box_clamp(all, box.min), vxsi_box_clamp(all, box.max)}},
        .from_type = desc->type,
        .to_type = attribute->type,
        .from_size = desc->element_size,
        .to_size = vxs_type_info_of(attribute->type)->size,
        .vertex_size = (uint32_t)vxsi_attribute_bytes(attribute),
        /* A label's surface lies halfway to the unlabelled voxels, which must not win. */
        .only_active = !has_true_background(desc, scan.is_scan && !is_nearest),
        .is_nearest = is_nearest};
    return VXS_OK;
}

static vxs_status plan_ghosts(const sampler *self, vxsi_ghost_plan **plan)
{
    vxsi_request_vertices_args args = {.probes = self->args.probes};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(request_vertices, &args, self->positions);
    vxsi_reads(&launch, &args.probes.positions, self->positions);
    return vxsi_plan_ghosts(&launch, &args.requests, self->grid->topology, plan);
}

static vxs_status sample_channels(const sampler *self)
{
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_TRY(plan_ghosts(self, &plan));
    vxsi_reach reach = {self->grid->topology, plan};
    vxsi_sample_vertices_args args = self->args;
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(sample_vertices, &args, self->positions);
    vxsi_reduces(&launch, &args.totals, self->misses);
    vxsi_reads(&launch, &args.probes.positions, self->positions);
    vxsi_reads_index(&launch, &args.index, self->grid->topology);
    vxsi_reads_masks(&launch, &args.masks, reach);
    for (uint32_t c = 0; c < args.channel_count; c++) {
        vxsi_reads_channel(&launch, &args.channels[c], self->grid->channels[args.first_channel + c],
                           reach);
    }
    vxsi_writes(&launch, &args.values, self->values);
    return vxsi_run(&launch);
}

/* Each part of a staggered vector lies on the lower face of its voxel. */
static vxs_status sample_all(sampler *self)
{
    const vxs_grid_desc *desc = self->grid->desc;
    uint32_t step = vxsi_is_staggered(desc) ? 1 : VXSI_SAMPLED_AT_ONCE;
    double half = vxsi_is_staggered(desc) ? 0.5 : 0;
    for (uint32_t c = 0; c < desc->channels; c += step) {
        self->args.first_channel = c;
        self->args.channel_count = VXSI_MIN(step, desc->channels - c);
        self->args.probes.shift = vxs_double3_of(half * (c == 0), half * (c == 1), half * (c == 2));
        VXSI_TRY(sample_channels(self));
    }
    return VXS_OK;
}

vxs_status vxsi_add_samples(vxs_trimesh *trimesh, const vxs_grid *grid, const char *name,
                            bool warns)
{
    sampler self = {.grid = grid, .positions = trimesh->buffers[VXS_TRIMESH_POSITIONS]};
    vxs_attribute attribute;
    VXSI_TRY(vxsi_describe_samples(grid, self.positions->devices, name, &attribute));
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    uint64_t misses = 0;
    VXSI_TRY(vxsi_trimesh_add_attribute(trimesh, &attribute, &self.values));
    VXSI_TRY(prepare(&self, trimesh, &attribute));
    VXSI_TRY(vxsi_reduction_begin(self.positions->devices, 1, 0, &reduction));
    self.misses = reduction;
    VXSI_TRY(sample_all(&self));
    VXSI_TRY(vxsi_reduction_end(reduction, &misses));
    if (misses && warns) {
        vxsi_warn(self.positions->devices,
                  "%" PRIu64 " of %" PRIu64 " vertices are more than %d voxels from any active one "
                  "of '%s', and get its background; extend the grid to reach them",
                  misses, vxsi_vertex_count(trimesh), VXSI_SAMPLE_SEARCH + 1, attribute.name);
    }
    return VXS_OK;
}

vxs_status vxs_trimesh_sample_grid(const vxs_trimesh *trimesh, const vxs_grid *grid,
                                   const vxs_attribute_sampling_options *options,
                                   vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_START(vxs_attribute_sampling_options, ours, options);
    VXSI_OWNED(vxs_trimesh) sampled = NULL;
    VXSI_TRY(vxsi_trimesh_share(trimesh, &sampled));
    VXSI_TRY(vxsi_add_samples(sampled, grid, ours.name, true));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, sampled);
    return VXS_OK;
}
