/* The surface in a cube, for each set of inside corners. */
#ifndef VXSI_OPS_MESHING_CASES_H
#define VXSI_OPS_MESHING_CASES_H

#include "ops/meshing/contour.h"

/* VXSI_CUBE_CASES of them, derived at first use. */
const vxsi_cube_case *vxsi_cube_cases(void);

#endif
