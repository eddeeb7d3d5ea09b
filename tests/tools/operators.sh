#!/bin/bash
# The differential operators.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run --sphere radius=5 voxel=0.5 band=4 -o ball.vdb
holds "--gradient gives vectors" '
    (g["type"], g["class"], g["background"]) == ("vec3s", "unknown", [0, 0, 0])
    and g["metadata"]["vector_type"] == "covariant"
    and all(near(most, 1, 1e-2) for most in g["max"])' run ball.vdb --gradient --info
holds "--magnitude gives their length" '
    g["type"] == "float" and "vector_type" not in g["metadata"]
    and near(g["max"], 1, 1e-2) and near(g["min"], 1, 1e-2)' run ball.vdb --gradient --magnitude --info
holds "--curvature is 1/r across the band" 'near(g["min"], 1 / 11.5, 5e-4) and near(g["max"], 1 / 8.5, 5e-4)' \
    run --sphere radius=10 voxel=0.5 --curvature --info
holds "staggered=yes" 'g["class"] == "staggered"' run ball.vdb --gradient staggered=yes --info

if have_openvdb "the values at a ball's surface"; then
    given run ball.vdb --curvature -o curvature.vdb -i ball.vdb --gradient --divergence \
        -o divergence.vdb -i ball.vdb --gradient staggered=yes --divergence -o laplacian.vdb
    openvdb <<'EOF'
grid = vdb.Vec3SGrid()
grid.name = "spin"
grid.transform = vdb.createLinearTransform([[0, 2, 0, 0], [1, 0, 0, 0], [0, 1, 3, 0], [0, 0, 0, 1]])
accessor = grid.getAccessor()
for at in [(i, j, k) for i in (-1, 0, 1) for j in (-1, 0, 1) for k in (-1, 0, 1)]:
    x, y, z = grid.transform.indexToWorld(at)
    (accessor.setValueOff if any(at) else accessor.setValueOn)(at, (-y, x, 0))
vdb.write("spin.vdb", grid)
EOF
    given run spin.vdb --curl -o curl.vdb
    check "the values at a ball's surface" openvdb <<'EOF'
for name, exact in ("curvature", 1 / 5), ("divergence", 2 / 5), ("laplacian", 2 / 5):
    value = vdb.readAll(name + ".vdb")[0][0].getAccessor().getValue((6, 0, -8))
    assert abs(value / exact - 1) < 0.01, (name, value)
EOF
    check "--curl of a spin, in sheared and mirrored voxels" openvdb <<'EOF'
grid = vdb.read("curl.vdb", "spin")
curl = grid.getAccessor().getValue((0, 0, 0))
assert grid.vectorType == "covariant" and max(abs(a - b) for a, b in zip(curl, (0, 0, 2))) < 1e-6
EOF
fi

expect "--curl needs vectors" 1 "needs a vec3s grid" voxspan run ball.vdb --curl --info
expect "--gradient needs floats" 1 "--cast float" voxspan run ball.vdb --cast double --gradient --info
if have_openvdb "a frustum is refused"; then
    openvdb <<'EOF'
grid = vdb.FloatGrid()
grid.transform = vdb.createFrustumTransform((0, 0, 0), (9, 9, 9), 0.5, 2)
vdb.write("frustum.vdb", grid)
EOF
    expect "a frustum is refused" 1 "not a frustum; resample" voxspan run frustum.vdb --laplacian --info
fi

plan
