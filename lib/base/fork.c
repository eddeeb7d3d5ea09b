/* OpenMP after a fork. GCC's runtime keeps a pool of workers for each thread that starts teams. A
 * child has only the thread that forked, which would wait for ever for its workers, whichever
 * library started them. A new thread gets a new pool, so the child hands its loops to a deputy. */
#include "base/fork.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_forked;

static struct {
    bool is_started;
    sem_t asked, done;
    void (*run)(void *context);
    void *context;
} deputy;

/* Linux's PF_FORKNOEXEC, in the seventh field after the program's name; see proc(5). */
static bool was_forked_before_loading(void)
{
    enum { FLAGS_FIELD = 7, FORKED_WITHOUT_EXEC = 0x40 };
    char text[256] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const char *field = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    for (int i = 0; field && i < FLAGS_FIELD; i++) {
        field = strchr(field + 1, ' ');
    }
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

static void enter_child(void)
{
    is_forked = true;
    deputy.is_started = false;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    is_forked = was_forked_before_loading();
    pthread_atfork(NULL, NULL, enter_child);
}

bool vxsi_is_forked(void)
{
    return is_forked;
}

bool vxsi_thread_is_forked(void)
{
    return is_forked && syscall(SYS_gettid) == getpid();
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) { /* a signal came */
    }
}

static void *serve(void *unused)
{
    for (;;) {
        await(&deputy.asked);
        deputy.run(deputy.context);
        sem_post(&deputy.done);
    }
    return unused;
}

static bool start_deputy(void)
{
    pthread_t thread;
    sem_init(&deputy.asked, 0, 0);
    sem_init(&deputy.done, 0, 0);
    return pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_detach(thread) == 0;
}

bool vxsi_run_on_deputy(void (*run)(void *context), void *context)
{
    deputy.is_started = deputy.is_started || start_deputy();
    if (deputy.is_started) {
        deputy.run = run;
        deputy.context = context;
        sem_post(&deputy.asked);
        await(&deputy.done);
    }
    return deputy.is_started;
}
