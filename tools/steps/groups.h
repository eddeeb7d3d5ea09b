/* The tables of steps, and what their steps have in common. */
#ifndef TOOLS_STEPS_GROUPS_H
#define TOOLS_STEPS_GROUPS_H

#include "../common/json.h"
#include "../pipeline/step.h"

#include <voxspan/level_set.h>

extern const step_type file_steps[];
extern const step_type item_steps[];
extern const step_type shape_steps[];
extern const step_type surface_steps[];
extern const step_type particle_steps[];
extern const step_type level_set_steps[];
extern const step_type csg_steps[];
extern const step_type motion_steps[];
extern const step_type arithmetic_steps[];
extern const step_type keep_steps[];
extern const step_type filter_steps[];
extern const step_type operator_steps[];
extern const step_type topology_steps[];
extern const step_type label_steps[];
extern const step_type transform_steps[];
extern const step_type cache_steps[];
extern const step_type report_steps[];
extern const step_type picture_steps[];
extern const step_type layer_steps[];

extern const grid_requirement float_grids;
extern const grid_requirement level_sets;

#define SDF_STEP "--sdf iso=0 inside=below"
#define A_LEVEL_SET "a level set (" SDF_STEP " makes one, and -i FILE class=level-set relabels one)"

#define OFFSET_INSTEAD "--offset moves a surface"

/* If an operation took a level set's class away, says how to get it back, and which step would have
 * kept it. Returns the operation's status. */
vxs_status note_if_class_lost(vxs_status status, const vxs_grid *grid, vxs_grid *const *result,
                              const char *alternative);

extern const key_choice scheme_choices[];

/* clang-format off */
#define SCHEME_KEY \
    {"scheme", "the spatial scheme: fifth-order WENO or first-order upwind", .type = KEY_CHOICE, \
     .choices = scheme_choices, .fallback = "weno5"}
/* clang-format on */

extern const key_choice inside_choices[];

/* clang-format off */
#define INSIDE_KEY \
    {"inside", "the side of iso= that is inside; by default below for a level set, else above", \
     .type = KEY_CHOICE, .choices = inside_choices, .kinds = VXS_HOLDS_GRIDS}
/* clang-format on */

extern const key_choice neighbour_choices[];

/* clang-format off */
#define NEIGHBOURS_KEY \
    {"neighbours", "the neighbours: by faces (6), and edges (18), and corners (26)", .type = KEY_CHOICE, \
     .choices = neighbour_choices, .fallback = "6"}
/* clang-format on */

extern const field_keys mask_keys;

/* clang-format off */
#define MASK_KEYS(summary) \
    {"mask", summary, .shown_as = "FILE", .file = FILE_READ}, \
    {"mask-grid", "the mask's grid, in that file or else in the top item", .type = KEY_SELECTOR, \
     .shown_as = "NAME"}
/* clang-format on */

/* Opens a report's object, with the frame's number in a sequence. */
void start_report(const step *self, json_writer *json);

/* An array named "grids", with what put says of each. */
bool json_grids(json_writer *json, const item *chosen,
                bool (*put)(json_writer *json, const vxs_grid *grid));

/* For a step that has no other key. */
extern const key_spec grid_key_only[];

#define BAND_RANGE (&(const key_range){1, 1024, true})

/* clang-format off */
#define VOXEL_KEY \
    {"voxel", "the voxel size; by default that of the item below", .type = KEY_NUMBER, .range = ABOVE(0)}
#define BAND_KEY \
    {"band", "the narrow band's half-width in voxels", .type = KEY_NUMBER, .range = BAND_RANGE, .fallback = "3"}
/* clang-format on */

/* A key's three lengths in the world, for a step that has voxel=. */
void world_vector(const step *self, const char *name, double vector[3]);

#endif
