/* The command line: voxspan [GLOBAL...] COMMAND ... */
#include "dispatch.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "../pipeline/advice.h"
#include "command.h"

#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

const command *const commands[] = {
    &info_command,   &convert_command, &run_command,   &diff_command, &validate_command,
    &render_command, &devices_command, &bench_command, &help_command, NULL,
};

const key_spec json_option[] = {{"--json", "print one line of JSON", .type = KEY_FLAG}, {0}};

const command *find_command(const char *name)
{
    const command *const *known = commands;
    while (*known && strcmp((*known)->name, name) != 0) {
        known++;
    }
    return *known;
}

void offer_commands(suggestion *closest)
{
    for (const command *const *known = commands; *known; known++) {
        suggestion_offer(closest, (*known)->name);
    }
}

static bool asks_for_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

/* The end of a message about an unknown command or option. */
static short_text advise(const suggestion *closest)
{
    short_text advice = advise_on_command(closest->word);
    bool is_certain = closest->best && closest->distance == 0;
    return *advice.text && !is_certain ? advice : suggestion_text(closest, "; see 'voxspan help'");
}

static bool take_option(arguments *into, char ***cursor)
{
    const char *word = **cursor;
    const key_spec *key = find_key(into->keys, asks_for_help(word) ? "--help" : word);
    if (key) {
        return arguments_take_option(into, key, cursor);
    }
    if (find_key(global_keys, word)) {
        return BAD_USAGE("%s is a global option, and goes before the command", word);
    }
    suggestion closest = {.word = word};
    offer_keys(&closest, into->keys);
    return BAD_USAGE("unknown option '%s'%s", word, advise(&closest).text);
}

/* Takes the command's options from anywhere before "--", and closes up the operands in place. */
static bool parse_command(const command *chosen, char **words, invocation *call)
{
    bool takes_options = !chosen->dashed_operands;
    call->options.keys = chosen->options;
    call->operands = words;
    while (*words) {
        if (!takes_options || **words != '-' || !(*words)[1]) {
            call->operands[call->count++] = *words++;
        } else if (strcmp(*words, "--") == 0) {
            takes_options = false;
            words++;
        } else if (!take_option(&call->options, &words)) {
            return false;
        }
    }
    call->operands[call->count] = NULL;
    if (call->count < chosen->min_operands || call->count > chosen->max_operands) {
        return BAD_USAGE("too %s arguments; usage: voxspan [GLOBAL...] %s %s",
                         call->count < chosen->min_operands ? "few" : "many", chosen->name,
                         chosen->synopsis);
    }
    return arguments_complete(&call->options);
}

static int dispatch(char **words, invocation *call)
{
    if (!*words) {
        return exit_status(BAD_USAGE("no command; see 'voxspan help'"));
    }
    const command *chosen = find_command(*words);
    if (!chosen) {
        suggestion closest = {.word = *words};
        offer_commands(&closest);
        return exit_status(BAD_USAGE("unknown command '%s'%s", *words, advise(&closest).text));
    }
    if (asks_for_help(words[1])) {
        print_command_help(chosen);
        return exit_status(true);
    }
    console_set_subject(chosen->name);
    if (is_mpi_rank() && chosen != &run_command && chosen != &convert_command &&
        chosen != &devices_command && chosen != &help_command) {
        return exit_status(BAD_USAGE("only run, convert and devices go with --mpi"));
    }
    return parse_command(chosen, words + 1, call) ? chosen->run(call) : exit_status(false);
}

static int run(char **words)
{
    invocation call = {.globals.keys = global_keys};
    while (*words && **words == '-') {
        /* At once, so that a bad option after it is reported only once. */
        bool joins = strcmp(*words, "--mpi") == 0 && !is_mpi_rank();
        if ((joins && !join_ranks()) || !take_option(&call.globals, &words)) {
            return exit_status(false);
        }
    }

    if (argument(&call.globals, "--help")->given) {
        print_overview();
        return exit_status(true);
    }
    if (argument(&call.globals, "--version")->given) {
        print_line("voxspan %s", vxs_version());
        return exit_status(true);
    }
    if (argument(&call.globals, "--quiet")->given) {
        console_set_verbosity(VERBOSITY_QUIET);
    }
    if (argument(&call.globals, "--verbose")->given) {
        console_set_verbosity(VERBOSITY_VERBOSE);
    }
    return dispatch(words, &call);
}

/* Otherwise a file opened later could take a closed stream's place, and receive its text. */
static void occupy_closed_streams(void)
{
    int descriptor = 0;
    do {
        descriptor = open("/dev/null", O_RDONLY);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

int run_command_line(int argc, char **argv)
{
    /* Names in files are UTF-8 whatever the user's locale, and numbers keep the "C" locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    occupy_closed_streams();
    catch_signals();
    int status = run(argv + (argc > 0));
    console_set_subject(NULL);
    erase_progress_bar();
    if (!flush_results()) {
        status = exit_status(false);
    }
    status = leave_ranks(status);
    resend_caught_signal();
    if (gpus_are_left_running()) {
        _exit(status); /* without the driver's exit handlers */
    }
    return status;
}
