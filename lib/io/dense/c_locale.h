/* Headers are read and written alike whatever locale the application has set. */
#ifndef VXSI_IO_DENSE_C_LOCALE_H
#define VXSI_IO_DENSE_C_LOCALE_H

#include "io/message.h"

#include <locale.h>

typedef struct vxsi_locales {
    locale_t ours, hosts;
} vxsi_locales;

static inline vxs_status vxsi_c_locale_enter(vxsi_locales *locales)
{
    locales->ours = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locales->ours) {
        return VXSI_FAIL_SYSTEM("cannot make the C locale");
    }
    locales->hosts = uselocale(locales->ours);
    return VXS_OK;
}

static inline void vxsi_c_locale_leave(const vxsi_locales *locales)
{
    if (locales->ours) {
        uselocale(locales->hosts);
        freelocale(locales->ours);
    }
}

/* Puts this thread in the C locale until the end of the scope, or returns a failure. */
#define VXSI_USE_C_LOCALE                                                                          \
    __attribute__((cleanup(vxsi_c_locale_leave))) vxsi_locales vxsi_saved_locales = {0};           \
    VXSI_TRY(vxsi_c_locale_enter(&vxsi_saved_locales))

#endif
