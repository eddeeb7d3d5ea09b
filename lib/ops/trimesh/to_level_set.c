/* Converts triangles to a level set. The sign comes from the generalised winding number, and the
 * distance from closest-point searches in a BVH, so the mesh may be open or intersect itself.
 *
 * The first device welds the mesh (connect.c), repairs it (repair.c), and builds one BVH over its
 * faces and one over its boundary edges (boundary.c). Every device copies those, and finds the
 * signs (winding.c) and distances (distance.c) of its own leaves. Around leaves where a face may be
 * buried, only the exposed parts of faces count (exposed.c), and holes are capped (caps.c). What
 * the voxels cannot hold is reported (lost.c). No step may depend on how the leaves are shared
 * among devices. */
#include "base/options.h"
#include "field/hops.h"
#include "field/redistance.h"
#include "ops/levelset/cavities.h"
#include "ops/trimesh/repair.h"
#include "ops/trimesh/solid.h"

#include <inttypes.h>
#include <voxspan/statistics.h>

#define ENCLOSES_NOTHING "the mesh encloses nothing; if it is a sheet, give it a thickness="

/* What the caller is warned of. */
typedef struct repairs {
    uint64_t flipped_faces, open_edges;
    vxsi_losses lost;
} repairs;

static vxs_status check_options(const vxs_sdf_options *options)
{
    double thickness = options->thickness.value;
    VXSI_REQUIRE((unsigned)options->fill <= VXS_FILL_WINDING, "unknown fill rule");
    VXSI_REQUIRE(options->radius.value == 0,
                 "a radius is for points and lines; give triangles a thickness");
    VXSI_REQUIRE(options->method == VXS_POINTS_BALLS,
                 "a liquid is made of points, not of triangles");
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

static vxs_status repair(vxsi_connected *connected, vxs_fill fill, vxsi_solid_mesh *solid,
                         repairs *made)
{
    vxsi_repaired repaired = {0};
    VXSI_TRY(vxsi_pair_edges(connected));
    VXSI_TRY(vxsi_repair_mesh(connected, solid->morton, fill, &repaired));
    made->flipped_faces = repaired.misoriented;
    made->open_edges = connected->edge_counts[VXSI_UNBALANCED_EDGES];
    solid->bvh = repaired.bvh;
    solid->contact = repaired.contact;
    solid->rule = fill == VXS_FILL_EVEN_ODD ? VXSI_EVEN_ODD_RULE
                  : repaired.is_signed      ? VXSI_POSITIVE_RULE
                                            : VXSI_NONZERO_RULE;
    solid->is_all_sheets = repaired.is_all_sheets && fill == VXS_FILL_SOLID;
    solid->may_have_sheets = made->open_edges || repaired.had_copies;
    solid->is_union = !solid->may_have_sheets && !repaired.has_cavities &&
                      (fill == VXS_FILL_SOLID || fill == VXS_FILL_OUTSIDE);
    return vxsi_boundary_bvh_create(connected, solid->morton, &solid->boundary);
}

static vxs_status build_bvhs(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                             vxsi_solid_mesh *solid, repairs *made)
{
    VXSI_OWNED(vxsi_connected) connected = NULL;
    VXSI_TRY(vxsi_connected_create(trimesh, &connected));
    VXSI_TRY(place(connected, trimesh->origin, options, solid));
    VXSI_TRY(solid->shift == 0 ? repair(connected, options->fill, solid, made) : VXS_OK);
    /* The table of edges is the largest array, and the BVH needs the room. */
    vxsi_array_replace(&connected->table, &(vxs_array *){NULL});
    return solid->bvh ? VXS_OK : vxsi_connected_bvh(connected, solid->morton, &solid->bvh);
}

/* A buried face lies within a voxel or two of one that shows it, and spoils the band around it. */
static vxs_status measure_exposed(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                                  const vxs_array *doubts, vxsi_exposed_faces *exposed,
                                  vxs_grid *grid)
{
    exposed->measured_hops = (uint32_t)ceil((solid->placing.band + 2) / 8);
    uint32_t most_hops = exposed->measured_hops + (uint32_t)ceil((solid->placing.band + 1) / 8);
    VXSI_TRY(vxsi_count_hops(sides->topology, doubts, most_hops, &exposed->hops));
    if (!exposed->hops) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) faces = NULL;
    VXSI_TRY(
        vxsi_find_exposed_faces(solid, sides, exposed->hops, most_hops, &faces, &exposed->sheets));
    VXSI_TRY(vxsi_bvh_create(faces, solid->morton, &exposed->bvh));
    vxsi_measuring how = {
        .sides = sides, .hops = exposed->hops, .most_hops = exposed->measured_hops};
    VXSI_TRY(vxsi_measure_distances(solid, exposed->bvh, how, grid));
    return vxsi_heal_seams(solid, grid);
}

/* A bent sheet has a winding number of over a half in its hollow, but nowhere near 1. */
static vxs_status require_enclosure(const vxs_grid *sides)
{
    VXSI_TRY(vxsi_activate_all(sides->topology->masks));
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    VXSI_TRY(vxs_grid_statistics(sides, &statistics));
    VXSI_REQUIRE(statistics.min[0] < -0.4, ENCLOSES_NOTHING);
    return VXS_OK;
}

/* Most meshes are closed and have nothing buried, which their distances show. Others need more. */
static vxs_status measure_solid(const vxsi_solid_mesh *solid, vxs_grid **sides,
                                vxsi_exposed_faces *exposed, vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) doubts = NULL;
    VXSI_TRY(vxsi_find_sides(solid, sides));
    VXSI_TRY(solid->is_all_sheets ? require_enclosure(*sides) : VXS_OK);
    VXSI_TRY(solid->boundary ? vxsi_prepare_caps(sides) : VXS_OK);
    VXSI_TRY(solid->boundary ? vxsi_remove_specks(solid->boundary, *sides) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.3));
    vxsi_topology *topology = (*sides)->topology;
    VXSI_TRY(vxsi_placed_grid(&solid->placing, solid->name, topology, grid));
    VXSI_TRY(
        vxsi_array_create_zeroed(topology->devices, topology->leaves, sizeof(uint32_t), &doubts));
    VXSI_TRY(vxsi_measure_distances(solid, solid->bvh,
                                    (vxsi_measuring){.sides = *sides, .doubts = doubts}, *grid));
    return measure_exposed(solid, *sides, doubts, exposed, *grid);
}

static vxs_status convert_solid(const vxsi_solid_mesh *solid, bool fills_cavities,
                                vxsi_exposed_faces *exposed, vxsi_losses *lost, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) sides = NULL;
    VXSI_TRY(measure_solid(solid, &sides, exposed, grid));
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.8));
    bool may_need_caps = solid->boundary || exposed->hops;
    if (!may_need_caps && !fills_cavities) {
        vxsi_grid_replace(&sides, &(vxs_grid *){NULL});
    }
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_band_trim(*grid, true, &leaf_marks));
    VXSI_TRY(vxsi_find_losses(solid, exposed, *grid, lost));
    VXSI_TRY(may_need_caps
                 ? vxsi_cap_holes(solid, sides, solid->boundary ? NULL : exposed->hops, grid)
                 : VXS_OK);
    VXSI_TRY(may_need_caps ? vxsi_band_prune(grid, true) : vxsi_band_drop_leaves(grid, leaf_marks));
    VXSI_TRY(may_need_caps && !lost->walls.places ? vxsi_band_clear_if_consumed(grid) : VXS_OK);
    VXSI_REQUIRE(vxsi_leaf_count((*grid)->topology), ENCLOSES_NOTHING);
    return fills_cavities ? vxsi_fill_solid_cavities(solid, sides, exposed->hops, grid) : VXS_OK;
}

static vxs_status convert_sheet(const vxsi_solid_mesh *solid, bool fills_cavities, vxs_grid **grid)
{
    VXSI_TRY(vxsi_measure_sheet(solid, grid));
    VXSI_TRY(vxsi_band_prune(grid, true));
    return fills_cavities ? vxsi_fill_cavities(grid) : VXS_OK;
}

static vxs_status convert(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                          vxsi_solid_mesh *solid, repairs *made, vxs_grid **grid)
{
    VXSI_TRY(vxsi_progress_report(solid->progress, 0));
    VXSI_TRY(build_bvhs(trimesh, options, solid, made));
    VXSI_TRY(vxsi_progress_report(solid->progress, 0.2));
    bool fills_cavities = options->fill == VXS_FILL_OUTSIDE;
    vxsi_exposed_faces exposed = {0};
    vxs_status status = solid->shift > 0
                            ? convert_sheet(solid, fills_cavities, grid)
                            : convert_solid(solid, fills_cavities, &exposed, &made->lost, grid);
    vxs_array_release(exposed.hops);
    vxs_array_release(exposed.sheets);
    vxsi_bvh_release(exposed.bvh);
    return status ? status : vxsi_progress_report(solid->progress, 1);
}

static void warn_of(const repairs *made, const vxsi_solid_mesh *solid,
                    const vxs_device_mesh *devices)
{
    if (made->flipped_faces) {
        vxsi_warn(devices, "%" PRIu64 " %s turned to agree with the rest", made->flipped_faces,
                  made->flipped_faces == 1 ? "face was" : "faces were");
    }
    if (made->open_edges) {
        vxsi_warn(devices,
                  "the mesh has %" PRIu64
                  " edges that are open, or have a face too many; its holes were capped",
                  made->open_edges);
    }
    if (solid->shift > 0 && solid->shift < 0.5) {
        vxsi_warn(
            devices,
            "a sheet thinner than a voxel passes between them in places; voxel=%g would keep it",
            solid->shift * solid->placing.voxel_size);
    }
    vxsi_warn_of_losses(devices, &made->lost);
}

static vxs_status convert_triangles(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                                    vxs_grid **grid)
{
    VXSI_TRY(check_options(options));
    VXSI_REQUIRE(vxsi_triangle_count(trimesh), "the mesh has no triangles");
    vxsi_solid_mesh solid = {.name = options->name, .progress = &options->progress};
    repairs made = {0};
    vxs_status status = convert(trimesh, options, &solid, &made, grid);
    vxsi_bvh_release(solid.bvh);
    vxsi_boundary_bvh_release(solid.boundary);
    VXSI_TRY(status);
    warn_of(&made, &solid, (*grid)->topology->devices);
    return VXS_OK;
}

/* The struts choose the voxels, since their bounds are those of all the vertices. */
static vxs_status convert_with_struts(const vxs_trimesh *trimesh, vxs_sdf_options options,
                                      vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) struts = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    vxs_sdf_options for_lines = options;
    for_lines.progress = (vxs_progress){0};
    for_lines.fill = VXS_FILL_SOLID;
    for_lines.thickness.value = 0;
    VXSI_TRY(vxs_level_set_from_lines(trimesh, &for_lines, &struts));
    options.voxel_size = vxsi_voxel_of(struts);
    options.resolution = options.radius.value = 0;
    VXSI_TRY(convert_triangles(trimesh, &options, &solid));
    return vxs_level_set_combine(solid, struts, VXS_CSG_UNION, NULL, grid);
}

vxs_status vxs_level_set_from_trimesh(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                                      vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(trimesh);
    uint64_t lines = vxsi_line_count(trimesh);
    if (lines && !vxsi_triangle_count(trimesh)) {
        return vxs_level_set_from_lines(trimesh, options, grid);
    }
    VXSI_OPTIONS(vxs_sdf_options, ours, options);
    if (lines && (ours.radius.value != 0 || trimesh->buffers[VXS_TRIMESH_RADII])) {
        return convert_with_struts(trimesh, ours, grid);
    }
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(convert_triangles(trimesh, &ours, &solid));
    if (lines) {
        vxsi_warn(solid->topology->devices,
                  "lines beside the triangles are left out, since they have no radius: %" PRIu64,
                  lines);
    }
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
