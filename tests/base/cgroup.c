/* The memory that a cgroup allows, from made-up copies of the kernel's files. */
#include "../io/files.h"
#include "base/system_memory.h"

#include <stdio.h>
#include <sys/stat.h>

static void save(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, ACCESSPERMS);
    }
    test_save(path, text, strlen(text));
}

static void check_memory(uint64_t limit, uint64_t available)
{
    vxsi_cgroup_memory memory = vxsi_read_cgroup_memory(".");
    CHECK(memory.limit == limit && memory.available == available);
}

static void the_tightest_of_nested_groups_counts(void)
{
    test_enter_folder();
    check_memory(UINT64_MAX, UINT64_MAX);
    save("proc/self/cgroup", "0::/job/step\n");
    save("sys/fs/cgroup/job/step/memory.max", "max\n");
    check_memory(UINT64_MAX, UINT64_MAX);
    save("sys/fs/cgroup/job/memory.max", "9000\n");
    save("sys/fs/cgroup/job/memory.current", "8500\n");
    save("sys/fs/cgroup/job/memory.stat", "anon 7000\ninactive_file 1000\nactive_file 500\n");
    check_memory(9000, 2000);
    save("sys/fs/cgroup/job/step/memory.max", "4000\n");
    save("sys/fs/cgroup/job/step/memory.current", "1000\n");
    check_memory(4000, 2000);
}

static void a_container_of_version_1_sees_its_group_at_the_mount(void)
{
    test_enter_folder();
    save("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
    save("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    check_memory(UINT64_MAX, UINT64_MAX);
    save("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    save("sys/fs/cgroup/memory/memory.usage_in_bytes", "5100\n");
    check_memory(5000, 0);
    save("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 3100\n");
    check_memory(5000, 3000);
}

TEST_MAIN(TEST_PLAIN(the_tightest_of_nested_groups_counts),
          TEST_PLAIN(a_container_of_version_1_sees_its_group_at_the_mount))
