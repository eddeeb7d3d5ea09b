/* Structs that begin with their own size, so that callers built against other versions work.
 * A new member must start beyond the old sizeof, never in the padding at its end. */
#ifndef VXSI_BASE_OPTIONS_H
#define VXSI_BASE_OPTIONS_H

#include "base/status.h"

vxs_status vxsi_check_struct_size(size_t size, size_t least);
vxs_status vxsi_struct_in(void *ours, size_t our_size, const void *theirs);
vxs_status vxsi_struct_out(void *theirs, const void *ours, size_t our_size);

/* Copies the caller's struct, or NULL, into a local one. Fields they do not know become zero. */
#define VXSI_STRUCT_IN(ours, theirs) vxsi_struct_in(&(ours), sizeof(ours), 1 ? (theirs) : &(ours))

/* Declares the options of an operation as `ours`, reads them, and reports its start. */
#define VXSI_START(type, ours, theirs)                                                             \
    type ours;                                                                                     \
    VXSI_TRY(VXSI_STRUCT_IN(ours, theirs));                                                        \
    VXSI_TRY(vxsi_progress_report(&(ours).progress, 0))

/* Copies a local struct to the caller's, as far as theirs reaches. */
#define VXSI_STRUCT_OUT(theirs, ours) vxsi_struct_out(1 ? (theirs) : &(ours), &(ours), sizeof(ours))

#endif
