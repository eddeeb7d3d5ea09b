/* Which of a scan's keys are still true. Those of 3D Slicer's segmentations and of diffusion scans
 * tell of the voxels, and a stale one would crop a segment or misdirect a gradient. */
#include "io/dense/facts.h"
#include "io/dense/text.h"

#include <ctype.h>

typedef struct key_job {
    vxsi_dense_output *output;
    vxsi_key_writer *write;
    void *context;
    bool has_segments, wrote_segment, lost_gradients;
    unsigned long segment, number; /* the latest, and its new number */
} key_job;

/* Where the layer of segment number is among the grids; their count if it is not there. */
static size_t find_layer(const vxsi_dense_output *output, unsigned long segment)
{
    char name[64];
    snprintf(name, sizeof name, "dense_key:Segment%lu_Layer", segment);
    const vxs_metadata_entry *entry = vxs_metadata_find(output->desc.metadata, name);
    double layer = entry ? (double)strtoul(entry->value, NULL, 10) : 0;
    size_t volume = 0;
    while (volume < output->volumes && vxsi_position_in_file(output, volume) >= 0 &&
           vxsi_position_in_file(output, volume) != layer) {
        volume++;
    }
    return volume;
}

/* Slicer stops at the first number that is missing, so the segments that remain are renumbered. */
static unsigned long renumber(const vxsi_dense_output *output, unsigned long segment)
{
    unsigned long number = segment;
    size_t most =
        vxsi_holds(output, VXSI_SAME_SERIES) ? 0 : vxs_metadata_count(output->desc.metadata);
    for (unsigned long earlier = 0; earlier < VXSI_MIN(segment, most); earlier++) {
        number -= find_layer(output, earlier) == output->volumes;
    }
    return number;
}

static void write_segment_key(key_job *job, const char *digits, const char *value)
{
    const vxsi_dense_output *output = job->output;
    char *field = NULL, key[160], text[96];
    unsigned long segment = strtoul(digits, &field, 10);
    bool same_series = vxsi_holds(output, VXSI_SAME_SERIES);
    size_t layer = same_series ? 0 : find_layer(output, segment);
    if (layer == output->volumes) {
        return;
    }
    if (strcmp(field, "_Layer") == 0 && !same_series) {
        snprintf(text, sizeof text, "%zu", layer);
        value = text;
    } else if (strcmp(field, "_Extent") == 0 &&
               !vxsi_holds(output, VXSI_UNTOUCHED | VXSI_SAME_PLACE)) {
        snprintf(text, sizeof text, "0 %" PRIu64 " 0 %" PRIu64 " 0 %" PRIu64, output->size[0] - 1,
                 output->size[1] - 1, output->size[2] - 1);
        value = text;
    }
    job->number = segment == job->segment ? job->number : renumber(output, segment);
    job->segment = segment;
    snprintf(key, sizeof key, "Segment%lu%.100s", job->number, field);
    job->write(job->context, key, value);
    job->wrote_segment = true;
}

/* ITK copies NIfTI's fields to keys, and heeds some of them when it writes NIfTI again. */
static bool repeats_nifti_header(const char *key)
{
    static const char *const starts[] = {
        "dim[", "pixdim[", "srow_",   "quatern_", "qoffset_", "qto_",         "scl_",
        "cal_", "slice_",  "intent_", "bitpix",   "datatype", "ITK_original_"};
    bool found = false;
    for (size_t i = 0; i < VXSI_COUNT_OF(starts); i++) {
        found |= vxsi_starts_with(key, starts[i]);
    }
    return found;
}

static bool still_holds(key_job *job, const char *key, const char *value)
{
    const vxsi_dense_output *output = job->output;
    if (vxsi_starts_with(key, "DWMRI_") || strcmp(value, "DWMRI") == 0) {
        job->lost_gradients = !vxsi_holds(output, VXSI_SAME_SERIES | VXSI_SAME_DIRECTIONS);
        return !job->lost_gradients;
    }
    if (vxsi_starts_with(key, "Segmentation_")) {
        return job->has_segments && (vxsi_holds(output, VXSI_SAME_PLACE) ||
                                     strcmp(key, "Segmentation_ReferenceImageExtentOffset") != 0);
    }
    if (vxsi_starts_with(key, "axis ")) { /* the index of a Slicer sequence */
        return vxsi_holds(output, VXSI_SAME_SERIES);
    }
    return !repeats_nifti_header(key) || vxsi_holds(output, VXSI_UNTOUCHED | VXSI_SAME_PLACE);
}

void vxsi_take_keys(vxsi_dense_output *output, vxsi_key_writer *write, void *context)
{
    bool has_labels = vxsi_take_flag(output, FACT_LABELS);
    key_job job = {output, write, context,
                   .has_segments = has_labels && vxsi_holds(output, VXSI_SAME_VALUES)};
    vxsi_take_flag(output, FACT_KEYS);
    for (size_t i = 0; i < vxs_metadata_count(output->desc.metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(output->desc.metadata, i);
        const char *key = vxsi_noted_key(entry);
        const char *digits = key && vxsi_starts_with(key, "Segment") ? key + strlen("Segment") : "";
        if (isdigit((unsigned char)*digits)) {
            if (job.has_segments) {
                write_segment_key(&job, digits, entry->value);
            }
        } else if (key && still_holds(&job, key, entry->value)) {
            write(context, key, entry->value);
        }
    }
    if (has_labels && !job.wrote_segment) {
        write(context, "intent_code", "1002");
    }
    if (job.lost_gradients) {
        VXSI_DENSE_WARN(output, "gets no diffusion gradients, since %s",
                        "the volumes or their axes have changed");
    }
}
