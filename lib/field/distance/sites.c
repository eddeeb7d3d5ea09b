/* The closest-point core: exact nearest-neighbour search among points of a surface, called sites.
 *
 * Each leaf keeps its own sites, on its own device. Only a BVH over the leaves, about 60 bytes
 * for each, is copied to every device. It decides from the root down which nodes of a result lie
 * at the wanted distance, and each of the result's leaves then searches it once; see search.h.
 * Nothing is propagated through the space in between, so work follows the leaves of the result.
 *
 * A voxel's nearest site is the minimum over all sites, with ties broken by Morton order, so it
 * does not depend on how the leaves are divided among devices. */
#include "field/distance/sites.h"

#include "base/transform.h"
#include "device/collective.h"
#include "field/distance/sites_kernels.h"
#include "geometry/bvh.h"

void vxsi_sites_release(vxsi_sites *sites)
{
    if (sites) {
        vxs_array_release(sites->packed);
        vxs_array_release(sites->counts);
        vxs_array_release(sites->leaves);
        vxs_array_release(sites->nodes);
        vxsi_topology_release(sites->topology);
        free(sites);
    }
}

static vxsi_site_metric metric_of(const vxs_transform *transform)
{
    double size[3];
    vxsi_transform_snapped_size(transform, size);
    double shortest = VXSI_MIN(size[0], VXSI_MIN(size[1], size[2]));
    vxs_float3 sides = {(float)(size[0] / shortest), (float)(size[1] / shortest),
                        (float)(size[2] / shortest)};
    return (vxsi_site_metric){sides,
                              {1 / sides.x, 1 / sides.y, 1 / sides.z},
                              VXSI_MAX(sides.x, VXSI_MAX(sides.y, sides.z))};
}

vxs_status vxsi_sites_create(const vxs_grid *grid, vxsi_sites **sites)
{
    vxsi_topology *topology = grid->topology;
    VXSI_TRY(VXSI_NEW(*sites, 1));
    (*sites)->topology = vxsi_topology_retain(topology);
    (*sites)->layout.metric = metric_of(grid->desc->transform);
    VXSI_TRY(vxsi_leaves_create(topology, sizeof(vxsi_packed_site), &(*sites)->packed));
    return vxsi_array_create(topology->devices, topology->leaves, sizeof(uint32_t),
                             &(*sites)->counts);
}

/* A vxsi_bounded_leaf for each leaf, on the leader. */
static vxs_status bound_leaves(vxsi_sites *sites, vxs_array **gathered)
{
    const vxsi_topology *topology = sites->topology;
    VXSI_OWNED(vxs_array) bounded = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_bounded_leaf),
                               &bounded));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 1, VXSI_SITES_TOTALS - 1, &reduction));
    vxsi_bound_sites_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(bound_sites, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_reads(&launch, &args.sites, sites->packed);
    vxsi_reads(&launch, &args.counts, sites->counts);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.bounded, bounded);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t totals[VXSI_SITES_TOTALS];
    VXSI_TRY(vxsi_reduction_end(reduction, totals));
    sites->leaf_count = totals[VXSI_SITED_LEAVES];
    for (int axis = 0; axis < 3 && sites->leaf_count; axis++) {
        sites->least[axis] = (double)((int64_t)~totals[VXSI_SITES_LEAST + axis] - VXSI_SITES_BIAS);
        sites->most[axis] = (double)((int64_t)totals[VXSI_SITES_MOST + axis] - VXSI_SITES_BIAS);
    }
    return vxsi_array_gather(bounded, gathered);
}

static double longest_extent(const vxsi_sites *sites)
{
    vxs_double3 size = vxsi_sub(vxsi_load3(sites->most), vxsi_load3(sites->least));
    return VXSI_MAX(size.x, VXSI_MAX(size.y, size.z)) + 32;
}

static vxs_status sort_leaves(const vxsi_sites *sites, const vxs_array *bounded, vxs_array **order)
{
    /* Steps of two leaves, unless 21 bits cannot span the box. */
    uint32_t bits = vxsi_highest_bit((uint64_t)longest_extent(sites) / 16) + 1;
    vxsi_site_leaf_keys_args args = {
        .morton = {.least = vxsi_sub(vxsi_load3(sites->least), vxs_double3_of(16, 16, 16)),
                   .bits = VXSI_MIN(bits, 21)}};
    args.morton.scale = ldexp(1, (int)args.morton.bits - (int)bits - 4);
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(vxsi_array_create(bounded->devices, bounded->shares, sizeof(uint64_t), &keys));
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(site_leaf_keys, &args, keys);
    vxsi_reads(&launch, &args.bounded, bounded);
    vxsi_writes(&launch, &args.keys, keys);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_sort(keys, 3 * args.morton.bits + 1, order);
}

static int32_t middle_along(const vxsi_sites *sites, int axis)
{
    return vxsi_floor_in_range((sites->least[axis] + sites->most[axis]) / 2);
}

vxs_status vxsi_sites_index(vxsi_sites *sites)
{
    vxs_device_mesh *devices = sites->topology->devices;
    vxsi_site_bvh *layout = &sites->layout;
    VXSI_OWNED(vxs_array) bounded = NULL;
    VXSI_OWNED(vxs_array) order = NULL;
    VXSI_TRY(bound_leaves(sites, &bounded));
    VXSI_TRY(sites->leaf_count ? sort_leaves(sites, bounded, &order) : VXS_OK);
    layout->base =
        vxs_coord_of(middle_along(sites, 0), middle_along(sites, 1), middle_along(sites, 2));
    VXSI_TRY(vxsi_hierarchy_create(devices, sites->leaf_count, &layout->boxes, &sites->nodes));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(sites->leaf_count),
                               sizeof(vxsi_site_leaf), &sites->leaves));
    vxsi_order_site_leaves_args args = {.count = sites->leaf_count,
                                        .base = layout->base,
                                        .sides = layout->metric.sides,
                                        .padding = (float)(0.01 + 0x1p-21 * longest_extent(sites)) *
                                                   layout->metric.longest};
    vxsi_launch launch =
        VXSI_LAUNCH(order_site_leaves, &args, devices, vxsi_hierarchy_slots(&layout->boxes, 0));
    vxsi_reads(&launch, &args.bounded, bounded);
    vxsi_reads(&launch, &args.order, order);
    vxsi_writes(&launch, &args.leaves, sites->leaves);
    vxsi_writes(&launch, &args.nodes, sites->nodes);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_make_replica(&sites->leaves));
    return vxsi_hierarchy_finish(&layout->boxes, &sites->nodes);
}

static void reads_bvh(vxsi_launch *launch, vxsi_site_bvh *member, const vxsi_sites *sites)
{
    *member = sites->layout;
    vxsi_reads(launch, &member->boxes.nodes, sites->nodes);
    vxsi_reads(launch, &member->leaves, sites->leaves);
}

void vxsi_reads_sites(vxsi_launch *launch, vxsi_site_view *member, const vxsi_sites *sites,
                      const vxsi_ghost_plan *plan)
{
    reads_bvh(launch, &member->bvh, sites);
    vxsi_reads_span(launch, &member->sites, sites->packed, plan);
}

vxs_status vxsi_plan_search(const vxsi_sites *sites, const vxsi_topology *domain, float reach,
                            const vxsi_topology *other, const vxsi_affine *to_other,
                            vxsi_ghost_plan **plan)
{
    vxsi_request_sites_args args = {.reach = reach, .mapped = other != NULL};
    if (other) {
        args.to_other = *to_other;
        args.other_leaves = vxsi_leaf_count(other);
    }
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_sites, &args, domain);
    reads_bvh(&launch, &args.bvh, sites);
    vxsi_reads(&launch, &args.origins, domain->origins);
    return vxsi_plan_ghosts(&launch, &args.requests, other ? other : sites->topology, plan);
}

/* A shell this close seldom has another root than its source. */
enum { NEAR_SHELL_VOXELS = 64 };

static vxs_status mark_shell(const vxsi_stage *stage, const void *context)
{
    const vxsi_shell *shell = context;
    const vxsi_topology *source = shell->sites->topology;
    vxsi_mark_shell_args args = {.low = (float)shell->low,
                                 .high = (float)shell->high,
                                 .block_bits = stage->level == VXSI_LEVEL_LOWER ? 1 : 2};
    uint64_t blocks = 0;
    if (stage->level == VXSI_LEVEL_ROOT) {
        args.block_bits =
            shell->sites->leaf_count
                ? (uint32_t)ceil((VXSI_MAX(shell->high, 0) + VXSI_SITE_MARGIN + 1) / 4096)
                : 0;
        uint64_t side = 2 * (uint64_t)args.block_bits + 1;
        blocks = source->key_count * side * side * side;
    } else {
        blocks = vxsi_slot_count(stage->topology, stage->level) >> 3 * args.block_bits;
    }
    VXSI_EVEN_LAUNCH(launch, mark_shell, &args, source->devices, blocks);
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_bvh(&launch, &args.bvh, shell->sites);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    vxsi_reads_index(&launch, &args.source, source);
    vxsi_reads(&launch, &args.tiles, shell->tiles);
    vxsi_reads(&launch, &args.leaf_sides, shell->leaf_sides);
    return vxsi_run(&launch);
}

/* Refuses a shell that leaves the 32-bit range, or whose least size does not fit. */
static vxs_status check_shell(const vxsi_shell *shell, size_t value_bytes)
{
    const vxsi_sites *sites = shell->sites;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double reach =
            floor(shell->high / (double)vxsi_float3_at(sites->layout.metric.sides, axis)) - 1;
        if (sites->least[axis] - reach < INT32_MIN || sites->most[axis] + reach > INT32_MAX) {
            return vxsi_fail_beyond_range();
        }
    }
    /* Even one site has a sphere around it, which is at least a leaf thick. */
    double radius = VXSI_MAX(shell->high, 0) / (double)sites->layout.metric.longest;
    double thickness = VXSI_MAX(VXSI_MIN(shell->high - shell->low, radius) / 3, 8);
    return vxsi_pool_require_about(sites->topology->devices,
                                   12 * radius * radius * thickness * (double)value_bytes);
}

vxs_status vxsi_shell_topology(const vxsi_shell *shell, size_t value_bytes,
                               vxsi_topology **topology)
{
    const vxsi_topology *source = shell->sites->topology;
    VXSI_TRY(shell->sites->leaf_count ? check_shell(shell, value_bytes) : VXS_OK);
    vxsi_topology_spec spec = {.mark = mark_shell,
                               .context = shell,
                               .similar = shell->high < NEAR_SHELL_VOXELS ? source : NULL,
                               .likely_keys = source->key_count,
                               .sources = {shell->tiles ? NULL : source},
                               .keep_leaves = true,
                               .value_bytes = value_bytes};
    return vxsi_topology_build(source->devices, &spec, topology);
}
