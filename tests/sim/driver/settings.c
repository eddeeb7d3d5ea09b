/* A machine as text, such as "gpus=3,granularity=64:96,p2p=pairs". */
#include "simulator.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Sets the position of the text among the words. */
static bool choose(const char *text, const char *const *words, uint64_t *position)
{
    for (*position = 0; words[*position]; ++*position) {
        if (strcmp(text, words[*position]) == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return end != text && !*end;
}

/* One size for each GPU, with colons between them. A short list repeats. */
static bool parse_sizes(char *text, uint64_t unit, uint64_t sizes[SIM_MAX_GPUS])
{
    size_t count = 0;
    while (text && count < SIM_MAX_GPUS) {
        if (!parse_number(strsep(&text, ":"), &sizes[count]) || !sizes[count]) {
            return false;
        }
        sizes[count++] *= unit;
    }
    for (size_t gpu = count; gpu < SIM_MAX_GPUS; gpu++) {
        sizes[gpu] = sizes[gpu - count];
    }
    return !text;
}

static bool parse_setting(const char *key, char *value, sim_settings *settings)
{
    uint64_t number = 0;
    bool valid = false;
    if (strcmp(key, "gpus") == 0) {
        valid = parse_number(value, &number) && number <= SIM_MAX_GPUS;
        settings->gpu_count = (int)number;
    } else if (strcmp(key, "version") == 0) {
        valid = parse_number(value, &number);
        settings->version = (int)number;
    } else if (strcmp(key, "seed") == 0) {
        valid = parse_number(value, &settings->seed);
    } else if (strcmp(key, "peers") == 0) {
        valid = parse_number(value, &settings->most_peers);
    } else if (strcmp(key, "unsupported") == 0) {
        valid = parse_number(value, &settings->unsupported_gpu);
    } else if (strcmp(key, "after") == 0) {
        valid = parse_number(value, &settings->sound_collectives);
    } else if (strcmp(key, "granularity") == 0) {
        valid = parse_sizes(value, 1 << 10, settings->granularity);
    } else if (strcmp(key, "memory") == 0) {
        valid = parse_sizes(value, 1 << 20, settings->memory);
    } else if (strcmp(key, "p2p") == 0) {
        valid = choose(value, WORDS("full", "pairs", "none"), &number);
        settings->p2p = (sim_p2p)number;
    } else if (strcmp(key, "nccl") == 0) {
        valid = choose(value,
                       WORDS("works", "missing", "fails-init", "fails-collective", "hangs-init",
                             "hangs-collective", "hangs-finalize", "fails-send", "corrupts-send"),
                       &number);
        settings->nccl = (sim_nccl_fault)number;
    } else if (strcmp(key, "lacks") == 0) {
        valid = choose(
            value,
            WORDS("vmm", "managed", "host-pages", "code", "permission", "near-memory", "graphs"),
            &number);
        settings->lacks |= 1U << number;
    } else if (strcmp(key, "drops") == 0) {
        valid = choose(value, WORDS("waits", "grants"), &number);
        settings->drops |= 1U << number;
    } else if (strcmp(key, "corrupts") == 0) {
        valid = choose(value, WORDS("reads", "copies", "large-copies"), &number);
        settings->corrupts |= 1U << number;
    } else if (strcmp(key, "pageable") == 0) {
        valid = choose(value, WORDS("staged", "late"), &number);
        settings->reads_pageable_late = number;
    } else if (strcmp(key, "audit") == 0) {
        valid = choose(value, WORDS("no", "yes"), &number);
        settings->audits = number;
    }
    return valid;
}

bool sim_parse_settings(const char *text, sim_settings *settings)
{
    *settings = (sim_settings){.gpu_count = 2,
                               .version = CUDA_VERSION,
                               .most_peers = SIM_MAX_GPUS,
                               .unsupported_gpu = SIM_MAX_GPUS};
    for (int gpu = 0; gpu < SIM_MAX_GPUS; gpu++) {
        settings->granularity[gpu] = 64 << 10;
        settings->memory[gpu] = 4ULL << 30;
    }
    size_t size = strlen(text) + 1;
    char *copy = memcpy(sim_allocate(size), text, size);
    bool valid = true;
    for (char *rest = *copy ? copy : NULL; rest && valid;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        valid = value && parse_setting(key, value, settings);
    }
    free(copy);
    return valid;
}
