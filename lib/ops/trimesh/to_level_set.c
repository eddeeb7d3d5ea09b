/* Converts triangles to a level set. The sign comes from the generalised winding number, and the
 * distance from closest-point searches in a BVH, so the mesh may be open or intersect itself.
 *
 * The first device welds the mesh (connect.c), orients it (orient.c), and builds one BVH over its
 * faces and one over its boundary edges (boundary.c). Every device copies those, and finds the
 * signs (winding.c) and distances (distance.c) of its own leaves. If the mesh is open, or some
 * faces may be buried in the solid, only the exposed fragments count (fragments.c) and holes are
 * capped (caps.c). No step may depend on how the leaves are shared among devices. */
#include "base/options.h"
#include "field/redistance.h"
#include "ops/levelset/cavities.h"
#include "ops/trimesh/solid.h"

#include <inttypes.h>

/* What the caller is warned of. */
typedef struct repairs {
    uint64_t flipped_faces, open_edges, lost_voxels;
    vxsi_exposed_faces exposed;
} repairs;

static vxs_status check_options(const vxs_sdf_options *options)
{
    double thickness = options->thickness.value;
    VXSI_REQUIRE((unsigned)options->fill <= VXS_FILL_OUTSIDE, "unknown fill rule");
    VXSI_REQUIRE(options->radius.value == 0, "a radius is for points; give triangles a thickness");
    VXSI_REQUIRE(thickness >= 0 && isfinite(thickness),
                 "the thickness must be a positive number, not %g", thickness);
    VXSI_REQUIRE(thickness == 0 || options->fill != VXS_FILL_EVEN_ODD,
                 "a sheet with a thickness has no use for the even-odd fill rule");
    return VXS_OK;
}

/* The two arrays of leaves that are needed at once. Crowded faces share theirs. */
static double estimate_bytes(const vxsi_solid_mesh *solid, const vxsi_bounds *bounds)
{
    double depth = 2 * (solid->placing.band + solid->shift) + 8;
    double box = 1;
    for (int axis = 0; axis < 3; axis++) {
        box *= (bounds->max[axis] - bounds->min[axis]) / solid->placing.voxel_size + depth;
    }
    return VXSI_MIN(solid->area * depth, box) * 2 * sizeof(float);
}

static vxs_status place(vxsi_connected *connected, const double origin[3],
                        const vxs_sdf_options *options, vxsi_solid_mesh *solid)
{
    vxsi_placing *placing = &solid->placing;
    VXSI_TRY(vxsi_place_voxels(options, origin, &connected->bounds, placing));
    solid->shift =
        options->thickness.value / (options->thickness.in_voxels ? 2 : 2 * placing->voxel_size);
    VXSI_TRY(vxsi_weld(connected, placing));
    solid->area = connected->area;
    VXSI_TRY(
        vxsi_require_room(connected->devices, placing, estimate_bytes(solid, &connected->bounds)));
    VXSI_REQUIRE(solid->shift <= VXSI_MAX_BAND_VOXELS / 2.0,
                 "the thickness is %g voxels, and the most is %d", 2 * solid->shift,
                 VXSI_MAX_BAND_VOXELS);
    VXSI_TRY(vxsi_placed_box(placing, &connected->bounds, placing->band + solid->shift + 1,
                             &solid->box));
    solid->morton = vxsi_morton_over(solid->box);
    return VXS_OK;
}

static vxs_status build_bvhs(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                             vxsi_solid_mesh *solid, repairs *made)
{
    VXSI_OWNED(vxs_array) faces = NULL;
    {
        VXSI_OWNED(vxsi_connected) connected = NULL;
        VXSI_TRY(vxsi_connected_create(trimesh, &connected));
        VXSI_TRY(place(connected, trimesh->origin, options, solid));
        if (solid->shift == 0) {
            VXSI_TRY(vxsi_pair_edges(connected));
            VXSI_TRY(vxsi_orient(connected, &made->flipped_faces));
            VXSI_TRY(vxsi_boundary_bvh_create(connected, solid->morton, &solid->boundary));
            /* Voxels alone would miss a cavity whose wall is thinner than they are. */
            VXSI_TRY(options->fill == VXS_FILL_OUTSIDE ? vxsi_orient_shells_outward(connected)
                                                       : VXS_OK);
            made->open_edges = connected->edge_counts[VXSI_UNBALANCED_EDGES];
        }
        VXSI_TRY(vxsi_list_faces(connected, &faces));
    }
    return vxsi_bvh_create(faces, solid->morton, &solid->bvh);
}

/* Most meshes are closed and have nothing buried, which their distances show. Others need more. */
static vxs_status measure_solid(const vxsi_solid_mesh *solid, vxsi_exposed_faces *exposed,
                                vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) sides = NULL;
    bool maybe_buried = true;
    VXSI_TRY(vxsi_find_sides(solid, &sides));
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.3));
    VXSI_TRY(solid->boundary
                 ? VXS_OK
                 : vxsi_measure_distances(solid, solid->bvh, sides, grid, &maybe_buried));
    VXSI_TRY(maybe_buried ? vxsi_find_exposed_faces(solid, exposed) : VXS_OK);
    if (!exposed->dropped && !solid->boundary) {
        return VXS_OK;
    }
    vxs_grid_release(*grid);
    *grid = NULL;
    VXSI_OWNED(vxsi_bvh) exposed_bvh = NULL;
    VXSI_TRY(exposed->dropped ? vxsi_bvh_create(exposed->faces, solid->morton, &exposed_bvh)
                              : VXS_OK);
    VXSI_TRY(vxsi_band_cover_sign_changes(&sides));
    VXSI_TRY(
        vxsi_measure_distances(solid, exposed_bvh ? exposed_bvh : solid->bvh, sides, grid, NULL));
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.5));
    VXSI_TRY(exposed_bvh ? vxsi_heal_seams(solid, *grid) : VXS_OK);
    return vxsi_cap_holes(solid, sides, grid);
}

static vxs_status convert(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                          vxsi_solid_mesh *solid, repairs *made, vxs_grid **grid)
{
    VXSI_TRY(vxsi_progress_report(solid->progress, 0));
    VXSI_TRY(build_bvhs(trimesh, options, solid, made));
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.2));
    bool sheet = solid->shift > 0;
    VXSI_TRY(sheet ? vxsi_measure_sheet(solid, grid) : measure_solid(solid, &made->exposed, grid));
    VXSI_TRY(vxsi_band_prune(grid, true));
    if (options->fill == VXS_FILL_OUTSIDE) {
        VXSI_TRY(sheet ? vxsi_fill_cavities(grid)
                       : vxsi_fill_solid_cavities(solid, &made->exposed, grid));
    }
    VXSI_TRY(vxsi_count_lost_walls(*grid, &made->lost_voxels));
    return vxsi_progress_report(solid->progress, 1);
}

static void warn_of(const repairs *made, const vxs_grid *grid)
{
    const vxs_device_mesh *devices = grid->topology->devices;
    bool empty = !vxsi_leaf_count(grid->topology);
    if (made->flipped_faces) {
        vxsi_warn(devices, "%" PRIu64 " %s turned to agree with the rest", made->flipped_faces,
                  made->flipped_faces == 1 ? "face was" : "faces were");
    }
    if (made->open_edges && !empty) {
        vxsi_warn(devices,
                  "the mesh has %" PRIu64
                  " edges that are open, or have a face too many; its holes were capped",
                  made->open_edges);
    }
    if (made->lost_voxels || made->exposed.sheet_area >= 1 || empty) {
        vxsi_warn(devices,
                  "walls thinner than a voxel were lost%s; use smaller voxels, or give a sheet a "
                  "thickness",
                  empty ? ", and nothing is left" : "");
    }
}

vxs_status vxs_level_set_from_trimesh(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                                      vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(trimesh);
    vxs_sdf_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(check_options(&ours));
    VXSI_REQUIRE(vxsi_triangle_count(trimesh), "the mesh has no triangles");
    vxsi_solid_mesh solid = {
        .name = ours.name, .progress = &ours.progress, .even_odd = ours.fill == VXS_FILL_EVEN_ODD};
    repairs made = {0};
    VXSI_OWNED(vxs_grid) measured = NULL;
    vxs_status status = convert(trimesh, &ours, &solid, &made, &measured);
    vxsi_bvh_release(solid.bvh);
    vxsi_boundary_bvh_release(solid.boundary);
    vxs_array_release(made.exposed.faces);
    VXSI_TRY(status);
    warn_of(&made, measured);
    VXSI_MOVE(*grid, measured);
    return VXS_OK;
}
