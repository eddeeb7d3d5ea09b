/* The code of every kernel in list.h, for the back ends. */
#ifndef VXSI_KERNEL_ALL_H
#define VXSI_KERNEL_ALL_H

#include "kernel/band.h"
#include "kernel/collapse.h"
#include "kernel/compare.h"
#include "kernel/csg.h"
#include "kernel/dense.h"
#include "kernel/evolve.h"
#include "kernel/filter.h"
#include "kernel/ghosts.h"
#include "kernel/grow.h"
#include "kernel/index.h"
#include "kernel/leaves.h"
#include "kernel/measure.h"
#include "kernel/primitives.h"
#include "kernel/repair.h"
#include "kernel/sample.h"
#include "kernel/shapes.h"
#include "kernel/smooth.h"
#include "kernel/statistics.h"
#include "kernel/totals.h"
#include "kernel/validate.h"
#include "kernel/voxels.h"

#endif
