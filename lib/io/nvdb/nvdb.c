#include "io/format.h"
const vxsi_format vxsi_nvdb_format = {.extension = ".nvdb", .missing = "this build has no .nvdb"};
