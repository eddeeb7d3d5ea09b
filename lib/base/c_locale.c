#include "base/c_locale.h"

#include <pthread.h>

static locale_t plain;

static void make_locale(void)
{
    plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

vxs_status vxsi_c_locale(locale_t *locale)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_locale);
    *locale = plain;
    return plain ? VXS_OK : VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: cannot make the C locale");
}
