#include "command.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../pipeline/kinds.h"

#include <string.h>

enum { TERM_WIDTH = 26, MOST_KEYS_IN_SYNOPSIS = 10 };

void print_help_row(const char *term, const char *meaning)
{
    if (strlen(term) > TERM_WIDTH) {
        print_line("  %s", term);
        term = "";
    }
    print_line("  %-*s  %s", TERM_WIDTH, term, meaning);
}

void print_keys(const key_spec *keys)
{
    for (const key_spec *key = keys; key && key->name; key++) {
        short_text meaning = short_format("%s", key->help);
        if (key->range || (key->positional && key->choices)) {
            short_append(&meaning, ": %s", key_expectation(key).text);
        }
        if (key->fallback) {
            short_append(&meaning, " (default %s)", key->fallback);
        }
        print_help_row(key_synopsis(key).text, meaning.text);
    }
}

/* With the keys that must be given, and the others too if all is set. */
static short_text step_synopsis(const step_type *type, bool all)
{
    bool has_many = key_count(type->keys) > MOST_KEYS_IN_SYNOPSIS;
    short_text synopsis = short_format("%s", type->name);
    for (const key_spec *key = type->keys; key && key->name; key++) {
        if (key->positional) {
            short_append(&synopsis, " %s", key->name);
        } else if (key->required) {
            short_append(&synopsis, " %s=", key->name);
        } else if (all && !has_many) {
            short_append(&synopsis, " [%s=]", key->name);
        }
    }
    if (all && has_many) {
        short_append(&synopsis, " [KEY=VALUE...]");
    }
    return synopsis;
}

static void print_blank_line(void)
{
    print_line("%s", "");
}

void print_step_list(void)
{
    for (const step_group *group = step_groups; group->title; group++) {
        if (group == step_groups || strcmp(group->title, group[-1].title) != 0) {
            print_blank_line();
            print_line("%s:", group->title);
        }
        for (const step_type *type = group->steps; type->name; type++) {
            print_help_row(step_synopsis(type, false).text, type->summary);
        }
    }
    print_blank_line();
    print_line("A LENGTH is in world units, or in voxels with the suffix vx. grid=A,B picks grids");
    print_line("by name or by @POSITION. 'voxspan help STEP' lists a step's keys.");
}

void print_overview(void)
{
    print_line("Usage: voxspan [GLOBAL...] COMMAND ...");
    print_line("Sparse volumes on CPUs and GPUs.");
    print_blank_line();
    print_line("Commands:");
    for (const command *const *known = commands; *known; known++) {
        print_help_row(short_format("%s %s", (*known)->name, (*known)->synopsis).text,
                       (*known)->summary);
    }
    print_blank_line();
    print_line("Global options:");
    print_keys(global_keys);
    print_step_list();
}

static void print_topic(const char *synopsis, const char *summary, const key_spec *keys)
{
    print_line("Usage: %s", synopsis);
    print_line("  %s", summary);
    if (keys) {
        print_blank_line();
        print_keys(keys);
    }
}

void print_command_help(const command *topic)
{
    print_topic(short_format("voxspan [GLOBAL...] %s %s", topic->name, topic->synopsis).text,
                topic->summary, topic->options);
    if (topic->more_help) {
        topic->more_help();
    }
}

/* The dashes are optional. */
static const step_type *find_step_topic(const char *word)
{
    const char *bare = word + strspn(word, "-");
    return find_step_type(short_format("%s%s", strlen(bare) == 1 ? "-" : "--", bare).text);
}

static bool print_help(const char *word)
{
    const command *known = find_command(word);
    const step_type *type = find_step_topic(word);
    if (known) {
        print_command_help(known);
    } else if (type) {
        print_topic(step_synopsis(type, true).text, type->summary, type->keys);
        if (type->requirement) {
            print_blank_line();
            uint32_t others = type->takes & TRIMESH_KINDS;
            print_line("It needs %s%s%s.", type->requirement->description, others ? ", or " : "",
                       kinds_text(others).text);
        }
        if (type->example) {
            print_blank_line();
            print_line("Example: voxspan run %s", type->example);
        }
    } else if (find_key(global_keys, word)) {
        print_keys(global_keys);
    } else {
        suggestion closest = {.word = word};
        offer_commands(&closest);
        offer_steps(&closest);
        return BAD_USAGE("no command or step is named '%s'%s", word,
                         suggestion_text(&closest, "").text);
    }
    return true;
}

static int run_help(const invocation *call)
{
    if (!call->count) {
        print_overview();
    }
    return exit_status(!call->count || print_help(call->operands[0]));
}

const command help_command = {
    .name = "help",
    .synopsis = "[COMMAND|STEP]",
    .summary = "explain a command or a step",
    .run = run_help,
    .max_operands = 1,
    .dashed_operands = true,
};
