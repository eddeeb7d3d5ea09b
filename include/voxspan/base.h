/* Conventions that every part of the API follows.
 *
 * Errors     A call that can fail returns a vxs_status, and vxs_last_error() names the cause. It
 *            then leaves its inputs as they were and sets any handle it would have made to NULL.
 * Options    A struct that begins with struct_size may grow. Zero it, set struct_size to its
 *            sizeof, and fill in what you need: zero, like a NULL struct, means the default.
 * Ownership  A handle you receive is yours to release, in any order; releasing NULL does nothing.
 *            Arrays you pass stay yours, and are not used after the call returns. They are in host
 *            memory unless a vxs_memory beside them says otherwise.
 * Threads    Grids are immutable and may be shared. A device mesh serialises the calls made on it.
 */
#ifndef VOXSPAN_BASE_H
#define VOXSPAN_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <voxspan/view/accessor.h>

#ifdef __cplusplus
#define VXS_BEGIN_DECLS extern "C" {
#define VXS_END_DECLS }
#else
#define VXS_BEGIN_DECLS
#define VXS_END_DECLS
#endif

#define VXS_API __attribute__((visibility("default")))

VXS_BEGIN_DECLS

typedef enum vxs_status {
    VXS_OK = 0,
    VXS_ERROR_ARGUMENT = 1,    /* a value the call cannot accept */
    VXS_ERROR_MEMORY = 2,      /* the work does not fit */
    VXS_ERROR_IO = 3,          /* the system refused to read or write */
    VXS_ERROR_FORMAT = 4,      /* a damaged or foreign file */
    VXS_ERROR_UNSUPPORTED = 5, /* valid, but not possible in this build or on this machine */
    VXS_ERROR_RANGE = 6,       /* a result outside the 32-bit coordinates or its value type */
    VXS_ERROR_DEVICE = 7,      /* the driver or NCCL refused a call */
    VXS_ERROR_DEVICE_LOST = 8, /* the device mesh and its grids can now only be released */
    VXS_ERROR_CANCELLED = 9,   /* a progress callback asked to stop */
    VXS_ERROR_INVALID_GRID = 10,
    VXS_ERROR_OTHER_RANK = 11 /* another process of the device mesh failed; see transport.h */
} vxs_status;

/* Where an array argument lives. Device memory is memory of the device mesh's first device, and
 * must be ready by the time that device's stream reaches the call. On the CPU both mean the same.
 */
typedef enum vxs_memory { VXS_MEMORY_HOST = 0, VXS_MEMORY_DEVICE = 1 } vxs_memory;

/* Long calls report a fraction from 0 to 1, on the calling thread. Return false to cancel. */
typedef struct vxs_progress {
    bool (*report)(void *user, double fraction);
    void *user;
} vxs_progress;

/* The library's version, as "major.minor.patch". */
VXS_API const char *vxs_version(void);

/* A short fixed name, such as "out of memory". */
VXS_API const char *vxs_status_name(vxs_status status);

/* The cause of this thread's latest failure. Valid until its next failing call. */
VXS_API const char *vxs_last_error(void);

VXS_END_DECLS

#endif
