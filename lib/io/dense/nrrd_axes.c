/* Which axes of a NRRD array are space, and where they lie. */
#include "base/vector.h"
#include "io/dense/nrrd.h"

#include <math.h>

const vxsi_nrrd_vector_kind vxsi_nrrd_vector_kinds[] = {
    {"vector|3-vector", VXSI_DISPLACEMENTS},
    {"covariant-vector|3-gradient", "covariant"},
    {"normal|3-normal", "covariant normalize"},
    {"point", "contravariant absolute"},
    {NULL, NULL}};

typedef struct axis_table {
    size_t count;
    int64_t sizes[VXSI_NRRD_MOST_AXES];
    const char *kinds[VXSI_NRRD_MOST_AXES], *directions[VXSI_NRRD_MOST_AXES];
    const char *centers[VXSI_NRRD_MOST_AXES], *units[VXSI_NRRD_MOST_AXES];
    double spacings[VXSI_NRRD_MOST_AXES], mins[VXSI_NRRD_MOST_AXES], maxs[VXSI_NRRD_MOST_AXES];
    size_t spatial[3], spatial_count;
    size_t channel, volume; /* the axes of those; count if there is none */
    int space_dimension;    /* the length of the header's vectors; 0 if it has none */
    const char *time_unit;
} axis_table;

static vxs_status read_table(const vxsi_nrrd_header *header, axis_table *axes)
{
    int64_t dimension = 0;
    VXSI_TRY(vxsi_nrrd_integers(header, NRRD_DIMENSION, 1, 1, &dimension));
    if (dimension < 2 || dimension > VXSI_NRRD_MOST_AXES) {
        return VXSI_NRRD_FAIL(header, NRRD_DIMENSION, VXS_ERROR_UNSUPPORTED,
                              "a %" PRId64 "-dimensional array is not a volume", dimension);
    }
    size_t count = axes->count = (size_t)dimension;
    VXSI_TRY(vxsi_nrrd_integers(header, NRRD_SIZES, count, 1, axes->sizes));
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_KINDS, count, axes->kinds));
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_SPACE_DIRECTIONS, count, axes->directions));
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_CENTERS, count, axes->centers));
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_UNITS, count, axes->units));
    VXSI_TRY(vxsi_nrrd_numbers(header, NRRD_SPACINGS, count, axes->spacings));
    VXSI_TRY(vxsi_nrrd_numbers(header, NRRD_AXIS_MINS, count, axes->mins));
    return vxsi_nrrd_numbers(header, NRRD_AXIS_MAXS, count, axes->maxs);
}

/* Directions decide, or else kinds; a fourth axis may also show itself by its lack of a spacing. */
static void find_space(const vxsi_nrrd_header *header, const axis_table *axes, bool *is_space)
{
    size_t count = 0, spaced = 0;
    for (size_t i = 0; i < axes->count; i++) {
        is_space[i] = header->values[NRRD_SPACE_DIRECTIONS]
                          ? !vxsi_is_among(axes->directions[i], "none")
                          : vxsi_is_among(axes->kinds[i], "|domain|space|none|???");
        count += is_space[i];
        spaced += is_space[i] && !isnan(axes->spacings[i]);
    }
    for (size_t i = 0; count > 3 && spaced == 3 && i < axes->count; i++) {
        count -= is_space[i] && isnan(axes->spacings[i]);
        is_space[i] &= !isnan(axes->spacings[i]);
    }
    for (size_t i = axes->count; count > 3 && !header->values[NRRD_SPACE_DIRECTIONS] && i-- > 0;) {
        if (is_space[i] && (axes->sizes[i] == 1 || (i == 0 && axes->sizes[i] == 3))) {
            is_space[i] = false;
            count--;
        }
    }
}

static bool holds_channels(const axis_table *axes, size_t i)
{
    return axes->sizes[i] == 3 && !vxsi_is_among(axes->kinds[i], "time|list|2D-symmetric-matrix");
}

static vxs_status take_shape(const vxsi_nrrd_header *header, axis_table *axes,
                             vxsi_dense_array *array)
{
    bool is_space[VXSI_NRRD_MOST_AXES];
    find_space(header, axes, is_space);
    axes->channel = axes->volume = axes->count;
    uint64_t faster = 1;
    for (size_t i = 0; i < axes->count; i++) {
        if (is_space[i] && axes->spatial_count < 3) {
            array->size[axes->spatial_count] = (uint64_t)axes->sizes[i];
            axes->spatial[axes->spatial_count++] = i;
        } else if (!is_space[i] && holds_channels(axes, i) && array->channels == 1) {
            array->channels = 3;
            array->channel_axis = (uint32_t)axes->spatial_count;
            axes->channel = i;
        } else if (axes->sizes[i] > 1 && array->volumes == 1) {
            array->volumes = (uint64_t)axes->sizes[i];
            array->volume_run = faster;
            axes->volume = i;
        } else if (axes->sizes[i] > 1) {
            return VXSI_NRRD_FAIL(header, NRRD_SIZES, VXS_ERROR_UNSUPPORTED,
                                  "axis %zu, of length %" PRId64 ", is one too many: beside space, "
                                  "there may be one axis of 3 channels and one of volumes",
                                  i, axes->sizes[i]);
        }
        faster = vxsi_size_product(faster, (uint64_t)axes->sizes[i]);
    }
    return axes->spatial_count >= 2 ? VXS_OK
                                    : VXSI_NRRD_FAIL(header, NRRD_SIZES, VXS_ERROR_UNSUPPORTED,
                                                     "fewer than two axes are in space");
}

/* Of two or three numbers, or four with time. The length is that of the header's other vectors, or
 * 0. */
static vxs_status parse_vector(const vxsi_nrrd_header *header, vxsi_nrrd_key key, const char *word,
                               int *length, double vector[4])
{
    vector[0] = vector[1] = vector[2] = vector[3] = 0;
    const char *at = word;
    for (int i = 0; i < 4; i++, at++) {
        char *end = NULL;
        vector[i] = strtod(at, &end);
        if (end == at) {
            break;
        }
        at = end + strspn(end, " \t");
        if (!*at && i > 0 && (!*length || *length == i + 1)) {
            *length = i + 1;
            return VXS_OK;
        }
        if (*at != ',') {
            break;
        }
    }
    return VXSI_NRRD_FAIL(header, key, VXS_ERROR_FORMAT, "%s is not a vector of %d numbers",
                          vxsi_quote(word).text, *length ? *length : 3);
}

static void place_by_spacings(const axis_table *axes, vxs_transform *transform)
{
    for (size_t axis = 0; axis < axes->spatial_count; axis++) {
        size_t i = axes->spatial[axis];
        bool on_nodes = vxsi_is_among(axes->centers[i], "node");
        double steps = (double)(axes->sizes[i] - on_nodes), spacing = axes->spacings[i];
        spacing = isnan(spacing) && steps != 0 ? (axes->maxs[i] - axes->mins[i]) / steps : spacing;
        spacing = isnan(spacing) ? 1 : spacing;
        double min = isnan(axes->mins[i]) ? axes->maxs[i] - steps * spacing : axes->mins[i];
        double scale = vxsi_unit_named(axes->units[i]).scale;
        transform->matrix[axis][axis] = spacing * scale;
        transform->matrix[axis][3] = isnan(min) ? 0 : (min + (on_nodes ? 0 : spacing / 2)) * scale;
    }
}

/* Gives a single slice a third axis of length 1, at right angles to it. */
static void add_normal(double matrix[3][4])
{
    vxs_double3 normal = vxsi_cross(vxs_double3_of(matrix[0][0], matrix[1][0], matrix[2][0]),
                                    vxs_double3_of(matrix[0][1], matrix[1][1], matrix[2][1]));
    for (int row = 0; row < 3; row++) {
        matrix[row][2] = vxsi_component(normal, row) / vxsi_length(normal);
    }
}

/* Unlike units have all become millimetres, if they are known. */
static void note_unit(vxsi_dense_array *array, const char *const *words, size_t count)
{
    vxsi_unit first = vxsi_unit_named(words[0]);
    bool same = true, known = true;
    for (size_t i = 0; i < count; i++) {
        vxsi_unit each = vxsi_unit_named(words[i]);
        same &= strcmp(each.name, first.name) == 0;
        known &= each.millimetres == 1;
    }
    vxsi_note_text(array, FACT_UNIT, same ? first.name : known ? "mm" : "");
}

static vxs_status read_directions(const vxsi_nrrd_header *header, axis_table *axes,
                                  double matrix[3][4], double time[2])
{
    int *length = &axes->space_dimension;
    double vector[4];
    for (size_t axis = 0; header->values[NRRD_SPACE_DIRECTIONS] && axis < axes->spatial_count;
         axis++) {
        VXSI_TRY(parse_vector(header, NRRD_SPACE_DIRECTIONS, axes->directions[axes->spatial[axis]],
                              length, vector));
        for (int row = 0; row < 3; row++) {
            matrix[row][axis] = vector[row];
        }
    }
    if (*length == 4 && axes->volume < axes->count &&
        !vxsi_is_among(axes->directions[axes->volume], "none")) {
        VXSI_TRY(parse_vector(header, NRRD_SPACE_DIRECTIONS, axes->directions[axes->volume], length,
                              vector));
        time[1] = vector[3];
    }
    if (header->values[NRRD_SPACE_ORIGIN]) {
        const char *word = "";
        VXSI_TRY(vxsi_nrrd_words(header, NRRD_SPACE_ORIGIN, 1, &word));
        VXSI_TRY(parse_vector(header, NRRD_SPACE_ORIGIN, word, length, vector));
        for (int row = 0; row < 3; row++) {
            matrix[row][3] = isnan(vector[row]) ? 0 : vector[row];
        }
        time[0] = *length == 4 ? vector[3] : time[0];
    }
    return VXS_OK;
}

static vxs_status place_by_directions(const vxsi_nrrd_header *header, axis_table *axes,
                                      vxsi_dense_array *array, double time[2])
{
    double(*matrix)[4] = array->transform.matrix;
    VXSI_TRY(read_directions(header, axes, matrix, time));
    const char *units[4] = {"", "", "", ""};
    size_t count = axes->space_dimension ? (size_t)axes->space_dimension : axes->spatial_count;
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_SPACE_UNITS, count, units));
    for (int i = 0; i < 12; i++) {
        matrix[i / 4][i % 4] *= vxsi_unit_named(units[i / 4]).scale;
    }
    axes->time_unit = *units[3] ? units[3] : axes->time_unit;
    if (!header->values[NRRD_SPACE_UNITS]) {
        count = axes->spatial_count;
        for (size_t axis = 0; axis < count; axis++) {
            units[axis] =
                header->values[NRRD_SPACE_DIRECTIONS] ? "" : axes->units[axes->spatial[axis]];
        }
    }
    note_unit(array, units, VXSI_MIN(count, 3U));
    if (axes->spatial_count == 2 && header->values[NRRD_SPACE_DIRECTIONS]) {
        add_normal(matrix);
    }
    return VXS_OK;
}

bool vxsi_nrrd_signs(const char *space, double signs[3])
{
    bool lps = vxsi_is_among(space, "LPS|left-posterior-superior|left posterior superior");
    bool las = vxsi_is_among(space, "LAS|left-anterior-superior|left anterior superior");
    signs[0] = lps || las ? -1 : 1;
    signs[1] = lps ? -1 : 1;
    signs[2] = 1;
    return lps || las ||
           vxsi_is_among(space, "RAS|right-anterior-superior|right anterior superior|scanner-xyz|"
                                "3D-right-handed|3D-left-handed|right-up|right-down");
}

static vxs_status take_space(const vxsi_nrrd_header *header, vxsi_dense_array *array,
                             double signs[3])
{
    const char *space = header->values[NRRD_SPACE];
    if (!vxsi_nrrd_signs(space ? space : "RAS", signs)) {
        return VXSI_NRRD_FAIL(header, NRRD_SPACE, VXS_ERROR_UNSUPPORTED,
                              "%s is not a known space without time", vxsi_quote(space).text);
    }
    bool has_vectors = header->values[NRRD_SPACE_DIRECTIONS] || header->values[NRRD_SPACE_ORIGIN];
    vxsi_note_text(array, FACT_NRRD_SPACE,
                   space         ? space
                   : has_vectors ? VXSI_UNNAMED_SPACE
                                 : VXSI_SPACINGS_ONLY);
    return VXS_OK;
}

/* From the components of the file's vectors to RAS. */
static vxs_status take_frame(const vxsi_nrrd_header *header, const double signs[3],
                             vxsi_dense_array *array, vxsi_frame *frame)
{
    const char *columns[3] = {"1,0,0", "0,1,0", "0,0,1"};
    double noted[4][4] = {[3][3] = 1};
    if (header->values[NRRD_MEASUREMENT_FRAME]) {
        VXSI_TRY(vxsi_nrrd_words(header, NRRD_MEASUREMENT_FRAME, 3, columns));
    }
    for (int column = 0, length = 3; column < 3; column++) {
        double vector[4];
        VXSI_TRY(parse_vector(header, NRRD_MEASUREMENT_FRAME, columns[column], &length, vector));
        for (int row = 0; row < 3; row++) {
            noted[row][column] = vector[row];
            frame->matrix[row][column] = vector[row] * signs[row];
            frame->turns |= frame->matrix[row][column] != (row == column);
        }
    }
    vxs_transform as_transform = vxs_transform_uniform(1);
    memcpy(as_transform.matrix, noted, sizeof as_transform.matrix);
    if (vxs_transform_check(&as_transform) != VXS_OK) {
        return VXSI_NRRD_FAIL(header, NRRD_MEASUREMENT_FRAME, VXS_ERROR_FORMAT,
                              "its vectors do not span space");
    }
    if (header->values[NRRD_MEASUREMENT_FRAME]) {
        vxsi_note_numbers(array, FACT_NRRD_FRAME, (const double *)noted);
    }
    return VXS_OK;
}

const char *vxsi_nrrd_directions(const char *kind, size_t spatial_axes, vxsi_number_type number)
{
    const vxsi_nrrd_vector_kind *known = vxsi_nrrd_vector_kinds;
    while (known->names && !vxsi_is_among(kind, known->names)) {
        known++;
    }
    /* ITK calls any three channels a vector, but unsigned ones cannot point every way. */
    return spatial_axes == 3 && number.kind != 'u' ? known->vector_type : NULL;
}

static vxs_status take_vectors(const vxsi_nrrd_header *header, const axis_table *axes,
                               const double signs[3], vxsi_dense_array *array)
{
    vxsi_frame frame = {0};
    bool has_three = !axes->space_dimension || axes->space_dimension == 3;
    VXSI_TRY(has_three ? take_frame(header, signs, array, &frame) : VXS_OK);
    const char *kind = axes->channel < axes->count ? axes->kinds[axes->channel] : "";
    vxsi_note_text(array, FACT_NRRD_CHANNEL_KIND, kind);
    if (vxsi_is_among(kind, "RGB-color|3-color")) {
        vxsi_note_text(array, FACT_COMPONENTS, VXSI_COLOURS);
    }
    const char *vector_type = vxsi_nrrd_directions(kind, axes->spatial_count, array->number);
    if (vector_type && has_three) {
        array->frame = frame;
        vxsi_note_text(array, FACT_VECTOR_TYPE, vector_type);
    }
    return VXS_OK;
}

static void note_layout(const axis_table *axes, const double time[2], vxsi_dense_array *array)
{
    bool has_volumes = axes->volume < axes->count;
    VXSI_NOTE(array, FACT_NRRD_LAYOUT, (double)axes->count, axes->space_dimension,
              array->channel_axis == axes->spatial_count, has_volumes && axes->volume == 0);
    if (axes->spatial_count == 2) {
        vxsi_note_flag(array, FACT_FLAT);
    }
    if (has_volumes) {
        bool is_time = vxsi_is_among(axes->kinds[axes->volume], "time");
        vxsi_note_text(array, FACT_NRRD_VOLUME_KIND, axes->kinds[axes->volume]);
        vxsi_note_text(array, FACT_SERIES, is_time ? VXSI_TIMES : "");
        vxsi_note_text(array, FACT_TIME_UNIT, axes->time_unit);
    }
    if (has_volumes && isfinite(time[1])) {
        VXSI_NOTE(array, FACT_TIME, isfinite(time[0]) ? time[0] : 0, time[1]);
    }
}

vxs_status vxsi_nrrd_take_axes(const vxsi_nrrd_header *header, vxsi_dense_array *array)
{
    axis_table axes = {.time_unit = ""};
    double signs[3], time[2] = {NAN, NAN};
    VXSI_TRY(read_table(header, &axes));
    VXSI_TRY(take_space(header, array, signs));
    VXSI_TRY(take_shape(header, &axes, array));
    if (axes.volume < axes.count) {
        time[0] = axes.mins[axes.volume];
        time[1] = axes.spacings[axes.volume];
        axes.time_unit = axes.units[axes.volume];
    }
    place_by_spacings(&axes, &array->transform);
    VXSI_TRY(place_by_directions(header, &axes, array, time));
    for (int i = 0; i < 12; i++) {
        double *entry = &array->transform.matrix[i / 4][i % 4];
        *entry = *entry * signs[i / 4] + 0.0; /* which turns -0 into 0 */
    }
    note_layout(&axes, time, array);
    return take_vectors(header, &axes, signs, array);
}
