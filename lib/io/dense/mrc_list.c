/* What an MRC header says. */
#include "io/dense/input.h"
#include "io/dense/mrc.h"
#include "io/dense/text.h"

#include <math.h>

enum { IMOD_STAMP = 1146047817, IMOD_SIGNED_BYTES = 1, MOST_EXTENDED_BYTES = 1 << 24 };

const vxsi_mrc_mode vxsi_mrc_modes[] = {{0, {'i', 1}}, {1, {'i', 2}},  {2, {'f', 4}},
                                        {6, {'u', 2}}, {12, {'f', 2}}, {VXSI_MRC_RGB, {'u', 1}},
                                        {0, {0, 0}}};

static void swap_words(void *words, size_t size)
{
    for (uint8_t *at = words; at < (uint8_t *)words + size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        memcpy(at, &(uint32_t){__builtin_bswap32(word)}, sizeof word);
    }
}

static void swap_header(vxsi_mrc_header *header)
{
    swap_words(header, offsetof(vxsi_mrc_header, spare));
    swap_words(&header->imod_stamp, sizeof header->imod_stamp);
    swap_words(&header->imod_flags, sizeof header->imod_flags);
    swap_words(header->origin, sizeof header->origin);
    swap_words(&header->label_count, sizeof header->label_count);
}

/* Old files have no machine stamp, and some have a wrong one, so the numbers decide. */
static bool is_plausible(const vxsi_mrc_header *header)
{
    bool plausible = header->mode >= 0 && header->mode < 256 && header->extended_bytes >= 0;
    for (int i = 0; i < 3; i++) {
        plausible &= header->size[i] > 0 && header->size[i] < 1 << 24 && header->axes[i] >= 0 &&
                     header->axes[i] <= 3;
    }
    return plausible;
}

static vxs_status read_header(vxsi_dense_input *input, vxsi_mrc_header *header, bool *big_endian)
{
    VXSI_TRY(vxsi_dense_input_read(input, header, sizeof *header));
    vxsi_mrc_header swapped = *header;
    swap_header(&swapped);
    *big_endian = is_plausible(&swapped) && (!is_plausible(header) || header->machine[0] == 0x11);
    *header = *big_endian ? swapped : *header;
    if (!is_plausible(header)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not an MRC or CCP4 file");
    }
    int32_t *axes = header->axes;
    if (!axes[0] && !axes[1] && !axes[2]) {
        memcpy(axes, (const int32_t[]){1, 2, 3}, sizeof header->axes);
    }
    if ((1 << axes[0] | 1 << axes[1] | 1 << axes[2]) != 0xE) {
        return VXSI_FAIL_DAMAGED((uint64_t)offsetof(vxsi_mrc_header, axes),
                                 "the axes %d, %d and %d are not an order of 1, 2 and 3", axes[0],
                                 axes[1], axes[2]);
    }
    /* Before the format had this word, the origin's bytes held other things. */
    if (memcmp(header->map, "MAP", 3) != 0) {
        memset(header->origin, 0, sizeof header->origin);
    }
    return VXS_OK;
}

static vxs_status take_type(const vxsi_mrc_header *header, vxsi_dense_array *array)
{
    const vxsi_mrc_mode *known = vxsi_mrc_modes;
    while (known->number.size && known->mode != header->mode) {
        known++;
    }
    if (!known->number.size) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the MRC mode %d%s is not one of 0, 1, 2, 6, 12 and 16", header->mode,
                         header->mode == 3 || header->mode == 4 ? " (complex numbers)" : "");
    }
    array->number = known->number;
    /* The standard's bytes are signed. Those of older programs, and of ITK, show by their range. */
    bool is_unsigned = header->imod_stamp == IMOD_STAMP
                           ? !(header->imod_flags & IMOD_SIGNED_BYTES)
                           : header->min >= 0 && header->max > INT8_MAX;
    if (header->mode == 0 && is_unsigned) {
        array->number.kind = 'u';
    }
    if (header->mode == VXSI_MRC_RGB) {
        array->channels = 3;
        vxsi_note_text(array, FACT_COMPONENTS, VXSI_COLOURS);
    }
    return VXS_OK;
}

static vxs_status take_shape(const vxsi_mrc_header *header, vxsi_dense_array *array)
{
    for (int axis = 0; axis < 3; axis++) {
        array->size[axis] = (uint64_t)header->size[axis];
    }
    int32_t group = header->group, depth = header->sampling[2];
    if (group > VXSI_MRC_SERIES && group <= VXSI_MRC_SERIES + 230) {
        if (depth < 1 || header->size[2] % depth) {
            return VXSI_FAIL_DAMAGED((uint64_t)offsetof(vxsi_mrc_header, sampling),
                                     "%d sections are no stack of volumes with %d each",
                                     header->size[2], depth);
        }
        array->size[2] = (uint64_t)depth;
        array->volumes = (uint64_t)(header->size[2] / depth);
        group -= VXSI_MRC_SERIES;
    }
    if (group > 1) {
        VXSI_NOTE(array, FACT_MRC_SYMMETRY, group);
    } else if (group == 0) {
        vxsi_note_flag(array, header->size[2] == 1 ? FACT_FLAT : FACT_MRC_IMAGES);
    }
    return VXS_OK;
}

/* The unit vectors of a cell's edges: the first along x, and the second in the plane of x and y. */
static void find_edges(const float degrees[3], double edges[3][3])
{
    double cosines[3];
    for (int i = 0; i < 3; i++) {
        cosines[i] = degrees[i] == 90 || degrees[i] == 0 ? 0 : cos((double)degrees[i] * M_PI / 180);
    }
    double sine = sqrt(1 - cosines[2] * cosines[2]);
    double y = (cosines[0] - cosines[1] * cosines[2]) / sine;
    const double found[3][3] = {{1, 0, 0},
                                {cosines[2], sine, 0},
                                {cosines[1], y, sqrt(1 - cosines[1] * cosines[1] - y * y)}};
    memcpy(edges, found, sizeof found);
}

static bool has_origin(const vxsi_mrc_header *header)
{
    return header->origin[0] != 0 || header->origin[1] != 0 || header->origin[2] != 0;
}

vxs_transform vxsi_mrc_transform(const vxsi_mrc_header *header)
{
    vxs_transform transform = vxs_transform_uniform(1);
    double edges[3][3];
    find_edges(header->angles, edges);
    for (int index = 0; index < 3; index++) {
        int axis = header->axes[index] - 1;
        bool is_set = header->cell[axis] != 0 && header->sampling[axis] > 0;
        double step = is_set ? (double)header->cell[axis] / header->sampling[axis] : 1;
        for (int row = 0; row < 3; row++) {
            double *entries = transform.matrix[row];
            entries[index] = edges[axis][row] * step + 0.0;
            entries[3] = has_origin(header) ? (double)header->origin[row]
                                            : entries[3] + entries[index] * header->start[index];
        }
    }
    return transform;
}

static void take_place(const vxsi_mrc_header *header, vxsi_dense_array *array)
{
    const int32_t *start = header->start, *sampling = header->sampling;
    array->transform = vxsi_mrc_transform(header);
    vxsi_note_text(array, FACT_UNIT, header->cell[0] != 0 ? "angstrom" : "");
    if (has_origin(header)) {
        vxsi_note_flag(array, FACT_MRC_ORIGIN);
        VXSI_NOTE(array, FACT_MRC_UNUSED_START, start[0], start[1], start[2]);
    } else if (start[0] || start[1] || start[2]) {
        vxsi_note_flag(array, FACT_MRC_START);
    }
    bool is_usual = true;
    for (int index = 0; index < 3; index++) {
        is_usual &= (uint64_t)sampling[header->axes[index] - 1] == array->size[index];
    }
    if (!is_usual && sampling[0] > 0 && sampling[1] > 0 && sampling[2] > 0) {
        VXSI_NOTE(array, FACT_MRC_SAMPLING, sampling[0], sampling[1], sampling[2]);
    }
}

static void take_labels(const vxsi_mrc_header *header, vxsi_dense_array *array)
{
    char text[VXSI_MRC_LABELS * (VXSI_MRC_LABEL_BYTES + 1) + 1] = "";
    size_t length = 0;
    for (int i = 0; i < VXSI_MIN(header->label_count, VXSI_MRC_LABELS); i++) {
        char label[VXSI_MRC_LABEL_BYTES + 1] = "";
        memcpy(label, header->labels[i], VXSI_MRC_LABEL_BYTES);
        if (*vxsi_trim(label)) {
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%s",
                                       length ? "\n" : "", label);
        }
    }
    vxsi_note_text(array, FACT_DESCRIPTION, text);
}

static vxs_status take_extended(vxsi_dense_input *input, const vxsi_mrc_header *header,
                                vxsi_dense_array *array)
{
    size_t size = (size_t)header->extended_bytes;
    /* Symmetry operators are text, but the numbers of other kinds would need their bytes swapped.
     */
    if (size > MOST_EXTENDED_BYTES || (size && array->big_endian && header->group <= 1)) {
        array->caveat = "its extended header is big-endian or over 16 MiB, and is left out";
        return VXS_OK;
    }
    VXSI_FREED uint8_t *bytes = NULL;
    VXSI_BYTES text = {0};
    VXSI_TRY(VXSI_NEW(bytes, size));
    VXSI_TRY(vxsi_dense_input_read(input, bytes, size));
    vxsi_put_escaped(&text, header->extended_type, sizeof header->extended_type);
    vxsi_put_text(&text, "\n");
    vxsi_put_escaped(&text, bytes, size);
    VXSI_TRY(text.status);
    vxsi_note_field(array, FACT_MRC_EXTENDED, (const char *)text.data, size ? text.size : 0);
    return VXS_OK;
}

vxs_status vxsi_mrc_list(vxs_file *file)
{
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    array->packing = file->format->always_compressed ? VXSI_GZIP : VXSI_RAW;
    VXSI_DENSE_INPUT input = vxsi_dense_input_at(&file->source, 0, array->packing, 1);
    vxsi_mrc_header header;
    VXSI_TRY(read_header(&input, &header, &array->big_endian));
    VXSI_TRY(take_type(&header, array));
    VXSI_TRY(take_shape(&header, array));
    VXSI_TRY(take_extended(&input, &header, array));
    take_place(&header, array);
    take_labels(&header, array);
    *(array->packing == VXSI_GZIP ? &array->skip : &array->offset) =
        sizeof header + (uint64_t)header.extended_bytes;
    return vxsi_dense_list(file);
}
