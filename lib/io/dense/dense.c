#include "io/format.h"
const vxsi_format vxsi_npy_format = {.extension = ".npy", .missing = "this build has no .npy"};
const vxsi_format vxsi_nrrd_format = {.extension = ".nrrd", .missing = "this build has no .nrrd"};
const vxsi_format vxsi_nhdr_format = {.extension = ".nhdr", .missing = "this build has no .nhdr"};
const vxsi_format vxsi_vol_format = {.extension = ".vol", .missing = "this build has no .vol"};
const vxsi_format vxsi_nii_format = {.extension = ".nii", .missing = "this build has no .nii"};
const vxsi_format vxsi_nii_gz_format = {.extension = ".nii.gz",
                                        .missing = "this build has no .nii.gz"};
