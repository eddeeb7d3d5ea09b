/* NIfTI-1 and NIfTI-2 in one file. Only those calls of nifticlib are used that work on the caller's
 * structs: the others open paths, or print when they cannot allocate. */
#ifndef VXSI_IO_DENSE_NIFTI_H
#define VXSI_IO_DENSE_NIFTI_H

#include "io/dense/facts.h"

#ifdef HAVE_NIFTI

#include <nifti2_io.h>

#define VXSI_NIFTI_MAGIC_1 "n+1"
#define VXSI_NIFTI_MAGIC_2 "n+2\0\r\n\032\n"
enum { VXSI_NIFTI_EXTENDER_BYTES = 4, VXSI_NIFTI_VECTOR_AXIS = 5 };

/* The table ends with a code of 0. */
typedef struct vxsi_nifti_type {
    int code;
    vxsi_number_type number;
} vxsi_nifti_type;
extern const vxsi_nifti_type vxsi_nifti_types[];

/* The numbers that the two versions share by name, but for vox_offset and the arrays. */
/* clang-format off */
#define VXSI_NIFTI_INTEGERS(X) \
    X(datatype) X(bitpix) X(qform_code) X(sform_code) X(xyzt_units) X(intent_code) X(dim_info) \
    X(slice_code) X(slice_start) X(slice_end)
#define VXSI_NIFTI_REALS(X) \
    X(scl_slope) X(scl_inter) X(quatern_b) X(quatern_c) X(quatern_d) X(qoffset_x) X(qoffset_y) \
    X(qoffset_z) X(intent_p1) X(intent_p2) X(intent_p3) X(cal_min) X(cal_max) X(slice_duration) \
    X(toffset)
/* clang-format on */

/* Copies all of those, the arrays and the texts from a header of one version to the other's. */
#define VXSI_NIFTI_COPY_FIELD(field) to->field = (__typeof__(to->field))from->field;
#define VXSI_NIFTI_COPY_HEADER                                                                     \
    VXSI_NIFTI_INTEGERS(VXSI_NIFTI_COPY_FIELD)                                                     \
    VXSI_NIFTI_REALS(VXSI_NIFTI_COPY_FIELD)                                                        \
    for (int i = 0; i < 8; i++) {                                                                  \
        VXSI_NIFTI_COPY_FIELD(dim[i])                                                              \
        VXSI_NIFTI_COPY_FIELD(pixdim[i])                                                           \
        VXSI_NIFTI_COPY_FIELD(srow_x[i / 2])                                                       \
        VXSI_NIFTI_COPY_FIELD(srow_y[i / 2])                                                       \
        VXSI_NIFTI_COPY_FIELD(srow_z[i / 2])                                                       \
    }                                                                                              \
    memcpy(to->descrip, from->descrip, sizeof to->descrip);                                        \
    memcpy(to->aux_file, from->aux_file, sizeof to->aux_file);                                     \
    memcpy(to->intent_name, from->intent_name, sizeof to->intent_name)

/* The names of the units of time, by their codes over 8. */
extern const char *const vxsi_nifti_time_units[8];

/* The matrix after the transform. */
vxs_transform vxsi_nifti_compose(const double matrix[4][4], const vxs_transform *transform);

vxs_status vxsi_nifti_list(vxs_file *file);

#endif
#endif
