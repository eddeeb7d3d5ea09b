/* Numbers are read and written alike whatever locale the application has set. */
#ifndef VXSI_BASE_C_LOCALE_H
#define VXSI_BASE_C_LOCALE_H

#include "base/status.h"

#include <locale.h>

/* One for the whole process, which is never freed. */
vxs_status vxsi_c_locale(locale_t *locale);

static inline void vxsi_restore_locale(const locale_t *saved)
{
    uselocale(*saved);
}

/* Puts this thread in the C locale until the end of the scope, or returns a failure. */
#define VXSI_USE_C_LOCALE                                                                          \
    locale_t vxsi_plain_locale;                                                                    \
    VXSI_TRY(vxsi_c_locale(&vxsi_plain_locale));                                                   \
    __attribute__((cleanup(vxsi_restore_locale), unused)) locale_t vxsi_saved_locale =             \
        uselocale(vxsi_plain_locale)

#endif
