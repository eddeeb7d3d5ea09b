#include "ops/meshing/contouring.h"

#include "field/sides.h"

void vxsi_contouring_release(vxsi_contouring *work)
{
    if (work) {
        vxs_array *arrays[] = {work->sides.leaves, work->sides.tiles,    work->cases,
                               work->vertex_ranks, work->triangle_ranks, work->numbers,
                               work->sources,      work->peaks};
        for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
            vxs_array_release(arrays[i]);
        }
        vxs_trimesh_release(work->trimesh);
        vxs_grid_release(work->grid);
        free(work);
    }
}

vxs_status vxsi_slabs_create(const vxsi_contouring *work, size_t size, vxs_array **array)
{
    const vxsi_topology *topology = work->grid->topology;
    return vxsi_array_create(topology->devices, topology->leaves, 8 * size, array);
}

void vxsi_reads_contour(vxsi_launch *launch, vxsi_contour *member, const vxsi_contouring *work,
                        unsigned with)
{
    vxsi_reach reach = vxsi_reads_sides(launch, &member->cubes, work->grid->topology, work->sides);
    member->threshold = work->threshold;
    member->map = work->map;
    member->pitch = work->pitch;
    vxsi_reads(launch, &member->cases, work->cases);
    if (with & VXSI_WITH_VALUES) {
        vxsi_reads_channel(launch, &member->values, work->grid->channels[0], reach);
    }
    if (with & VXSI_WITH_NUMBERS) {
        vxsi_reads_span(launch, &member->numbers, work->numbers, reach.plan);
    }
    if (with & VXSI_WITH_SOURCES) {
        vxsi_reads_span(launch, &member->sources, work->sources, reach.plan);
    }
    if (with & VXSI_WITH_PEAKS) {
        vxsi_reads_span(launch, &member->peaks, work->peaks, reach.plan);
    }
}

void vxsi_writes_vertices(vxsi_launch *launch, vxsi_vertex_run *member, vxs_trimesh *trimesh)
{
    vxs_array *positions = trimesh->buffers[VXS_TRIMESH_POSITIONS];
    vxsi_writes(launch, &member->positions, positions);
    vxsi_writes(launch, &member->normals, trimesh->buffers[VXS_TRIMESH_NORMALS]);
    vxsi_binds_first(launch, &member->first, &positions->shares);
}
