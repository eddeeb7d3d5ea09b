/* The surface of a liquid, from its particles. */
#ifndef VXSI_OPS_POINTS_LIQUID_H
#define VXSI_OPS_POINTS_LIQUID_H

#include "ops/points/cloud.h"

/* The cloud must not be empty. */
vxs_status vxsi_liquid_surface(const vxsi_cloud *cloud, const vxs_sdf_options *options,
                               vxs_grid **grid);

/* Simulations hide a particle by giving it a radius of 0. Fails if all are hidden. */
vxs_status vxsi_drop_hidden_particles(vxsi_cloud *cloud);

#endif
