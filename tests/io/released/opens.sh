#!/bin/bash
# Files that releases wrote open whole. Each release's are in a folder beside this script, and are
# never rewritten. A file's name tells what was put in it:
#
#   ramp       2 x 3 x 4 voxels of 12 i + 4 j + k, active but for the first, of the named type or float
#   quantised  that ramp in the named number of bits, or within 0.1
#   vectors    (1, 2, 3) times that ramp
#   flags      true where it is active
#   series     two volumes: that ramp, and twice it
#   trees      three grids with tiles and several nodes, whose every value trees.c checks
#   cube       the cube from -1 to 2
#   points     (1, 2, 3) and (-4, 5, 0.5)
#   spray      a point grid of those points, with the radii 1 and 2
#   line       a line between those points
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

ramp='(12 * i + 4 * j + k)'

# has_voxels FILE TYPE CAST CONDITION: after the cast, the condition holds at every active voxel.
has_voxels() {
    local matrix='[[1, 0, 0, 7], [0, 2, 0, 8], [0, 0, 4, -9]]'
    if [[ $1 == *.npy ]]; then
        matrix='[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]' # the format has no transform
    elif [[ $1 == *.ome.tif ]]; then
        matrix='[[1, 0, 0, 0], [0, 2, 0, 0], [0, 0, 4, 0]]' # nor has this an origin
    fi
    holds "${1#*/released/}" "g['transform']['matrix'] == $matrix and firsts[0]['type'] == '$2'
        and [first['active_voxels'] for first in firsts] == [23, 23]
        and g['bbox'] == box([0, 0, 0], [1, 2, 3])" \
        run "$1" --info --cast "$3" --keep "$4" --info
}

built_with() {
    grep -q "define HAVE_$1" "${top_builddir:?}/config.h"
}

for file in "$top_srcdir"/tests/io/released/*/*; do
    name=${file##*/}
    stem=${name%%.*}
    variant=${stem#*-}
    if [[ $name == *blosc* ]] && ! built_with BLOSC; then
        skip "$name" "built without blosc"
        continue
    elif [[ $name == *.nii* ]] && ! built_with NIFTI; then
        skip "$name" "built without nifticlib"
        continue
    elif [[ $name == *.tif || $name == *.btf ]] && ! built_with TIFF; then
        skip "$name" "built without libtiff"
        continue
    elif [[ $name == *.3mf ]] && ! built_with 3MF; then
        skip "$name" "built without libzip and expat"
        continue
    elif [[ $name == *.glb || $name == *.gltf ]] && ! built_with GLTF; then
        skip "$name" "built without Jansson"
        continue
    fi
    case $name in
    *.raw.gz | *.raw | *.zraw) ;; # read through its header
    series*)
        holds "${file#*/released/}" '[(g["active_voxels"], g["mean"], g["metadata"]["dense_type"])
            for g in doc["grids"]] == [(23, 12, "int16"), (23, 24, "int16")]' info --json "$file"
        ;;
    ramp-double.* | ramp-half.* | ramp-int*) has_voxels "$file" "$variant" float "v == $ramp" ;;
    ramp*) has_voxels "$file" float float "v == $ramp" ;;
    quantised-auto.*) has_voxels "$file" float float "abs(v - $ramp) <= 0.1" ;;
    quantised*) has_voxels "$file" float float "abs(v - $ramp) <= 23 / $((2 ** variant - 1)) / 2" ;;
    vectors*) has_voxels "$file" "$variant" vec3s "v.x == $ramp && v.y == 2 * v.x && v.z == 3 * v.x" ;;
    flags*) has_voxels "$file" "$variant" float "v == 1" ;;
    trees*)
        holds "${file#*/released/}" '[(g["name"], g["leaves"], g["active_tiles"])
            for g in doc["grids"]] == [("density", 8, 3), ("flow", 8, 3), ("density", 8, 3)]' \
            info --json "$file"
        ;;
    cube*)
        holds "${file#*/released/}" 'mesh == {"area": 54, "volume": 27, "pieces": 1, "cavities": 0}
            and is_sound(lines[0]["mesh"]) and lines[0]["mesh"]["bounds"] == box([-1] * 3, [2] * 3)' \
            run "$file" --info --measure
        ;;
    points*)
        holds "${file#*/released/}" 'doc["points"]["count"] == 2
            and doc["points"]["bounds"] == box([-4, 2, 0.5], [1, 5, 3])' run "$file" --info
        ;;
    spray*)
        holds "${file#*/released/}" 'g["points"]["count"] == 2 and g["points"]["radii"]
            and g["points"]["bounds"] == box([-4, 2, 0.5], [1, 5, 3])' info --json "$file"
        ;;
    tinted*)
        holds "${file#*/released/}" 'doc["points"]["count"] == 2
            and [(a["name"], a["type"], a["role"]) for a in doc["points"]["attributes"]]
            == [("v", "float", "vector"), ("Cd", "uint8", "color"), ("id", "int32", "plain")]' \
            run "$file" --info
        ;;
    line*)
        holds "${file#*/released/}" 'doc["points"]["lines"] == 1
            and doc["points"]["bounds"] == box([-4, 2, 0.5], [1, 5, 3])' run "$file" --info
        ;;
    *) not_ok "$name" "its name does not tell what it holds" ;;
    esac
done

plan
