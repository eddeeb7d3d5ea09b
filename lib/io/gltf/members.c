/* The members of JSON objects, checked for their type and range. */
#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

/* The bound leaves room to multiply a count by a stride. */
static bool is_whole(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= 0x1p48 && number == floor(number);
}

vxs_status vxsi_gltf_whole(const json_t *object, const char *key, uint64_t fallback,
                           uint64_t *whole)
{
    const json_t *value = json_object_get(object, key);
    *whole = fallback;
    if (!value) {
        return fallback != VXSI_GLTF_REQUIRED ? VXS_OK : VXSI_FAIL_FORMAT("%s is missing", key);
    }
    if (!is_whole(value)) {
        return VXSI_FAIL_FORMAT("%s is not a whole number from 0 to 2^48", key);
    }
    *whole = (uint64_t)json_number_value(value);
    return VXS_OK;
}

vxs_status vxsi_gltf_reals(const json_t *object, const char *key, size_t count, double *reals)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; array && i < count; i++) {
        if (json_array_size(array) != count || !json_is_number(json_array_get(array, i))) {
            return VXSI_FAIL_FORMAT("%s is not %zu numbers", key, count);
        }
        reals[i] = json_number_value(json_array_get(array, i));
    }
    return VXS_OK;
}

vxs_status vxsi_gltf_array(const json_t *object, const char *key, const json_t **array)
{
    *array = json_object_get(object, key);
    return !*array || json_is_array(*array) ? VXS_OK : VXSI_FAIL_FORMAT("%s is not an array", key);
}

vxs_status vxsi_gltf_entry(const vxsi_gltf *gltf, const char *list, const json_t *index,
                           size_t *number, const json_t **entry)
{
    const json_t *entries = json_object_get(gltf->json, list);
    if (!is_whole(index)) {
        return VXSI_FAIL_FORMAT("an index into %s is %s", list,
                                index ? "not a whole number" : "missing");
    }
    *number = (size_t)json_number_value(index);
    *entry = json_array_get(entries, *number);
    if (!*entry) {
        return VXSI_FAIL_FORMAT("there is no %s[%zu]; the file has %zu", list, *number,
                                json_array_size(entries));
    }
    return json_is_object(*entry) ? VXS_OK
                                  : VXSI_FAIL_FORMAT("%s[%zu] is not an object", list, *number);
}

#endif
