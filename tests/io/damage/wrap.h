/* Standing in for a function that the program is linked to with --wrap. */
#ifndef TEST_IO_DAMAGE_WRAP_H
#define TEST_IO_DAMAGE_WRAP_H

/* Begins the definition of the stand-in, in which real_NAME is the function itself. */
#define WRAP(result, name, ...)                                                                    \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                      \
    __attribute__((visibility("default")))                                                         \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                      \
    result wrap_##name(__VA_ARGS__)

#endif
