#include "base/options.h"

#include "base/memory.h"

#include <string.h>

/* No struct comes near this, so a larger size is uninitialised memory. */
enum { LARGEST_STRUCT = 1 << 16 };

vxs_status vxsi_check_struct_size(size_t size, size_t least)
{
    VXSI_REQUIRE(size >= least && size <= LARGEST_STRUCT && size % sizeof size == 0,
                 "struct_size is %zu; set it to the sizeof the struct", size);
    return VXS_OK;
}

/* No struct holds its size alone, so a size that small is the sizeof a pointer to it. */
static vxs_status read_size(const void *theirs, size_t *size)
{
    memcpy(size, theirs, sizeof *size);
    return vxsi_check_struct_size(*size, 2 * sizeof *size);
}

vxs_status vxsi_struct_in(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (theirs) {
        size_t size = 0;
        VXSI_TRY(read_size(theirs, &size));
        for (size_t i = our_size; i < size; i++) {
            if (((const char *)theirs)[i]) {
                return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                                 "an option is set that Voxspan %s does not know", vxs_version());
            }
        }
        memcpy(ours, theirs, VXSI_MIN(size, our_size));
    }
    memcpy(ours, &our_size, sizeof our_size);
    return VXS_OK;
}

vxs_status vxsi_struct_out(void *theirs, const void *ours, size_t our_size)
{
    VXSI_REQUIRE(theirs, "the struct to fill in is NULL");
    size_t size = 0;
    VXSI_TRY(read_size(theirs, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, VXSI_MIN(size, our_size));
    memcpy(theirs, &size, sizeof size);
    return VXS_OK;
}
