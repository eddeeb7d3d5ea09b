#!/bin/bash
# describe.sh INCLUDE_FOLDER: prints what its headers offer to programs, in the form of pinned.txt.
set -euo pipefail
export LC_ALL=C
read -ra cc <<<"${CC:-cc}"

# Only the text of a signature is pinned, so no MPI is needed.
awk -f "$(dirname "$0")/declarations.awk" "$1"/*.h "$1"/voxspan/*.h "$1"/voxspan/view/*.h |
    grep -vF '<voxspan-mpi.h>' | "${cc[@]}" -std=c11 -I"$1" -S -o - -x c - |
    sed -n 's/.*\.ascii.*"@@\(.*\)".*/\1/p' |
    sed -E 's/<[$#]?(-?[0-9]+)>/\1/g; 2,$s/^(header|#) /\n&/'
