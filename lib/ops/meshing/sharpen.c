/* Keeps sharp edges and corners, by rewriting the plain mesh in the manner of extended marching
 * cubes.
 *
 * Crossings beside a crease are moved onto their faces' planes (planes.c). The loops in their cubes
 * are listed as pieces. One that runs over two or three faces becomes a fan around an apex, where
 * their planes intersect, unless the values there rule that point out. Where a crease passes
 * between two fans, their common edge is flipped to join the apexes. The apexes slide along the
 * crease until they are in order and each sees its loop from within, so that no triangle folds.
 *
 * Plain triangles stay in their cubes, and never cross. A fan may leave its cube, so it is tested
 * against every triangle in the cubes that it reaches, as the floats will hold them. A fan that
 * cannot be proved apart from them gives its apex up, and is a plain loop again. That changes its
 * neighbours, so rounds of tests go on until one finds no fault. A round reads only what the last
 * one left, so neither the order of threads nor the division among devices can show. */
#include "device/collective.h"
#include "device/ghosts.h"
#include "ops/meshing/meshing.h"
#include "ops/meshing/sharpen_kernels.h"

static void reads_pieces(vxsi_launch *launch, vxsi_span *member, const vxs_array *array,
                         const vxsi_contouring *work)
{
    vxsi_reads_span(launch, member, array, work->piece_ghosts);
}

static vxs_status create_marks(const vxsi_contouring *work, vxs_array **marks)
{
    const vxsi_topology *topology = work->grid->topology;
    return vxsi_array_create_zeroed(topology->devices, topology->leaves, sizeof(vxs_mask), marks);
}

static void reads_marks(vxsi_launch *launch, vxsi_span *member, const vxs_array *marks,
                        const vxsi_contouring *work)
{
    vxsi_reads_span(launch, member, marks,
                    vxsi_reach_neighbours(launch, work->grid->topology).plan);
}

static vxs_status count_pieces(vxsi_contouring *work, vxs_array **counts)
{
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_pieces), &work->slab_pieces));
    vxsi_count_pieces_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(count_pieces, &args, work);
    VXSI_TRY(vxsi_array_create(launch.devices, launch.items, sizeof(uint64_t), counts));
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_PLANES);
    vxsi_writes(&launch, &args.slabs, work->slab_pieces);
    vxsi_writes(&launch, &args.counts, *counts);
    return vxsi_run(&launch);
}

static vxs_status list_pieces(vxsi_contouring *work)
{
    VXSI_OWNED(vxs_array) offsets = NULL;
    VXSI_FREED vxsi_share_table *totals = NULL;
    VXSI_TRY(count_pieces(work, &offsets));
    VXSI_TRY(vxsi_prefix_sum(offsets, &totals));
    vxsi_shares shares = vxsi_shares_of(totals);
    if (!vxsi_shares_total(&shares)) {
        return VXS_OK;
    }
    if (vxsi_shares_total(&shares) > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the surface has too many creases for one mesh");
    }
    VXSI_TRY(vxsi_array_create(offsets->devices, shares, sizeof(vxsi_loop_piece), &work->pieces));
    vxsi_list_loops_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(list_loops, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, 0);
    vxsi_reads(&launch, &args.offsets, offsets);
    vxsi_binds_first(&launch, &args.first, &work->pieces->shares);
    vxsi_writes(&launch, &args.slabs, work->slab_pieces);
    vxsi_writes(&launch, &args.pieces, work->pieces);
    return vxsi_run(&launch);
}

static vxs_status plan_ghosts(vxsi_contouring *work)
{
    vxs_device_mesh *devices = work->pieces->devices;
    if (devices->all_peers) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_ghost_plan_begin(devices, &work->pieces->shares, &work->piece_ghosts));
    vxsi_request_pieces_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_pieces, &args, work->grid->topology);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_PIECES);
    vxsi_reads_span(&launch, &args.requests.leaves, work->pieces, NULL);
    vxsi_writes(&launch, &args.requests.map, work->piece_ghosts->map);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_ghost_plan_finish(work->piece_ghosts, &work->pieces->shares);
}

static vxs_status fit_pieces(vxsi_contouring *work)
{
    VXSI_OWNED(vxs_array) creased = NULL;
    VXSI_TRY(create_marks(work, &creased));
    vxsi_fit_pieces_args fit = {0};
    vxsi_launch fitting = VXSI_ARRAY_LAUNCH(fit_pieces, &fit, work->pieces);
    vxsi_reads_contour(&fitting, &fit.contour, work,
                       VXSI_WITH_VALUES | VXSI_WITH_PLANES | VXSI_WITH_PIECES);
    vxsi_writes(&fitting, &fit.pieces, work->pieces);
    vxsi_writes(&fitting, &fit.creased, creased);
    VXSI_TRY(vxsi_run(&fitting));

    vxsi_confirm_planes_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(confirm_planes, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, 0);
    reads_marks(&launch, &args.creased, creased, work);
    vxsi_writes(&launch, &args.planes, work->planes);
    return vxsi_run(&launch);
}

static vxs_status place_apexes(vxsi_contouring *work)
{
    vxsi_place_apexes_args args = {.map = work->map};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(place_apexes, &args, work->pieces);
    VXSI_TRY(vxsi_array_create(launch.devices, launch.items, sizeof(vxsi_apex), &work->apexes));
    reads_pieces(&launch, &args.pieces, work->pieces, work);
    vxsi_binds_first(&launch, &args.first, &work->pieces->shares);
    vxsi_writes(&launch, &args.apexes, work->apexes);
    return vxsi_run(&launch);
}

static vxs_status join_apexes(vxsi_contouring *work, uint64_t round, vxs_array **news)
{
    VXSI_TRY(create_marks(work, news));
    vxsi_join_apexes_args args = {.margin = work->map.margin, .round = round};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(join_apexes, &args, work->pieces);
    reads_pieces(&launch, &args.pieces, work->pieces, work);
    reads_pieces(&launch, &args.apexes, work->apexes, work);
    vxsi_binds_first(&launch, &args.first, &work->pieces->shares);
    vxsi_writes(&launch, &args.fans, work->fans);
    vxsi_writes(&launch, &args.news, *news);
    return vxsi_run(&launch);
}

static vxs_status test_fans(const vxsi_contouring *work, uint64_t round, const vxs_array *news,
                            vxs_array *faults, uint64_t *count)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(faults->devices, 1, 0, &reduction));
    vxsi_test_fans_args args = {.round = round};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(test_fans, &args, work->pieces);
    vxsi_reads_contour(&launch, &args.contour, work,
                       VXSI_WITH_VALUES | VXSI_WITH_PLANES | VXSI_WITH_PIECES);
    reads_pieces(&launch, &args.pieces, work->pieces, work);
    reads_pieces(&launch, &args.fans, work->fans, work);
    vxsi_binds_first(&launch, &args.first, &work->pieces->shares);
    reads_marks(&launch, &args.news, news, work);
    vxsi_writes(&launch, &args.faults, faults);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, count);
}

/* Every round but the last takes an apex away, so they end. */
static vxs_status retreat(vxsi_contouring *work)
{
    vxs_device_mesh *devices = work->pieces->devices;
    VXSI_OWNED(vxs_array) faults = NULL;
    VXSI_TRY(vxsi_array_create(devices, work->pieces->shares, sizeof(uint32_t), &faults));
    VXSI_TRY(vxsi_array_create(devices, work->pieces->shares, sizeof(vxsi_fan), &work->fans));
    for (uint64_t round = 0;; round++) {
        uint64_t count = 0;
        VXSI_OWNED(vxs_array) news = NULL;
        VXSI_TRY(join_apexes(work, round, &news));
        VXSI_TRY(test_fans(work, round, news, faults, &count));
        if (!count) {
            return VXS_OK;
        }
        vxsi_give_up_apexes_args args = {0};
        vxsi_launch launch = VXSI_ARRAY_LAUNCH(give_up_apexes, &args, faults);
        vxsi_reads(&launch, &args.faults, faults);
        vxsi_writes(&launch, &args.apexes, work->apexes);
        VXSI_TRY(vxsi_run(&launch));
    }
}

static vxs_status count_fans(vxsi_contouring *work)
{
    vxsi_count_fans_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(count_fans, &args, work);
    vxsi_reads(&launch, &args.slabs, work->slab_pieces);
    vxsi_reads(&launch, &args.fans, work->fans);
    vxsi_binds_first(&launch, &args.first, &work->pieces->shares);
    vxsi_writes(&launch, &args.vertex_counts, work->vertex_offsets);
    vxsi_writes(&launch, &args.triangle_counts, work->triangle_offsets);
    return vxsi_run(&launch);
}

vxs_status vxsi_contour_find_features(vxsi_contouring *work)
{
    VXSI_TRY(list_pieces(work));
    if (!work->pieces) {
        return VXS_OK;
    }
    VXSI_TRY(plan_ghosts(work));
    VXSI_TRY(fit_pieces(work));
    VXSI_TRY(place_apexes(work));
    VXSI_TRY(retreat(work));
    return count_fans(work);
}

vxs_status vxsi_contour_sharpen(vxsi_contouring *work)
{
    unsigned with = VXSI_WITH_NUMBERS | VXSI_WITH_PIECES;
    vxsi_place_sharp_vertices_args move = {0};
    vxsi_launch moving = VXSI_SLAB_LAUNCH(place_sharp_vertices, &move, work);
    vxsi_reads_contour(&moving, &move.contour, work, with | VXSI_WITH_VALUES | VXSI_WITH_PLANES);
    vxsi_reads(&moving, &move.pieces, work->pieces);
    vxsi_writes(&moving, &move.apexes, work->apexes);
    vxsi_binds_first(&moving, &move.first, &work->pieces->shares);
    vxsi_writes_vertices(&moving, &move.vertices, work->trimesh);
    VXSI_TRY(vxsi_run(&moving));

    vxsi_write_fans_args fans = {0};
    vxsi_launch writing = VXSI_SLAB_LAUNCH(write_fans, &fans, work);
    vxsi_reads_contour(&writing, &fans.contour, work, with);
    vxsi_reads(&writing, &fans.pieces, work->pieces);
    vxsi_reads(&writing, &fans.fans, work->fans);
    reads_pieces(&writing, &fans.apexes, work->apexes, work);
    vxsi_binds_first(&writing, &fans.first, &work->pieces->shares);
    vxsi_reads(&writing, &fans.offsets, work->triangle_offsets);
    vxsi_writes(&writing, &fans.triangles, work->trimesh->buffers[VXS_TRIMESH_TRIANGLES]);
    return vxsi_run(&writing);
}
