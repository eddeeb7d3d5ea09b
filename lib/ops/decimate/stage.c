#include "ops/decimate/stage.h"

#include "device/collective.h"
#include "geometry/attributes.h"
#include "ops/decimate/stage_kernels.h"

static void drop(vxs_array **array)
{
    vxsi_array_replace(array, &(vxs_array *){NULL});
}

static void drop_half_edges(vxsi_half_edge_arrays *arrays)
{
    drop(&arrays->sides);
    drop(&arrays->edges);
    drop(&arrays->points);
}

static void drop_stage(vxsi_decimation *work)
{
    drop_half_edges(&work->reference);
    drop(&work->ways);
    drop(&work->order);
    drop(&work->links);
    drop(&work->nodes);
    drop(&work->keys);
    drop(&work->states);
}

void vxsi_decimation_release(vxsi_decimation *work)
{
    drop_stage(work);
    drop_half_edges(&work->mesh);
    drop(&work->sources);
    drop(&work->normals);
    drop(&work->tints);
}

void vxsi_reads_half_edges(vxsi_launch *launch, vxsi_half_edges *member,
                           const vxsi_half_edge_arrays *arrays)
{
    vxsi_reads(launch, &member->sides, arrays->sides);
    vxsi_reads(launch, &member->edges, arrays->edges);
    vxsi_reads(launch, &member->points, arrays->points);
}

void vxsi_writes_half_edges(vxsi_launch *launch, vxsi_half_edges *member,
                            const vxsi_half_edge_arrays *arrays)
{
    vxsi_writes(launch, &member->sides, arrays->sides);
    vxsi_writes(launch, &member->edges, arrays->edges);
    vxsi_writes(launch, &member->points, arrays->points);
}

static vxs_status create_mesh(vxsi_decimation *work, uint64_t vertex_count, uint64_t triangle_count)
{
    vxsi_shares vertices = vxsi_shares_leader(vertex_count),
                triangles = vxsi_shares_leader(triangle_count);
    vxsi_half_edge_arrays *mesh = &work->mesh;
    work->triangle_count = triangle_count;
    VXSI_TRY(vxsi_array_create(work->devices, triangles, 4 * sizeof(vxsi_half_edge), &mesh->sides));
    VXSI_TRY(vxsi_array_create(work->devices, vertices, sizeof(uint32_t), &mesh->edges));
    VXSI_TRY(vxsi_array_create(work->devices, vertices, sizeof(vxsi_quad), &mesh->points));
    return vxsi_array_create(work->devices, vertices, sizeof(uint32_t), &work->sources);
}

/* Its cells hold few triangles of the first mesh. */
static vxs_status fit_morton_grid(const vxs_array *positions, double voxel,
                                  vxsi_morton_grid *morton)
{
    vxsi_bounds bounds;
    VXSI_TRY(vxsi_bound_vertices(positions, NULL, NULL, &bounds));
    double side = voxel;
    for (int axis = 0; axis < 3; axis++) {
        side = fmax(side, bounds.max[axis] - bounds.min[axis]);
    }
    morton->least = vxs_double3_of(bounds.min[0], bounds.min[1], bounds.min[2]);
    morton->bits = (uint32_t)VXSI_MIN(VXSI_MAX(ilogb(side / voxel), 1), VXSI_MOST_OCTREE_LEVELS);
    morton->scale = (1U << morton->bits) / side;
    return VXS_OK;
}

static vxs_status find_tints(const vxsi_attribute *color, vxs_array **tints)
{
    VXSI_OWNED(vxs_array) spread = NULL;
    VXSI_TRY(vxsi_array_create(color->values->devices, color->values->shares, sizeof(vxsi_quad),
                               &spread));
    vxsi_find_tints_args args = {.type = color->desc.type,
                                 .size = (uint16_t)vxs_type_info_of(color->desc.type)->size,
                                 .channels = (uint16_t)color->desc.channels};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_tints, &args, spread);
    vxsi_reads(&launch, &args.colors, color->values);
    vxsi_writes(&launch, &args.tints, spread);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_gather(spread, tints);
}

vxs_status vxsi_decimation_start(vxsi_decimation *work, const vxs_trimesh *trimesh, double voxel)
{
    VXSI_OWNED(vxs_array) triangles = NULL;
    VXSI_OWNED(vxs_array) positions = NULL;
    VXSI_OWNED(vxs_array) heads = NULL;
    VXSI_OWNED(vxs_array) links = NULL;
    work->devices = vxs_trimesh_device_mesh(trimesh);
    VXSI_TRY(vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_TRIANGLES], &triangles));
    VXSI_TRY(vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_POSITIONS], &positions));
    VXSI_TRY(trimesh->buffers[VXS_TRIMESH_NORMALS]
                 ? vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_NORMALS], &work->normals)
                 : VXS_OK);
    VXSI_TRY(vxsi_main_color(trimesh) ? find_tints(vxsi_main_color(trimesh), &work->tints)
                                      : VXS_OK);
    VXSI_TRY(fit_morton_grid(positions, voxel, &work->morton));
    memcpy(work->origin, trimesh->origin, sizeof work->origin);
    VXSI_TRY(create_mesh(work, vxsi_vertex_count(trimesh), vxsi_triangle_count(trimesh)));
    VXSI_TRY(vxsi_array_create_zeroed(work->devices, positions->shares, sizeof(uint32_t), &heads));
    VXSI_TRY(vxsi_array_create(work->devices, triangles->shares, 4 * sizeof(uint32_t), &links));
    for (int pairs = 0; pairs < 2; pairs++) {
        vxsi_linking_args args = {0};
        vxsi_launch launch =
            VXSI_VARIANT_LAUNCH(pairs ? VXSI_KERNEL(pair_half_edges) : VXSI_KERNEL(list_half_edges),
                                &args, work->devices, (pairs ? positions : triangles)->shares);
        vxsi_writes_half_edges(&launch, &args.mesh, &work->mesh);
        vxsi_reads(&launch, &args.triangles, triangles);
        vxsi_reads(&launch, &args.positions, positions);
        vxsi_writes(&launch, &args.heads, heads);
        vxsi_writes(&launch, &args.links, links);
        vxsi_writes(&launch, &args.sources, work->sources);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxsi_stage_begin(vxsi_decimation *work, bool is_fine)
{
    VXSI_TRY(vxsi_build_octree(work));
    if (!is_fine) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_clone(work->mesh.sides, &work->reference.sides));
    VXSI_TRY(vxsi_array_clone(work->mesh.edges, &work->reference.edges));
    VXSI_TRY(vxsi_array_clone(work->mesh.points, &work->reference.points));
    VXSI_TRY(vxsi_array_create(work->devices, work->mesh.sides->shares, 4 * sizeof(uint32_t),
                               &work->ways));
    vxsi_own_ways_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(own_ways, &args, work->ways);
    vxsi_writes(&launch, &args.ways, work->ways);
    return vxsi_run(&launch);
}

static void declare_numbers(vxsi_launch *launch, vxsi_packing_args *args,
                            const vxsi_decimation *from, vxs_array *vertices, vxs_array *triangles)
{
    args->vertex_count = vxsi_array_count(vertices);
    vxsi_reads_half_edges(launch, &args->from, &from->mesh);
    vxsi_writes(launch, &args->vertex_numbers, vertices);
    vxsi_writes(launch, &args->triangle_numbers, triangles);
}

static vxs_status pack(const vxsi_decimation *from, vxs_array *vertices, vxs_array *triangles,
                       vxsi_decimation *to)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(from->devices, 0, 1, &reduction));
    vxsi_packing_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(pack_remaining, &args, triangles);
    declare_numbers(&launch, &args, from, vertices, triangles);
    vxsi_writes_half_edges(&launch, &args.to, &to->mesh);
    vxsi_reads(&launch, &args.sources, from->sources);
    vxsi_writes(&launch, &args.new_sources, to->sources);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t bits = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &bits));
    to->error = (double)vxsi_bits_float((uint32_t)bits);
    return VXS_OK;
}

vxs_status vxsi_stage_end(vxsi_decimation *work)
{
    drop_stage(work);
    VXSI_OWNED(vxs_array) vertices = NULL;
    VXSI_OWNED(vxs_array) triangles = NULL;
    VXSI_TRY(
        vxsi_array_create(work->devices, work->mesh.edges->shares, sizeof(uint64_t), &vertices));
    VXSI_TRY(
        vxsi_array_create(work->devices, work->mesh.sides->shares, sizeof(uint64_t), &triangles));
    vxsi_packing_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(flag_remaining, &args, triangles);
    declare_numbers(&launch, &args, work, vertices, triangles);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_FREED vxsi_share_table *vertex_count = NULL;
    VXSI_FREED vxsi_share_table *triangle_count = NULL;
    VXSI_TRY(vxsi_prefix_sum_pair(vertices, &vertex_count, triangles, &triangle_count));

    VXSI_DECIMATION before = {
        .devices = work->devices, .mesh = work->mesh, .sources = work->sources};
    work->mesh = (vxsi_half_edge_arrays){0};
    work->sources = NULL;
    VXSI_TRY(create_mesh(work, vertex_count->firsts[VXSI_LEADER + 1],
                         triangle_count->firsts[VXSI_LEADER + 1]));
    return pack(&before, vertices, triangles, work);
}

vxs_status vxsi_decimation_finish(const vxsi_decimation *work, vxs_trimesh **trimesh)
{
    VXSI_OWNED(vxs_trimesh) made = NULL;
    VXSI_TRY(vxsi_trimesh_create(work->devices, work->mesh.edges->shares, work->mesh.sides->shares,
                                 &made));
    memcpy(made->origin, work->origin, sizeof made->origin);
    VXSI_TRY(work->normals ? vxsi_trimesh_add_buffer(made, VXS_TRIMESH_NORMALS) : VXS_OK);
    vxsi_unlinking_args args = {.vertex_count = vxsi_vertex_count(made)};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(unlink_half_edges, &args, work->mesh.sides);
    vxsi_reads_half_edges(&launch, &args.mesh, &work->mesh);
    vxsi_reads(&launch, &args.sources, work->sources);
    vxsi_reads(&launch, &args.source_normals, work->normals);
    vxsi_writes(&launch, &args.triangles, made->buffers[VXS_TRIMESH_TRIANGLES]);
    vxsi_writes(&launch, &args.positions, made->buffers[VXS_TRIMESH_POSITIONS]);
    vxsi_writes(&launch, &args.normals, made->buffers[VXS_TRIMESH_NORMALS]);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(*trimesh, made);
    return VXS_OK;
}
