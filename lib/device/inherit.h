/* The device meshes that a forked child must put in order; see inherit.c. */
#ifndef VXSI_DEVICE_INHERIT_H
#define VXSI_DEVICE_INHERIT_H

#include "device/device_mesh.h"

void vxsi_mesh_lock_init(vxs_device_mesh *devices);

vxs_status vxsi_mesh_enrol(vxs_device_mesh *devices);

/* Does nothing if it was never enrolled. */
void vxsi_mesh_withdraw(const vxs_device_mesh *devices);

#endif
