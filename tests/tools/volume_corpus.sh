#!/bin/bash
# Every volume in the corpus converts to .vdb and to .nvdb without loss, or is refused by name.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ -d $corpus ]] || skip_all "VOXSPAN_CORPUS is not set"

for file in "$VOXSPAN_CORPUS"/{vdb,nvdb,dense}/*; do
    name=${file##*/}
    keys=()
    refusal=
    copies=(out.vdb out.nvdb)
    case $name in
    hou_sphere_points.vdb) copies=(out.vdb out.ply) ;;
    *.nii | *.nii.gz) grep -q 'define HAVE_NIFTI' "${top_builddir:?}/config.h" || refusal="needs nifticlib" ;;
    fvdb_batch.nvdb)
        expect "$name fails validate" 1 "checksum" voxspan validate "$file"
        check "  at a grid and an offset" grep -qE 'grid 0 "z": damaged at byte [0-9]+' "$err"
        expect "  and convert, which names the key" 1 "checksum=ignore" voxspan convert "$file" out.vdb
        keys=(checksum=ignore)
        ;;
    esac
    for copy in "${copies[@]}"; do
        rm -f "$copy"
        capture voxspan convert "$file" "$copy" "${keys[@]}"
        if [[ $refusal ]]; then
            is "$name is refused for $copy" "$status $(grep -cF "$refusal" "$err") $(ls "$copy" 2>/dev/null)" "1 1 "
        elif ((status)); then
            not_ok "$name converts to $copy" "$(cat "$err")"
        else
            expect "$name converts to $copy" 0 "" voxspan diff "$file" "$copy" "${keys[@]}"
        fi
    done
done

plan
