/* The two NRRD formats, and writing them. A scan from NRRD keeps its space and order of axes. */
#include "io/dense/nrrd.h"

#include "base/c_locale.h"
#include "base/transform.h"

#include <math.h>

#define LPS "left-posterior-superior"

/* What an axis holds. Those of space are numbered by their columns in the matrix. */
enum { CHANNEL_AXIS = 3, VOLUME_AXIS, MOST_AXES };

typedef struct layout {
    vxsi_dense_output output;
    int axes[MOST_AXES], axis_count;
    bool same_axes;      /* as those of the scan's file */
    const char *space;   /* its name, or one of the two words for none */
    int space_dimension; /* 0: there are spacings in place of directions */
    double signs[3];
    vxsi_unit unit;
    const char *channel_kind, *volume_kind;
    bool has_frame;
    double frame[4][4];
    bool has_time;
    double start, step;
    const char *time_unit;
} layout;

static bool is_diagonal(const vxs_transform *transform)
{
    bool diagonal = true;
    for (int i = 0; i < 9; i++) {
        diagonal &= i / 3 == i % 3 || transform->matrix[i / 3][i % 3] == 0;
    }
    return diagonal;
}

static bool lies_in_xy_plane(const vxs_transform *transform)
{
    const double *z = transform->matrix[2];
    return z[0] == 0 && z[1] == 0 && z[3] == 0;
}

/* Two axes have no place for the thickness of their slice. ITK reads them only in a space of two
 * dimensions, which has no name, so an image that lies in an anatomical one gets a third. So do
 * vectors with a direction, which are turned only where there are three. */
static bool is_flat(const vxsi_dense_output *output)
{
    const vxs_transform *transform = &output->transform;
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    bool is_plain = is_diagonal(transform) && lies_in_xy_plane(transform) &&
                    transform->matrix[0][0] > 0 && transform->matrix[1][1] > 0 &&
                    !vxsi_find_fact(output, FACT_NIFTI_CODES);
    bool has_direction = output->desc.channels == 3 && vxsi_find_fact(output, FACT_VECTOR_TYPE);
    return vxsi_is_flat(output) && fabs(sides[2] - 1) < 1e-9 &&
           (vxsi_find_fact(output, FACT_NRRD_SPACE) ? !has_direction : is_plain);
}

static void choose_space(layout *self, double dimension_in_file)
{
    vxsi_dense_output *output = &self->output;
    const char *space = vxsi_take_text(output, FACT_NRRD_SPACE);
    space = !*space && is_flat(output) ? VXSI_SPACINGS_ONLY : space;
    bool is_unnamed = vxsi_is_among(space, VXSI_UNNAMED_SPACE "|" VXSI_SPACINGS_ONLY);
    bool is_planar = is_flat(output) && lies_in_xy_plane(&output->transform);
    self->space = vxsi_nrrd_signs(space, self->signs) || is_unnamed ? space : LPS;
    if (vxsi_is_among(self->space, "right-up|right-down") && !is_planar) {
        self->space = VXSI_UNNAMED_SPACE;
    }
    vxsi_nrrd_signs(self->space, self->signs);
    self->space_dimension = 3;
    if (strcmp(space, VXSI_SPACINGS_ONLY) == 0 && is_diagonal(&output->transform) &&
        (is_planar || !is_flat(output))) {
        self->space_dimension = 0;
    } else if (is_planar && dimension_in_file == 2) {
        self->space_dimension = 2;
    } else if (is_unnamed && dimension_in_file == 4 && output->volumes > 1) {
        self->space_dimension = 4;
    }
    /* ITK converts NIfTI's units and ignores NRRD's, so only millimetres suit it in both. */
    self->unit = vxsi_unit_named(vxsi_take_text(output, FACT_UNIT));
    if (self->unit.millimetres == 1 && vxsi_find_fact(output, FACT_NIFTI_CODES)) {
        self->unit = vxsi_unit_named("mm");
    }
}

static void choose_axes(layout *self, const double in_file[4])
{
    vxsi_dense_output *output = &self->output;
    bool has_channels = output->desc.channels > 1, has_volumes = output->volumes > 1;
    /* 3D Slicer wants the layers of a segmentation first. */
    bool wants_first =
        in_file[0] > 0 ? in_file[3] != 0 : vxsi_find_fact(output, FACT_LABELS) != NULL;
    output->volume_fastest = has_volumes && wants_first && self->space_dimension < 4;
    output->channel_slowest = has_channels && in_file[2] != 0;
    const bool present[] = {output->volume_fastest,
                            has_channels && !output->channel_slowest,
                            true,
                            true,
                            !is_flat(output),
                            has_volumes && !output->volume_fastest,
                            output->channel_slowest};
    static const int roles[] = {VOLUME_AXIS, CHANNEL_AXIS, 0, 1, 2, VOLUME_AXIS, CHANNEL_AXIS};
    for (size_t i = 0; i < VXSI_COUNT_OF(roles); i++) {
        if (present[i]) {
            self->axes[self->axis_count++] = roles[i];
        }
    }
    self->same_axes = in_file[0] == self->axis_count;
    self->has_time =
        has_volumes && vxsi_take_time(output, &self->start, &self->step, &self->time_unit);
    self->volume_kind = vxsi_take_text(output, FACT_NRRD_VOLUME_KIND);
    /* Any other kind would make three volumes a vector. */
    if (!*self->volume_kind || (output->volumes == 3 && self->space_dimension < 4)) {
        self->volume_kind = vxsi_fact_is(output, FACT_SERIES, VXSI_TIMES) ? "time" : "list";
    }
}

static const char *kind_of_vectors(const char *vector_type, const char *in_file)
{
    static const char *const usual[] = {"vector", "covariant-vector", "normal", "point"};
    for (size_t i = 0; vxsi_nrrd_vector_kinds[i].names; i++) {
        if (strcmp(vector_type, vxsi_nrrd_vector_kinds[i].vector_type) == 0) {
            return vxsi_is_among(in_file, vxsi_nrrd_vector_kinds[i].names) ? in_file : usual[i];
        }
    }
    return usual[0];
}

/* From RAS to the space, and on to the measurement frame. */
static void turn_into_frame(layout *self)
{
    vxs_transform frame = vxs_transform_uniform(1);
    double inverse[3][4];
    if (self->has_frame) {
        memcpy(frame.matrix, self->frame, sizeof frame.matrix);
        self->has_frame = vxs_transform_check(&frame) == VXS_OK;
        frame = self->has_frame ? frame : vxs_transform_uniform(1);
    }
    vxsi_transform_invert(&frame, inverse);
    vxsi_frame *turn = &self->output.frame;
    for (int i = 0; i < 9; i++) {
        turn->matrix[i / 3][i % 3] = inverse[i / 3][i % 3] * self->signs[i % 3];
        turn->turns |= turn->matrix[i / 3][i % 3] != (i / 3 == i % 3);
    }
}

/* Nothing says that the vectors are directions, so they stay as they are, in RAS. */
static void declare_ras(layout *self)
{
    self->has_frame = self->space_dimension == 3;
    memset(self->frame, 0, sizeof self->frame);
    for (int axis = 0; axis < 3; axis++) {
        self->frame[axis][axis] = self->signs[axis];
    }
}

/* Chooses the type of number too, which depends on whether vectors are turned. */
static vxs_status choose_values(layout *self)
{
    vxsi_dense_output *output = &self->output;
    self->has_frame = self->space_dimension == 3 &&
                      vxsi_take_numbers(output, FACT_NRRD_FRAME, (double *)self->frame);
    self->channel_kind = vxsi_take_text(output, FACT_NRRD_CHANNEL_KIND);
    const char *vector_type = vxsi_take_vector_type(output);
    if (*vector_type) {
        self->channel_kind = kind_of_vectors(vector_type, self->channel_kind);
        turn_into_frame(self);
    }
    VXSI_TRY(vxsi_dense_choose_number(output, VXSI_USUAL_NUMBERS));
    if (*vector_type || output->desc.channels == 1) {
        return VXS_OK;
    }
    if (!*self->channel_kind) {
        bool is_colour = vxsi_fact_is(output, FACT_COMPONENTS, VXSI_COLOURS);
        self->channel_kind = is_colour ? "RGB-color" : "vector";
        declare_ras(self);
        self->has_frame &= !vxsi_find_fact(output, FACT_COMPONENTS);
    } else if (vxsi_nrrd_directions(self->channel_kind, is_flat(output) ? 2 : 3, output->number)) {
        declare_ras(self); /* they were not turned when read, but would be now */
    }
    return VXS_OK;
}

static void put_line(vxsi_bytes *text, const char *field, const char *value)
{
    if (*value) {
        vxsi_put_format(text, "\n%s: ", field);
        vxsi_put_inline(text, value, "");
    }
}

static void put_quoted(vxsi_bytes *text, const char *word)
{
    vxsi_put_text(text, " \"");
    vxsi_put_inline(text, word, "\"");
    vxsi_put_text(text, "\"");
}

/* A column of the matrix, or zeros for -1, and then its time if the space has that. */
static void put_vector(vxsi_bytes *text, const layout *self, int column, double time)
{
    for (int row = 0; row < VXSI_MIN(self->space_dimension, 3); row++) {
        double entry = column < 0 ? 0 : self->output.transform.matrix[row][column];
        vxsi_put_number(text, row ? "," : " (", entry * self->signs[row], self->unit.scale);
    }
    if (self->space_dimension == 4) {
        vxsi_put_number(text, ",", time, 1);
    }
    vxsi_put_text(text, ")");
}

static void put_directions(vxsi_bytes *text, const layout *self)
{
    vxsi_put_text(text, "\nspace directions:");
    for (const int *axis = self->axes; axis < self->axes + self->axis_count; axis++) {
        if (*axis < CHANNEL_AXIS) {
            put_vector(text, self, *axis, 0);
        } else if (*axis == VOLUME_AXIS && self->space_dimension == 4) {
            put_vector(text, self, -1, self->step);
        } else {
            vxsi_put_text(text, " none");
        }
    }
    vxsi_put_text(text, "\nspace origin:");
    put_vector(text, self, 3, self->start);
    vxsi_put_text(text, *self->unit.name ? "\nspace units:" : "");
    for (int row = 0; *self->unit.name && row < self->space_dimension; row++) {
        put_quoted(text, row < 3 ? self->unit.name : self->time_unit);
    }
    vxsi_put_text(text, self->has_frame ? "\nmeasurement frame:" : "");
    for (int i = 0; self->has_frame && i < 9; i++) {
        vxsi_put_number(text, i % 3 ? "," : " (", self->frame[i % 3][i / 3], 1);
        vxsi_put_text(text, i % 3 == 2 ? ")" : "");
    }
}

/* The field has these numbers for the axes that no direction places, and is left out if those are
 * all the usual one. */
static void put_per_axis(vxsi_bytes *text, const layout *self, const char *field,
                         const double space[3], double time, double usual)
{
    double numbers[MOST_AXES];
    bool needed = false;
    for (int i = 0; i < self->axis_count; i++) {
        int axis = self->axes[i];
        bool has_time = axis == VOLUME_AXIS && self->has_time && self->space_dimension < 4;
        numbers[i] = has_time                                        ? time
                     : axis < CHANNEL_AXIS && !self->space_dimension ? space[axis]
                                                                     : (double)NAN;
        needed |= !isnan(numbers[i]) && numbers[i] != usual;
    }
    vxsi_put_text(text, needed ? field : "");
    for (int i = 0; needed && i < self->axis_count; i++) {
        vxsi_put_number(text, " ", numbers[i], self->axes[i] < CHANNEL_AXIS ? self->unit.scale : 1);
    }
}

static void put_spacings(vxsi_bytes *text, layout *self)
{
    const double(*matrix)[4] = (const double(*)[4])self->output.transform.matrix;
    const double steps[3] = {matrix[0][0], matrix[1][1], matrix[2][2]};
    const double origin[3] = {matrix[0][3], matrix[1][3], matrix[2][3]};
    put_per_axis(text, self, "\nspacings:", steps, self->step, NAN);
    size_t before = text->size;
    put_per_axis(text, self, "\naxis mins:", origin, self->start, 0);
    bool on_nodes = text->size > before && !self->space_dimension;
    vxsi_put_text(text, on_nodes ? "\ncenters:" : "");
    for (int i = 0; on_nodes && i < self->axis_count; i++) {
        vxsi_put_text(text, self->axes[i] < CHANNEL_AXIS ? " node" : " ???");
    }
    if (self->same_axes && !on_nodes) {
        put_line(text, "centers", vxsi_take_text(&self->output, FACT_NRRD_CENTERS));
    }
    const char *units[MOST_AXES] = {"", "", "", "",
                                    self->space_dimension < 4 ? self->time_unit : ""};
    units[0] = units[1] = units[2] = self->space_dimension ? "" : self->unit.name;
    bool has_units = *units[0] || *units[VOLUME_AXIS];
    vxsi_put_text(text, has_units ? "\nunits:" : "");
    for (int i = 0; has_units && i < self->axis_count; i++) {
        put_quoted(text, units[self->axes[i]]);
    }
}

static void put_shape(vxsi_bytes *text, const layout *self)
{
    const vxsi_dense_output *output = &self->output;
    const vxsi_nrrd_type *type = vxsi_nrrd_types;
    while (!vxsi_same_number_type(type->number, output->number)) {
        type++;
    }
    vxsi_put_format(text, VXSI_NRRD_MAGIC "%d\ntype: %.*s\ndimension: %d", self->has_frame ? 5 : 4,
                    (int)strcspn(type->names, "|"), type->names, self->axis_count);
    if (!vxsi_is_among(self->space, VXSI_UNNAMED_SPACE "|" VXSI_SPACINGS_ONLY)) {
        put_line(text, "space", self->space);
    } else if (self->space_dimension) {
        vxsi_put_format(text, "\nspace dimension: %d", self->space_dimension);
    }
    const uint64_t sizes[MOST_AXES] = {output->size[0], output->size[1], output->size[2],
                                       output->desc.channels, output->volumes};
    const char *const kinds[MOST_AXES] = {"domain", "domain", "domain", self->channel_kind,
                                          self->volume_kind};
    for (int i = 0; i < self->axis_count; i++) {
        vxsi_put_format(text, "%s %" PRIu64, i ? "" : "\nsizes:", sizes[self->axes[i]]);
    }
    for (int i = 0; i < self->axis_count; i++) {
        vxsi_put_text(text, i ? " " : "\nkinds: ");
        vxsi_put_inline(text, kinds[self->axes[i]], "");
    }
    vxsi_put_format(text, "\nendian: little\nencoding: %s",
                    output->packing == VXSI_GZIP ? "gzip" : "raw");
}

static void put_key(void *text, const char *key, const char *value)
{
    vxsi_put_text(text, "\n");
    vxsi_put_inline(text, key, "");
    vxsi_put_text(text, ":=");
    vxsi_put_inline(text, value, "");
}

static void put_remarks(vxsi_bytes *text, layout *self)
{
    vxsi_dense_output *output = &self->output;
    double range[2];
    put_line(text, "content", vxsi_take_text(output, FACT_DESCRIPTION));
    put_line(text, "sample units", vxsi_take_text(output, FACT_NRRD_SAMPLE_UNITS));
    if (self->same_axes) {
        put_line(text, "labels", vxsi_take_text(output, FACT_NRRD_LABELS));
        put_line(text, "thicknesses", vxsi_take_text(output, FACT_NRRD_THICKNESSES));
    }
    if (vxsi_take_numbers(output, FACT_NRRD_OLD_RANGE, range)) {
        vxsi_put_number(text, "\nold min: ", range[0], 1);
        vxsi_put_number(text, "\nold max: ", range[1], 1);
    }
    vxsi_take_keys(output, put_key, text);
}

/* Everything up to the blank line or the data file's name. */
static vxs_status put_fields(vxsi_bytes *text, layout *self)
{
    VXSI_TRY(vxsi_dense_require_affine(&self->output));
    double in_file[4] = {0};
    self->step = 1;
    self->time_unit = "";
    vxsi_take_numbers(&self->output, FACT_NRRD_LAYOUT, in_file);
    choose_space(self, in_file[1]);
    choose_axes(self, in_file);
    VXSI_TRY(choose_values(self));
    VXSI_USE_C_LOCALE;
    put_shape(text, self);
    if (self->space_dimension) {
        put_directions(text, self);
    }
    put_spacings(text, self);
    put_remarks(text, self);
    vxsi_put_text(text, "\n");
    return text->status;
}

static vxs_status write_attached(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                                 size_t grid_count, const vxs_write_options *options)
{
    layout self = {0};
    VXSI_BYTES header = {0};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &self.output));
    VXSI_TRY(put_fields(&header, &self));
    vxsi_put_text(&header, "\n");
    VXSI_TRY(header.status);
    VXSI_TRY(vxsi_sink_write(sink, 0, header.data, header.size));
    return vxsi_dense_write(sink, &self.output, NULL, 0);
}

static vxs_status write_detached(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                                 size_t grid_count, const vxs_write_options *options)
{
    layout self = {0};
    VXSI_BYTES header = {0};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &self.output));
    VXSI_TRY(put_fields(&header, &self));
    vxsi_put_text(&header, "data file: ./");
    VXSI_TRY(vxsi_dense_open_companion(
        sink, format, options->codec == VXS_CODEC_ZIP ? ".raw.gz" : ".raw", &header));
    vxsi_put_text(&header, "\n");
    VXSI_TRY(header.status);
    VXSI_TRY(vxsi_sink_write(sink, 0, header.data, header.size));
    return vxsi_dense_write(sink->companion, &self.output, NULL, 0);
}

#define NRRD_FORMAT                                                                                \
    VXSI_DENSE_FORMAT, .magic = VXSI_NRRD_MAGIC, .magic_size = sizeof VXSI_NRRD_MAGIC - 1,         \
                       .codecs = {[VXS_CODEC_ZIP] = true}, .holds_series = true,                   \
                       .list = vxsi_nrrd_list

const vxsi_format vxsi_nrrd_format = {NRRD_FORMAT, .extension = ".nrrd", .write = write_attached};
const vxsi_format vxsi_nhdr_format = {NRRD_FORMAT, .extension = ".nhdr", .write = write_detached};
