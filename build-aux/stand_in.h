/* A stand-in satisfies the linker, and defines a mark that tells the library not to call it. */
#ifndef VXSI_STAND_IN_H
#define VXSI_STAND_IN_H

#define NEVER_CALLED(name)                                                                         \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        __builtin_trap();                                                                          \
    }

#endif
