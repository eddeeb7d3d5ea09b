#include "grid/watch.h"

#include "grid/grid.h"

/* Either end may go first, so neither can hold the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void vxsi_weak_ref_set(vxs_grid **watch, vxs_grid *grid)
{
    pthread_mutex_lock(&lock);
    if (!*watch) {
        *watch = grid;
        grid->watch = watch;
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

vxs_grid *vxsi_weak_ref_retain(vxs_grid *const *watch)
{
    pthread_mutex_lock(&lock);
    vxs_grid *grid = *watch && retain_if_alive(*watch) ? *watch : NULL;
    pthread_mutex_unlock(&lock);
    return grid;
}

void vxsi_weak_ref_clear(vxs_grid **watch)
{
    pthread_mutex_lock(&lock);
    if (*watch) {
        (*watch)->watch = NULL;
        *watch = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void vxsi_weak_ref_expire(vxs_grid *grid)
{
    pthread_mutex_lock(&lock);
    if (grid->watch) {
        *grid->watch = NULL;
    }
    pthread_mutex_unlock(&lock);
}
