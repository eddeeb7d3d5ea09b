/* True distances from an expression's values, quickly wherever those are smooth. */
#ifndef VXSI_OPS_ARITHMETIC_SMOOTH_H
#define VXSI_OPS_ARITHMETIC_SMOOTH_H

#include "grid/grid.h"

/* Whether a band of so many voxels can be measured this way. */
bool vxsi_models_serve(double band);

/* Whether a solid's band reaches beyond a box. */
typedef enum vxsi_overhang { VXSI_NO_OVERHANG, VXSI_MAY_OVERHANG, VXSI_OVERHANGS } vxsi_overhang;

/* Replaces the values with their narrow band. The grid is the caller's alone, and has a leaf
 * wherever in the domain the sign changes within VXSI_IMPLICIT_REACH. The band stays open at the
 * domain's edge, so a solid that overhangs the box must then be cut. */
vxs_status vxsi_measure_by_models(vxs_grid **grid, vxs_box domain, vxs_box box,
                                  vxsi_overhang *overhang);

#endif
