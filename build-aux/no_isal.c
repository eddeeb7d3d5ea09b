/* Stands in for ISA-L under cc -static; see VXS_STATIC_LINKING. */
#include "stand_in.h"

const char vxsi_lacks_isal = 1;

NEVER_CALLED(isal_inflate)
NEVER_CALLED(isal_inflate_reset)
