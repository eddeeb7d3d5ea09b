/* Steps. A row in a table under steps/ gives one its parsing, checks and help. */
#ifndef TOOLS_PIPELINE_STEP_H
#define TOOLS_PIPELINE_STEP_H

#include "../common/arguments.h"
#include "../grids/input.h"
#include "item.h"

typedef struct step_type step_type;
typedef struct early_input early_input;
typedef struct frame_run frame_run;

/* One step of a command line. */
typedef struct step {
    const step_type *type;
    arguments arguments;
    vxs_device_mesh *device_mesh; /* NULL until the step runs */
    vxs_grid *field; /* for on_grid and its requirement: what the type's field keys name, or NULL */
    const vxs_grid *given_field; /* if not NULL, it is that field, whatever the keys name */
    const item *top; /* while report or on_item runs on grids: all of them, chosen or not */
    frame_run *run;  /* under --frames, once the step may run; else NULL */
    int64_t frame;
    const void *prepared; /* for on_grid and its requirement: what the type's edit made for them */
    early_input *early;   /* what was read for the step while the devices started, or NULL */
} step;

typedef struct step_list {
    step *steps;
    size_t count;
} step_list;

/* Which of an item's grids a step picks. Whether it can then work on one is the library's to say.
 */
typedef struct grid_requirement {
    const char *description; /* completes "grid 'x' is not ..." */
    bool is_float;           /* or a scan of any numbers */
    bool is_level_set;
    uint32_t channels;                                           /* 0: any number */
    bool (*is_met)(const step *self, const vxs_grid_desc *desc); /* optional: any other test */
} grid_requirement;

/* The two keys that name a step's second grid, such as a mask or a velocity. */
typedef struct field_keys {
    const char *file;    /* the key that names a file */
    const char *grid;    /* the key that picks from that file, or else from the top item */
    const char *builtin; /* optional: a value of the first that is not a file */
    bool may_be_vector;
    bool (*check)(const step *self); /* optional: sees the step with its field */
} field_keys;

/* How a step's work grows, for the choice between CPU and GPU. Its reach, r, is its largest length
 * in voxels, or count, such as a radius or its iterations. */
typedef enum step_cost {
    COST_PASSES, /* r + 1 passes over the voxels */
    COST_NONE,   /* nothing that a GPU would speed up */
    COST_BOX,    /* each voxel reads the whole box of radius r around it */
    COST_VOLUME, /* tiles become voxels, so a solid's interior counts from here on */
    COST_HEAVY   /* slow even on a small input */
} step_cost;

/* Replaces the top items by copies of some of them, which are counted from the lowest. */
typedef struct reordering {
    size_t inputs, outputs;
    size_t sources[2];
} reordering;

/* Set exactly one of the members from create to on_pair. That says what happens to the stack. Only
 * --frames, which never runs, has none. */
struct step_type {
    const char *name;
    const char *summary;
    const key_spec *keys;
    /* Optional: checks what the keys' own types and ranges cannot, before any work starts. */
    bool (*check)(const step *self);

    uint32_t takes; /* the kinds of item that it acts on, as VXS_HOLDS_ bits; 0: grids */
    uint32_t gives; /* 0: the kind that it took */
    /* Optional: narrows the kinds that the item may have, or fails as bad usage. It is called
     * before any work starts, and again when the item is known. */
    bool (*check_kinds)(const step *self, uint32_t *kinds);

    /* Pushes an item of one grid. Without voxel=, it is given that of the item below. */
    vxs_status (*create)(const step *self, vxs_grid **result);
    /* Pushes any item, from the file that its positional value names. It may run on another thread.
     */
    bool (*load)(const step *self, item *result);
    /* Replaces each suitable grid of the top item, or those of grid=, and keeps the rest. */
    vxs_status (*on_grid)(const step *self, const vxs_grid *grid, vxs_grid **result);
    /* Changes the top item as it sees fit. The type may also have an on_grid, for
     * replace_each_grid. */
    bool (*edit)(const step *self, item *top);
    /* Replaces the top item, given its suitable grids or those of the step's selector. */
    bool (*on_item)(const step *self, const item *chosen, item *result);
    /* Sees the same grids, or the item's trimesh, and leaves the stack as it is. */
    bool (*report)(const step *self, const item *chosen);
    /* Replaces the top two items or, with all=yes, all of them. */
    bool (*combine)(const step *self, const item *items, size_t count, item *result);
    const reordering *reorders;
    /* As on_grid for the item below the top, with each grid's partner from the top one, which goes.
     */
    vxs_status (*on_pair)(const step *self, const vxs_grid *a, const vxs_grid *b,
                          vxs_grid **result);
    /* With on_pair, for a step that has all=yes: each grid of the lowest item, and then its partner
     * from every other. */
    vxs_status (*on_all)(const step *self, const vxs_grid *const *grids, size_t count,
                         vxs_grid **result);

    /* For on_grid, if the step also takes triangles or points: replaces those by one grid. */
    bool (*from_trimesh)(const step *self, const vxs_trimesh *trimesh, vxs_grid **result);
    /* Or by other triangles or points. This one needs no on_grid if the step takes no grids. */
    vxs_status (*on_trimesh)(const step *self, const vxs_trimesh *trimesh, vxs_trimesh **result);

    const grid_requirement *requirement;         /* NULL: any grid */
    const grid_requirement *partner_requirement; /* for on_pair */
    const char *samples_key; /* optional: a selector of grids that the step only samples */
    const field_keys *field; /* optional, for on_grid */

    /* Whether it acts on an item's grids and clouds alike: its report, on_item or combine sees
     * both, or its on_trimesh gets each cloud. Other steps get one or the other; see clouds.h. */
    bool takes_clouds;

    step_cost cost;
    double (*reach)(const step *self); /* optional: a reach that no single key shows */
    const char *free_keys; /* optional: lengths and counts that add no work, between spaces */

    const char *example; /* optional: arguments of `voxspan run` that read no file */
};

/* The key with which a step on one item picks its grids. */
/* clang-format off */
#define GRID_KEY {"grid", "the grids to act on", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS}
/* clang-format on */

extern const key_choice edge_choices[];

/* The key of a step that knows the rule for scans. */
/* clang-format off */
#define EDGE_KEY \
    {"edge", "what lies beyond a scan's box; background takes it as sparse smoke", \
     .type = KEY_CHOICE, .choices = edge_choices, .kinds = VXS_HOLDS_GRIDS}
/* clang-format on */

/* Whether the library's operations on floats take such a grid. */
bool is_float_or_scan(const vxs_grid_desc *desc);

/* A table of steps, which ends with a NULL name. */
typedef struct step_group {
    const char *title;
    const step_type *steps;
} step_group;

/* Ends with a NULL title. */
extern const step_group step_groups[];

/* NULL if there is none. */
const step_type *find_step_type(const char *name);
void offer_steps(suggestion *closest);

/* Sets up a step of a known name, with its positional value if it has one. */
bool step_begin(step *self, const char *name, const char *positional);

static inline const key_value *step_value(const step *self, const char *name)
{
    return argument(&self->arguments, name);
}

static inline bool is_given(const step *self, const char *name)
{
    return step_value(self, name)->given;
}

/* Of a step with a FILE. The format is NULL unless it was given. */
static inline const char *step_path(const step *self)
{
    return step_value(self, "FILE")->text;
}

static inline const char *step_format(const step *self)
{
    return find_key(self->type->keys, "format") ? step_value(self, "format")->text : NULL;
}

/* Its names from streams.h, which last until the end of the block. */
#define INPUT_NAME(self) input_name(step_path(self), step_format(self), &(name_buffer){""})
#define OUTPUT_NAME(self) output_name(step_path(self), step_format(self), &(name_buffer){""})

/* Fails as bad usage if both keys are given. */
bool check_not_both(const step *self, const char *first, const char *second);

static inline double step_number(const step *self, const char *name)
{
    return step_value(self, name)->length.value;
}

static inline vxs_edge step_edge(const step *self)
{
    return (vxs_edge)step_value(self, "edge")->choice;
}

/* What on_grid does to an item. */
bool replace_each_grid(const step *self, item *top);

/* As succeeded, and the message names the grid. */
bool succeeded_on(const vxs_grid *grid, vxs_status status);

/* Whether it is a shape without voxel=. */
bool inherits_voxel(const step *self);

/* The same step with that voxel size, if it inherits one. */
step with_voxel(const step *self, double voxel);

/* How many items a step needs on a stack of that depth, and how many it leaves in their place. */
size_t step_inputs(const step *self, size_t depth);
size_t step_outputs(const step *self);

/* The value of grid=, or of a positional selector; or NULL. */
const char *selector_of(const step *self);

/* As step_run, for items without clouds. */
bool step_run_plain(const step *self, item *items, size_t count);

/* Runs a step on the items that it needs, and leaves its outputs from the first one's place on. */
bool step_run(const step *self, item *items, size_t count);

#endif
