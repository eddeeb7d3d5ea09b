/* Tries a call as it is, and then with each fault that one of its arguments can have.
 *
 *     TRY(vxs_grid_dilate(NEEDED(grid), 1, OPERATION(vxs_morphology_options), MADE_GRID));
 *
 * Each macro below yields a sound argument, except in the one trial that spoils it. */
#ifndef TEST_SUPPORT_FAULTS_H
#define TEST_SUPPORT_FAULTS_H

#include "test.h"

#define TRY(call)                                                                                  \
    while (next_trial(#call))                                                                      \
    judge_trial(call)

bool next_trial(const char *call);
void judge_trial(vxs_status status);

/* Whether this trial is the one in which the argument is wrong, and must be refused. */
bool is_wrong(const char *how);

#define EITHER(sound, wrong) (is_wrong(#wrong) ? (wrong) : (sound))
#define NEEDED(pointer) (is_wrong(#pointer " is NULL") ? NULL : (pointer))
/* An enum, or the number of a device, channel or grid. */
#define AMONG(value) (is_wrong(#value " is out of range") ? 1000 : (value))

/* Whether this trial leaves out an argument that may be NULL. */
bool is_left_out(const char *what);

#define OPTIONAL(pointer) (is_left_out(#pointer) ? NULL : (pointer))

typedef enum struct_use {
    HAS_DEFAULTS = 1, /* NULL will do */
    HAS_PROGRESS = 2,
    IS_KEPT = 4 /* NULL would do, but is not tried: it would start GPUs, or make a large picture */
} struct_use;

/* A copy on the heap of a struct that begins with its size, which a trial may spoil. */
void *sized_struct(const void *members, size_t size, unsigned uses);

#define STRUCT(uses, type, ...)                                                                    \
    ((type *)sized_struct(&SIZED(type, __VA_ARGS__), sizeof(type), uses))
#define INPUT(type, ...) STRUCT(0, type, __VA_ARGS__)
#define OPTIONS(type, ...) STRUCT(HAS_DEFAULTS, type, __VA_ARGS__)
#define OPERATION(type) OPERATION_WITH(type, .progress = {0})
#define OPERATION_WITH(type, ...) STRUCT(HAS_DEFAULTS | HAS_PROGRESS, type, __VA_ARGS__)
#define FILLED(type) ((type *)sized_struct(&(type){0}, sizeof(type), 0))

/* Where a call puts a handle, which is released after the trial. */
void *handle_place(void (*release)(void *handle));

#define RELEASER(type)                                                                             \
    static inline void release_##type(void *handle)                                                \
    {                                                                                              \
        type##_release(handle);                                                                    \
    }
RELEASER(vxs_grid)

#define MADE(type) ((type **)handle_place(release_##type))
#define MADE_GRID MADE(vxs_grid)

#endif
