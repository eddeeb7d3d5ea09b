#include "base/options.h"

#include <string.h>

vxs_status vxsi_check_struct_size(const void *theirs, size_t our_size)
{
    size_t size = 0;
    memcpy(&size, theirs, sizeof size);
    VXSI_REQUIRE(size == our_size,
                 "struct_size is %zu, not %zu; set it to the sizeof the struct, or recompile "
                 "against the headers of Voxspan %s",
                 size, our_size, vxs_version());
    return VXS_OK;
}

vxs_status vxsi_struct_in(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    memcpy(ours, &our_size, sizeof our_size);
    if (theirs) {
        VXSI_TRY(vxsi_check_struct_size(theirs, our_size));
        memcpy(ours, theirs, our_size);
    }
    return VXS_OK;
}

vxs_status vxsi_struct_out(void *theirs, const void *ours, size_t our_size)
{
    VXSI_REQUIRE(theirs, "the struct to fill in is NULL");
    VXSI_TRY(vxsi_check_struct_size(theirs, our_size));
    memcpy(theirs, ours, our_size);
    memcpy(theirs, &our_size, sizeof our_size);
    return VXS_OK;
}
