/* The table of steps as JSON, from which the package's methods are generated. */
#include "native.h"

#include "../../tools/common/json.h"
#include "../../tools/pipeline/step.h"

static const char *shape_of(const key_spec *key)
{
    switch (key->type) {
    case KEY_TEXT:
        return key->file == NOT_A_FILE ? "text" : "path";
    case KEY_SELECTOR:
        return "names";
    case KEY_FLAG:
    case KEY_YES_NO:
        return "bool";
    case KEY_CHOICE:
        return "choice";
    case KEY_INTEGER:
        return "int";
    case KEY_NUMBER:
        return "float";
    case KEY_SIZE:
    case KEY_LENGTH:
        return "length";
    case KEY_PIXELS:
        return "pixels";
    default:
        return "vector";
    }
}

static void put_key(json_writer *json, const key_spec *key)
{
    json_open_object(json, NULL);
    json_string(json, "name", key->name);
    json_string(json, "help", key->help);
    json_string(json, "shape", shape_of(key));
    json_string(json, "default", key->fallback ? key->fallback : "");
    json_bool(json, "required", key->required || key->positional);
    json_bool(json, "positional", key->positional);
    json_open_array(json, "choices");
    for (const key_choice *choice = key->choices; choice && choice->word; choice++) {
        if (!choice->is_alias) {
            json_string(json, NULL, choice->word);
        }
    }
    json_close_array(json);
    json_close_object(json);
}

/* What the step does with the stack. */
static const char *action_of(const step_type *type)
{
    if (type->create || type->load) {
        return type->create ? "create" : "load";
    }
    if (type->combine || type->on_pair) {
        return type->combine ? "combine" : "pair";
    }
    if (type->report || type->on_item || type->edit) {
        return type->report ? "report" : "replace";
    }
    return type->on_grid || type->on_trimesh ? "change" : "arrange";
}

static void put_step(json_writer *json, const step_type *type)
{
    json_open_object(json, NULL);
    json_string(json, "name", type->name);
    json_string(json, "summary", type->summary);
    json_string(json, "action", action_of(type));
    json_string(json, "field", type->field ? type->field->file : "");
    json_open_array(json, "keys");
    for (const key_spec *key = type->keys; key && key->name; key++) {
        put_key(json, key);
    }
    json_close_array(json);
    json_close_object(json);
}

const char *vxsp_step_table(void)
{
    json_writer json;
    json_start(&json);
    json_open_array(&json, NULL);
    for (const step_group *group = step_groups; group->title; group++) {
        for (const step_type *type = group->steps; type->name; type++) {
            put_step(&json, type);
        }
    }
    json_close_array(&json);
    return json_finish(&json);
}
