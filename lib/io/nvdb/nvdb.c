#include "io/nvdb/nvdb.h"

const vxsi_format vxsi_nvdb_format = {.extension = ".nvdb",
                                      .magic = "NanoVDB",
                                      .magic_size = sizeof "NanoVDB" - 1,
                                      .holds = VXS_HOLDS_GRIDS,
                                      .encodings = {[VXS_ENCODING_BINARY] = true},
                                      .codecs = {[VXS_CODEC_ZIP] = true, [VXS_CODEC_BLOSC] = true},
                                      /* NanoVDB is built without codecs unless asked. */
                                      .default_codec = VXS_CODEC_NONE,
                                      .quantizes = true,
                                      .has_checksum = true,

                                      .list = vxsi_nvdb_list,
                                      .read = vxsi_nvdb_read,
                                      .write = vxsi_nvdb_write};
