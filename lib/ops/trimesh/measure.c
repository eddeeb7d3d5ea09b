#include "base/options.h"
#include "ops/trimesh/connect.h"

vxs_status vxs_trimesh_measure(const vxs_trimesh *trimesh, vxs_trimesh_measures *measures)
{
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_OWNED(vxsi_connected) connected = NULL;
    VXSI_TRY(vxsi_connected_create(trimesh, &connected));
    if (vxsi_triangle_count(trimesh)) {
        VXSI_TRY(vxsi_weld(connected, NULL));
        VXSI_TRY(vxsi_pair_edges(connected));
    }
    vxs_trimesh_measures ours = {.open_edges = connected->edge_counts[VXSI_OPEN_EDGES],
                                 .non_manifold_edges = connected->edge_counts[VXSI_CROWDED_EDGES],
                                 .misoriented_edges = connected->edge_counts[VXSI_CLASHING_EDGES],
                                 .degenerate_triangles = connected->flat_faces,
                                 .area = connected->area,
                                 .volume = connected->volume};
    for (int axis = 0; axis < 3 && vxsi_vertex_count(trimesh); axis++) {
        ours.min[axis] = trimesh->origin[axis] + connected->bounds.min[axis];
        ours.max[axis] = trimesh->origin[axis] + connected->bounds.max[axis];
    }
    return VXSI_STRUCT_OUT(measures, ours);
}
