#include "shown_grid.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../trimeshes/summary.h"
#include "thickness.h"

#include <string.h>
#include <strings.h>
#include <voxspan/surface.h>

/* What simulators call the grids of a fire, the likeliest first. */
static const char *const temperature_names[] = {"temperature", "flame", "flames", "heat"};

/* A framed object spans about this share of the picture, so that a voxel is about a pixel. */
static const double voxels_per_pixel = 0.7;
static const double least_resolution = 64, most_resolution = 1024;

/* The thinnest sheet and the smallest ball that voxels show without gaps. */
static const vxs_length thin = {2, .in_voxels = true};

typedef enum priority {
    PRIORITY_VECTOR,
    PRIORITY_TEMPERATURE,
    PRIORITY_SCALAR,
    PRIORITY_FOG,
    PRIORITY_DENSITY,
    PRIORITY_LEVEL_SET
} priority;

static bool is_scalar_named(const vxs_grid *grid, const char *name)
{
    vxs_grid_desc desc = describe_grid(grid);
    return desc.channels == 1 && strcasecmp(desc.name, name) == 0;
}

static priority priority_of(const vxs_grid *grid)
{
    vxs_grid_desc desc = describe_grid(grid);
    if (desc.channels > 1) {
        return PRIORITY_VECTOR;
    }
    if (desc.grid_class == VXS_CLASS_LEVEL_SET) {
        return PRIORITY_LEVEL_SET;
    }
    for (size_t i = 0; i < COUNT_OF(temperature_names); i++) {
        if (is_scalar_named(grid, temperature_names[i])) {
            return PRIORITY_TEMPERATURE;
        }
    }
    if (is_scalar_named(grid, "density")) {
        return PRIORITY_DENSITY;
    }
    return desc.grid_class == VXS_CLASS_FOG ? PRIORITY_FOG : PRIORITY_SCALAR;
}

static void note_hidden_grid(const char *shown, const char *other)
{
    if (strcmp(shown, other) == 0) {
        print_message(MESSAGE_NOTE, "showing one of the grids named '%s'; grid=@POSITION picks",
                      shown);
    } else {
        print_message(MESSAGE_NOTE, "showing grid '%s', and not '%s'; grid= picks", shown, other);
    }
}

/* Only a grid that the user may have expected to see gets a note, such as a second level set. */
static void note_hidden_grids(const item *chosen, size_t shown)
{
    priority best = priority_of(chosen->grids[shown]);
    for (size_t i = 0; i < chosen->count; i++) {
        priority other = priority_of(chosen->grids[i]);
        if (i != shown && (other == best || other == PRIORITY_DENSITY)) {
            note_hidden_grid(describe_grid(chosen->grids[shown]).name,
                             describe_grid(chosen->grids[i]).name);
            return;
        }
    }
}

static vxs_grid *pick_grid(const item *chosen)
{
    size_t best = 0;
    for (size_t i = 1; i < chosen->count; i++) {
        if (priority_of(chosen->grids[i]) > priority_of(chosen->grids[best])) {
            best = i;
        }
    }
    note_hidden_grids(chosen, best);
    return chosen->grids[best];
}

/* An open mesh is shown as the sheet that it is, where a solid would cap its holes. */
static bool convert_trimesh(const step *self, const vxs_trimesh *trimesh, double resolution,
                            vxs_grid **shown)
{
    vxs_sdf_options options = {.struct_size = sizeof options,
                               .resolution = resolution,
                               .radius = step_value(self, "radius")->length,
                               .progress = cancellable_progress()};
    vxs_trimesh_info info = describe_trimesh(trimesh);
    bool are_points = !info.line_count &&
                      (is_given(self, "radius") || trimesh_kinds(trimesh) == VXS_HOLDS_POINTS);
    if ((are_points || info.line_count) && !is_given(self, "radius") && !info.has_radii) {
        options.radius = thin;
    }
    if (are_points) {
        return succeeded(vxs_level_set_from_points(trimesh, &options, shown));
    }
    vxs_trimesh_measures statistics;
    if (!measure_trimesh(trimesh, &statistics)) {
        return false;
    }
    if (statistics.open_edges) {
        options.thickness = thin;
    }
    return succeeded(vxs_level_set_from_trimesh(trimesh, &options, shown));
}

double picture_resolution(const step *self, double pixels)
{
    return is_given(self, "resolution")
               ? step_number(self, "resolution")
               : fmin(fmax(round(pixels * voxels_per_pixel), least_resolution), most_resolution);
}

bool make_shown_grid(const step *self, const item *chosen, double resolution, vxs_grid **shown)
{
    *shown = chosen->trimesh ? NULL : vxs_grid_retain(pick_grid(chosen));
    return *shown || convert_trimesh(self, chosen->trimesh, resolution, shown);
}

/* The one grid of the top item that a key names. */
static bool select_one(const step *self, const char *key, bool only_scalars, const vxs_grid **grid)
{
    const char *selector = step_value(self, key)->text;
    const item *top = self->top;
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        vxs_grid_desc desc = describe_grid(top->grids[i]);
        candidates[i] = (candidate){desc.name, desc.channels == 1 || !only_scalars};
    }
    selection named = {0};
    bool ok = select_candidates(selector, candidates, top->count, "a scalar grid", &named) &&
              (named.count == 1 || FAIL("%s=%s names %zu grids; pick one, as with @%zu", key,
                                        selector, named.count, named.positions[0]));
    *grid = ok ? top->grids[named.positions[0]] : NULL;
    free(named.positions);
    free(candidates);
    return ok;
}

bool find_temperature(const step *self, const item *chosen, const vxs_grid *shown,
                      const vxs_grid **temperature)
{
    *temperature = NULL;
    if (is_given(self, "temperature")) {
        return select_one(self, "temperature", true, temperature);
    }
    for (size_t name = 0; name < COUNT_OF(temperature_names); name++) {
        for (size_t i = 0; !*temperature && i < chosen->count; i++) {
            if (chosen->grids[i] != shown &&
                is_scalar_named(chosen->grids[i], temperature_names[name])) {
                *temperature = chosen->grids[i];
            }
        }
    }
    return true;
}

bool find_coloring(const step *self, const item *chosen, const vxs_grid *shown,
                   const vxs_grid **coloring)
{
    *coloring = NULL;
    if (is_given(self, "color-by")) {
        return select_one(self, "color-by", false, coloring);
    }
    char *own = thickness_name_of(shown);
    for (size_t i = 0; i < chosen->count && !is_given(self, "color"); i++) {
        const vxs_grid *grid = chosen->grids[i];
        if (grid != shown &&
            (is_scalar_named(grid, own) || (!*coloring && is_scalar_named(grid, THICKNESS_NAME)))) {
            *coloring = grid;
        }
    }
    free(own);
    return true;
}
