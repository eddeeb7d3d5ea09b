#include "grid/weak_ref.h"

#include "grid/grid.h"

/* The reference or the grid may be freed first, so the lock can live in neither. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void vxsi_weak_ref_set(vxs_grid **weak_ref, vxs_grid *grid)
{
    pthread_mutex_lock(&lock);
    if (!*weak_ref) {
        *weak_ref = grid;
        grid->weak_ref = weak_ref;
        grid->original = grid;
    }
    pthread_mutex_unlock(&lock);
}

/* A grid whose last reference has gone is only waiting for the lock. */
static bool retain_if_alive(vxs_grid *grid)
{
    uint32_t count = __atomic_load_n(&grid->references, __ATOMIC_RELAXED);
    while (count && !__atomic_compare_exchange_n(&grid->references, &count, count + 1, true,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return count != 0;
}

vxs_grid *vxsi_weak_ref_retain(vxs_grid *const *weak_ref)
{
    pthread_mutex_lock(&lock);
    vxs_grid *grid = *weak_ref && retain_if_alive(*weak_ref) ? *weak_ref : NULL;
    pthread_mutex_unlock(&lock);
    return grid;
}

void vxsi_weak_ref_clear(vxs_grid **weak_ref)
{
    pthread_mutex_lock(&lock);
    if (*weak_ref) {
        (*weak_ref)->weak_ref = NULL;
        *weak_ref = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void vxsi_weak_ref_expire(vxs_grid *grid)
{
    pthread_mutex_lock(&lock);
    if (grid->weak_ref) {
        *grid->weak_ref = NULL;
    }
    pthread_mutex_unlock(&lock);
}
