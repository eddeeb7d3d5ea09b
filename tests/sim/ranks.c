/* Ranks on simulated GPUs, with a thread for each, joined by NCCL's sends or through the host. */
#include "job.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include <voxspan/transport.h>

enum { RANKS = 3, LEAVES = 60 };

typedef struct rank {
    pthread_t thread;
    uint32_t number;
    int sockets[RANKS];
    vxs_device_mesh_options options;
    vxs_status status;
    uint64_t fingerprint;
    vxs_reductions reductions;
    char warning[256];
} rank;

/* No message here fills a socket's buffer, so sending never waits. */
static bool exchange(void *user, size_t count, const vxs_message *messages)
{
    const rank *self = user;
    bool ok = true;
    for (size_t i = 0; i < 2 * count; i++) {
        const vxs_message *each = &messages[i % count];
        int socket = self->sockets[each->rank];
        if (each->is_sent == (i < count)) {
            ssize_t moved = each->is_sent ? send(socket, each->data, each->bytes, MSG_DONTWAIT)
                                          : recv(socket, each->data, each->bytes, MSG_WAITALL);
            ok &= moved == (ssize_t)each->bytes;
        }
    }
    return ok;
}

static bool reduce(void *user, uint32_t sum_count, uint32_t max_count, uint64_t *words)
{
    enum { MOST_WORDS = 1024 };
    const rank *self = user;
    uint64_t theirs[RANKS][MOST_WORDS];
    vxs_message messages[2 * RANKS];
    size_t count = 0, width = (size_t)sum_count + max_count;
    for (uint32_t other = 0; other < RANKS; other++) {
        if (other != self->number) {
            messages[count++] = (vxs_message){words, width * sizeof *words, other, true};
            messages[count++] = (vxs_message){theirs[other], width * sizeof *words, other, false};
        }
    }
    if (width > MOST_WORDS || !exchange(user, count, messages)) {
        return false;
    }
    for (uint32_t other = 0; other < RANKS; other++) {
        for (size_t i = 0; i < width && other != self->number; i++) {
            uint64_t word = theirs[other][i];
            words[i] = i < sum_count ? words[i] + word : VXSI_MAX(words[i], word);
        }
    }
    return true;
}

static void keep_warning(void *user, const char *message)
{
    rank *self = user;
    snprintf(self->warning, sizeof self->warning, "%s", message);
}

static void *run_rank(void *user)
{
    rank *self = user;
    vxs_transport transport = {sizeof transport, self->number, RANKS, self->number, RANKS, self,
                               reduce,           exchange,     NULL};
    vxs_device_mesh *gpus = NULL;
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    self->status = vxs_device_mesh_create_across(&transport, &self->options, &gpus);
    if (gpus) {
        self->status = vxs_device_mesh_agree(gpus, test_job(gpus, LEAVES, &self->fingerprint));
        vxs_device_mesh_describe(gpus, &info);
    }
    self->reductions = info.reductions;
    vxs_device_mesh_release(gpus);
    return NULL;
}

static void run_ranks(rank ranks[RANKS])
{
    for (uint32_t i = 0; i < RANKS; i++) {
        ranks[i].number = i;
        ranks[i].options = GPU_OPTIONS(.threads = 1);
        ranks[i].options.warn = keep_warning;
        ranks[i].options.user = &ranks[i];
        for (uint32_t j = 0; j < i; j++) {
            int ends[2];
            CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
            ranks[i].sockets[j] = ends[0];
            ranks[j].sockets[i] = ends[1];
        }
    }
    for (uint32_t i = 0; i < RANKS; i++) {
        CHECK(pthread_create(&ranks[i].thread, NULL, run_rank, &ranks[i]) == 0);
    }
    for (uint32_t i = 0; i < RANKS; i++) {
        CHECK(pthread_join(ranks[i].thread, NULL) == 0);
    }
    for (uint32_t i = 0; i < RANKS * RANKS; i++) {
        CHECK(i / RANKS == i % RANKS || close(ranks[i / RANKS].sockets[i % RANKS]) == 0);
    }
}

static void ranks_use_nccl_only_if_it_delivers(void)
{
#ifndef HAVE_NCCL
    test_skip("this build has no NCCL");
#endif
    static const struct {
        const char *settings, *warning;
    } machines[] = {
        {"gpus=3", NULL},
        {"gpus=6,p2p=pairs,seed=1", NULL},
        {"gpus=3,nccl=fails-send", "NCCL failed"},
        {"gpus=3,nccl=corrupts-send", "NCCL delivered wrong data"},
        {"gpus=3,corrupts=copies", "NCCL delivered wrong data"},
        {"gpus=6,corrupts=reads", "NCCL would take a P2P link"},
    };
    uint64_t expected = 0;
    CHECK_OK(test_job(test_make_cpu(), LEAVES, &expected));
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = test_simulate(machines[i].settings);
        const char *warning = machines[i].warning;
        rank ranks[RANKS] = {0};
        run_ranks(ranks);
        for (const rank *each = ranks; each < ranks + RANKS; each++) {
            CHECK_OK(each->status);
            CHECK_EQUAL(each->fingerprint, expected);
            CHECK_EQUAL(each->reductions, warning ? VXS_REDUCTIONS_COPIES : VXS_REDUCTIONS_NCCL);
            CHECK_THAT(warning ? strstr(each->warning, warning) != NULL : !*each->warning,
                       "the warning is \"%s\"", each->warning);
        }
        CHECK(warning || sim->counters().sends > 50);
    }
}

TEST_MAIN(TEST_PLAIN(ranks_use_nccl_only_if_it_delivers))
