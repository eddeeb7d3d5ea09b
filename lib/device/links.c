#include "device/links.h"

#include "base/options.h"
#include "device/array.h"
#include "device/collective_kernels.h"

#include <string.h>

enum {
    PROOF_WORDS = 32 << 10,
    TIMED_WORDS = 4 << 20,
    NCCL_WORDS = 32, /* of sums, of maxima, and of each message */
};

/* Each device that takes part holds a pattern of its own, and then room for another's. */
typedef struct probe {
    vxsi_backend *backend;
    uint64_t words;
    uint32_t first_device; /* among those of all ranks */
    uint64_t *host;
    vxsi_mapping mapping; /* with a segment for every device */
    bool is_mapped;
} probe;

static void release_probe(probe *self)
{
    for (uint32_t d = 0; self->is_mapped && d < self->backend->device_count; d++) {
        self->backend->ops->synchronize(self->backend, d);
    }
    if (self->is_mapped) {
        self->backend->ops->unmap(self->backend, &self->mapping);
    }
    free(self->host);
    free(self->mapping.segments);
}

#define PROBE __attribute__((cleanup(release_probe))) probe

static uint64_t pattern(uint32_t device, uint64_t word)
{
    uint64_t bits = (word + 1 + ((uint64_t)device << 40)) * 0x9E3779B97F4A7C15U;
    return bits ^ bits >> 29;
}

static uint64_t *pattern_on(const probe *self, uint32_t device)
{
    char *data = self->mapping.base;
    for (uint32_t d = 0; d < device; d++) {
        data += self->mapping.segments[d].bytes;
    }
    return (uint64_t *)(void *)data;
}

static uint64_t *room_on(const probe *self, uint32_t device)
{
    return pattern_on(self, device) + self->words;
}

static vxs_status move(const probe *self, uint32_t to_device, void *to, uint32_t from_device,
                       const void *from)
{
    vxsi_backend *backend = self->backend;
    vxsi_copy copy = {to_device, from_device, to, from, self->words * sizeof(uint64_t), false};
    VXSI_TRY(backend->ops->copy(backend, &copy));
    return backend->ops->synchronize(backend, to_device == VXSI_HOST ? from_device : to_device);
}

static vxs_status include(probe *self, uint32_t device)
{
    self->mapping.count = self->backend->device_count;
    VXSI_TRY(self->mapping.segments ? VXS_OK
                                    : VXSI_NEW(self->mapping.segments, self->mapping.count));
    self->mapping.segments[device].bytes =
        vxsi_round_up(2 * self->words * sizeof(uint64_t), self->backend->page_bytes);
    return VXS_OK;
}

static vxs_status include_each_unit(probe *self)
{
    for (uint32_t d = 0; d < self->backend->device_count; d += self->backend->split) {
        VXSI_TRY(include(self, d));
    }
    return VXS_OK;
}

static vxs_status lay_patterns(probe *self)
{
    vxsi_backend *backend = self->backend;
    VXSI_TRY(VXSI_NEW(self->host, self->words));
    VXSI_TRY(backend->ops->map(backend, &self->mapping));
    self->is_mapped = true;
    for (uint32_t d = 0; d < backend->device_count; d++) {
        for (uint64_t i = 0; self->mapping.segments[d].bytes && i < self->words; i++) {
            self->host[i] = pattern(self->first_device + d, i);
        }
        VXSI_TRY(self->mapping.segments[d].bytes
                     ? move(self, d, pattern_on(self, d), VXSI_HOST, self->host)
                     : VXS_OK);
    }
    return VXS_OK;
}

static bool holds_pattern(const uint64_t *words, uint64_t count, uint32_t device)
{
    bool same = true;
    for (uint64_t i = 0; i < count; i++) {
        same &= words[i] == pattern(device, i);
    }
    return same;
}

static vxs_status read_in_kernel(const probe *self, uint32_t reader, uint32_t owner)
{
    vxsi_or_words_args args = {.words = room_on(self, reader),
                               .count = self->words,
                               .others = pattern_on(self, owner),
                               .other_count = 1};
    uint64_t bytes = self->words * sizeof(uint64_t);
    const vxsi_access accesses[] = {{args.words, bytes, true}, {args.others, bytes, false}};
    vxsi_task task = {VXSI_KERNEL(or_words)(&args), &args, sizeof args, self->words, accesses,
                      VXSI_COUNT_OF(accesses)};
    return self->backend->ops->launch(self->backend, reader, &task);
}

static vxs_status copy_across(const probe *self, uint32_t reader, uint32_t owner)
{
    return move(self, reader, room_on(self, reader), owner, pattern_on(self, owner));
}

/* Clears is_right unless the pattern arrives, by a copy and, with P2P, by a kernel too. */
static vxs_status try_link(const probe *self, uint32_t reader, uint32_t owner, bool *is_right)
{
    uint32_t has_p2p = vxsi_backend_can_read(self->backend, reader, owner);
    for (uint32_t by_kernel = 0; by_kernel <= has_p2p; by_kernel++) {
        memset(self->host, 0, self->words * sizeof(uint64_t));
        VXSI_TRY(move(self, reader, room_on(self, reader), VXSI_HOST, self->host));
        VXSI_TRY((by_kernel ? read_in_kernel : copy_across)(self, reader, owner));
        VXSI_TRY(move(self, VXSI_HOST, self->host, reader, room_on(self, reader)));
        *is_right &= holds_pattern(self->host, self->words, owner);
    }
    return VXS_OK;
}

/* A link that fails one way is trusted neither way. */
static void sever(vxsi_backend *backend, uint32_t first, uint32_t second)
{
    for (uint32_t i = 0; i < backend->split; i++) {
        backend->devices[first + i].links &= ~(1U << backend->devices[second].unit);
        backend->devices[second + i].links &= ~(1U << backend->devices[first].unit);
    }
    backend->doubts_links = true;
}

static vxs_status try_each_link(vxsi_backend *backend, const vxs_device_mesh_options *options)
{
    PROBE self = {backend, .words = VXSI_MIN(backend->page_bytes / (2 * sizeof(uint64_t)),
                                             (uint64_t)PROOF_WORDS)};
    VXSI_TRY(include_each_unit(&self));
    uint32_t failures = 0, example[2] = {0};
    for (uint32_t reader = 0; reader < backend->device_count; reader += backend->split) {
        for (uint32_t owner = 0; owner < backend->device_count; owner += backend->split) {
            if (owner == reader || !vxsi_backend_can_read(backend, reader, owner)) {
                continue;
            }
            bool is_right = true;
            VXSI_TRY(self.is_mapped ? VXS_OK : lay_patterns(&self));
            VXSI_TRY(try_link(&self, reader, owner, &is_right));
            if (!is_right) {
                sever(backend, reader, owner);
                example[0] = failures ? example[0] : reader;
                example[1] = failures++ ? example[1] : owner;
            }
        }
    }
    if (failures) {
        vxsi_backend_warn(options,
                          "P2P corrupts data between GPUs %d and %d (%u such %s), so it will go "
                          "through the host; ACS or an IOMMU is the usual cause",
                          backend->devices[example[0]].gpu, backend->devices[example[1]].gpu,
                          failures, failures == 1 ? "pair" : "pairs");
    }
    return VXS_OK;
}

static void sever_all(vxsi_backend *backend)
{
    for (uint32_t first = 0; first < backend->device_count; first += backend->split) {
        for (uint32_t second = 0; second < first; second += backend->split) {
            sever(backend, first, second);
        }
    }
}

vxs_status vxsi_prove_links(vxsi_backend *backend, const vxs_device_mesh_options *options)
{
    void *context = NULL;
    VXSI_TRY(backend->ops->enter(backend, &context));
    vxs_status status = try_each_link(backend, options);
    backend->ops->leave(backend, context);
    if (status == VXS_ERROR_MEMORY) {
        sever_all(backend);
        vxsi_backend_warn(options,
                          "there is no memory to try P2P with, so data will go through the host");
    } else {
        VXSI_TRY(status);
    }
    if (backend->doubts_links && options->reductions == VXS_REDUCTIONS_NCCL) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "NCCL would take a P2P link that does not work");
    }
    backend->reductions = backend->doubts_links ? VXS_REDUCTIONS_COPIES : backend->reductions;
    return VXS_OK;
}

/* Each unit's room has a slot for the message of each unit of another rank. */
static vxs_status try_sends(const probe *self, uint32_t first_unit, uint32_t all_units,
                            bool *is_right)
{
    vxsi_backend *backend = self->backend;
    VXSI_FREED vxsi_transfer *transfers = NULL;
    VXSI_TRY(VXSI_NEW(transfers, 2ULL * backend->unit_count * all_units));
    size_t count = 0;
    for (uint32_t d = 0; d < backend->device_count; d += backend->split) {
        for (uint32_t peer = 0; peer < all_units; peer++) {
            if (peer - first_unit >= backend->unit_count) {
                uint64_t bytes = NCCL_WORDS * sizeof(uint64_t);
                uint64_t *slot = room_on(self, d) + (size_t)peer * NCCL_WORDS;
                transfers[count++] = (vxsi_transfer){pattern_on(self, d), bytes, d, peer, true};
                transfers[count++] = (vxsi_transfer){slot, bytes, d, peer, false};
            }
        }
    }
    VXSI_TRY(count ? backend->ops->transfer(backend, transfers, count) : VXS_OK);
    for (uint32_t d = 0; count && d < backend->device_count; d += backend->split) {
        VXSI_TRY(move(self, VXSI_HOST, self->host, d, room_on(self, d)));
        for (uint32_t peer = 0; peer < all_units; peer++) {
            *is_right &= peer - first_unit < backend->unit_count ||
                         holds_pattern(self->host + (size_t)peer * NCCL_WORDS, NCCL_WORDS,
                                       peer * backend->split);
        }
    }
    return VXS_OK;
}

static vxs_status try_all_reduce(const probe *self, uint32_t all_units, bool *is_right)
{
    vxsi_backend *backend = self->backend;
    uint32_t members[VXSI_MAX_GPUS];
    uint64_t *words[VXSI_MAX_GPUS], totals[2 * NCCL_WORDS] = {0};
    for (uint32_t unit = 0; unit < backend->unit_count; unit++) {
        members[unit] = unit * backend->split;
        words[unit] = pattern_on(self, members[unit]);
    }
    for (uint32_t unit = 0; unit < all_units; unit++) {
        for (uint64_t i = 0; i < VXSI_COUNT_OF(totals); i++) {
            uint64_t word = pattern(unit * backend->split, i);
            totals[i] = i < NCCL_WORDS ? totals[i] + word : VXSI_MAX(totals[i], word);
        }
    }
    VXSI_TRY(backend->ops->all_reduce(backend, members, words, NCCL_WORDS, NCCL_WORDS));
    for (uint32_t d = 0; d < backend->device_count; d += backend->split) {
        VXSI_TRY(move(self, VXSI_HOST, self->host, d, pattern_on(self, d)));
        *is_right &= memcmp(self->host, totals, sizeof totals) == 0;
    }
    return VXS_OK;
}

vxs_status vxsi_prove_nccl(vxsi_backend *backend, vxs_device_mesh *budgets, uint32_t first_unit,
                           uint32_t all_units)
{
    PROBE self = {backend, .words = (uint64_t)NCCL_WORDS * VXSI_MAX(all_units, 2U),
                  .first_device = first_unit * backend->split};
    VXSI_TRY(include_each_unit(&self));
    VXSI_TRY(budgets ? vxsi_pool_plan(budgets, &self.mapping, &(bool){false}) : VXS_OK);
    VXSI_TRY(lay_patterns(&self));
    bool is_right = true;
    VXSI_TRY(try_sends(&self, first_unit, all_units, &is_right));
    VXSI_TRY(try_all_reduce(&self, all_units, &is_right));
    return is_right ? VXS_OK : VXSI_FAIL(VXS_ERROR_DEVICE, "NCCL delivered wrong data");
}

vxs_status vxs_device_mesh_check_link(vxs_device_mesh *device_mesh, uint32_t reader, uint32_t owner,
                                      vxs_link_info *info)
{
    VXSI_ENTER(device_mesh);
    VXSI_TRY(vxsi_check_device(device_mesh, reader));
    VXSI_TRY(vxsi_check_device(device_mesh, owner));
    VXSI_REQUIRE(vxsi_is_local(device_mesh, reader) && vxsi_is_local(device_mesh, owner),
                 "a link is checked between two devices of one rank");
    vxs_link_info ours = {.is_direct = vxsi_backend_can_read(device_mesh->backend, reader, owner),
                          .is_right = true};
    VXSI_TRY(VXSI_STRUCT_OUT(info, ours));
    PROBE self = {device_mesh->backend, .words = TIMED_WORDS};
    VXSI_TRY(include(&self, reader));
    VXSI_TRY(include(&self, owner));
    VXSI_TRY(vxsi_pool_require_here(device_mesh, vxsi_mapping_bytes(&self.mapping)));
    VXSI_TRY(lay_patterns(&self));
    VXSI_TRY(try_link(&self, reader, owner, &ours.is_right));
    double start = vxsi_seconds();
    VXSI_TRY(copy_across(&self, reader, owner));
    ours.bytes_per_second = (double)(self.words * sizeof(uint64_t)) / (vxsi_seconds() - start);
    return VXSI_STRUCT_OUT(info, ours);
}
