/* What the Python package calls, beside the public API: the command's steps, on items that Python
 * holds. So a method does what its step does, with the same keys, defaults and checks. */
#ifndef PYTHON_NATIVE_NATIVE_H
#define PYTHON_NATIVE_NATIVE_H

#include "../../tools/pipeline/item.h"

#include <voxspan/transport.h>

typedef enum vxsp_kind {
    VXSP_NOTHING = 0,
    VXSP_GRID = 1,
    VXSP_TRIMESH = 2,
    VXSP_COLLECTION = 3, /* any other number of grids and clouds */
    VXSP_DEVICES = 4
} vxsp_kind;

/* What a call gives, even if it fails. */
typedef struct vxsp_result {
    vxs_status status;
    vxsp_kind kind;
    void *handle; /* the grid, the trimesh or the device mesh, which stays the result's */
    size_t count; /* of grids and clouds */
    char *lines;  /* see transcript_take; NULL if there are none */
    size_t lines_size;
    item held;
} vxsp_result;

/* Returns false to cancel. */
typedef bool vxsp_poll(double fraction);

/* Words each end in a zero: the step's name, any positional value, and KEY=VALUE pairs. The field,
 * which may be NULL, stands for a mask or a velocity that a key would name. The poll is called on
 * this thread: at each report if it is eager, and otherwise often enough for Ctrl-C. */
VXS_API vxsp_result *vxsp_run(vxs_device_mesh *device_mesh, const char *words, size_t size,
                              const vxsp_result *const *inputs, size_t count, const vxs_grid *field,
                              vxsp_poll *poll, bool is_eager);

/* Starts devices, and reports on them. The words are the command's global options, and the
 * transport may be NULL. */
VXS_API vxsp_result *vxsp_start(const char *words, size_t size, const vxs_transport *transport);

/* The same item on other devices. */
VXS_API vxsp_result *vxsp_copy(const vxsp_result *source, vxs_device_mesh *device_mesh);

/* Takes over a reference to one of the two. */
VXS_API vxsp_result *vxsp_hold(vxs_grid *grid, vxs_trimesh *trimesh);

/* One of an item's grids, or of the clouds that are counted after them. */
VXS_API vxsp_result *vxsp_part(const vxsp_result *whole, size_t position);

VXS_API void vxsp_release(vxsp_result *result);

/* A vxs_progress's report, whose user is a vxsp_poll. It polls often enough for Ctrl-C. */
VXS_API bool vxsp_report(void *poll, double fraction);

/* Every step with its keys, as JSON. It is never freed. */
VXS_API const char *vxsp_step_table(void);

#endif
