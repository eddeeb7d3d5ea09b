#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[VXSI_MESSAGE_BYTES];

void vxsi_set_error(const char *format, ...)
{
    char message[VXSI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *vxs_last_error(void)
{
    return last_error;
}

const char *vxs_version(void)
{
    return PACKAGE_VERSION;
}

const char *vxs_status_name(vxs_status status)
{
    static const char *const names[] = {
        [VXS_OK] = "success",
        [VXS_ERROR_ARGUMENT] = "bad argument",
        [VXS_ERROR_MEMORY] = "out of memory",
        [VXS_ERROR_IO] = "input or output failed",
        [VXS_ERROR_FORMAT] = "damaged or foreign file",
        [VXS_ERROR_UNSUPPORTED] = "not supported",
        [VXS_ERROR_RANGE] = "out of range",
        [VXS_ERROR_DEVICE] = "device error",
        [VXS_ERROR_DEVICE_LOST] = "device lost",
        [VXS_ERROR_CANCELLED] = "cancelled",
        [VXS_ERROR_INVALID_GRID] = "invalid grid",
        [VXS_ERROR_OTHER_RANK] = "another rank failed",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
