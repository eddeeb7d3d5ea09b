/* Stands in for libzip under cc -static; see VXS_STATIC_LINKING. */
#include "stand_in.h"

const char vxsi_lacks_libzip = 1;

NEVER_CALLED(zip_discard)
NEVER_CALLED(zip_error_code_zip)
NEVER_CALLED(zip_error_fini)
NEVER_CALLED(zip_error_init)
NEVER_CALLED(zip_error_set)
NEVER_CALLED(zip_error_strerror)
NEVER_CALLED(zip_error_to_data)
NEVER_CALLED(zip_fclose)
NEVER_CALLED(zip_file_get_error)
NEVER_CALLED(zip_fopen_index)
NEVER_CALLED(zip_fread)
NEVER_CALLED(zip_get_error)
NEVER_CALLED(zip_get_name)
NEVER_CALLED(zip_get_num_entries)
NEVER_CALLED(zip_open_from_source)
NEVER_CALLED(zip_source_free)
NEVER_CALLED(zip_source_function_create)
NEVER_CALLED(zip_source_seek_compute_offset)
NEVER_CALLED(zip_stat_index)
NEVER_CALLED(zip_stat_init)
