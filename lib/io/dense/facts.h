/* What a header says beyond its array and transform. These facts travel in the grid's metadata.
 * Each names the circumstances in which it is true, and a writer sees it only while those last. */
#ifndef VXSI_IO_DENSE_FACTS_H
#define VXSI_IO_DENSE_FACTS_H

#include "io/dense/output.h"

enum {
    VXSI_SAME_VALUES = 1,     /* no step has computed new ones */
    VXSI_SAME_DIRECTIONS = 2, /* of the axes */
    VXSI_SAME_STEPS = 4,      /* their lengths too */
    VXSI_SAME_PLACE = 8,      /* the origin and the size too */
    VXSI_SAME_SERIES = 16,    /* all the file's volumes, in order */
    VXSI_CONSECUTIVE = 32,    /* some of them, in order and without gaps */
    VXSI_UNTOUCHED = 64       /* no step has changed the grid at all */
};

typedef enum vxsi_fact {
    FACT_TYPE,
    FACT_LABELS,
    FACT_PLACE,
    FACT_UNTOUCHED,
    FACT_VOLUME,
    FACT_FLAT,
    FACT_UNIT,
    FACT_DESCRIPTION,
    FACT_VECTOR_TYPE,
    FACT_COMPONENTS,
    FACT_SERIES,
    FACT_TIME,
    FACT_TIME_UNIT,
    FACT_KEYS,
    FACT_NIFTI_CODES,
    FACT_NIFTI_SPACE,
    FACT_NIFTI_QFORM,
    FACT_NIFTI_SHAPE,
    FACT_NIFTI_SCALE,
    FACT_NIFTI_INTENT,
    FACT_NIFTI_KIND,
    FACT_NIFTI_INTENT_NAME,
    FACT_NIFTI_RANGE,
    FACT_NIFTI_ENCODING,
    FACT_NIFTI_SLICES,
    FACT_NIFTI_AUX_FILE,
    FACT_NIFTI_EXTENSIONS,
    FACT_NRRD_SPACE,
    FACT_NRRD_LAYOUT,
    FACT_NRRD_CHANNEL_KIND,
    FACT_NRRD_VOLUME_KIND,
    FACT_NRRD_FRAME,
    FACT_NRRD_LABELS,
    FACT_NRRD_THICKNESSES,
    FACT_NRRD_CENTERS,
    FACT_NRRD_SAMPLE_UNITS,
    FACT_NRRD_OLD_RANGE,
    FACT_MRC_START,
    FACT_MRC_ORIGIN,
    FACT_MRC_UNUSED_START,
    FACT_MRC_SAMPLING,
    FACT_MRC_IMAGES,
    FACT_MRC_SYMMETRY,
    FACT_MRC_EXTENDED,
    FACT_TIFF_CHANNELS,
    FACT_TIFF_OME,
    FACT_TIFF_EXTRAS,
    VXSI_FACTS
} vxsi_fact;

/* The values of FACT_VECTOR_TYPE, which are OpenVDB's, and of FACT_COMPONENTS and FACT_SERIES. */
#define VXSI_DISPLACEMENTS "contravariant relative"
#define VXSI_COLOURS "rgb"
#define VXSI_UNTURNED_LPS "lps" /* left as the file has them, which ITK takes for LPS */
#define VXSI_TIMES "time"
#define VXSI_CHANNELS "channels"

/* The values of FACT_NRRD_SPACE for headers that name none, with directions and without. */
#define VXSI_UNNAMED_SPACE "none"
#define VXSI_SPACINGS_ONLY "spacings"

/* Reading. A failure is kept in the array, for vxsi_dense_list. */

/* An empty text is no fact. */
void vxsi_note_text(vxsi_dense_array *array, vxsi_fact fact, const char *text);
void vxsi_note_field(vxsi_dense_array *array, vxsi_fact fact, const char *field, size_t size);
void vxsi_note_numbers(vxsi_dense_array *array, vxsi_fact fact, const double *numbers);
void vxsi_note_flag(vxsi_dense_array *array, vxsi_fact fact);
#define VXSI_NOTE(array, fact, ...) vxsi_note_numbers(array, fact, (const double[16]){__VA_ARGS__})

/* A key and its value, as NRRD and MetaImage have them. Some keys mean that values are labels. */
void vxsi_note_key(vxsi_dense_array *array, const char *key, const char *value);

/* Adds the file's type, and what shows later whether the other facts still hold. */
vxs_status vxsi_finish_facts(vxsi_dense_array *array);

vxs_status vxsi_set_volume_fact(vxs_metadata *metadata, uint64_t volume, uint64_t count);

/* Writing */

/* Whether the entry is one of these facts. */
bool vxsi_is_fact(const char *name);

uint32_t vxsi_find_circumstances(const vxsi_dense_output *output);

static inline bool vxsi_holds(const vxsi_dense_output *output, uint32_t circumstances)
{
    return (output->circumstances & circumstances) == circumstances;
}

/* The entry if it is there, has its proper type and still holds; else NULL. */
const vxs_metadata_entry *vxsi_find_fact(const vxsi_dense_output *output, vxsi_fact fact);

/* These also count the fact as written. Without it they give "" or false, and leave the numbers. */
const char *vxsi_take_text(vxsi_dense_output *output, vxsi_fact fact);
bool vxsi_take_numbers(vxsi_dense_output *output, vxsi_fact fact, double *numbers);
bool vxsi_take_flag(vxsi_dense_output *output, vxsi_fact fact);

/* Whether a fact is this text. It is not counted as written. */
bool vxsi_fact_is(const vxsi_dense_output *output, vxsi_fact fact, const char *text);

/* The position that a grid had in its file; -1 if that is not known. */
double vxsi_position_in_file(const vxsi_dense_output *output, size_t volume);

/* Takes the kind of the vectors if they have a direction in the world; else gives "". */
const char *vxsi_take_vector_type(vxsi_dense_output *output);

/* Takes the time of the first volume, the step between volumes, and their unit. */
bool vxsi_take_time(vxsi_dense_output *output, double *start, double *step, const char **unit);

/* Whether the scan came from an array of two axes, and still has one slice. */
bool vxsi_is_flat(const vxsi_dense_output *output);

/* The key of a metadata entry that vxsi_note_key made, or NULL. */
const char *vxsi_noted_key(const vxs_metadata_entry *entry);

/* Calls back with each key that still holds, corrected where it tells of extents or layers. */
typedef void vxsi_key_writer(void *context, const char *key, const char *value);
void vxsi_take_keys(vxsi_dense_output *output, vxsi_key_writer *write, void *context);

/* For a format with an anatomical space, if the scan's NRRD header named none. */
void vxsi_warn_of_unnamed_space(const vxsi_dense_output *output);

/* Names the facts that hold, and have not been taken. */
void vxsi_warn_of_lost_facts(const vxsi_dense_output *output);

/* Text of any bytes, as a string that other programs can show: %00 and the like. */
void vxsi_put_escaped(vxsi_bytes *text, const void *bytes, size_t size);

/* Undoes that, up to the end of the line. Returns the start of the next. */
const char *vxsi_put_unescaped(vxsi_bytes *bytes, const char *text);

#endif
