/* Proving, with known patterns, that data passes between devices unchanged. Behind ACS or an IOMMU,
 * a P2P link that the driver offers can corrupt it without any error. */
#ifndef VXSI_DEVICE_LINKS_H
#define VXSI_DEVICE_LINKS_H

#include "backend/backend.h"

/* For a process's own back end, just started. Tries each P2P link by copy and by kernel, and stops
 * using those that fail. NCCL would take them, so it is then not used either. */
vxs_status vxsi_prove_links(vxsi_backend *backend, const vxs_device_mesh_options *options);

/* NCCL connects its ranks, and may fail, only at their first collective or send. This makes those
 * and checks them, on idle devices. The back end has the units from first_unit on, among so many.
 * Its device mesh, if it has started, keeps the patterns within the GPUs' budgets.
 */
vxs_status vxsi_prove_nccl(vxsi_backend *backend, vxs_device_mesh *budgets, uint32_t first_unit,
                           uint32_t all_units);

#endif
