/* NRRD: a text header, with the values after it or in a file that it names. */
#ifndef VXSI_IO_DENSE_NRRD_H
#define VXSI_IO_DENSE_NRRD_H

#include "io/dense/facts.h"
#include "io/dense/text.h"

#define VXSI_NRRD_MAGIC "NRRD000"

enum { VXSI_NRRD_MOST_AXES = 16 };

/* The fields that are kept. */
typedef enum vxsi_nrrd_key {
    NRRD_TYPE,
    NRRD_DIMENSION,
    NRRD_SIZES,
    NRRD_ENCODING,
    NRRD_ENDIAN,
    NRRD_DATA_FILE,
    NRRD_LINE_SKIP,
    NRRD_BYTE_SKIP,
    NRRD_KINDS,
    NRRD_SPACE,
    NRRD_SPACE_DIRECTIONS,
    NRRD_SPACE_ORIGIN,
    NRRD_SPACE_UNITS,
    NRRD_MEASUREMENT_FRAME,
    NRRD_SPACINGS,
    NRRD_AXIS_MINS,
    NRRD_AXIS_MAXS,
    NRRD_CENTERS,
    NRRD_UNITS,
    NRRD_CONTENT,
    NRRD_LABELS,
    NRRD_THICKNESSES,
    NRRD_SAMPLE_UNITS,
    NRRD_OLD_MIN,
    NRRD_OLD_MAX,
    NRRD_KEYS
} vxsi_nrrd_key;

typedef struct vxsi_nrrd_header {
    char *text;
    char *values[NRRD_KEYS]; /* in the text; NULL for a field that is absent */
    uint64_t end;
} vxsi_nrrd_header;

/* All of these expect the C locale. */

/* Splits the header into its fields, and notes its keys in the array. Free its text even after a
 * failure. */
vxs_status vxsi_nrrd_read_header(const vxs_file *file, vxsi_nrrd_header *header);

/* Passes a failure on, with the field's name and offset before its message. */
vxs_status vxsi_nrrd_with_field(const vxsi_nrrd_header *header, vxsi_nrrd_key key,
                                vxs_status status);

#define VXSI_NRRD_FAIL(header, key, status, ...)                                                   \
    (vxsi_nrrd_with_field(header, key, VXSI_FAIL(status, __VA_ARGS__)), (vxs_status)(status))

/* Cuts a field, in place, into count words, quoted strings or vectors. An absent one gives "". */
vxs_status vxsi_nrrd_words(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                           const char **words);

/* The same for numbers. An absent field gives NaNs. */
vxs_status vxsi_nrrd_numbers(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                             double *numbers);

/* The same for whole numbers from least up. An absent field gives zeros. */
vxs_status vxsi_nrrd_integers(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                              int64_t least, int64_t *integers);

/* What each coordinate of a space is multiplied by to give RAS. False for an unknown space. */
bool vxsi_nrrd_signs(const char *space, double signs[3]);

/* The kind of an axis of vectors with a direction, and what OpenVDB calls them. The table ends with
 * a NULL name. */
typedef struct vxsi_nrrd_vector_kind {
    const char *names, *vector_type;
} vxsi_nrrd_vector_kind;
extern const vxsi_nrrd_vector_kind vxsi_nrrd_vector_kinds[];

/* The vector type of such channels if they are read as directions, and so turned; else NULL. */
const char *vxsi_nrrd_directions(const char *kind, size_t spatial_axes, vxsi_number_type number);

/* Fills in the array's size, channels, volumes and transform. */
vxs_status vxsi_nrrd_take_axes(const vxsi_nrrd_header *header, vxsi_dense_array *array);

/* The ways to write a type, the usual one first. The table ends with a NULL name. */
typedef struct vxsi_nrrd_type {
    vxsi_number_type number;
    const char *names;
} vxsi_nrrd_type;
extern const vxsi_nrrd_type vxsi_nrrd_types[];

vxs_status vxsi_nrrd_list(vxs_file *file);

#endif
