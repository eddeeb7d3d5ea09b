#include "arguments.h"

#include "console.h"

#include <assert.h>
#include <string.h>

size_t key_count(const key_spec *keys)
{
    size_t count = 0;
    while (keys && keys[count].name) {
        count++;
    }
    assert(count <= MAX_KEYS);
    return count;
}

const key_spec *find_key(const key_spec *keys, const char *word)
{
    size_t size = strcspn(word, "=");
    for (const key_spec *key = keys; key && key->name; key++) {
        if (!key->positional && strncmp(key->name, word, size) == 0 && !key->name[size]) {
            return key;
        }
    }
    return NULL;
}

void offer_keys(suggestion *closest, const key_spec *keys)
{
    for (const key_spec *key = keys; key && key->name; key++) {
        if (!key->positional) {
            suggestion_offer(closest, key->name);
        }
    }
}

static key_value *value_of(arguments *from, const key_spec *key)
{
    return &from->values[key - from->keys];
}

bool arguments_set(arguments *into, const key_spec *key, const char *text)
{
    key_value *value = value_of(into, key);
    value->given = true;
    value->text = text;
    value->varies = into->may_vary && key_is_numeric(key) && strchr(text, '#');
    return value->varies || key_parse(key, text, value);
}

bool arguments_take_pair(arguments *into, const char *word)
{
    const key_spec *key = find_key(into->keys, word);
    const char *equals = strchr(word, '=');
    if (!key) {
        suggestion closest = {.word = word};
        offer_keys(&closest, into->keys);
        return BAD_USAGE("unknown key '%.*s'%s", (int)strcspn(word, "="), word,
                         suggestion_text(&closest, "; see 'voxspan help'").text);
    }
    if (!equals) {
        return BAD_USAGE("'%s' needs a value, as in %s", word, key_synopsis(key).text);
    }
    if (value_of(into, key)->given) {
        return BAD_USAGE("%s= is given twice", key->name);
    }
    return arguments_set(into, key, equals + 1);
}

bool arguments_take_option(arguments *into, const key_spec *key, char ***cursor)
{
    const char *equals = strchr(*(*cursor)++, '=');
    if (key->type == KEY_FLAG) {
        return equals ? BAD_USAGE("%s takes no value", key->name) : arguments_set(into, key, "");
    }
    if (!equals && !**cursor) {
        return BAD_USAGE("%s needs a value, as in %s", key->name, key_synopsis(key).text);
    }
    return arguments_set(into, key, equals ? equals + 1 : *(*cursor)++);
}

bool arguments_complete(arguments *into)
{
    for (size_t i = 0; i < key_count(into->keys); i++) {
        const key_spec *key = &into->keys[i];
        if (into->values[i].given) {
            continue;
        }
        if (key->required || key->positional) {
            return BAD_USAGE("%s is required (%s)", key_synopsis(key).text, key->help);
        }
        if (key->fallback && !key_parse(key, key->fallback, &into->values[i])) {
            return false;
        }
    }
    return true;
}

const key_value *argument(const arguments *from, const char *name)
{
    size_t i = 0;
    while (strcmp(from->keys[i].name, name) != 0) {
        i++;
        assert(from->keys[i].name);
    }
    return &from->values[i];
}
