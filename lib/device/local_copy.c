#include "device/local_copy.h"

#include "device/copy_kernels.h"

#include <string.h>

/* Short downloads are written by kernels into a pinned mailbox, since a copy to pageable memory
 * would make the host wait for each device in turn. */
enum { MAILBOX_BYTES = 256 << 10, MOST_MAILED_BYTES = 16 << 10, LETTER_ALIGNMENT = 16 };

struct vxsi_letter {
    void *to;
    uint32_t offset, bytes;
};

vxs_status vxsi_finish_downloads(vxs_device_mesh *devices, vxs_status status)
{
    vxsi_downloads *downloads = &devices->downloads;
    status = downloads->are_queued ? vxsi_finish(devices, status) : status;
    for (size_t i = 0; i < downloads->letter_count && status == VXS_OK; i++) {
        const vxsi_letter *letter = &downloads->letters[i];
        memcpy(letter->to, downloads->mailbox + letter->offset, letter->bytes);
    }
    downloads->are_queued = false;
    downloads->letter_count = 0;
    downloads->mailed_bytes = 0;
    return status;
}

static bool is_pooled(vxsi_place place)
{
    return place.piece && place.piece->range;
}

static vxs_status mail(vxs_device_mesh *devices, void *to, vxsi_place from, uint32_t bytes)
{
    vxsi_backend *backend = devices->backend;
    vxsi_downloads *downloads = &devices->downloads;
    VXSI_TRY(downloads->mailbox ? VXS_OK
                                : backend->ops->pin(backend, MAILBOX_BYTES, &downloads->mailbox));
    VXSI_TRY(vxsi_reserve(&downloads->letters, &downloads->letter_capacity,
                          downloads->letter_count + 1, sizeof(vxsi_letter)));
    vxsi_copy_words_args args = {(vxsi_word *)(downloads->mailbox + downloads->mailed_bytes),
                                 (const vxsi_word *)from.data};
    downloads->letters[downloads->letter_count++] =
        (vxsi_letter){to, downloads->mailed_bytes, bytes};
    downloads->mailed_bytes += (uint32_t)vxsi_round_up(bytes, LETTER_ALIGNMENT);
    const vxsi_access accesses[] = {{args.to, bytes, true}, {args.from, bytes, false}};
    vxsi_task task = {VXSI_KERNEL(copy_words)(&args), &args,    sizeof args,
                      bytes / sizeof(vxsi_word),      accesses, VXSI_COUNT_OF(accesses)};
    return backend->ops->launch(backend, from.device, &task);
}

static vxs_status put(vxsi_backend *backend, vxsi_place to, const void *from, uint64_t bytes)
{
    vxsi_put_bytes_args args = {.to = to.data};
    memcpy(args.bytes, from, bytes);
    const vxsi_access access = {to.data, bytes, true};
    vxsi_task task = {VXSI_KERNEL(put_bytes)(&args), &args, sizeof args, bytes, &access, 1};
    return backend->ops->launch(backend, to.device, &task);
}

/* The driver takes a copy to be all device memory or all host memory, so it stops at the seam. */
static uint64_t before_seam(vxsi_place place, uint64_t bytes)
{
    if (!place.piece) {
        return bytes;
    }
    const char *seam = place.piece->data + (place.piece->bytes - place.piece->host_bytes);
    return place.data < seam ? VXSI_MIN(bytes, (uint64_t)(seam - place.data)) : bytes;
}

static vxs_status copy_by_driver(vxsi_backend *backend, vxsi_place to, vxsi_place from,
                                 uint64_t bytes)
{
    while (bytes) {
        vxsi_copy copy = {to.device,
                          from.device,
                          to.data,
                          from.data,
                          before_seam(to, before_seam(from, bytes)),
                          is_pooled(to) && is_pooled(from)};
        VXSI_TRY(backend->ops->copy(backend, &copy));
        to.data += copy.bytes;
        from.data += copy.bytes;
        bytes -= copy.bytes;
    }
    return VXS_OK;
}

static vxs_status order(vxs_device_mesh *devices, vxsi_place to, vxsi_place from)
{
    uint32_t runner = to.device == VXSI_HOST ? from.device : to.device;
    VXSI_TRY(to.piece ? vxsi_order_before(devices, runner, to.piece, true) : VXS_OK);
    VXSI_TRY(from.piece ? vxsi_order_before(devices, runner, from.piece, false) : VXS_OK);
    if (!from.piece && from.device != VXSI_HOST) {
        vxsi_order_tick(devices, VXSI_LEADER);
        vxsi_piece callers = {.device = VXSI_LEADER,
                              .written_at = devices->clocks.of[VXSI_LEADER].issued};
        VXSI_TRY(vxsi_order_before(devices, runner, &callers, false));
    }
    vxsi_order_tick(devices, runner);
    if (to.piece) {
        vxsi_order_after(devices, runner, to.piece, true);
    }
    if (from.piece) {
        vxsi_order_after(devices, runner, from.piece, false);
    }
    return VXS_OK;
}

vxs_status vxsi_copy_here(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes)
{
    if (vxsi_on_cpu(devices)) {
        return copy_by_driver(devices->backend, to, from, bytes);
    }
    bool is_mailed = to.device == VXSI_HOST && is_pooled(from) && bytes <= MOST_MAILED_BYTES &&
                     ((uintptr_t)from.data | bytes) % sizeof(vxsi_word) == 0;
    if (is_mailed && devices->downloads.mailed_bytes + bytes > MAILBOX_BYTES) {
        VXSI_TRY(vxsi_finish_downloads(devices, VXS_OK));
    }
    VXSI_TRY(order(devices, to, from));
    devices->downloads.are_queued |= to.device == VXSI_HOST;
    if (is_mailed) {
        return mail(devices, to.data, from, (uint32_t)bytes);
    }
    return from.device == VXSI_HOST && is_pooled(to) && bytes <= VXSI_PUT_BYTES
               ? put(devices->backend, to, from.data, bytes)
               : copy_by_driver(devices->backend, to, from, bytes);
}
