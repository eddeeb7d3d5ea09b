/* A caching allocator for device memory.
 *
 * An array is one address range with a page-aligned segment for each device. Mapping is slow, so
 * freed ranges are kept, and reused for requests up to a fifth smaller. An array with no segment
 * above half a page takes power-of-two slots in shared pages instead. */
#include "device/pool.h"

#include "device/device_mesh.h"

#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

enum { SMALLEST_SLOT = 256, MAX_IDLE_RANGES = 128, SPARE_IDLE_BYTES = 64 << 20 };

/* Lets AddressSanitizer see overruns and stale uses inside the CPU's pooled memory. */
static void expose(const vxs_device_mesh *devices, char *data, uint64_t bytes, uint64_t usable)
{
    if (vxsi_on_cpu(devices)) {
        ASAN_POISON_MEMORY_REGION(data, bytes);
        ASAN_UNPOISON_MEMORY_REGION(data, vxsi_round_up(usable, 16));
    }
}

static void destroy_range(vxs_device_mesh *devices, vxsi_range **link)
{
    vxsi_range *range = *link;
    uint64_t bytes = vxsi_mapping_bytes(&range->mapping);
    *link = range->next;
    expose(devices, range->mapping.base, bytes, bytes);
    vxsi_pool_unmap(devices, &range->mapping);
    free(range);
}

static void trim_slot_pool(vxs_device_mesh *devices, vxsi_slot_pool *slots)
{
    for (size_t size_class = 0; size_class < VXSI_SLOT_CLASSES; size_class++) {
        for (vxsi_piece **link = &slots->free_slots[size_class]; *link;) {
            vxsi_piece *slot = *link;
            if (slot->range->live_slots) {
                link = &slot->next_free;
            } else {
                *link = slot->next_free;
                free(slot);
            }
        }
    }
    for (vxsi_range **link = &slots->pages; *link;) {
        if ((*link)->live_slots) {
            link = &(*link)->next;
        } else {
            destroy_range(devices, link);
        }
    }
}

void vxsi_pool_trim(vxs_device_mesh *devices)
{
    vxsi_pool *pool = &devices->pool;
    while (pool->idle) {
        destroy_range(devices, &pool->idle);
    }
    for (uint32_t d = 0; d < devices->count; d++) {
        trim_slot_pool(devices, &pool->slot_pools[d]);
    }
    pool->high_water = pool->used_bytes;
}

/* Keeps the recent idle ranges, up to as much again as the work has ever needed at once. */
static void evict_old_ranges(vxs_device_mesh *devices)
{
    uint64_t bytes = 0;
    uint32_t count = 0;
    for (vxsi_range **link = &devices->pool.idle; *link;) {
        bytes += vxsi_mapping_bytes(&(*link)->mapping);
        if (++count > MAX_IDLE_RANGES || bytes > devices->pool.high_water + SPARE_IDLE_BYTES) {
            destroy_range(devices, link);
        } else {
            link = &(*link)->next;
        }
    }
}

static vxs_status create_range(vxs_device_mesh *devices, const vxsi_mapping *wanted,
                               vxsi_range **created)
{
    VXSI_FREED vxsi_range *range =
        vxsi_allocate(1, sizeof *range + devices->count * sizeof(vxsi_piece));
    if (!range) {
        return VXS_ERROR_MEMORY;
    }
    range->mapping = *wanted;
    bool fits_budget = false;
    evict_old_ranges(devices);
    VXSI_TRY(vxsi_pool_plan(devices, &range->mapping, &fits_budget));
    vxs_status status = fits_budget ? vxsi_pool_map(devices, &range->mapping) : VXS_ERROR_MEMORY;
    if (status == VXS_ERROR_MEMORY) {
        vxsi_pool_trim(devices);
        VXSI_TRY(vxsi_pool_plan(devices, &range->mapping, &fits_budget));
        status = vxsi_pool_map(devices, &range->mapping);
    }
    VXSI_TRY(status);
    char *data = range->mapping.base;
    for (uint32_t d = 0; d < devices->count; d++) {
        range->pieces[d] = (vxsi_piece){.data = data,
                                        .bytes = range->mapping.bytes[d],
                                        .host_bytes = range->mapping.host_bytes[d],
                                        .device = d,
                                        .range = range};
        data += range->mapping.bytes[d];
    }
    VXSI_MOVE(*created, range);
    return VXS_OK;
}

/* Whether each segment of have holds want's, with at most a quarter and a page to spare. */
static bool holds(const vxs_device_mesh *devices, const vxsi_mapping *have,
                  const vxsi_mapping *want)
{
    bool fits = true;
    for (uint32_t d = 0; d < devices->count && fits; d++) {
        uint64_t spare = want->bytes[d] ? want->bytes[d] / 4 + devices->backend->page_bytes : 0;
        fits = have->bytes[d] >= want->bytes[d] && have->bytes[d] - want->bytes[d] <= spare;
    }
    return fits;
}

static bool overflows(const vxs_device_mesh *devices, const vxsi_mapping *mapping)
{
    bool any = false;
    for (uint32_t d = 0; d < devices->count; d++) {
        any |= mapping->host_bytes[d] != 0;
    }
    return any;
}

static vxsi_range **find_idle(vxs_device_mesh *devices, const vxsi_mapping *wanted,
                              bool overflowing)
{
    vxsi_range **best = NULL;
    for (vxsi_range **link = &devices->pool.idle; *link; link = &(*link)->next) {
        const vxsi_mapping *mapping = &(*link)->mapping;
        if (holds(devices, mapping, wanted) && overflows(devices, mapping) == overflowing &&
            (!best || vxsi_mapping_bytes(mapping) < vxsi_mapping_bytes(&(*best)->mapping))) {
            best = link;
        }
    }
    return best;
}

/* An idle range that is only just too small means a growing grid, which gets room to go on. */
static void allow_for_growth(vxs_device_mesh *devices, vxsi_mapping *wanted)
{
    const vxsi_range *range = devices->pool.idle;
    while (range && !holds(devices, wanted, &range->mapping)) {
        range = range->next;
    }
    uint64_t page = devices->backend->page_bytes;
    for (uint32_t d = 0; d < devices->count && range; d++) {
        wanted->bytes[d] += wanted->bytes[d] / page / 8 * page;
    }
}

static vxs_status take_range(vxs_device_mesh *devices, vxsi_mapping *wanted, vxsi_range **range)
{
    vxsi_range **link = find_idle(devices, wanted, false);
    if (!link) {
        vxsi_mapping planned = *wanted;
        bool fits_budget = false;
        VXSI_TRY(vxsi_pool_plan(devices, &planned, &fits_budget));
        if (fits_budget) {
            allow_for_growth(devices, &planned);
            VXSI_TRY(vxsi_pool_plan(devices, &planned, &fits_budget));
        } else {
            link = find_idle(devices, wanted, true);
        }
        if (!link) {
            return create_range(devices, fits_budget ? &planned : wanted, range);
        }
    }
    *range = *link;
    *link = (*range)->next;
    return VXS_OK;
}

static uint32_t slot_class(uint64_t bytes)
{
    uint32_t size_class = 0;
    while ((uint64_t)SMALLEST_SLOT << size_class < bytes) {
        size_class++;
    }
    return size_class;
}

static vxs_status take_slot(vxs_device_mesh *devices, uint32_t device, uint64_t bytes,
                            vxsi_piece **piece)
{
    vxsi_slot_pool *slots = &devices->pool.slot_pools[device];
    vxsi_piece **free_slots = &slots->free_slots[slot_class(bytes)];
    if (!*free_slots) {
        VXSI_FREED vxsi_piece *slot = NULL;
        VXSI_TRY(VXSI_NEW(slot, 1));
        if (!slots->pages || slots->pages->carved_bytes + bytes > devices->backend->page_bytes) {
            vxsi_mapping wanted = {0};
            wanted.bytes[device] = devices->backend->page_bytes;
            vxsi_range *page = NULL;
            VXSI_TRY(create_range(devices, &wanted, &page));
            page->is_shared_page = true;
            page->next = slots->pages;
            slots->pages = page;
        }
        vxsi_range *page = slots->pages;
        *slot = (vxsi_piece){.data = page->mapping.base + page->carved_bytes,
                             .bytes = bytes,
                             .host_bytes = page->mapping.host_bytes[device] ? bytes : 0,
                             .device = device,
                             .range = page};
        page->carved_bytes += bytes;
        VXSI_MOVE(*free_slots, slot);
    }
    *piece = *free_slots;
    *free_slots = (*piece)->next_free;
    (*piece)->range->live_slots++;
    return VXS_OK;
}

static void charge(vxs_device_mesh *devices, vxsi_piece *piece, uint64_t charged, uint64_t usable)
{
    vxsi_pool *pool = &devices->pool;
    piece->charged_bytes = charged;
    pool->used_bytes += charged;
    pool->peak_bytes = VXSI_MAX(pool->peak_bytes, pool->used_bytes);
    pool->high_water = VXSI_MAX(pool->high_water, pool->used_bytes);
    expose(devices, piece->data, piece->bytes, usable);
}

vxs_status vxsi_pool_take(vxs_device_mesh *devices, const uint64_t *bytes, vxsi_piece **pieces)
{
    uint64_t page = devices->backend->page_bytes;
    bool small = true;
    for (uint32_t d = 0; d < devices->count; d++) {
        small &= bytes[d] <= page / 2;
        pieces[d] = NULL;
    }
    vxsi_mapping wanted = {0};
    uint64_t total = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        wanted.bytes[d] = small && bytes[d] ? (uint64_t)SMALLEST_SLOT << slot_class(bytes[d])
                                            : vxsi_round_up(bytes[d], page);
        total += VXSI_MIN(wanted.bytes[d], UINT64_MAX - total);
    }
    VXSI_TRY(vxsi_pool_require_here(devices, total));
    vxsi_range *range = NULL;
    VXSI_TRY(small ? VXS_OK : take_range(devices, &wanted, &range));
    for (uint32_t d = 0; d < devices->count; d++) {
        if (!bytes[d]) {
            continue;
        }
        if (range) {
            pieces[d] = &range->pieces[d];
        } else {
            vxs_status status = take_slot(devices, d, wanted.bytes[d], &pieces[d]);
            if (status != VXS_OK) {
                vxsi_pool_give(devices, pieces);
                memset(pieces, 0, devices->count * sizeof(vxsi_piece *));
                return status;
            }
        }
        charge(devices, pieces[d], wanted.bytes[d], bytes[d]);
    }
    return VXS_OK;
}

void vxsi_pool_give(vxs_device_mesh *devices, vxsi_piece *const *pieces)
{
    vxsi_pool *pool = &devices->pool;
    for (uint32_t d = 0; d < devices->count; d++) {
        vxsi_piece *piece = pieces[d];
        if (!piece) {
            continue;
        }
        vxsi_range *range = piece->range;
        pool->used_bytes -= piece->charged_bytes;
        expose(devices, piece->data, piece->bytes, 0);
        if (range->is_shared_page) {
            vxsi_slot_pool *slots = &pool->slot_pools[d];
            piece->next_free = slots->free_slots[slot_class(piece->bytes)];
            slots->free_slots[slot_class(piece->bytes)] = piece;
            range->live_slots--;
        } else if (pool->idle != range) {
            range->next = pool->idle;
            pool->idle = range;
        }
    }
}
