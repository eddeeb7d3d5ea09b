#include "across_ranks.h"

#include "../common/console.h"

#include <string.h>
#include <strings.h>
#include <voxspan/io.h>

/* Those that are tested across ranks. */
static const char shared_steps[] =
    "-i -o --select --rename --merge --cast --sphere --box --torus --capsule --sdf --mesh --fog"
    " --offset --shell --open --close --redistance --smooth --union --intersect --difference --xor"
    " --advect --blur --mean --median --calc --keep --add --multiply --min --max --magnitude"
    " --dilate --erode --info --measure --placement";

static bool check_file(const char *path)
{
    uint32_t holds = 0;
    const char *extension = path ? strrchr(path, '.') : NULL;
    return !extension || strcasecmp(extension, ".vdb") == 0 ||
           vxs_file_format_holds(path, &holds) != VXS_OK || !(holds & VXS_HOLDS_GRIDS) ||
           BAD_USAGE("%s: with --mpi, grids are read and written only as .vdb", path);
}

bool check_steps_across_ranks(const step_list *list)
{
    for (const step *next = list->steps; next < list->steps + list->count; next++) {
        const step_type *type = next->type;
        console_set_subject(type->name);
        if (!has_word(shared_steps, type->name)) {
            return BAD_USAGE("this step does not run with --mpi");
        }
        for (const key_spec *key = type->keys; key && key->name; key++) {
            if (key->file != NOT_A_FILE && !check_file(step_value(next, key->name)->text)) {
                return false;
            }
        }
    }
    return true;
}
