/* Conventions that every part of the API follows. docs/library.md says what stays compatible.
 *
 * Arguments  The object operated on comes first, then other inputs, options and outputs. A count
 *            or a size comes before its array. Where there are no options to hold it, a vxs_memory
 *            follows the arrays. Pointers may be NULL only where a comment says so.
 * Errors     A call that can fail returns a vxs_status, and vxs_last_error() names the cause. It
 *            then leaves its inputs as they were and sets any handle it would have made to NULL.
 * Structs    If one begins with struct_size, zero it, set struct_size to its sizeof, and fill in
 *            what you need: zero means the default. So does NULL for options, and for a
 *            vxs_grid_desc that you pass in.
 * Ownership  A handle you receive is yours to release, in any order; releasing NULL does nothing.
 *            Arrays you pass stay yours, and are not used after the call returns unless it says so.
 *            They are in host memory unless a vxs_memory says otherwise.
 * Types      size_t counts bytes and the entries of lists on the host, uint64_t what a device mesh
 *            holds, and uint32_t devices, ranks and channels. An active state is a bool, or in an
 *            array an integer that is 0 or 1.
 * Threads    Grids are immutable and may be shared. A device mesh serialises the calls made on it.
 * Names      Those that begin with vxsi_ or VXSI_ are private, and may change in any release.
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
    VXS_ERROR_ARGUMENT = 1,      /* NULL, a bad number or enum, a grid of the wrong kind */
    VXS_ERROR_MEMORY = 2,        /* the work does not fit */
    VXS_ERROR_IO = 3,            /* the system refused to read or write */
    VXS_ERROR_FORMAT = 4,        /* a damaged or foreign file */
    VXS_ERROR_UNSUPPORTED = 5,   /* valid, but not possible in this build or on this machine */
    VXS_ERROR_RANGE = 6,         /* a result outside the 32-bit coordinates or its value type */
    VXS_ERROR_DEVICE = 7,        /* the driver or NCCL refused a call */
    VXS_ERROR_DEVICE_LOST = 8,   /* the device mesh and its grids can now only be released */
    VXS_ERROR_CANCELLED = 9,     /* a progress callback asked to stop */
    VXS_ERROR_INVALID_GRID = 10, /* a fault that vxs_grid_validate finds */
    VXS_ERROR_OTHER_RANK = 11    /* another process of the device mesh failed; see transport.h */
} vxs_status;

/* Where an array argument lives; on the CPU both mean the same. Device memory is memory of the
 * device mesh's first device. It must be ready by the time that device's stream reaches the call,
 * or the options' stream if they have one. */
typedef enum vxs_memory { VXS_MEMORY_HOST = 0, VXS_MEMORY_DEVICE = 1 } vxs_memory;

/* Enums are ints in the library, so this stops a build with -fshort-enums. */
typedef char vxsi_enums_must_be_ints[sizeof(vxs_memory) == sizeof(int) ? 1 : -1];

/* Operations report a fraction that never decreases and ends at 1, on the calling thread.
 * A long pass repeats its fraction about every 0.1 s. Return false to cancel. */
typedef struct vxs_progress {
    bool (*report)(void *user, double fraction);
    void *user;
} vxs_progress;

/* What an operation takes to lie beyond a grid's box. A scan is a grid that records its box (see
 * VXS_DENSE_MIN), has no active voxel beyond it, and is no level set. It may have any numeric type.
 * Every voxel in the box is data, active or not, and a result keeps the box. */
typedef enum vxs_edge {
    VXS_EDGE_DEFAULT = 0,   /* nearest for a scan, and background for any other grid */
    VXS_EDGE_NEAREST = 1,   /* the nearest voxel of the box, by default that of the active voxels */
    VXS_EDGE_BACKGROUND = 2 /* whatever the grid has there: a scan is taken as any other grid */
} vxs_edge;

/* The version of these headers. */
#define VXS_VERSION_MAJOR 0
#define VXS_VERSION_MINOR 2
#define VXS_VERSION_PATCH 0

/* The library's version, as "major.minor.patch". */
VXS_API const char *vxs_version(void);

/* A short fixed name, such as "out of memory". */
VXS_API const char *vxs_status_name(vxs_status status);

/* The cause of this thread's latest failure. Valid until its next failing call. */
VXS_API const char *vxs_last_error(void);

VXS_END_DECLS

#endif
