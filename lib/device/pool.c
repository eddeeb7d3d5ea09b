/* A caching allocator for device memory.
 *
 * An array is one address range with a page-aligned segment for each device. Mapping is slow, so
 * freed ranges are kept, and reused for requests up to a fifth smaller. An array with no segment
 * above half a page takes power-of-two slots in shared pages instead.
 *
 * Of equally good places the lowest is taken, so work that repeats gets the same addresses, and
 * its CUDA graph needs no update. */
#include "device/pool.h"

#include "device/device_mesh.h"
#include "device/host_memory.h"

#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

enum { SMALLEST_SLOT = 256, MAX_IDLE_RANGES = 128, SPARE_IDLE_BYTES = 64 << 20 };
enum { SORTED_SLOTS = 32 }; /* at the head of each free list */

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
    for (uint32_t d = 0; d < devices->local_count; d++) {
        trim_slot_pool(devices, &pool->slot_pools[d]);
    }
    pool->high_water = pool->used_bytes;
}

vxs_status vxsi_pool_start(vxs_device_mesh *devices)
{
    vxsi_pool *pool = &devices->pool;
    VXSI_TRY(VXSI_NEW(pool->slot_pools, devices->local_count));
    VXSI_TRY(VXSI_NEW(pool->wanted, devices->local_count));
    VXSI_TRY(VXSI_NEW(pool->accounts, devices->backend->unit_count));
    return vxsi_pool_set_budgets(devices);
}

void vxsi_pool_stop(vxs_device_mesh *devices)
{
    vxsi_pool *pool = &devices->pool;
    if (pool->accounts) {
        vxsi_order_drain(devices);
        vxsi_pool_trim(devices);
        vxsi_staging_trim(devices);
    }
    free(pool->slot_pools);
    free(pool->wanted);
    free(pool->accounts);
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
    VXSI_FREED vxsi_range *range = vxsi_allocate(
        1, sizeof *range + wanted->count * (sizeof(vxsi_piece) + sizeof(vxsi_extent)));
    if (!range) {
        return VXS_ERROR_MEMORY;
    }
    range->mapping = *wanted;
    range->mapping.segments = memcpy(range->pieces + wanted->count, wanted->segments,
                                     wanted->count * sizeof(vxsi_extent));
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
    for (uint32_t i = 0; i < wanted->count; i++) {
        vxsi_extent segment = range->mapping.segments[i];
        range->pieces[i] = (vxsi_piece){.data = data,
                                        .bytes = segment.bytes,
                                        .host_bytes = segment.host_bytes,
                                        .device = wanted->first_device + i,
                                        .range = range};
        data += segment.bytes;
    }
    VXSI_MOVE(*created, range);
    return VXS_OK;
}

/* Whether each segment of have holds want's, with at most a quarter and a page to spare. */
static bool holds(const vxs_device_mesh *devices, const vxsi_mapping *have,
                  const vxsi_mapping *want)
{
    bool fits = true;
    for (uint32_t i = 0; i < want->count && fits; i++) {
        uint64_t held = have->segments[i].bytes, wanted = want->segments[i].bytes;
        uint64_t spare = wanted ? wanted / 4 + devices->backend->page_bytes : 0;
        fits = held >= wanted && held - wanted <= spare;
    }
    return fits;
}

static bool is_better(const vxsi_mapping *mapping, const vxsi_mapping *other)
{
    uint64_t bytes = vxsi_mapping_bytes(mapping), others = vxsi_mapping_bytes(other);
    return bytes != others ? bytes < others : (uintptr_t)mapping->base < (uintptr_t)other->base;
}

static vxsi_range **find_idle(vxs_device_mesh *devices, const vxsi_mapping *wanted,
                              bool overflowing)
{
    vxsi_range **best = NULL;
    for (vxsi_range **link = &devices->pool.idle; *link; link = &(*link)->next) {
        const vxsi_mapping *mapping = &(*link)->mapping;
        if (holds(devices, mapping, wanted) &&
            (vxsi_mapping_host_bytes(mapping) != 0) == overflowing &&
            (!best || is_better(mapping, &(*best)->mapping))) {
            best = link;
        }
    }
    return best;
}

/* An idle range that is only just too small means a growing grid, which gets room to go on if that
 * fits too. */
static vxs_status create_with_room(vxs_device_mesh *devices, const vxsi_mapping *wanted,
                                   vxsi_range **created)
{
    const vxsi_range *range = devices->pool.idle;
    while (range && !holds(devices, wanted, &range->mapping)) {
        range = range->next;
    }
    if (!range) {
        return create_range(devices, wanted, created);
    }
    VXSI_FREED vxsi_extent *segments = NULL;
    VXSI_TRY(VXSI_NEW(segments, wanted->count));
    uint64_t page = devices->backend->page_bytes;
    for (uint32_t i = 0; i < wanted->count; i++) {
        uint64_t bytes = wanted->segments[i].bytes;
        segments[i].bytes = bytes + bytes / page / 8 * page;
    }
    vxsi_mapping roomy = *wanted;
    roomy.segments = segments;
    bool fits_budget = false;
    VXSI_TRY(vxsi_pool_plan(devices, &roomy, &fits_budget));
    return create_range(devices, fits_budget ? &roomy : wanted, created);
}

static vxs_status take_range(vxs_device_mesh *devices, vxsi_mapping *wanted, vxsi_range **range)
{
    vxsi_range **link = find_idle(devices, wanted, false);
    if (!link) {
        bool fits_budget = false;
        VXSI_TRY(vxsi_pool_plan(devices, wanted, &fits_budget));
        link = fits_budget ? NULL : find_idle(devices, wanted, true);
        if (!link) {
            return (fits_budget ? create_with_room : create_range)(devices, wanted, range);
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
    vxsi_slot_pool *slots = &devices->pool.slot_pools[device - devices->first_local];
    vxsi_piece **free_slots = &slots->free_slots[slot_class(bytes)];
    if (!*free_slots) {
        VXSI_FREED vxsi_piece *slot = NULL;
        VXSI_TRY(VXSI_NEW(slot, 1));
        if (!slots->pages || slots->pages->carved_bytes + bytes > devices->backend->page_bytes) {
            vxsi_extent whole = {.bytes = devices->backend->page_bytes};
            vxsi_mapping wanted = {.first_device = device, .count = 1, .segments = &whole};
            vxsi_range *page = NULL;
            VXSI_TRY(create_range(devices, &wanted, &page));
            page->is_shared_page = true;
            page->next = slots->pages;
            slots->pages = page;
        }
        vxsi_range *page = slots->pages;
        *slot = (vxsi_piece){.data = page->mapping.base + page->carved_bytes,
                             .bytes = bytes,
                             .host_bytes = page->mapping.segments[0].host_bytes ? bytes : 0,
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

static void give_slot(vxsi_slot_pool *slots, vxsi_piece *slot)
{
    vxsi_piece **link = &slots->free_slots[slot_class(slot->bytes)];
    for (int i = 0; i < SORTED_SLOTS && *link && (uintptr_t)(*link)->data < (uintptr_t)slot->data;
         i++) {
        link = &(*link)->next_free;
    }
    slot->next_free = *link;
    *link = slot;
    slot->range->live_slots--;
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

vxs_status vxsi_pool_take(vxs_device_mesh *devices, vxsi_shares bytes, vxsi_piece **pieces)
{
    uint64_t page = devices->backend->page_bytes;
    vxsi_mapping wanted = {devices->first_local, devices->local_count,
                           .segments = devices->pool.wanted};
    bool small = true;
    for (uint32_t i = 0; i < wanted.count; i++) {
        small &= vxsi_share(&bytes, wanted.first_device + i) <= page / 2;
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < wanted.count; i++) {
        uint64_t share = vxsi_share(&bytes, wanted.first_device + i);
        wanted.segments[i] =
            (vxsi_extent){.bytes = small && share ? (uint64_t)SMALLEST_SLOT << slot_class(share)
                                                  : vxsi_round_up(share, page)};
        total += VXSI_MIN(wanted.segments[i].bytes, UINT64_MAX - total);
    }
    VXSI_TRY(vxsi_pool_require_here(devices, total));
    vxsi_range *range = NULL;
    VXSI_TRY(small ? VXS_OK : take_range(devices, &wanted, &range));
    for (uint32_t i = 0, d = wanted.first_device; i < wanted.count; i++, d++) {
        uint64_t charged = wanted.segments[i].bytes;
        if (!charged) {
            continue;
        }
        if (range) {
            pieces[d] = &range->pieces[i];
        } else {
            VXSI_TRY(take_slot(devices, d, charged, &pieces[d]));
        }
        charge(devices, pieces[d], charged, vxsi_share(&bytes, d));
    }
    return VXS_OK;
}

void vxsi_pool_give(vxs_device_mesh *devices, vxsi_piece *const *pieces)
{
    vxsi_pool *pool = &devices->pool;
    for (uint32_t d = devices->first_local; d < vxsi_local_end(devices); d++) {
        vxsi_piece *piece = pieces[d];
        if (!piece) {
            continue;
        }
        vxsi_range *range = piece->range;
        pool->used_bytes -= piece->charged_bytes;
        expose(devices, piece->data, piece->bytes, 0);
        if (range->is_shared_page) {
            give_slot(&pool->slot_pools[d - devices->first_local], piece);
        } else if (pool->idle != range) {
            range->next = pool->idle;
            pool->idle = range;
        }
    }
}
