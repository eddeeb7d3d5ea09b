/* Which axes of a NRRD array are space, and where they lie. */
#include "base/vector.h"
#include "io/dense/nrrd.h"

#include <math.h>

#define is_one_of vxsi_nrrd_is_one_of

typedef struct axis_table {
    size_t count;
    int64_t sizes[VXSI_NRRD_MOST_AXES];
    const char *kinds[VXSI_NRRD_MOST_AXES], *directions[VXSI_NRRD_MOST_AXES];
    const char *centers[VXSI_NRRD_MOST_AXES], *units[VXSI_NRRD_MOST_AXES];
    double spacings[VXSI_NRRD_MOST_AXES], mins[VXSI_NRRD_MOST_AXES], maxs[VXSI_NRRD_MOST_AXES];
    size_t spatial[3], spatial_count;
    const char *channel_kind;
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
                          ? !is_one_of(axes->directions[i], "none")
                          : is_one_of(axes->kinds[i], "|domain|space|none|???");
        count += is_space[i];
        spaced += is_space[i] && !isnan(axes->spacings[i]);
    }
    for (size_t i = 0; count > 3 && spaced == 3 && i < axes->count; i++) {
        count -= is_space[i] && isnan(axes->spacings[i]);
        is_space[i] &= !isnan(axes->spacings[i]);
    }
    for (size_t i = axes->count; count > 3 && i-- > 0;) {
        if (is_space[i] && (axes->sizes[i] == 1 || (i == 0 && axes->sizes[i] == 3))) {
            is_space[i] = false;
            count--;
        }
    }
}

static vxs_status take_shape(const vxsi_nrrd_header *header, axis_table *axes,
                             vxsi_dense_array *array)
{
    bool is_space[VXSI_NRRD_MOST_AXES];
    find_space(header, axes, is_space);
    for (size_t i = 0; i < axes->count; i++) {
        bool is_time = is_one_of(axes->kinds[i], "time");
        if (is_space[i] && axes->spatial_count < 3) {
            array->size[axes->spatial_count] = (uint64_t)axes->sizes[i];
            axes->spatial[axes->spatial_count++] = i;
        } else if (!is_space[i] && !is_time && axes->sizes[i] == 3 && array->channels == 1) {
            array->channels = 3;
            array->channel_axis = (uint32_t)axes->spatial_count;
            axes->channel_kind = axes->kinds[i];
        } else if (axes->sizes[i] > 1) {
            return VXSI_NRRD_FAIL(header, NRRD_SIZES, VXS_ERROR_UNSUPPORTED,
                                  "axis %zu, of length %" PRId64 ", is %s; only one volume of "
                                  "numbers or of 3-vectors can be read",
                                  i, axes->sizes[i],
                                  is_time ? "a time axis" : "not one of three in space");
        }
    }
    return axes->spatial_count >= 2 ? VXS_OK
                                    : VXSI_NRRD_FAIL(header, NRRD_SIZES, VXS_ERROR_UNSUPPORTED,
                                                     "fewer than two axes are in space");
}

/* Of two or three numbers. The length is that of the header's other vectors, or 0. */
static vxs_status parse_vector(const vxsi_nrrd_header *header, vxsi_nrrd_key key, const char *word,
                               int *length, double vector[3])
{
    vector[0] = vector[1] = vector[2] = 0;
    const char *at = word;
    for (int i = 0; i < 3; i++, at++) {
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

/* A unit that is not a known length leaves the numbers as they are. */
static double millimetres_in(const char *unit)
{
    static const struct {
        const char *names;
        double millimetres;
    } units[] = {{"m|meter|meters|metre|metres", 1e3},
                 {"cm|centimeter|centimeters|centimetre|centimetres", 10},
                 {"um|\xc2\xb5m|\xce\xbcm|\xb5m|micron|microns|micrometer|micrometers|micrometre|"
                  "micrometres",
                  1e-3},
                 {"nm|nanometer|nanometers|nanometre|nanometres", 1e-6}};
    for (size_t i = 0; i < VXSI_COUNT_OF(units); i++) {
        if (is_one_of(unit, units[i].names)) {
            return units[i].millimetres;
        }
    }
    return 1;
}

static void place_by_spacings(const axis_table *axes, vxs_transform *transform)
{
    for (size_t axis = 0; axis < axes->spatial_count; axis++) {
        size_t i = axes->spatial[axis];
        bool on_nodes = is_one_of(axes->centers[i], "node");
        double steps = (double)(axes->sizes[i] - on_nodes), spacing = axes->spacings[i];
        spacing = isnan(spacing) && steps != 0 ? (axes->maxs[i] - axes->mins[i]) / steps : spacing;
        spacing = isnan(spacing) ? 1 : spacing;
        double min = isnan(axes->mins[i]) ? axes->maxs[i] - steps * spacing : axes->mins[i];
        double scale = millimetres_in(axes->units[i]);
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

static vxs_status place_by_directions(const vxsi_nrrd_header *header, const axis_table *axes,
                                      double matrix[3][4])
{
    int length = 0;
    double vector[3];
    for (size_t axis = 0; header->values[NRRD_SPACE_DIRECTIONS] && axis < axes->spatial_count;
         axis++) {
        VXSI_TRY(parse_vector(header, NRRD_SPACE_DIRECTIONS, axes->directions[axes->spatial[axis]],
                              &length, vector));
        for (int row = 0; row < 3; row++) {
            matrix[row][axis] = vector[row];
        }
    }
    if (header->values[NRRD_SPACE_ORIGIN]) {
        const char *word = "";
        VXSI_TRY(vxsi_nrrd_words(header, NRRD_SPACE_ORIGIN, 1, &word));
        VXSI_TRY(parse_vector(header, NRRD_SPACE_ORIGIN, word, &length, vector));
        for (int row = 0; row < 3; row++) {
            matrix[row][3] = isnan(vector[row]) ? 0 : vector[row];
        }
    }
    const char *units[3] = {"", "", ""};
    VXSI_TRY(vxsi_nrrd_words(header, NRRD_SPACE_UNITS,
                             length ? (size_t)length : axes->spatial_count, units));
    for (int i = 0; i < 12; i++) {
        matrix[i / 4][i % 4] *= millimetres_in(units[i / 4]);
    }
    if (axes->spatial_count == 2 && header->values[NRRD_SPACE_DIRECTIONS]) {
        add_normal(matrix);
    }
    return VXS_OK;
}

/* What each of the file's coordinates is multiplied by to give RAS. */
static vxs_status find_signs(const vxsi_nrrd_header *header, double signs[3])
{
    const char *space = header->values[NRRD_SPACE] ? header->values[NRRD_SPACE] : "RAS";
    bool lps = is_one_of(space, "LPS|left-posterior-superior|left posterior superior");
    bool las = is_one_of(space, "LAS|left-anterior-superior|left anterior superior");
    signs[0] = lps || las ? -1 : 1;
    signs[1] = lps ? -1 : 1;
    signs[2] = 1;
    bool known = lps || las ||
                 is_one_of(space, "RAS|right-anterior-superior|right anterior superior|scanner-xyz|"
                                  "3D-right-handed|3D-left-handed|right-up|right-down");
    return known ? VXS_OK
                 : VXSI_NRRD_FAIL(header, NRRD_SPACE, VXS_ERROR_UNSUPPORTED,
                                  "%s is not a known space without time", vxsi_quote(space).text);
}

static vxs_status check_frame(const vxsi_nrrd_header *header, const double signs[3],
                              vxsi_dense_array *array)
{
    const char *columns[3] = {"1,0,0", "0,1,0", "0,0,1"};
    if (header->values[NRRD_MEASUREMENT_FRAME]) {
        VXSI_TRY(vxsi_nrrd_words(header, NRRD_MEASUREMENT_FRAME, 3, columns));
    }
    for (int column = 0, length = 3; column < 3; column++) {
        double vector[3];
        VXSI_TRY(parse_vector(header, NRRD_MEASUREMENT_FRAME, columns[column], &length, vector));
        if (vector[column] * signs[column] != 1) {
            array->caveat = "the vectors keep the file's components, which are not along the "
                            "world's RAS axes";
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nrrd_take_axes(const vxsi_nrrd_header *header, vxsi_dense_array *array)
{
    axis_table axes = {.channel_kind = ""};
    double signs[3];
    VXSI_TRY(read_table(header, &axes));
    VXSI_TRY(find_signs(header, signs));
    VXSI_TRY(take_shape(header, &axes, array));
    place_by_spacings(&axes, &array->transform);
    VXSI_TRY(place_by_directions(header, &axes, array->transform.matrix));
    for (int i = 0; i < 12; i++) {
        double *entry = &array->transform.matrix[i / 4][i % 4];
        *entry = *entry * signs[i / 4] + 0.0; /* which turns -0 into 0 */
    }
    bool has_direction = axes.spatial_count == 3 &&
                         is_one_of(axes.channel_kind, "vector|covariant-vector|normal|point|"
                                                      "3-vector|3-gradient|3-normal");
    return has_direction ? check_frame(header, signs, array) : VXS_OK;
}
