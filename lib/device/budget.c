/* The pool's accounts: what fits on each device, what overflows to the host, what is refused. */
#include "device/cluster.h"

/* Asking the system what it has free is too slow to do for requests below this. */
enum { LARGE_REQUEST_BYTES = 16 << 20, MAX_HEADROOM_BYTES = 256 << 20 };

static uint64_t saturating_sub(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static vxs_status refuse(uint64_t needed, uint64_t free_bytes, const char *where)
{
    return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: %s%s needed, %s free %s",
                     needed == UINT64_MAX ? "over " : "", vxsi_format_size(needed).text,
                     vxsi_format_size(free_bytes).text, where);
}

vxs_status vxsi_pool_set_budgets(vxs_device_mesh *devices)
{
    vxsi_backend *backend = devices->backend;
    vxsi_pool *pool = &devices->pool;
    for (uint32_t unit = 0; unit < backend->unit_count; unit++) {
        /* Budgets decide the partition, so all ranks go by the same figures. */
        uint64_t free_bytes = devices->cluster ? devices->cluster->capacities[unit] : 0;
        VXSI_TRY(devices->cluster ? VXS_OK : vxsi_backend_capacity(backend, unit, &free_bytes));
        if (vxsi_on_cpu(devices)) {
            pool->accounts[unit].budget = free_bytes;
            continue;
        }
        pool->accounts[unit].headroom = VXSI_MIN(free_bytes / 16, MAX_HEADROOM_BYTES);
        pool->accounts[unit].budget = free_bytes - pool->accounts[unit].headroom;
        if (devices->options.device_memory) {
            pool->accounts[unit].budget =
                VXSI_MIN(pool->accounts[unit].budget, devices->options.device_memory);
        }
    }
    return VXS_OK;
}

/* What a GPU can take now. Other programs come and go, so the driver is asked each time. */
static vxs_status room_on(vxs_device_mesh *devices, uint32_t unit, uint64_t *room)
{
    vxsi_backend *backend = devices->backend;
    const vxsi_pool *pool = &devices->pool;
    VXSI_TRY(backend->ops->free_bytes(backend, unit * backend->split, room));
    *room = saturating_sub(*room, pool->accounts[unit].headroom);
    if (devices->options.device_memory) {
        *room = VXSI_MIN(*room, saturating_sub(devices->options.device_memory,
                                               pool->accounts[unit].resident_bytes));
    }
    return VXS_OK;
}

/* Pinned pages cannot be swapped, so a GPU's overflow leaves the system an eighth. */
static uint64_t room_on_host(const vxs_device_mesh *devices)
{
    uint64_t available = vxsi_host_available_bytes();
    if (vxsi_on_cpu(devices)) {
        uint32_t unit = devices->backend->devices[devices->first_local].unit;
        return VXSI_MIN(available, saturating_sub(devices->pool.accounts[unit].budget,
                                                  devices->pool.mapped_bytes));
    }
    available /= devices->cluster ? devices->cluster->transport.machine_rank_count : 1;
    return devices->backend->can_overflow ? available - available / 8 : 0;
}

vxs_status vxsi_pool_require(vxs_device_mesh *devices, uint64_t bytes)
{
    bool is_shared = devices->cluster && bytes != UINT64_MAX;
    return vxsi_pool_require_here(devices, is_shared ? bytes / devices->count * devices->local_count
                                                     : bytes);
}

vxs_status vxsi_pool_require_about(vxs_device_mesh *devices, double bytes)
{
    return vxsi_pool_require(devices, bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX);
}

static vxs_status check_limit(const vxs_device_mesh *devices, uint64_t bytes)
{
    uint64_t limit = devices->options.max_memory;
    uint64_t room = saturating_sub(limit, devices->pool.used_bytes + devices->pool.claimed_bytes);
    return limit && bytes > room ? refuse(bytes, room, "under the memory limit") : VXS_OK;
}

/* Whether the limit would hold with that much more, even counting idle ranges. */
static bool fits_beside_idle(const vxs_device_mesh *devices, uint64_t bytes)
{
    uint64_t limit = devices->options.max_memory;
    return !limit || devices->pool.mapped_bytes + devices->pool.claimed_bytes + bytes <= limit;
}

vxs_status vxsi_pool_require_host(vxs_device_mesh *devices, uint64_t bytes)
{
    VXSI_TRY(check_limit(devices, bytes));
    bool is_short = bytes >= LARGE_REQUEST_BYTES && bytes > vxsi_host_available_bytes();
    if (is_short || !fits_beside_idle(devices, bytes)) {
        vxsi_pool_trim(devices);
    }
    uint64_t room = is_short ? vxsi_host_available_bytes() : bytes;
    return bytes <= room ? VXS_OK : refuse(bytes, room, "on the host");
}

vxs_status vxsi_pool_require_here(vxs_device_mesh *devices, uint64_t bytes)
{
    const vxsi_pool *pool = &devices->pool;
    VXSI_TRY(check_limit(devices, bytes));
    uint64_t room = pool->mapped_bytes - pool->used_bytes;
    if (bytes < LARGE_REQUEST_BYTES || bytes <= room) {
        return VXS_OK;
    }
    for (uint32_t unit = 0; unit < devices->backend->unit_count && !vxsi_on_cpu(devices); unit++) {
        bool is_local = vxsi_is_local(devices, unit * devices->backend->split);
        room += is_local ? saturating_sub(pool->accounts[unit].budget,
                                          pool->accounts[unit].resident_bytes)
                         : 0;
    }
    if (bytes > room) {
        room += VXSI_MIN(room_on_host(devices), UINT64_MAX - 1 - room);
    }
    return bytes <= room
               ? VXS_OK
               : refuse(bytes, room,
                        vxsi_on_cpu(devices) ? "on the host" : "on the GPUs and the host");
}

bool vxsi_pool_has_plenty(const vxs_device_mesh *devices, uint64_t bytes)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t unit = 0; unit < devices->backend->unit_count; unit++) {
        least = VXSI_MIN(least, devices->pool.accounts[unit].budget);
    }
    uint64_t room = vxsi_size_product(least, devices->backend->unit_count);
    uint64_t ranks = devices->cluster ? devices->cluster->transport.rank_count : 1;
    if (devices->options.max_memory) {
        room = VXSI_MIN(room, vxsi_size_product(devices->options.max_memory, ranks));
    }
    /* A rank does not know what the others use. */
    return bytes <=
           saturating_sub(room, devices->cluster ? room / 2 : devices->pool.used_bytes) / 2;
}

vxs_status vxsi_pool_plan(vxs_device_mesh *devices, vxsi_mapping *mapping, bool *fits_budget)
{
    const vxsi_backend *backend = devices->backend;
    uint64_t bytes = vxsi_mapping_bytes(mapping);
    *fits_budget = fits_beside_idle(devices, bytes);
    if (vxsi_on_cpu(devices)) {
        *fits_budget &= bytes < LARGE_REQUEST_BYTES || bytes <= room_on_host(devices);
        return VXS_OK;
    }
    for (uint32_t unit = 0; unit < backend->unit_count; unit++) {
        vxsi_mapping part = vxsi_mapping_on(mapping, unit * backend->split, backend->split);
        uint64_t wanted = vxsi_mapping_bytes(&part) / backend->page_bytes;
        uint64_t room = 0;
        VXSI_TRY(wanted ? room_on(devices, unit, &room) : VXS_OK);
        room = VXSI_MIN(room / backend->page_bytes, wanted);
        *fits_budget &= room == wanted;
        /* The logical devices of a GPU share its room in proportion. */
        for (uint32_t i = 0; i < part.count && wanted; i++) {
            uint64_t pages = part.segments[i].bytes / backend->page_bytes;
            uint64_t resident = pages * room / wanted;
            part.segments[i].host_bytes = (pages - resident) * backend->page_bytes;
            wanted -= pages;
            room -= resident;
        }
    }
    return VXS_OK;
}

static vxs_status check_overflow(vxs_device_mesh *devices, const vxsi_mapping *mapping)
{
    uint64_t bytes = vxsi_mapping_bytes(mapping);
    uint64_t overflow = vxsi_mapping_host_bytes(mapping);
    if (!overflow) {
        return VXS_OK;
    }
    uint64_t room = room_on_host(devices);
    if (overflow > room) {
        return refuse(bytes, bytes - overflow + room,
                      devices->backend->can_overflow
                          ? "on the GPUs and the host"
                          : "on the GPUs, whose driver cannot overflow to host memory");
    }
    if (!devices->pool.warned_of_overflow) {
        devices->pool.warned_of_overflow = true;
        vxsi_warn(devices, "the work exceeds a GPU's memory budget, so some pages now live in host "
                           "memory; results are the same, but slower");
    }
    return VXS_OK;
}

vxs_status vxsi_pool_map(vxs_device_mesh *devices, vxsi_mapping *mapping)
{
    vxsi_backend *backend = devices->backend;
    uint64_t bytes = vxsi_mapping_bytes(mapping);
    VXSI_TRY(check_overflow(devices, mapping));
    vxs_status status = backend->ops->map(backend, mapping);
    if (status == VXS_ERROR_MEMORY && !vxsi_on_cpu(devices)) {
        uint64_t free_bytes = 0;
        for (uint32_t unit = 0; unit < backend->unit_count; unit++) {
            uint64_t room = 0;
            VXSI_TRY(room_on(devices, unit, &room));
            free_bytes += room;
        }
        return refuse(bytes, free_bytes, "on the GPUs, but the driver refused");
    }
    VXSI_TRY(status);
    devices->pool.mapped_bytes += bytes;
    for (uint32_t i = 0; i < mapping->count; i++) {
        devices->pool.accounts[backend->devices[mapping->first_device + i].unit].resident_bytes +=
            mapping->segments[i].bytes - mapping->segments[i].host_bytes;
    }
    return VXS_OK;
}

void vxsi_pool_unmap(vxs_device_mesh *devices, vxsi_mapping *mapping)
{
    vxsi_backend *backend = devices->backend;
    vxsi_order_drain(devices); /* unmapping is no fence */
    backend->ops->unmap(backend, mapping);
    devices->pool.mapped_bytes -= vxsi_mapping_bytes(mapping);
    for (uint32_t i = 0; i < mapping->count; i++) {
        devices->pool.accounts[backend->devices[mapping->first_device + i].unit].resident_bytes -=
            mapping->segments[i].bytes - mapping->segments[i].host_bytes;
    }
}
