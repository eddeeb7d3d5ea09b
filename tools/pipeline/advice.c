#include "advice.h"

#include <string.h>

enum { MOST_KEYS_TO_LIST = 10 };

static bool names_a_file(const char *word)
{
    uint32_t holds = 0;
    return vxs_file_format_holds(word, &holds) == VXS_OK;
}

/* NULL unless exactly one step has the key. */
static const step_type *owner_of(const char *word)
{
    const step_type *owner = NULL;
    size_t count = 0;
    for (const step_group *group = step_groups; group->title; group++) {
        for (const step_type *type = group->steps; type->name; type++) {
            if (find_key(type->keys, word)) {
                owner = type;
                count++;
            }
        }
    }
    return count == 1 ? owner : NULL;
}

static short_text name_owner(const step_type *owner, const char *word)
{
    return short_format("; %s is a key of %s", key_synopsis(find_key(owner->keys, word)).text,
                        owner->name);
}

static short_text point_to_help(const step *self)
{
    return short_format("; see 'voxspan help %s'", self->type->name);
}

short_text advise_on_step(const char *word, const step *previous)
{
    const char *bare = word + strspn(word, "-");
    suggestion closest = {.word = word};
    offer_steps(&closest);
    const step_type *owner =
        previous && find_key(previous->type->keys, bare) ? previous->type : owner_of(bare);
    bool is_certain = closest.best && closest.distance == 0;
    return owner && !is_certain ? name_owner(owner, bare)
                                : suggestion_text(&closest, "; see 'voxspan help run'");
}

static short_text list_keys(const step *self)
{
    short_text list = {""};
    for (const key_spec *key = self->type->keys; key && key->name; key++) {
        if (!key->positional) {
            short_append(&list, "%s %s=", *list.text ? "" : "; it takes", key->name);
        }
    }
    return *list.text && key_count(self->type->keys) <= MOST_KEYS_TO_LIST ? list
                                                                          : point_to_help(self);
}

short_text advise_on_key(const char *word, const step *self)
{
    suggestion closest = {.word = word};
    offer_keys(&closest, self->type->keys);
    const step_type *owner = owner_of(word);
    return suggestion_text(&closest, (owner ? name_owner(owner, word) : list_keys(self)).text);
}

static const key_spec *first_missing_key(const step *self)
{
    for (size_t i = 0; i < key_count(self->type->keys); i++) {
        if (self->type->keys[i].required && !self->arguments.values[i].given) {
            return &self->type->keys[i];
        }
    }
    return NULL;
}

short_text advise_on_word(const char *word, const step *self)
{
    if (names_a_file(word)) {
        return short_format("; -i FILE reads a file, -o FILE writes one, and --frames makes a "
                            "sequence of a name with #");
    }
    const key_spec *missing = first_missing_key(self);
    if (missing && strspn(word, "0123456789.")) {
        return short_format("; did you mean '%s=%.40s'?", missing->name, word);
    }
    suggestion closest = {.word = word};
    offer_keys(&closest, self->type->keys);
    offer_steps(&closest);
    return suggestion_text(&closest, point_to_help(self).text);
}

short_text advise_on_command(const char *word)
{
    suggestion closest = {.word = word};
    offer_steps(&closest);
    if (closest.best && closest.distance == 0) {
        return short_format("; %s is a step, as in 'voxspan run FILE %s ...'", closest.best,
                            closest.best);
    }
    return short_format("%s", names_a_file(word) ? "; a file follows a command, as in 'voxspan "
                                                   "info FILE' or 'voxspan run FILE STEP...'"
                                                 : "");
}
