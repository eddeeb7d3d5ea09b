/* The parts that messages about files share. */
#ifndef VXSI_IO_MESSAGE_H
#define VXSI_IO_MESSAGE_H

#include "base/status.h"

#include <inttypes.h>
#include <sys/types.h>

/* Fails with the action and what errno says of it. */
#define VXSI_FAIL_SYSTEM(action) (vxsi_set_system_error(action), (vxs_status)VXS_ERROR_IO)
void vxsi_set_system_error(const char *action);

#define VXSI_FAIL_DAMAGED(offset, ...)                                                             \
    (vxsi_set_error(__VA_ARGS__),                                                                  \
     VXSI_FAIL(VXS_ERROR_FORMAT, "damaged at byte %" PRIu64 ": %s", offset, vxs_last_error()))

/* A name in quotes, cut short if it is long, with its control characters escaped. */
typedef struct vxsi_quoted {
    char text[112];
} vxsi_quoted;
vxsi_quoted vxsi_quote(const char *name);

/* "a directory", "a pipe" and so on, for what is not a regular file. */
const char *vxsi_file_kind(mode_t mode);

/* Passes a status on. The message of a failure gains the grid's position and name. */
static inline vxs_status vxsi_with_grid(vxs_status status, size_t position, const char *name)
{
    if (status != VXS_OK) {
        vxsi_set_error("grid %zu %s: %s", position, vxsi_quote(name).text, vxs_last_error());
    }
    return status;
}

static inline vxs_status vxsi_with_path(vxs_status status, const char *path)
{
    if (status != VXS_OK) {
        vxsi_set_error("%s: %s", path, vxs_last_error());
    }
    return status;
}

/* For a call whose arguments came from a file: a bad argument means a damaged file. */
static inline vxs_status vxsi_as_damage(vxs_status status)
{
    bool refused = status == VXS_ERROR_ARGUMENT || status == VXS_ERROR_INVALID_GRID;
    return refused ? VXSI_FAIL(VXS_ERROR_FORMAT, "damaged: %s", vxs_last_error()) : status;
}

#endif
