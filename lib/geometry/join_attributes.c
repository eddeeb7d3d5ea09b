/* The attributes of joined trimeshes. Those of one name become one, in a type that holds the
 * values of all. A part that lacks it gets zeros, white or the empty string. */
#include "device/launch.h"
#include "geometry/join.h"
#include "geometry/join_kernels.h"

static bool holds_all_of(vxs_type wide, vxs_type narrow)
{
    const vxs_type_info *to = vxs_type_info_of(wide), *from = vxs_type_info_of(narrow);
    if (to->kind == VXS_KIND_REAL) {
        return from->kind == VXS_KIND_REAL ? to->size >= from->size : to->size > from->size;
    }
    return from->kind != VXS_KIND_REAL && to->min <= from->min && to->max >= from->max;
}

static vxs_type common_type(vxs_type a, vxs_type b)
{
    const vxs_type tried[] = {a, b, VXS_TYPE_INT32, VXS_TYPE_INT64, VXS_TYPE_FLOAT};
    for (size_t i = 0; i < VXSI_COUNT_OF(tried); i++) {
        if (holds_all_of(tried[i], a) && holds_all_of(tried[i], b)) {
            return tried[i];
        }
    }
    return VXS_TYPE_DOUBLE;
}

/* A plain attribute may have come from a format that has no roles. */
static bool may_take_role(vxs_attribute desc, vxs_role role)
{
    bool is_open = desc.role == role || (desc.role == VXS_ROLE_PLAIN && role != VXS_ROLE_STRING);
    desc.role = role;
    return is_open && vxsi_suits_role(&desc);
}

static vxs_status widen(vxs_attribute *all, const vxs_attribute *part)
{
    vxs_role role = all->role ? all->role : part->role;
    VXSI_REQUIRE(
        may_take_role(*all, role) && may_take_role(*part, role) &&
            (all->channels == part->channels || role == VXS_ROLE_COLOR),
        "the attribute '%s' is %s with %u channel%s in one part, and %s with %u in another; "
        "drop it from one of them",
        all->name, vxs_role_name(all->role), all->channels, all->channels == 1 ? "" : "s",
        vxs_role_name(part->role), part->channels);
    all->role = role;
    all->type = common_type(all->type, part->type);
    all->channels = VXSI_MAX(all->channels, part->channels);
    return VXS_OK;
}

/* One attribute on its way to the whole. */
typedef struct merger {
    vxs_attribute desc;
    bool is_partial;
    const char **strings;
    vxs_array *string_numbers;
    uint32_t blank;
} merger;

static void end_merger(merger *self)
{
    free((void *)self->strings);
    vxs_array_release(self->string_numbers);
}

static vxs_status describe(const vxsi_joining *job, merger *self)
{
    self->desc.string_count = 0;
    for (size_t i = 0; i < job->count; i++) {
        const vxsi_attribute *own = vxsi_find_attribute(job->parts[i], self->desc.name);
        VXSI_TRY(own ? widen(&self->desc, &own->desc) : VXS_OK);
        self->desc.string_count += own ? own->desc.string_count : 0;
        self->is_partial |= !own;
    }
    if (self->desc.role == VXS_ROLE_COLOR) {
        self->blank = self->desc.type == VXS_TYPE_UINT8 ? UINT8_MAX : 1;
    }
    return VXS_OK;
}

typedef struct placed_string {
    const char *text;
    uint32_t place;
} placed_string;

static int compare_strings(const void *first, const void *second)
{
    const placed_string *a = first, *b = second;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* Gives each string the place of the first that equals it. */
static vxs_status find_first_copies(const char *const *strings, uint32_t count, uint32_t *firsts)
{
    VXSI_FREED placed_string *sorted = NULL;
    VXSI_TRY(VXSI_NEW(sorted, count));
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = (placed_string){strings[i], i};
    }
    qsort(sorted, count, sizeof *sorted, compare_strings);
    for (uint32_t i = 0, first = 0; i < count; i++) {
        first = strcmp(sorted[i].text, sorted[first].text) == 0 ? first : i;
        firsts[sorted[i].place] = sorted[first].place;
    }
    return VXS_OK;
}

/* All the parts' strings, and then the empty one. */
static vxs_status list_strings(const vxsi_joining *job, merger *self)
{
    VXSI_REQUIRE(self->desc.string_count < UINT32_MAX, "the attribute '%s' has too many strings",
                 self->desc.name);
    VXSI_TRY(VXSI_NEW(self->strings, self->desc.string_count + 1));
    const char **next = self->strings;
    for (size_t i = 0; i < job->count; i++) {
        const vxsi_attribute *own = vxsi_find_attribute(job->parts[i], self->desc.name);
        for (size_t k = 0; own && k < own->desc.string_count; k++) {
            *next++ = own->desc.strings[k];
        }
    }
    *next = "";
    return VXS_OK;
}

static vxs_status merge_strings(const vxsi_joining *job, merger *self)
{
    VXSI_TRY(list_strings(job, self));
    uint32_t count = (uint32_t)self->desc.string_count + self->is_partial, kept = 0;
    VXSI_FREED uint32_t *numbers = NULL;
    VXSI_TRY(VXSI_NEW(numbers, count));
    VXSI_TRY(find_first_copies(self->strings, count, numbers));
    for (uint32_t i = 0; i < count; i++) {
        self->strings[kept] = self->strings[i];
        self->blank = numbers[i] = numbers[i] == i ? kept++ : numbers[numbers[i]];
    }
    self->desc.strings = self->strings;
    self->desc.string_count = kept;
    return vxsi_replica_upload(vxs_trimesh_device_mesh(job->whole), numbers, count, sizeof *numbers,
                               &self->string_numbers);
}

static vxsi_value_form form_of(const vxs_attribute *desc)
{
    return (vxsi_value_form){desc->type, vxs_type_info_of(desc->type)->size, desc->channels};
}

static vxs_status convert(const merger *self, const vxs_trimesh *part, uint64_t first_string,
                          vxs_array **values)
{
    const vxsi_attribute *own = vxsi_find_attribute(part, self->desc.name);
    if (own && own->desc.type == self->desc.type && own->desc.channels == self->desc.channels &&
        !self->string_numbers) {
        *values = vxsi_array_retain(own->values);
        return VXS_OK;
    }
    const vxs_array *positions = part->buffers[VXS_TRIMESH_POSITIONS];
    VXSI_TRY(vxsi_array_create(positions->devices, positions->shares,
                               vxsi_attribute_bytes(&self->desc), values));
    vxsi_convert_attribute_args args = {.first_string = first_string,
                                        .from_form =
                                            own ? form_of(&own->desc) : (vxsi_value_form){0},
                                        .to_form = form_of(&self->desc),
                                        .role = self->desc.role,
                                        .blank = self->blank};
    vxsi_launch launch = VXSI_LAUNCH(convert_attribute, &args, positions->devices,
                                     vxsi_shares_times(&positions->shares, self->desc.channels));
    vxsi_reads(&launch, &args.from, own ? own->values : NULL);
    vxsi_reads(&launch, &args.string_numbers, self->string_numbers);
    vxsi_writes(&launch, &args.to, *values);
    return vxsi_run(&launch);
}

static vxs_status fill(const vxsi_joining *job, const merger *self, vxs_array *whole)
{
    for (uint64_t i = 0, first = 0, first_string = 0; i < job->count; i++) {
        const vxsi_attribute *own = vxsi_find_attribute(job->parts[i], self->desc.name);
        VXSI_OWNED(vxs_array) values = NULL;
        VXSI_TRY(convert(self, job->parts[i], first_string, &values));
        VXSI_TRY(vxsi_put_part(whole, first, values));
        first += vxsi_array_count(values);
        first_string += own ? own->desc.string_count : 0;
    }
    return VXS_OK;
}

static vxs_status join_attribute(const vxsi_joining *job, const vxs_attribute *first)
{
    __attribute__((cleanup(end_merger))) merger self = {.desc = *first};
    vxs_array *whole = NULL;
    VXSI_TRY(describe(job, &self));
    vxs_role role = self.desc.role;
    VXSI_TRY(role == VXS_ROLE_STRING ? merge_strings(job, &self) : VXS_OK);
    VXSI_TRY(vxsi_trimesh_add_attribute(job->whole, &self.desc, &whole));
    if (self.is_partial && role != VXS_ROLE_GROUP) {
        vxsi_warn(whole->devices, "only some parts have the attribute '%s'; the others get %s",
                  first->name,
                  role == VXS_ROLE_COLOR    ? "white"
                  : role == VXS_ROLE_STRING ? "the empty string"
                                            : "0");
    }
    return fill(job, &self, whole);
}

vxs_status vxsi_join_attributes(const vxsi_joining *job)
{
    for (size_t i = 0; i < job->count; i++) {
        for (size_t k = 0; k < job->parts[i]->attribute_count; k++) {
            const vxs_attribute *desc = &job->parts[i]->attributes[k]->desc;
            VXSI_TRY(vxsi_find_attribute(job->whole, desc->name) ? VXS_OK
                                                                 : join_attribute(job, desc));
        }
    }
    return VXS_OK;
}
