/* Builds the BVH over a mesh's boundary edges, from which boundary_winding.h sums their part of the
 * winding number. The edges are sorted in Morton order, four to a cluster. Each cluster has dipole
 * and quadrupole moments, and closing edges that join its loose ends to its centre. With those it
 * must form closed loops, or the moments would not stand for it. The first device builds it, and
 * every device gets a copy. */
#include "device/collective.h"
#include "ops/trimesh/boundary_kernels.h"
#include "ops/trimesh/solid.h"

void vxsi_boundary_bvh_release(vxsi_boundary_bvh *boundary)
{
    if (boundary) {
        vxs_array_release(boundary->edges);
        vxs_array_release(boundary->closing_edges);
        vxs_array_release(boundary->clusters);
        free(boundary);
    }
}

void vxsi_reads_boundary(vxsi_launch *launch, vxsi_boundary_view *member,
                         const vxsi_boundary_bvh *boundary)
{
    if (boundary) {
        *member = boundary->layout;
        vxsi_reads(launch, &member->edges, boundary->edges);
        vxsi_reads(launch, &member->closing_edges, boundary->closing_edges);
        vxsi_reads(launch, &member->clusters, boundary->clusters);
    }
}

static vxs_status sort_triangles(const vxsi_connected *connected, vxsi_morton_grid morton,
                                 vxs_array **triangles, vxs_array **order)
{
    vxsi_list_boundary_args list = {0};
    vxsi_launch listing = VXSI_ARRAY_LAUNCH(list_boundary, &list, connected->corners);
    vxsi_reads_edges(&listing, &list.edges, connected);
    VXSI_TRY(vxsi_run_expanding(&listing, &list.triangles, sizeof(uint32_t), triangles));

    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(vxsi_array_create(connected->devices, (*triangles)->shares, sizeof(uint64_t), &keys));
    vxsi_key_boundary_args key = {.morton = morton};
    vxsi_launch keying = VXSI_ARRAY_LAUNCH(key_boundary, &key, keys);
    vxsi_reads_welded(&keying, &key.welded, connected);
    vxsi_reads_edges(&keying, &key.edges, connected);
    vxsi_reads(&keying, &key.triangles, *triangles);
    vxsi_writes(&keying, &key.keys, keys);
    VXSI_TRY(vxsi_run(&keying));
    return vxsi_sort(keys, 3 * morton.bits, order);
}

static vxs_status write_edges(const vxsi_connected *connected, vxsi_morton_grid morton,
                              vxsi_boundary_bvh *boundary, vxs_array **ends, vxs_array **vertices)
{
    vxs_device_mesh *devices = connected->devices;
    VXSI_OWNED(vxs_array) triangles = NULL;
    VXSI_OWNED(vxs_array) order = NULL;
    VXSI_TRY(sort_triangles(connected, morton, &triangles, &order));
    vxsi_shares edges = vxsi_shares_times(&triangles->shares, VXSI_CLUSTER_WIDTH);
    VXSI_TRY(vxsi_array_create(devices, edges, sizeof(vxsi_segment), &boundary->edges));
    VXSI_TRY(vxsi_array_create(devices, edges, 2 * sizeof(uint32_t), ends));
    VXSI_TRY(vxsi_array_create_zeroed(devices, connected->points->shares,
                                      sizeof(vxsi_boundary_vertex), vertices));
    vxsi_write_boundary_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(write_boundary, &args, boundary->edges);
    vxsi_reads_edges(&launch, &args.pairs, connected);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_reads(&launch, &args.triangles, triangles);
    vxsi_reads(&launch, &args.order, order);
    vxsi_writes(&launch, &args.edges, boundary->edges);
    vxsi_writes(&launch, &args.ends, *ends);
    vxsi_writes(&launch, &args.vertices, *vertices);
    return vxsi_run(&launch);
}

static vxs_status gather_clusters(vxsi_boundary_bvh *boundary)
{
    vxs_device_mesh *devices = boundary->edges->devices;
    vxsi_boundary_view *layout = &boundary->layout;
    uint32_t total = 0;
    layout->counts[0] = (uint32_t)vxsi_array_count(boundary->edges);
    while (layout->counts[layout->top] > 1) {
        int level = ++layout->top;
        layout->counts[level] =
            (uint32_t)vxsi_divide_up(layout->counts[level - 1], VXSI_CLUSTER_WIDTH);
        layout->first_cluster[level] = total;
        total += layout->counts[level];
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(total), sizeof(vxsi_cluster),
                               &boundary->clusters));
    for (int level = 1; level <= layout->top; level++) {
        vxsi_gather_clusters_args args = {.boundary = *layout, .level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(gather_clusters, &args, devices, vxsi_shares_leader(layout->counts[level]));
        vxsi_reads(&launch, &args.boundary.edges, boundary->edges);
        vxsi_writes(&launch, &args.clusters, boundary->clusters);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxsi_boundary_bvh_create(const vxsi_connected *connected, vxsi_morton_grid morton,
                                    vxsi_boundary_bvh **boundary)
{
    if (!connected->edge_counts[VXSI_UNBALANCED_EDGES]) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_OWNED(vxs_array) vertices = NULL;
    VXSI_OWNED(vxsi_boundary_bvh) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    VXSI_TRY(write_edges(connected, morton, created, &ends, &vertices));
    VXSI_TRY(gather_clusters(created));
    vxsi_list_closing_edges_args args = {.boundary = created->layout};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_closing_edges, &args, created->clusters);
    vxsi_reads(&launch, &args.boundary.edges, created->edges);
    vxsi_writes(&launch, &args.clusters, created->clusters);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_reads(&launch, &args.vertices, vertices);
    VXSI_TRY(vxsi_run_expanding(&launch, &args.closing_edges, sizeof(vxsi_segment),
                                &created->closing_edges));
    VXSI_TRY(vxsi_make_replica(&created->edges));
    VXSI_TRY(vxsi_make_replica(&created->closing_edges));
    VXSI_TRY(vxsi_make_replica(&created->clusters));
    VXSI_MOVE(*boundary, created);
    return VXS_OK;
}
