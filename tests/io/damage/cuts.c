/* A file of any format, cut at any byte. */
#include "specimens.h"

#include <stdlib.h>

/* The bytes get a block of their own, so that ASan sees any read past the cut. */
static vxs_status read_cut(const specimen *whole, size_t size, vxs_device_mesh *device_mesh)
{
    void *bytes = malloc(size ? size : 1);
    CHECK(bytes);
    memcpy(bytes, whole->bytes.data, size);
    specimen read = copy_of_file(whole);
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open_memory(whole->name, size, bytes, &file);
    status = status == VXS_OK ? read_specimen(file, device_mesh, &read) : status;
    release_specimen(&read);
    vxs_file_release(file);
    free(bytes);
    return status;
}

/* Between its ends, a large file is mostly the slots of its nodes. One that is not typical differs
 * from another only in its type or options. */
static bool is_tried(const specimen *whole, size_t size)
{
    enum { ENDS = 1200, LARGE = 32 << 10 };
    size_t length = whole->bytes.size;
    if (length > LARGE) {
        return size % 4999 == 0 || size + 1 == length ||
               (whole->typical && (size < ENDS || size + ENDS > length));
    }
    return size % 61 == 0 || size + 1 == length || whole->typical || !whole->grid_count;
}

static void a_cut_is_an_error_wherever_the_format_states_its_length(void)
{
    specimens list = all_specimens();
    for (const specimen *each = list.first; each; each = each->next) {
        size_t whole = each->bytes.size;
        test_context("%s", each->name);
        CHECK_OK(read_cut(each, whole, list.device_mesh));
        for (size_t size = 0; size < whole; size++) {
            if (!is_tried(each, size)) {
                continue;
            }
            test_context("%s cut to %zu bytes", each->name, size);
            vxs_status status = read_cut(each, size, list.device_mesh);
            if (!each->shortest || size < each->shortest || status == VXS_ERROR_FORMAT) {
                CHECK_ERROR(status, VXS_ERROR_FORMAT, each->name);
            } else {
                CHECK_OK(status);
            }
        }
    }
}

TEST_MAIN(TEST_PLAIN(a_cut_is_an_error_wherever_the_format_states_its_length))
