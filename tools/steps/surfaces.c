#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../trimeshes/summary.h"

#include <voxspan/surface.h>

static const key_choice fill_choices[] = {
    {.word = "solid", .meaning = VXS_FILL_SOLID},
    {.word = "winding", .meaning = VXS_FILL_WINDING},
    {.word = "evenodd", .meaning = VXS_FILL_EVEN_ODD},
    {.word = "outside", .meaning = VXS_FILL_OUTSIDE},
    {0},
};

const key_choice inside_choices[] = {
    {.word = "below", .meaning = VXS_INSIDE_BELOW},
    {.word = "above", .meaning = VXS_INSIDE_ABOVE},
    {0},
};

static const key_choice point_methods[] = {
    {.word = "balls", .meaning = VXS_POINTS_BALLS},
    {.word = "smooth", .meaning = VXS_POINTS_SMOOTH},
    {0},
};

static const key_spec sdf_keys[] = {
    {"voxel", "the voxel size", .type = KEY_NUMBER, .range = ABOVE(0), .kinds = TRIMESH_KINDS},
    {"resolution", "voxels along the longest side, in place of voxel=", .type = KEY_NUMBER,
     .range = AT_LEAST(1), .kinds = TRIMESH_KINDS},
    BAND_KEY,
    {"fill", "how to decide what is inside a mesh; the default, solid, keeps cavities",
     .type = KEY_CHOICE, .choices = fill_choices, .kinds = VXS_HOLDS_TRIANGLES},
    {"thickness", "treat the mesh as a sheet of this thickness", .type = KEY_LENGTH,
     .range = ABOVE(0), .kinds = VXS_HOLDS_TRIANGLES},
    {"radius", "the radius of the ball around each point, or the strut around each line",
     .type = KEY_LENGTH, .range = ABOVE(0), .kinds = VXS_HOLDS_POINTS | VXS_HOLDS_LINES},
    {"method", "the union of the points' balls, by default, or a liquid's smooth surface",
     .type = KEY_CHOICE, .choices = point_methods, .kinds = VXS_HOLDS_POINTS},
    {"iso", "the value at a volume's surface", .type = KEY_NUMBER, .kinds = VXS_HOLDS_GRIDS},
    INSIDE_KEY,
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static bool check_sdf(const step *self)
{
    /* A thickened sheet can still enclose cavities. */
    bool fills_cavities = step_value(self, "fill")->choice == VXS_FILL_OUTSIDE;
    return check_not_both(self, "voxel", "resolution") &&
           (fills_cavities || check_not_both(self, "fill", "thickness"));
}

static bool check_sdf_kinds(const step *self, uint32_t *kinds)
{
    if (*kinds & VXS_HOLDS_GRIDS) {
        return is_given(self, "iso") ||
               BAD_USAGE("a grid needs iso=, the value at its surface, and keeps its voxels");
    }
    return is_given(self, "voxel") || is_given(self, "resolution") ||
           BAD_USAGE("it needs voxel= or resolution=, the size of the voxels");
}

static bool sdf_from_trimesh(const step *self, const vxs_trimesh *trimesh, vxs_grid **result)
{
    const vxs_sdf_options options = {.struct_size = sizeof options,
                                     .voxel_size = step_number(self, "voxel"),
                                     .resolution = step_number(self, "resolution"),
                                     .band = step_number(self, "band"),
                                     .fill = (vxs_fill)step_value(self, "fill")->choice,
                                     .thickness = step_value(self, "thickness")->length,
                                     .radius = step_value(self, "radius")->length,
                                     .method = (vxs_point_method)step_value(self, "method")->choice,
                                     .progress = cancellable_progress()};
    vxs_trimesh_info info = describe_trimesh(trimesh);
    if (info.vertex_count && !info.triangle_count && !info.has_radii && !is_given(self, "radius")) {
        return BAD_USAGE("it needs radius=, since the %s have none of their own",
                         info.line_count ? "lines" : "points");
    }
    if (!info.line_count &&
        (is_given(self, "radius") || trimesh_kinds(trimesh) == VXS_HOLDS_POINTS)) {
        return succeeded(vxs_level_set_from_points(trimesh, &options, result));
    }
    return succeeded(vxs_level_set_from_trimesh(trimesh, &options, result));
}

static vxs_status sdf_from_volume(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    const vxs_iso_options options = {.struct_size = sizeof options,
                                     .iso = step_number(self, "iso"),
                                     .inside = (vxs_inside)step_value(self, "inside")->choice,
                                     .edge = step_edge(self),
                                     .band = step_number(self, "band"),
                                     .progress = cancellable_progress()};
    return vxs_level_set_from_volume(grid, &options, result);
}

static bool has_iso_surface(const step *self, const vxs_grid_desc *desc)
{
    return is_given(self, "iso") ? is_float_or_scan(desc) : desc->grid_class == VXS_CLASS_LEVEL_SET;
}

static const grid_requirement volumes = {"a float grid (--cast float makes one)", .is_float = true,
                                         .channels = 1};

static const grid_requirement surfaces = {
    "a level set, or with iso= any float grid (--cast float makes one)", .channels = 1,
    .is_met = has_iso_surface};

static const key_spec mesh_keys[] = {
    {"iso", "the value at the surface; only a level set has a default, 0", .type = KEY_NUMBER},
    INSIDE_KEY,
    EDGE_KEY,
    {"sharp", "whether to keep edges and corners", .type = KEY_YES_NO, .fallback = "no"},
    {"normals", "whether to compute vertex normals", .type = KEY_YES_NO, .fallback = "no"},
    {"tolerance", "use as few triangles as stay within this of the full mesh", .type = KEY_LENGTH,
     .range = ABOVE(0)},
    {"triangles", "use at most this many triangles", .type = KEY_INTEGER, .range = BETWEEN(4, 1e9)},
    {"attributes", "the grids to sample at the vertices, such as a colour and a velocity",
     .type = KEY_SELECTOR},
    GRID_KEY,
    {0},
};

static bool find_sampled(const step *self, item *sampled)
{
    const item *top = self->top;
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        candidates[i] = (candidate){describe_grid(top->grids[i]).name, true};
    }
    selection chosen = {0};
    bool ok = select_candidates(step_value(self, "attributes")->text, candidates, top->count,
                                "a grid", &chosen);
    item_append_chosen(sampled, top, &chosen);
    free(chosen.positions);
    free(candidates);
    return ok;
}

static bool mesh_grid(const step *self, const vxs_grid *grid, const item *sampled,
                      vxs_trimesh **result)
{
    double error = 0;
    const vxs_meshing_options options = {.struct_size = sizeof options,
                                         .iso = step_number(self, "iso"),
                                         .inside = (vxs_inside)step_value(self, "inside")->choice,
                                         .edge = step_edge(self),
                                         .sharp = step_value(self, "sharp")->choice,
                                         .normals = step_value(self, "normals")->choice,
                                         .tolerance = step_value(self, "tolerance")->length,
                                         .triangles =
                                             (uint64_t)step_value(self, "triangles")->integer,
                                         .error = &error,
                                         .attribute_count = sampled->count,
                                         .attributes = (const vxs_grid *const *)sampled->grids,
                                         .progress = cancellable_progress()};
    if (!succeeded_on(grid, vxs_grid_to_trimesh(grid, &options, result))) {
        return false;
    }
    if (options.triangles && error > 0) {
        print_message(MESSAGE_NOTE, "the mesh is within %.3g of the full one",
                      error * 1.005); /* rounded up */
    }
    return true;
}

static bool mesh_grids(const step *self, const item *chosen, item *result)
{
    if (chosen->count > 1 && is_given(self, "triangles")) {
        print_message(MESSAGE_ERROR,
                      "triangles= is for one surface, but there are %zu grids; grid= picks",
                      chosen->count);
        return false;
    }
    if (chosen->count > 1 && !is_given(self, "grid")) {
        print_message(MESSAGE_WARNING, "the surfaces of %zu grids go into one mesh; grid= picks",
                      chosen->count);
    }
    vxs_trimesh **parts = allocate(chosen->count, sizeof(vxs_trimesh *));
    item sampled = {0};
    bool ok = !is_given(self, "attributes") || find_sampled(self, &sampled);
    for (size_t i = 0; ok && i < chosen->count; i++) {
        ok = mesh_grid(self, chosen->grids[i], &sampled, &parts[i]);
    }
    ok = ok && succeeded(vxs_trimesh_join((const vxs_trimesh *const *)parts, chosen->count,
                                          CANCELLABLE(vxs_join_options), &result->trimesh));
    item_clear(&sampled);
    for (size_t i = 0; i < chosen->count; i++) {
        vxs_trimesh_release(parts[i]);
    }
    free(parts);
    return ok;
}

const step_type surface_steps[] = {
    {"--sdf", "a level set from triangles, lines, points or a volume", sdf_keys, check_sdf,
     .takes = ANY_KIND, .gives = VXS_HOLDS_GRIDS, .check_kinds = check_sdf_kinds,
     .on_grid = sdf_from_volume, .from_trimesh = sdf_from_trimesh, .requirement = &volumes,
     .cost = COST_HEAVY},
    {"--mesh", "a closed mesh from a level set or any iso-surface", mesh_keys,
     .gives = VXS_HOLDS_TRIANGLES, .on_item = mesh_grids, .requirement = &surfaces,
     .samples_key = "attributes"},
    {0},
};
