/* MRC2014 and the CCP4 map that it extends: a header of 1,024 bytes, an optional second one, and
 * the values by columns, rows and sections. Lengths are in angstroms. */
#ifndef VXSI_IO_DENSE_MRC_H
#define VXSI_IO_DENSE_MRC_H

#include "io/dense/facts.h"

enum {
    VXSI_MRC_LABELS = 10,
    VXSI_MRC_LABEL_BYTES = 80,
    VXSI_MRC_SERIES = 400, /* added to the space group of a stack of volumes */
    VXSI_MRC_RGB = 16
};

typedef struct vxsi_mrc_header {
    int32_t size[3]; /* columns, rows and sections */
    int32_t mode;
    int32_t start[3];    /* likewise */
    int32_t sampling[3]; /* intervals along the cell's X, Y and Z */
    float cell[3], angles[3];
    int32_t axes[3]; /* which of X, Y and Z the columns, rows and sections follow, from 1 */
    float min, max, mean;
    int32_t group, extended_bytes;
    char spare[8];
    char extended_type[4];
    int32_t version;
    char more_spare[40];
    int32_t imod_stamp, imod_flags;
    char last_spare[36];
    float origin[3];
    char map[4];
    uint8_t machine[4];
    float rms;
    int32_t label_count;
    char labels[VXSI_MRC_LABELS][VXSI_MRC_LABEL_BYTES];
} vxsi_mrc_header;

_Static_assert(sizeof(vxsi_mrc_header) == 1024, "the header has no padding");

/* The table ends with a size of 0. */
typedef struct vxsi_mrc_mode {
    int32_t mode;
    vxsi_number_type number;
} vxsi_mrc_mode;
extern const vxsi_mrc_mode vxsi_mrc_modes[];

/* Of a header whose axes are valid. The origin counts unless it is zero; then the start does. */
vxs_transform vxsi_mrc_transform(const vxsi_mrc_header *header);

vxs_status vxsi_mrc_list(vxs_file *file);

#endif
