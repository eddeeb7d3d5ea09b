/* Public structs that begin with struct_size. Any size but this build's is refused, which catches
 * an unset struct and a program compiled against other headers. */
#ifndef VXSI_BASE_OPTIONS_H
#define VXSI_BASE_OPTIONS_H

#include "base/watch.h"

vxs_status vxsi_check_struct_size(const void *theirs, size_t our_size);
vxs_status vxsi_struct_in(void *ours, size_t our_size, const void *theirs);
vxs_status vxsi_struct_out(void *theirs, const void *ours, size_t our_size);

/* Copies the caller's struct into a local one. NULL gives zeros, which are the defaults. */
#define VXSI_STRUCT_IN(ours, theirs) vxsi_struct_in(&(ours), sizeof(ours), 1 ? (theirs) : &(ours))

/* Declares the options of an operation as `ours`, reads them, and watches their progress. */
#define VXSI_OPTIONS(type, ours, theirs)                                                           \
    type ours;                                                                                     \
    VXSI_TRY(VXSI_STRUCT_IN(ours, theirs));                                                        \
    VXSI_WATCH((ours).progress)

/* The same, and reports the start. */
#define VXSI_START(type, ours, theirs)                                                             \
    VXSI_OPTIONS(type, ours, theirs);                                                              \
    VXSI_TRY(vxsi_progress_report(&(ours).progress, 0))

/* Copies a local struct to the caller's. */
#define VXSI_STRUCT_OUT(theirs, ours) vxsi_struct_out(1 ? (theirs) : &(ours), &(ours), sizeof(ours))

#endif
