/* Finds a trimesh's connectivity, on the first device. One hash table welds vertices with equal
 * positions, and another pairs the sides of triangles into edges, which shows the boundary,
 * non-manifold and misoriented ones. Threads claim slots in any order, so no result may depend on a
 * slot's number, or on which vertex stands for a position. */
#include "ops/trimesh/connect.h"
#include "base/options.h"
#include "device/collective.h"

#include <inttypes.h>

/* Sides and the slots of their table are numbered in 32 bits. */
static const uint64_t MOST_TRIANGLES = 1U << 29;

void vxsi_connected_release(vxsi_connected *connected)
{
    if (connected) {
        vxs_array *arrays[] = {connected->positions, connected->triangles, connected->points,
                               connected->corners,   connected->table,     connected->slots};
        for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
            vxs_array_release(arrays[i]);
        }
        free(connected);
    }
}

vxs_status vxsi_connected_create(const vxs_trimesh *trimesh, vxsi_connected **connected)
{
    uint64_t count = vxsi_triangle_count(trimesh);
    if (count > MOST_TRIANGLES) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "%" PRIu64 " triangles are too many: the most is %" PRIu64, count,
                         MOST_TRIANGLES);
    }
    VXSI_OWNED(vxsi_connected) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->devices = vxs_trimesh_device_mesh(trimesh);
    VXSI_TRY(vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_POSITIONS], &created->positions));
    VXSI_TRY(vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_TRIANGLES], &created->triangles));
    VXSI_TRY(vxsi_bound_vertices(created->positions, NULL, count ? created->triangles : NULL,
                                 &created->bounds));
    VXSI_MOVE(*connected, created);
    return VXS_OK;
}

void vxsi_reads_welded(vxsi_launch *launch, vxsi_welded *member, const vxsi_connected *connected)
{
    vxsi_reads(launch, &member->points, connected->points);
    vxsi_reads(launch, &member->corners, connected->corners);
}

void vxsi_reads_edges(vxsi_launch *launch, vxsi_edges *member, const vxsi_connected *connected)
{
    vxsi_reads(launch, &member->table, connected->table);
    vxsi_reads(launch, &member->slots, connected->slots);
}

vxs_status vxsi_hash_table_create(vxs_device_mesh *devices, uint64_t least, size_t slot_size,
                                  vxs_array **table)
{
    uint64_t slots = 1;
    while (slots < least) {
        slots *= 2;
    }
    return vxsi_array_create_zeroed(devices, vxsi_shares_leader(slots), slot_size, table);
}

static vxs_status place_vertices(vxsi_connected *connected, const vxsi_placing *placing)
{
    vxsi_place_vertices_args args = {0};
    if (placing) {
        args.voxel_size = placing->voxel_size;
        args.offset = vxsi_load3(placing->offset);
    }
    VXSI_TRY(vxsi_array_create(connected->devices, connected->positions->shares,
                               sizeof(vxs_double3), &connected->points));
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(place_vertices, &args, connected->positions);
    vxsi_reads(&launch, &args.positions, connected->positions);
    vxsi_writes(&launch, &args.points, connected->points);
    return vxsi_run(&launch);
}

vxs_status vxsi_rename_corners(vxsi_connected *connected, const vxs_array *triangles,
                               const vxs_array *welded)
{
    VXSI_OWNED(vxs_array) corners = NULL;
    VXSI_TRY(vxsi_array_create(connected->devices, triangles->shares, sizeof(vxsi_corner_triple),
                               &corners));
    vxsi_weld_corners_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(weld_corners, &args, corners);
    vxsi_reads(&launch, &args.triangles, triangles);
    vxsi_reads(&launch, &args.welded, welded);
    vxsi_writes(&launch, &args.corners, corners);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&connected->corners, &corners);
    return VXS_OK;
}

static vxs_status weld_corners(vxsi_connected *connected)
{
    vxs_device_mesh *devices = connected->devices;
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_OWNED(vxs_array) welded = NULL;
    VXSI_TRY(vxsi_hash_table_create(devices, 2 * vxsi_array_count(connected->points),
                                    sizeof(uint32_t), &table));
    VXSI_TRY(vxsi_array_create(devices, connected->points->shares, sizeof(uint32_t), &welded));
    vxsi_weld_vertices_args vertices = {.last_slot = vxsi_array_count(table) - 1};
    vxsi_launch welding = VXSI_ARRAY_LAUNCH(weld_vertices, &vertices, welded);
    vxsi_reads(&welding, &vertices.points, connected->points);
    vxsi_writes(&welding, &vertices.table, table);
    vxsi_writes(&welding, &vertices.welded, welded);
    VXSI_TRY(vxsi_run(&welding));
    return vxsi_rename_corners(connected, connected->triangles, welded);
}

static vxs_status sum_faces(vxsi_connected *connected)
{
    uint64_t sums[VXSI_FACE_SUMS];
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(connected->devices, VXSI_FACE_SUMS, 0, &reduction));
    vxsi_sum_faces_args args = {.count = vxsi_array_count(connected->corners)};
    args.centre = vxsi_scale(
        vxsi_add(vxsi_load3(connected->bounds.min), vxsi_load3(connected->bounds.max)), 0.5);
    vxsi_launch launch =
        VXSI_LAUNCH(sum_faces, &args, connected->devices,
                    vxsi_shares_leader(vxsi_divide_up(args.count, VXSI_SUMMED_FACES)));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_welded(&launch, &args.welded, connected);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, sums));
    connected->area = vxsi_wide_quotient(sums + VXSI_AREA_SUM, 1);
    connected->volume = vxsi_wide_quotient(sums + VXSI_VOLUME_SUM, 1);
    connected->degenerate_faces = sums[VXSI_DEGENERATE_FACES];
    return VXS_OK;
}

vxs_status vxsi_weld(vxsi_connected *connected, const vxsi_placing *placing)
{
    VXSI_TRY(place_vertices(connected, placing));
    VXSI_TRY(weld_corners(connected));
    return sum_faces(connected);
}

static vxs_status hash_edges(vxsi_connected *connected)
{
    vxsi_shares sides = vxsi_shares_times(&connected->corners->shares, 3);
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_OWNED(vxs_array) slots = NULL;
    VXSI_TRY(vxsi_hash_table_create(connected->devices, 4 * vxsi_array_count(connected->corners),
                                    sizeof(vxsi_edge_entry), &table));
    VXSI_TRY(vxsi_array_create(connected->devices, sides, sizeof(uint32_t), &slots));
    uint64_t per_vertex = vxsi_array_count(table) / (vxsi_array_count(connected->points) + 1);
    vxsi_hash_edges_args args = {.last_slot = (uint32_t)(vxsi_array_count(table) - 1),
                                 .slots_per_vertex = (uint32_t)VXSI_MAX(per_vertex, 1)};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(hash_edges, &args, slots);
    vxsi_reads(&launch, &args.corners, connected->corners);
    vxsi_writes(&launch, &args.table, table);
    vxsi_writes(&launch, &args.slots, slots);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&connected->table, &table);
    vxsi_array_replace(&connected->slots, &slots);
    return VXS_OK;
}

vxs_status vxsi_pair_edges(vxsi_connected *connected)
{
    VXSI_TRY(hash_edges(connected));
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(connected->devices, VXSI_EDGE_KINDS, 0, &reduction));
    vxsi_count_edges_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(count_edges, &args, connected->table);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.table, connected->table);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, connected->edge_counts);
}

static vxs_status list_faces(const vxsi_connected *connected, vxs_array **faces)
{
    VXSI_TRY(vxsi_array_create(connected->devices, connected->corners->shares, sizeof(vxsi_face),
                               faces));
    vxsi_list_faces_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_faces, &args, *faces);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_writes(&launch, &args.faces, *faces);
    return vxsi_run(&launch);
}

vxs_status vxsi_connected_bvh(const vxsi_connected *connected, vxsi_morton_grid morton,
                              vxsi_bvh **bvh)
{
    VXSI_OWNED(vxs_array) faces = NULL;
    VXSI_TRY(list_faces(connected, &faces));
    return vxsi_bvh_create(faces, morton, bvh);
}

vxs_status vxs_trimesh_measure(const vxs_trimesh *trimesh, vxs_trimesh_measures *measures)
{
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_OWNED(vxsi_connected) connected = NULL;
    VXSI_TRY(vxsi_connected_create(trimesh, &connected));
    if (vxsi_triangle_count(trimesh)) {
        VXSI_TRY(vxsi_weld(connected, NULL));
        VXSI_TRY(vxsi_pair_edges(connected));
    }
    vxs_trimesh_measures ours = {
        .open_edges = connected->edge_counts[VXSI_OPEN_EDGES],
        .non_manifold_edges = connected->edge_counts[VXSI_NON_MANIFOLD_EDGES],
        .misoriented_edges = connected->edge_counts[VXSI_MISORIENTED_EDGES],
        .degenerate_triangles = connected->degenerate_faces,
        .area = connected->area,
        .volume = connected->volume};
    for (int axis = 0; axis < 3 && vxsi_vertex_count(trimesh); axis++) {
        ours.min[axis] = trimesh->origin[axis] + connected->bounds.min[axis];
        ours.max[axis] = trimesh->origin[axis] + connected->bounds.max[axis];
    }
    return VXSI_STRUCT_OUT(measures, ours);
}
