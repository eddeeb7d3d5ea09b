#include "device/array.h"

#include "device/collective_kernels.h"
#include "device/launch.h"

#include <string.h>

static vxs_status new_array(vxs_device_mesh *devices, vxsi_shares shares, size_t element_size,
                            vxs_array **array)
{
    size_t table_bytes =
        shares.table ? sizeof *shares.table + (shares.table->length + 1) * sizeof(uint64_t) : 0;
    *array = vxsi_allocate(1, sizeof **array + devices->count * sizeof(vxsi_piece *) + table_bytes);
    if (!*array) {
        return VXS_ERROR_MEMORY;
    }
    if (shares.table) {
        shares.table = memcpy((*array)->pieces + devices->count, shares.table, table_bytes);
    }
    (*array)->devices = devices;
    (*array)->references = 1;
    (*array)->element_size = element_size;
    (*array)->shares = shares;
    vxsi_retain(&devices->references);
    return VXS_OK;
}

vxs_status vxsi_array_create(vxs_device_mesh *devices, vxsi_shares shares, size_t element_size,
                             vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(new_array(devices, shares, element_size, &created));
    VXSI_TRY(vxsi_pool_take(devices, vxsi_shares_times(&shares, element_size), created->pieces));
    VXSI_MOVE(*array, created);
    return VXS_OK;
}

vxs_status vxsi_replica_create(vxs_device_mesh *devices, uint64_t count, size_t element_size,
                               vxs_array **array)
{
    return vxsi_array_create(devices, vxsi_shares_each(devices, count), element_size, array);
}

vxs_status vxsi_array_create_zeroed(vxs_device_mesh *devices, vxsi_shares shares,
                                    size_t element_size, vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(vxsi_array_create(devices, shares, element_size, &created));
    vxsi_shares bytes = vxsi_shares_times(&shares, element_size);
    VXSI_FREED vxsi_share_table *quads = NULL;
    VXSI_TRY(vxsi_shares_in_groups(devices, &bytes, sizeof(vxsi_quad), &quads));
    vxsi_clear_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(clear, &args, devices, vxsi_shares_of(quads));
    vxsi_writes(&launch, &args.quads, created);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(*array, created);
    return VXS_OK;
}

vxs_status vxsi_array_borrow(vxs_device_mesh *devices, const void *data, vxsi_shares shares,
                             bool whole, size_t element_size, vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(new_array(devices, shares, element_size, &created));
    VXSI_TRY(VXSI_NEW(created->borrowed, devices->count));
    /* The memory is the leader's, and is ready once its stream gets this far. */
    vxsi_order_tick(devices, VXSI_LEADER);
    for (uint32_t d = 0; d < devices->count; d++) {
        vxsi_piece *piece = &created->borrowed[d];
        uint64_t offset = whole ? 0 : vxsi_shares_first(&shares, d) * element_size;
        piece->data = vxsi_place_at(data, offset, VXS_MEMORY_DEVICE).data;
        piece->bytes = vxsi_array_bytes(created, d);
        piece->device = VXSI_LEADER;
        vxsi_order_after(devices, VXSI_LEADER, piece, true);
        created->pieces[d] = piece->bytes ? piece : NULL;
    }
    VXSI_MOVE(*array, created);
    return VXS_OK;
}

vxs_array *vxsi_array_retain(vxs_array *array)
{
    vxsi_retain(&array->references);
    return array;
}

void vxs_array_release(vxs_array *array)
{
    if (!array || !vxsi_drop(&array->references)) {
        return;
    }
    vxs_device_mesh *devices = array->devices;
    if (!array->borrowed) {
        pthread_mutex_lock(&devices->lock);
        vxsi_array_note_foreign_use(array);
        vxsi_pool_give(devices, array->pieces);
        pthread_mutex_unlock(&devices->lock);
    }
    free(array->borrowed);
    free(array);
    vxs_device_mesh_release(devices);
}

void vxsi_array_replace(vxs_array **array, vxs_array **replacement)
{
    vxs_array_release(*array);
    VXSI_MOVE(*array, *replacement);
}

vxs_status vxsi_array_expose(vxs_array *array, uint32_t device)
{
    array->exposed = true;
    return array->pieces[device]
               ? vxsi_order_before(array->devices, device, array->pieces[device], true)
               : VXS_OK;
}

void vxsi_array_note_foreign_use(const vxs_array *array)
{
    vxs_device_mesh *devices = array->devices;
    if (!array->exposed) {
        return;
    }
    vxsi_order_note_foreign_work(devices);
    for (uint32_t owner = 0; owner < devices->count; owner++) {
        if (array->pieces[owner]) {
            vxsi_order_note_foreign_use(devices, array->pieces[owner]);
        }
    }
}

/* Another rank's pages are not seen from here, so this is the least that it maps. */
static uint64_t remote_bytes(const vxs_array *array, uint32_t device)
{
    const vxs_device_mesh *devices = array->devices;
    return vxsi_is_local(devices, device)
               ? 0
               : vxsi_round_up(vxsi_array_bytes(array, device), devices->backend->page_bytes);
}

vxs_segment vxsi_array_segment(const vxs_array *array, uint32_t device)
{
    vxs_segment segment = {.first = vxsi_shares_first(&array->shares, device),
                           .count = vxsi_share(&array->shares, device),
                           .bytes = remote_bytes(array, device)};
    for (uint32_t d = 0; d < array->devices->count; d++) {
        const vxsi_piece *piece = array->pieces[d];
        if (piece && piece->range->is_shared_page) {
            segment.shares_page = true;
        } else if (d < device) {
            segment.offset += piece ? piece->bytes : remote_bytes(array, d);
        }
    }
    const vxsi_piece *piece = array->pieces[device];
    if (piece) {
        segment.data = piece->data;
        segment.bytes = piece->bytes;
        segment.host_bytes = piece->host_bytes;
    }
    return segment;
}
