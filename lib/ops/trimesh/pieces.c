/* Counts a mesh's pieces and cavities. They are the shells that its repair finds. That works in
 * voxels, which are made as small as is cheap, so that only the finest cracks are closed. */
#include "ops/trimesh/repair.h"

enum { MOST_VOXELS_ACROSS = 8192, SPARE_PIECES = 1 << 16 };

/* The BVH cuts faces into pieces, which should not far outnumber them. */
static double choose_voxel_size(const vxsi_connected *connected)
{
    double pieces = (double)vxsi_array_count(connected->triangles) + SPARE_PIECES;
    double size = sqrt(connected->area / pieces) / VXSI_PIECE_SIDE;
    for (int axis = 0; axis < 3; axis++) {
        double side = connected->bounds.max[axis] - connected->bounds.min[axis];
        size = fmax(size, side / MOST_VOXELS_ACROSS);
    }
    return size;
}

/* For a mesh that has been welded once, to learn its area. */
static vxs_status find_shells(vxsi_connected *connected, vxsi_repaired *found)
{
    vxsi_placing placing = {.voxel_size = choose_voxel_size(connected)};
    vxs_box box;
    for (int axis = 0; axis < 3; axis++) {
        placing.offset[axis] = -connected->bounds.min[axis] / placing.voxel_size;
    }
    vxsi_array_replace(&connected->points, &(vxs_array *){NULL});
    VXSI_TRY(vxsi_placed_box(&placing, &connected->bounds, 1, &box));
    VXSI_TRY(vxsi_weld(connected, &placing));
    if (!(connected->area > 0)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_pair_edges(connected));
    return vxsi_repair_mesh(connected, vxsi_morton_over(box), VXS_FILL_SOLID, found);
}

vxs_status vxs_trimesh_count_pieces(const vxs_trimesh *trimesh, uint64_t *pieces,
                                    uint64_t *cavities)
{
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_REQUIRE_POINTER(pieces);
    VXSI_REQUIRE_POINTER(cavities);
    VXSI_OWNED(vxsi_connected) connected = NULL;
    vxsi_repaired found = {0};
    VXSI_TRY(vxsi_connected_create(trimesh, &connected));
    VXSI_TRY(vxsi_triangle_count(trimesh) ? vxsi_weld(connected, NULL) : VXS_OK);
    vxs_status status = connected->area > 0 ? find_shells(connected, &found) : VXS_OK;
    vxsi_bvh_release(found.bvh);
    *pieces = found.parts;
    *cavities = found.cavities;
    return status;
}
