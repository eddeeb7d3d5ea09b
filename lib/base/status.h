/* Failing with a message, and unwinding. */
#ifndef VXSI_BASE_STATUS_H
#define VXSI_BASE_STATUS_H

#include <voxspan/base.h>

enum { VXSI_MESSAGE_BYTES = 1024 };

/* Sets this thread's message. The arguments may include vxs_last_error(), to add context. */
void vxsi_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the message and yields the status, in a form that the static analyser can follow. */
#define VXSI_FAIL(status, ...) (vxsi_set_error(__VA_ARGS__), (vxs_status)(status))

/* Returns from the calling function if the call fails. */
#define VXSI_TRY(call)                                                                             \
    do {                                                                                           \
        vxs_status vxsi_tried = (call);                                                            \
        if (vxsi_tried != VXS_OK) {                                                                \
            return vxsi_tried;                                                                     \
        }                                                                                          \
    } while (0)

/* Returns VXS_ERROR_ARGUMENT, with a message, unless the condition holds. */
#define VXSI_REQUIRE(condition, ...)                                                               \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return VXSI_FAIL(VXS_ERROR_ARGUMENT, __VA_ARGS__);                                     \
        }                                                                                          \
    } while (0)

/* The same for a pointer argument that may not be NULL. */
#define VXSI_REQUIRE_POINTER(pointer) VXSI_REQUIRE(pointer, "%s: %s is NULL", __func__, #pointer)

/* Checks and clears the pointer through which a call returns a handle. */
#define VXSI_CLEAR_OUTPUT(handle)                                                                  \
    do {                                                                                           \
        VXSI_REQUIRE_POINTER(handle);                                                              \
        *(handle) = NULL;                                                                          \
    } while (0)

/* `VXSI_OWNED(vxs_grid) grid = NULL;` declares a pointer that is released when its scope ends, so
 * that VXSI_TRY leaks nothing. VXSI_DEFINE_OWNED makes a type usable this way. */
#define VXSI_OWNED(type) __attribute__((cleanup(type##_cleanup), unused)) type *
#define VXSI_DEFINE_OWNED(type, release)                                                           \
    static inline __attribute__((unused)) void type##_cleanup(type *const *owned)                  \
    {                                                                                              \
        release(*owned);                                                                           \
    }

/* Hands an owned pointer on, so that its scope no longer releases it. */
#define VXSI_MOVE(to, owned) ((to) = (owned), (owned) = NULL)

/* Reports progress, if anyone listens, and fails with VXS_ERROR_CANCELLED if they say stop. */
vxs_status vxsi_progress_report(const vxs_progress *progress, double fraction);

#endif
