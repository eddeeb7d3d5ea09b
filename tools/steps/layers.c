#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"
#include "../pipeline/sequence.h"
#include "output.h"

#include <inttypes.h>
#include <voxspan/layers.h>

/* In micrometres. */
static const key_choice unit_choices[] = {
    {.word = "mm", .meaning = 1000},  {.word = "um", .meaning = 1},
    {.word = "cm", .meaning = 10000}, {.word = "m", .meaning = 1000000},
    {.word = "in", .meaning = 25400}, {0},
};

static const key_spec layers_keys[] = {
    {"FILE", "the .png or .svg files to write, with #### for the layer's number",
     .positional = true, .file = FILE_WRITTEN, .is_numbered = true},
    {"step", "the thickness of a layer", .type = KEY_LENGTH, .range = ABOVE(0), .required = true},
    {"pixel", "the printer's pixel size", .type = KEY_LENGTH_PAIR, .range = ABOVE(0),
     .fallback = "1vx"},
    {"size", "the plate in pixels; by default just enough", .type = KEY_PIXELS,
     .range = BETWEEN(1, VXS_MAX_LAYER_SIDE)},
    {"base", "the middle of the plate, in the world; by default under the solid's middle",
     .type = KEY_VECTOR},
    {"unit", "the world's unit, for the sizes that the files state", .type = KEY_CHOICE,
     .choices = unit_choices, .fallback = "mm"},
    {"sharp", "whether to keep edges and corners", .type = KEY_YES_NO, .fallback = "yes"},
    GRID_KEY,
    {0},
};

static vxs_layers_options layers_options(const step *self)
{
    const vxs_length *pixel = step_value(self, "pixel")->vector;
    const vxs_length *size = step_value(self, "size")->vector;
    vxs_layers_options options = {.struct_size = sizeof options,
                                  .progress = cancellable_progress(),
                                  .step = step_value(self, "step")->length,
                                  .pixel = {pixel[0], pixel[1]},
                                  .width = (uint32_t)size[0].value,
                                  .height = (uint32_t)size[1].value,
                                  .has_base = is_given(self, "base"),
                                  .plain = !step_value(self, "sharp")->choice,
                                  .unit = step_value(self, "unit")->choice / 1000.0};
    key_numbers(step_value(self, "base"), options.base);
    return options;
}

static bool check_layers(const step *self)
{
    const vxs_layers_options options = layers_options(self);
    return (vxs_layers_check(step_path(self), &options) == VXS_OK ||
            BAD_USAGE("%s", vxs_last_error())) &&
           check_destination(self, false);
}

static bool write_layers(const step *self, const item *chosen)
{
    if (chosen->count > 1) {
        return FAIL("layers are of one solid, but there are %zu level sets; grid= picks",
                    chosen->count);
    }
    if (!await_turn(self->run)) {
        return false;
    }
    const vxs_layers_options options = layers_options(self);
    vxs_layers_info stack = {.struct_size = sizeof stack};
    set_writing_file(true);
    bool ok =
        succeeded(vxs_level_set_write_layers(chosen->grids[0], step_path(self), &options, &stack));
    set_writing_file(false);
    if (ok) {
        print_message(
            MESSAGE_NOTE,
            "%" PRIu32 " layer%s of %" PRIu32 " x %" PRIu32 " pixels, with a volume of %.6g",
            stack.count, stack.count == 1 ? "" : "s", stack.width, stack.height, stack.volume);
    }
    return ok;
}

const step_type layer_steps[] = {
    {"--layers", "write a printer's layers, as PNG masks or SVG contours", layers_keys,
     check_layers, .report = write_layers, .requirement = &level_sets, .free_keys = "step"},
    {0},
};
