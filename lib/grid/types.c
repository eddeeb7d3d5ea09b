/* What the host derives from the table of value types in kernel/types.h. */
#include "base/float_mode.h"
#include "base/memory.h"
#include "grid/desc.h"
#include "kernel/element.h"

#define INFO(type, name, c_type, kind, min, max)                                                   \
    [type] = {name, kind, VXSI_SIZE_OF_##type, (double)(min), (double)(max)},

const vxs_type_info *vxs_type_info_of(vxs_type type)
{
    static const vxs_type_info infos[] = {VXSI_TYPES(INFO)};
    return (unsigned)type < VXSI_COUNT_OF(infos) ? &infos[type] : NULL;
}

double vxs_type_to_double(vxs_type type, const void *element)
{
    VXSI_STANDARD_FLOAT_MODE;
    const vxs_type_info *info = vxs_type_info_of(type);
    if (!info || !info->size || !element) {
        return (double)NAN;
    }
    _Alignas(double) unsigned char aligned[sizeof(double)] = {0};
    return vxsi_element_number(memcpy(aligned, element, info->size), type);
}

void vxsi_negate_element(vxs_type type, void *element)
{
    const vxs_type_info *info = vxs_type_info_of(type);
    unsigned char *bytes = element;
    if (info->kind == VXS_KIND_INTEGER) {
        uint64_t number = 0;
        memcpy(&number, bytes, info->size);
        number = 0 - number;
        memcpy(bytes, &number, info->size);
    } else if (info->kind == VXS_KIND_REAL) {
        bytes[info->size - 1] ^= 0x80U;
    } else if (type == VXS_TYPE_BOOL) {
        *bytes = !*bytes;
    }
}
