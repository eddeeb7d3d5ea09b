#include "base/system_memory.h"

#include "base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct cgroup_version {
    const char *controllers; /* as /proc/self/cgroup has them */
    const char *mount, *limit, *usage, *cache[2];
} versions[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}}};

/* Copies the rest of the file's first line that starts with the label, or has it if anywhere. */
static bool find_line(const char *folder, const char *name, const char *label, bool anywhere,
                      char rest[PATH_MAX])
{
    char line[PATH_MAX];
    bool fits = snprintf(line, sizeof line, "%s/%s", folder, name) < (int)sizeof line;
    FILE *file = fits ? fopen(line, "re") : NULL;
    const char *found = NULL;
    while (file && !found && fgets(line, sizeof line, file)) {
        found = strstr(line, label);
        found = anywhere || found == line ? found : NULL;
    }
    if (file) {
        fclose(file);
    }
    if (found) {
        found += strlen(label) + strspn(found + strlen(label), " ");
        snprintf(rest, PATH_MAX, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found;
}

static uint64_t read_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise)
{
    char text[PATH_MAX];
    bool found = find_line(folder, name, label, false, text) && isdigit((unsigned char)text[0]);
    return found ? strtoull(text, NULL, 10) : otherwise;
}

/* The usage includes the page cache, which the kernel would give up. */
static void apply_cgroup(const char *folder, const struct cgroup_version *version,
                         vxsi_cgroup_memory *memory)
{
    uint64_t limit = read_number(folder, version->limit, "", UINT64_MAX);
    if (limit > INT64_MAX / 2) {
        return; /* version 1 has no word for none */
    }
    uint64_t used = read_number(folder, version->usage, "", 0);
    for (size_t i = 0; i < VXSI_COUNT_OF(version->cache); i++) {
        uint64_t cached = read_number(folder, "memory.stat", version->cache[i], 0);
        used -= VXSI_MIN(used, cached);
    }
    memory->limit = VXSI_MIN(memory->limit, limit);
    memory->available = VXSI_MIN(memory->available, limit - VXSI_MIN(limit, used));
}

vxsi_cgroup_memory vxsi_read_cgroup_memory(const char *root)
{
    vxsi_cgroup_memory memory = {UINT64_MAX, UINT64_MAX};
    for (size_t v = 0; v < VXSI_COUNT_OF(versions); v++) {
        char own[PATH_MAX], folder[PATH_MAX];
        if (!find_line(root, "proc/self/cgroup", versions[v].controllers, true, own)) {
            continue;
        }
        /* A container may see its own cgroup at the mount, which the walk up then ends at. */
        for (char *end = strchr(own, 0); end; end = strrchr(own, '/')) {
            *end = 0;
            if (snprintf(folder, sizeof folder, "%s%s%s", root, versions[v].mount, own) <
                PATH_MAX) {
                apply_cgroup(folder, &versions[v], &memory);
            }
        }
    }
    return memory;
}

static uint64_t cgroup_limit;

static void find_cgroup_limit(void)
{
    cgroup_limit = vxsi_read_cgroup_memory("").limit;
}

static uint64_t limit_of_cgroup(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_cgroup_limit);
    return cgroup_limit;
}

uint64_t vxsi_host_total_bytes(void)
{
    uint64_t installed =
        vxsi_size_product((uint64_t)sysconf(_SC_PHYS_PAGES), (uint64_t)sysconf(_SC_PAGESIZE));
    return VXSI_MIN(installed, limit_of_cgroup());
}

/* sysinfo() leaves out the page cache. */
uint64_t vxsi_host_available_bytes(void)
{
    uint64_t in_system =
        vxsi_size_product(read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX), 1024);
    uint64_t in_cgroup =
        limit_of_cgroup() == UINT64_MAX ? UINT64_MAX : vxsi_read_cgroup_memory("").available;
    return VXSI_MIN(in_system, in_cgroup);
}
