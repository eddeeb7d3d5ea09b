#include "io/dense/facts.h"

#include "base/transform.h"
#include "grid/tensor.h"
#include "io/dense/text.h"

#include <ctype.h>
#include <math.h>

enum { TEXT = 0, FLAG = -1, MOST_ENTRIES = 1 << 14, MATRIX = 16 };
enum { GEOMETRY = VXSI_SAME_DIRECTIONS | VXSI_SAME_STEPS | VXSI_SAME_PLACE };

static const struct fact {
    const char *name;
    int count;        /* of doubles, or TEXT or FLAG */
    uint32_t needs;   /* the circumstances in which it holds */
    const char *loss; /* what to call it if a file has no place for it; NULL if nothing is lost */
} facts[VXSI_FACTS] = {
    [FACT_TYPE] = {VXS_DENSE_TYPE, TEXT, 0, NULL},
    [FACT_LABELS] = {VXS_DENSE_LABELS, FLAG, 0, "the mark that its values are labels"},
    /* The file's matrix, and then its size. */
    [FACT_PLACE] = {"dense_place", MATRIX, 0, NULL},
    /* Every operation drops the entries with this prefix. */
    [FACT_UNTOUCHED] = {"file_untouched", FLAG, 0, NULL},
    /* The grid's position in the file, and the number of volumes. */
    [FACT_VOLUME] = {"dense_volume", 2, 0, NULL},
    [FACT_FLAT] = {VXSI_DENSE_FLAT, FLAG, 0, NULL},
    [FACT_UNIT] = {"dense_unit", TEXT, 0, "its unit of length"},
    [FACT_DESCRIPTION] = {"dense_description", TEXT, 0, "its description"},
    [FACT_VECTOR_TYPE] = {"vector_type", TEXT, 0, "the kind of its vectors"},
    [FACT_COMPONENTS] = {"dense_components", TEXT, 0, NULL},
    [FACT_SERIES] = {"dense_series", TEXT, 0, NULL},
    /* The time of the file's first volume, and the step. */
    [FACT_TIME] = {"dense_time", 2, VXSI_CONSECUTIVE, "its time step"},
    [FACT_TIME_UNIT] = {"dense_time_unit", TEXT, 0, NULL},
    /* The prefix of many entries. */
    [FACT_KEYS] = {"dense_key:", TEXT, 0, "its keys"},
    /* Of the qform and the sform. */
    [FACT_NIFTI_CODES] = {"nifti_codes", 2, 0, NULL},
    [FACT_NIFTI_SPACE] = {"nifti_space", TEXT, 0, "the name of its space"},
    /* From the world to the qform's, which stays true however the grid is cut or moved. */
    [FACT_NIFTI_QFORM] = {"nifti_qform", MATRIX, 0, "its second transform (the qform)"},
    /* dim[0], and dim[4] to dim[6]. */
    [FACT_NIFTI_SHAPE] = {"nifti_shape", 4, VXSI_SAME_SERIES, NULL},
    [FACT_NIFTI_SCALE] = {"nifti_scale", 2, VXSI_SAME_VALUES, NULL},
    /* The code and its three parameters. */
    [FACT_NIFTI_INTENT] = {"nifti_intent", 4, VXSI_SAME_VALUES, "its intent"},
    /* The code of labels or vectors, which other facts say too. */
    [FACT_NIFTI_KIND] = {"nifti_kind", 1, 0, NULL},
    [FACT_NIFTI_INTENT_NAME] = {"nifti_intent_name", TEXT, VXSI_SAME_VALUES, "its intent's name"},
    [FACT_NIFTI_RANGE] = {"nifti_cal_range", 2, VXSI_SAME_VALUES, "its display range"},
    [FACT_NIFTI_ENCODING] = {"nifti_dim_info", 1, VXSI_SAME_DIRECTIONS, "its encoding directions"},
    /* The code, start, end and duration. */
    [FACT_NIFTI_SLICES] = {"nifti_slices", 4, VXSI_SAME_PLACE, "its slice timing"},
    [FACT_NIFTI_AUX_FILE] = {"nifti_aux_file", TEXT, 0, "its auxiliary file's name"},
    /* A line each: the code, a colon and the escaped bytes. */
    [FACT_NIFTI_EXTENSIONS] = {"nifti_extensions", TEXT, 0, "its extensions"},
    [FACT_NRRD_SPACE] = {"nrrd_space", TEXT, 0, NULL},
    /* The dimension, that of the space, whether channels are last and whether volumes are first. */
    [FACT_NRRD_LAYOUT] = {"nrrd_layout", 4, 0, NULL},
    [FACT_NRRD_CHANNEL_KIND] = {"nrrd_channel_kind", TEXT, 0, NULL},
    [FACT_NRRD_VOLUME_KIND] = {"nrrd_volume_kind", TEXT, VXSI_SAME_SERIES, NULL},
    [FACT_NRRD_FRAME] = {"nrrd_measurement_frame", MATRIX, VXSI_SAME_DIRECTIONS,
                         "its measurement frame"},
    [FACT_NRRD_LABELS] = {"nrrd_labels", TEXT, VXSI_SAME_DIRECTIONS, "the labels of its axes"},
    [FACT_NRRD_THICKNESSES] = {"nrrd_thicknesses", TEXT, VXSI_SAME_STEPS, "its slice thickness"},
    [FACT_NRRD_CENTERS] = {"nrrd_centers", TEXT, VXSI_SAME_DIRECTIONS, NULL},
    [FACT_NRRD_SAMPLE_UNITS] = {"nrrd_sample_units", TEXT, VXSI_SAME_VALUES,
                                "the unit of its values"},
    [FACT_NRRD_OLD_RANGE] = {"nrrd_old_range", 2, VXSI_SAME_VALUES, "its range before quantising"},
    /* Which of the two placed the map, and the start if the origin overruled it. */
    [FACT_MRC_START] = {"mrc_has_start", FLAG, 0, NULL},
    [FACT_MRC_ORIGIN] = {"mrc_has_origin", FLAG, 0, NULL},
    [FACT_MRC_UNUSED_START] = {"mrc_start", 3, VXSI_SAME_PLACE, NULL},
    [FACT_MRC_SAMPLING] = {"mrc_sampling", 3, VXSI_SAME_STEPS, NULL},
    [FACT_MRC_IMAGES] = {"mrc_is_image_stack", FLAG, 0, NULL},
    [FACT_MRC_SYMMETRY] = {"mrc_space_group", 1, VXSI_SAME_STEPS, "its space group"},
    /* A line of its type, and one of its bytes, both escaped. */
    [FACT_MRC_EXTENDED] = {"mrc_extended_header", TEXT, VXSI_SAME_PLACE | VXSI_SAME_SERIES,
                           "its extended header"},
    [FACT_TIFF_CHANNELS] = {"tiff_channels", 1, VXSI_SAME_SERIES, NULL},
    [FACT_TIFF_OME] = {"tiff_ome", FLAG, 0, NULL},
    [FACT_TIFF_EXTRAS] = {"tiff_extras", FLAG, 0,
                          "the colour tables, overlays or acquisition details of its TIFF file"}};

_Static_assert(VXSI_FACTS <= 64, "one bit each");

static vxs_metadata_entry entry_for(vxsi_fact fact, const void *value, size_t text_size)
{
    static const char *const types[] = {"string", "double", "vec2d",
                                        "vec3d",  "vec4d",  [MATRIX] = "mat4d"};
    int count = facts[fact].count;
    size_t size = count == FLAG ? 1 : count == TEXT ? text_size : (size_t)count * sizeof(double);
    return (vxs_metadata_entry){facts[fact].name, count == FLAG ? "bool" : types[count], value,
                                size};
}

static void note(vxsi_dense_array *array, vxs_metadata_entry entry)
{
    if (array->facts_status == VXS_OK) {
        array->facts_status =
            vxs_metadata_count(array->facts) < MOST_ENTRIES
                ? vxs_metadata_set(array->facts, &entry)
                : VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the header has over %d keys", MOST_ENTRIES);
    }
}

void vxsi_note_field(vxsi_dense_array *array, vxsi_fact fact, const char *field, size_t size)
{
    if (size && *field) {
        note(array, entry_for(fact, field, strnlen(field, size)));
    }
}

void vxsi_note_text(vxsi_dense_array *array, vxsi_fact fact, const char *text)
{
    vxsi_note_field(array, fact, text, text ? strlen(text) : 0);
}

void vxsi_note_numbers(vxsi_dense_array *array, vxsi_fact fact, const double *numbers)
{
    note(array, entry_for(fact, numbers, 0));
}

void vxsi_note_flag(vxsi_dense_array *array, vxsi_fact fact)
{
    note(array, entry_for(fact, "\1", 0));
}

void vxsi_note_key(vxsi_dense_array *array, const char *key, const char *value)
{
    /* ITK gives NIfTI's intent this key. */
    if (strcmp(key, "intent_code") == 0 && vxsi_is_among(value, "1002|1003")) {
        vxsi_note_flag(array, FACT_LABELS);
        return;
    }
    if (vxsi_starts_with(key, "Segment") && isdigit((unsigned char)key[strlen("Segment")])) {
        vxsi_note_flag(array, FACT_LABELS);
    }
    VXSI_BYTES name = {0};
    vxsi_put_text(&name, facts[FACT_KEYS].name);
    vxsi_bytes_put(&name, key, strlen(key) + 1);
    if (name.status != VXS_OK) {
        array->facts_status = name.status;
        return;
    }
    note(array, (vxs_metadata_entry){(const char *)name.data, "string", value, strlen(value)});
}

const char *vxsi_noted_key(const vxs_metadata_entry *entry)
{
    const char *prefix = facts[FACT_KEYS].name;
    bool is_key = vxsi_starts_with(entry->name, prefix) && strcmp(entry->type, "string") == 0;
    return is_key ? entry->name + strlen(prefix) : NULL;
}

static bool has_keys(const vxs_metadata *metadata)
{
    for (size_t i = 0; i < vxs_metadata_count(metadata); i++) {
        if (vxsi_noted_key(vxs_metadata_at(metadata, i))) {
            return true;
        }
    }
    return false;
}

vxs_status vxsi_finish_facts(vxsi_dense_array *array)
{
    bool needs_all = has_keys(array->facts) ||
                     vxs_metadata_find(array->facts, facts[FACT_NIFTI_EXTENSIONS].name);
    uint32_t needs = needs_all ? UINT32_MAX : 0;
    for (vxsi_fact fact = 0; fact < VXSI_FACTS; fact++) {
        needs |= vxs_metadata_find(array->facts, facts[fact].name) ? facts[fact].needs : 0;
    }
    /* Operations that compute values drop the type, so it also shows that none has. */
    if ((array->number.kind != 'f' && !array->scaled) || needs & VXSI_SAME_VALUES) {
        vxsi_note_text(array, FACT_TYPE, vxsi_number_type_name(array->number));
    }
    if (needs & GEOMETRY && vxs_transform_check(&array->transform) == VXS_OK) {
        double place[4][4] = {
            [3] = {(double)array->size[0], (double)array->size[1], (double)array->size[2], 1}};
        memcpy(place, array->transform.matrix, sizeof array->transform.matrix);
        note(array, entry_for(FACT_PLACE, place, 0));
    }
    if (needs & VXSI_UNTOUCHED) {
        vxsi_note_flag(array, FACT_UNTOUCHED);
    }
    return array->facts_status;
}

vxs_status vxsi_set_volume_fact(vxs_metadata *metadata, uint64_t volume, uint64_t count)
{
    const double numbers[] = {(double)volume, (double)count};
    vxs_metadata_entry entry = entry_for(FACT_VOLUME, numbers, 0);
    return vxs_metadata_set(metadata, &entry);
}

bool vxsi_is_fact(const char *name)
{
    bool found = vxsi_starts_with(name, facts[FACT_KEYS].name);
    for (vxsi_fact fact = 0; fact < VXSI_FACTS && !found; fact++) {
        found = strcmp(name, facts[fact].name) == 0;
    }
    return found;
}

static const vxs_metadata_entry *find_entry(const vxs_metadata *metadata, vxsi_fact fact)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, facts[fact].name);
    vxs_metadata_entry proper = entry_for(fact, NULL, entry ? entry->size : 0);
    bool usable = entry && strcmp(entry->type, proper.type) == 0 && entry->size == proper.size;
    return usable && (facts[fact].count > 0 || *(const char *)entry->value) ? entry : NULL;
}

/* Its position in its file, and the number of volumes there. */
static void find_volume(const vxs_grid *grid, double volume[2])
{
    vxs_grid_desc desc = {.struct_size = sizeof desc};
    const vxs_metadata_entry *entry =
        vxs_grid_describe(grid, &desc) == VXS_OK ? find_entry(desc.metadata, FACT_VOLUME) : NULL;
    memcpy(volume, entry ? entry->value : (const double[]){-1, 1}, 2 * sizeof *volume);
}

double vxsi_position_in_file(const vxsi_dense_output *output, size_t volume)
{
    double found[2];
    find_volume(output->grids[volume], found);
    return found[0];
}

static uint32_t compare_series(const vxsi_dense_output *output)
{
    double first[2];
    find_volume(output->grids[0], first);
    for (size_t i = 1; i < output->volumes; i++) {
        if (first[0] < 0 || vxsi_position_in_file(output, i) != first[0] + (double)i) {
            return 0;
        }
    }
    return VXSI_CONSECUTIVE | (first[1] == (double)output->volumes ? VXSI_SAME_SERIES : 0);
}

static uint32_t compare_places(const vxsi_dense_output *output, const vxs_metadata_entry *entry)
{
    double place[4][4], old_sides[3], sides[3];
    memcpy(place, entry->value, sizeof place);
    vxs_transform old = vxs_transform_uniform(1);
    memcpy(old.matrix, place, sizeof old.matrix);
    vxs_transform_voxel_size(&old, old_sides);
    vxs_transform_voxel_size(&output->transform, sides);
    bool directions = true, steps = true, same = vxsi_transform_same(&old, &output->transform);
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++) {
            directions &= fabs(place[row][axis] / old_sides[axis] -
                               output->transform.matrix[row][axis] / sides[axis]) < 1e-6;
        }
        steps &= fabs(sides[axis] / old_sides[axis] - 1) < 1e-6;
        same &= place[3][axis] == (double)output->size[axis];
    }
    return same ? GEOMETRY : directions ? VXSI_SAME_DIRECTIONS | (steps ? VXSI_SAME_STEPS : 0) : 0;
}

uint32_t vxsi_find_circumstances(const vxsi_dense_output *output)
{
    const vxs_metadata_entry *place = find_entry(output->desc.metadata, FACT_PLACE);
    uint32_t found = VXSI_SAME_VALUES | VXSI_UNTOUCHED;
    for (size_t i = 0; i < output->volumes; i++) {
        vxs_grid_desc desc = {.struct_size = sizeof desc};
        (void)vxs_grid_describe(output->grids[i], &desc);
        found &= (find_entry(desc.metadata, FACT_TYPE) ? VXSI_SAME_VALUES : 0) |
                 (find_entry(desc.metadata, FACT_UNTOUCHED) ? VXSI_UNTOUCHED : 0);
    }
    return found | compare_series(output) | (place ? compare_places(output, place) : 0);
}

const vxs_metadata_entry *vxsi_find_fact(const vxsi_dense_output *output, vxsi_fact fact)
{
    return vxsi_holds(output, facts[fact].needs) ? find_entry(output->desc.metadata, fact) : NULL;
}

bool vxsi_take_flag(vxsi_dense_output *output, vxsi_fact fact)
{
    output->taken_facts |= (uint64_t)1 << fact;
    return vxsi_find_fact(output, fact);
}

const char *vxsi_take_text(vxsi_dense_output *output, vxsi_fact fact)
{
    return vxsi_take_flag(output, fact) ? vxsi_find_fact(output, fact)->value : "";
}

bool vxsi_take_numbers(vxsi_dense_output *output, vxsi_fact fact, double *numbers)
{
    const vxs_metadata_entry *entry = vxsi_find_fact(output, fact);
    if (entry) {
        memcpy(numbers, entry->value, entry->size);
    }
    return vxsi_take_flag(output, fact);
}

bool vxsi_fact_is(const vxsi_dense_output *output, vxsi_fact fact, const char *text)
{
    const vxs_metadata_entry *entry = vxsi_find_fact(output, fact);
    return entry && strcmp(entry->value, text) == 0;
}

static bool has_direction(const vxsi_dense_output *output)
{
    const vxs_metadata_entry *local = vxs_metadata_find(output->desc.metadata, "is_local_space");
    return output->desc.channels == 3 && !(local && *(const char *)local->value) &&
           !vxsi_fact_is(output, FACT_VECTOR_TYPE, "invariant");
}

const char *vxsi_take_vector_type(vxsi_dense_output *output)
{
    return has_direction(output) ? vxsi_take_text(output, FACT_VECTOR_TYPE) : "";
}

bool vxsi_take_time(vxsi_dense_output *output, double *start, double *step, const char **unit)
{
    double time[2] = {0, 1};
    bool found = vxsi_take_numbers(output, FACT_TIME, time);
    *start = time[0] + (found ? fmax(vxsi_position_in_file(output, 0), 0) * time[1] : 0);
    *step = time[1];
    *unit = found || output->volumes == 1 ? vxsi_take_text(output, FACT_TIME_UNIT) : "";
    return found;
}

bool vxsi_is_flat(const vxsi_dense_output *output)
{
    return output->size[2] == 1 && vxsi_find_fact(output, FACT_FLAT);
}

void vxsi_warn_of_unnamed_space(const vxsi_dense_output *output)
{
    if (vxsi_fact_is(output, FACT_NRRD_SPACE, VXSI_UNNAMED_SPACE) ||
        vxsi_fact_is(output, FACT_NRRD_SPACE, VXSI_SPACINGS_ONLY)) {
        VXSI_DENSE_WARN(output,
                        "needs an anatomical space, and the NRRD header of %s named none; it is "
                        "taken as RAS, where ITK would take it as LPS",
                        vxsi_quote(output->desc.name).text);
    }
}

static bool is_lost(const vxsi_dense_output *output, vxsi_fact fact)
{
    if (!facts[fact].loss || output->taken_facts >> fact & 1 ||
        (fact == FACT_VECTOR_TYPE && !has_direction(output)) ||
        (fact == FACT_UNIT && vxsi_fact_is(output, fact, "mm"))) {
        return false;
    }
    return fact == FACT_KEYS ? has_keys(output->desc.metadata)
                             : vxsi_find_fact(output, fact) != NULL;
}

void vxsi_warn_of_lost_facts(const vxsi_dense_output *output)
{
    char list[640] = "";
    size_t length = 0;
    for (vxsi_fact fact = 0; fact < VXSI_FACTS && length < sizeof list; fact++) {
        if (is_lost(output, fact)) {
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s",
                                       length ? ", " : "", facts[fact].loss);
        }
    }
    if (length) {
        VXSI_DENSE_WARN(output, "cannot hold all of %s, which loses %s",
                        vxsi_quote(output->desc.name).text, list);
    }
}

void vxsi_put_escaped(vxsi_bytes *text, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];
        bool plain = byte >= ' ' && byte <= '~' && byte != '%';
        const char escape[] = {'%', digits[byte / 16], digits[byte % 16]};
        vxsi_bytes_put(text, plain ? (const void *)&byte : escape, plain ? 1 : sizeof escape);
    }
}

const char *vxsi_put_unescaped(vxsi_bytes *bytes, const char *text)
{
    while (*text && *text != '\n') {
        bool escaped =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        VXSI_PUT(bytes, uint8_t,
                 escaped ? strtol((const char[]){text[1], text[2], 0}, NULL, 16) : *text);
        text += escaped ? 3 : 1;
    }
    return text + (*text == '\n');
}
