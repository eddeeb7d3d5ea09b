#include "ops/trimesh/boundary.h"
#include "device/collective.h"
#include "ops/trimesh/boundary_kernels.h"

void vxsi_rim_tree_release(vxsi_rim_tree *rim)
{
    if (rim) {
        vxs_array_release(rim->edges);
        vxs_array_release(rim->spokes);
        vxs_array_release(rim->clusters);
        free(rim);
    }
}

void vxsi_reads_rim(vxsi_launch *launch, vxsi_rim *member, const vxsi_rim_tree *rim)
{
    if (rim) {
        *member = rim->layout;
        vxsi_reads(launch, &member->edges, rim->edges);
        vxsi_reads(launch, &member->spokes, rim->spokes);
        vxsi_reads(launch, &member->clusters, rim->clusters);
    }
}

static vxs_status sort_triangles(const vxsi_connected *connected, vxsi_morton_grid curve,
                                 vxs_array **triangles, vxs_array **order)
{
    vxsi_list_rim_args list = {0};
    vxsi_launch listing = VXSI_ARRAY_LAUNCH(list_rim, &list, connected->corners);
    vxsi_reads_edges(&listing, &list.edges, connected);
    VXSI_TRY(vxsi_run_expanding(&listing, &list.triangles, sizeof(uint32_t), triangles));

    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(vxsi_array_create(connected->devices, (*triangles)->shares, sizeof(uint64_t), &keys));
    vxsi_key_rim_args key = {.curve = curve};
    vxsi_launch keying = VXSI_ARRAY_LAUNCH(key_rim, &key, keys);
    vxsi_reads_welded(&keying, &key.welded, connected);
    vxsi_reads(&keying, &key.triangles, *triangles);
    vxsi_writes(&keying, &key.keys, keys);
    VXSI_TRY(vxsi_run(&keying));
    return vxsi_sort(keys, 3 * curve.bits, order);
}

static vxs_status lay_edges(const vxsi_connected *connected, vxsi_morton_grid curve,
                            vxsi_rim_tree *rim, vxs_array **ends, vxs_array **vertices)
{
    vxs_device_mesh *devices = connected->devices;
    VXSI_OWNED(vxs_array) triangles = NULL;
    VXSI_OWNED(vxs_array) order = NULL;
    VXSI_TRY(sort_triangles(connected, curve, &triangles, &order));
    vxsi_shares edges = vxsi_shares_times(&triangles->shares, VXSI_RIM_WIDTH);
    VXSI_TRY(vxsi_array_create(devices, edges, sizeof(vxsi_segment), &rim->edges));
    VXSI_TRY(vxsi_array_create(devices, edges, 2 * sizeof(uint32_t), ends));
    VXSI_TRY(vxsi_array_create_zeroed(devices, connected->points->shares, sizeof(vxsi_rim_vertex),
                                      vertices));
    vxsi_lay_rim_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(lay_rim, &args, rim->edges);
    vxsi_reads_edges(&launch, &args.pairs, connected);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_reads(&launch, &args.triangles, triangles);
    vxsi_reads(&launch, &args.order, order);
    vxsi_writes(&launch, &args.edges, rim->edges);
    vxsi_writes(&launch, &args.ends, *ends);
    vxsi_writes(&launch, &args.vertices, *vertices);
    return vxsi_run(&launch);
}

static vxs_status gather_clusters(vxsi_rim_tree *rim)
{
    vxs_device_mesh *devices = rim->edges->devices;
    vxsi_rim *layout = &rim->layout;
    uint32_t total = 0;
    layout->counts[0] = (uint32_t)vxsi_array_count(rim->edges);
    while (layout->counts[layout->top] > 1) {
        int level = ++layout->top;
        layout->counts[level] = (uint32_t)vxsi_divide_up(layout->counts[level - 1], VXSI_RIM_WIDTH);
        layout->first_cluster[level] = total;
        total += layout->counts[level];
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(total), sizeof(vxsi_cluster),
                               &rim->clusters));
    for (int level = 1; level <= layout->top; level++) {
        vxsi_gather_clusters_args args = {.rim = *layout, .level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(gather_clusters, &args, devices, vxsi_shares_leader(layout->counts[level]));
        vxsi_reads(&launch, &args.rim.edges, rim->edges);
        vxsi_writes(&launch, &args.clusters, rim->clusters);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxsi_rim_tree_create(const vxsi_connected *connected, vxsi_morton_grid curve,
                                vxsi_rim_tree **rim)
{
    if (!connected->edge_counts[VXSI_UNBALANCED_EDGES]) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_OWNED(vxs_array) vertices = NULL;
    VXSI_OWNED(vxsi_rim_tree) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    VXSI_TRY(lay_edges(connected, curve, created, &ends, &vertices));
    VXSI_TRY(gather_clusters(created));
    vxsi_list_spokes_args args = {.rim = created->layout};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_spokes, &args, created->clusters);
    vxsi_reads(&launch, &args.rim.edges, created->edges);
    vxsi_writes(&launch, &args.clusters, created->clusters);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_reads(&launch, &args.vertices, vertices);
    VXSI_TRY(vxsi_run_expanding(&launch, &args.spokes, sizeof(vxsi_segment), &created->spokes));
    VXSI_TRY(vxsi_make_replica(&created->edges));
    VXSI_TRY(vxsi_make_replica(&created->spokes));
    VXSI_TRY(vxsi_make_replica(&created->clusters));
    VXSI_MOVE(*rim, created);
    return VXS_OK;
}
