/* What saxpy.c and its kernels agree on. */
#ifndef SAXPY_H
#define SAXPY_H

#include <stdint.h>

/* Threads in a block, and elements for each thread. */
enum { SAXPY_THREADS = 256, SAXPY_STEPS = 4 };

/* x and y start as their index modulo these primes: every sum is exact, and a slip shows. */
enum { SAXPY_X_PERIOD = 1021, SAXPY_Y_PERIOD = 509 };

#endif
