#include "../trimesh/trimeshes.h"
#include "pack.h"
#include "specimens.h"

#define SCHEMAS "http://schemas.microsoft.com/3dmanufacturing/"
#define MODEL "<model xmlns='" SCHEMAS "core/2015/02' xmlns:p='" SCHEMAS "production/2015/06' "
#define MESH                                                                                       \
    "<mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='1.5' y='0' z='0'/>"                     \
    "<vertex x='0' y='2e1' z='0'/><vertex x='0' y='0' z='-.5'/></vertices><triangles>"             \
    "<triangle v1='0' v2='1' v3='2'/><triangle v1='3' v2='2' v3='1'/></triangles></mesh>"

const char *const package_texts[] = {
    "_rels/.rels\n<Relationships><Relationship Target='/a%20b' Type='" SCHEMAS
    "2013/01/3dmodel'/></Relationships>\f"
    "a b\n" MODEL "unit='inch' requiredextensions='p'><resources><object id='1'><components>"
    "<component p:path='/B' objectid='1' transform='-1 0 0 0 1 0 0 0 1 5 6 7'/>"
    "<component p:path='/b' objectid='2'/></components></object></resources><build>"
    "<item objectid='1'/><item objectid='1' printable='0'/></build></model>\f"
    "b\n" MODEL "unit='micron'><resources><object id='1'>" MESH "</object>"
    "<object id='2' type='support'><metadatagroup><metadata name='cura:support_mesh'>True"
    "</metadata></metadatagroup></object></resources></model>\f"
    "Metadata/model_settings.config\n<config><object id='1'><part id='1' subtype='normal_part'/>"
    "<part id='2' subtype='modifier_part'/></object></config>",

    "3D/3dmodel.model\n" MODEL "><resources><object id='1'>" MESH "</object><object id='2'><mesh>"
    "<vertices><vertex x='0' y='0' z='0'/><vertex x='3' y='0' z='0'/></vertices>"
    "<p:beamlattice radius='1' ballmode='all' ballradius='2' cap='butt'><p:beams>"
    "<p:beam v1='0' v2='1' r1='2' cap2='sphere'/></p:beams><p:balls><p:ball vindex='1' r='3'/>"
    "</p:balls></p:beamlattice></mesh></object></resources>"
    "<build><item objectid='1'/><item objectid='2'/></build></model>\f"
    "Metadata/Slic3r_PE_model.config\n<config><object id='1'><volume firstid='1' lastid='1'>"
    "<metadata key='volume_type' value='SupportBlocker'/></volume></object></config>",
    NULL};

/* The buffer is four positions of bytes, with a stride of 4, and the indices 0 to 3. */
#define BUFFER "\0\0\0\0\x7F\0\0\0\0\x7F\0\0\x7F\x7F\x81\0\0\1\2\3"
#define DOCUMENT(uri)                                                                              \
    "{\"asset\":{\"version\":\"2.0\"},\"extensionsRequired\":[\"KHR_mesh_quantization\"],"         \
    "\"scene\":1,\"scenes\":[{},{\"nodes\":[0]}],\"nodes\":[{\"children\":[1,2],"                  \
    "\"matrix\":[0,1,0,0,1,0,0,0,0,0,1,0,5,6,7,1]},{\"mesh\":0,\"translation\":[1,2,3],"           \
    "\"rotation\":[0,0.6,0,0.8],\"scale\":[1,2,-1],\"weights\":[1]},{\"mesh\":1,\"extensions\":"   \
    "{\"EXT_mesh_gpu_instancing\":{\"attributes\":{\"TRANSLATION\":0}}}}],"                        \
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,\"NORMAL\":0},\"mode\":5},"      \
    "{\"attributes\":{\"POSITION\":2},\"indices\":1,\"mode\":6},"                                  \
    "{\"attributes\":{\"POSITION\":0},\"mode\":1}]},"                                              \
    "{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"mode\":0}]}],"                            \
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5120,\"normalized\":true,\"count\":4,"     \
    "\"type\":\"VEC3\"},{\"bufferView\":1,\"componentType\":5121,\"count\":4,\"type\":"            \
    "\"SCALAR\"},{\"componentType\":5123,\"count\":5,\"type\":\"VEC3\",\"sparse\":{\"count\":2,"   \
    "\"indices\":{\"bufferView\":1,\"byteOffset\":1,\"componentType\":5121},\"values\":"           \
    "{\"bufferView\":0}}}],\"bufferViews\":[{\"buffer\":0,\"byteLength\":16,\"byteStride\":4},"    \
    "{\"buffer\":0,\"byteOffset\":16,\"byteLength\":4}],\"buffers\":[{" uri "\"byteLength\":20}]}"

static bool is_built_in(const char *extension)
{
    return vxs_file_check_input(extension, NULL) == VXS_OK;
}

static void add_foreign(specimens *list)
{
    for (const char *const *text = package_texts; *text && is_built_in(".3mf"); text++) {
        uint8_t *zip = test_alloc(strlen(*text) + PACKING_BYTES, 1);
        specimen *added = add_specimen(list, "parts.3mf");
        added->rewritten_as = strstr(*text, "beamlattice") ? "beams.ply" : NULL;
        append_bytes(added, zip, pack_parts(*text, strlen(*text), zip));
    }
    if (is_built_in(".glb")) {
        APPEND_TEXT(add_specimen(list, "nodes.gltf"),
                    DOCUMENT("\"uri\":\"data:;base64,AAAAAH8AAAAAfwAAf3+BAAABAgM=\","));
        uint32_t json = sizeof DOCUMENT("") - 1, binary = sizeof BUFFER - 1;
        specimen *added = add_specimen(list, "nodes.glb");
        APPEND(added, uint32_t, 0x46546C67, 2, 28 + json + binary, json);
        APPEND_TEXT(added, "JSON" DOCUMENT(""));
        APPEND(added, uint32_t, binary);
        APPEND_TEXT(added, "BIN\0" BUFFER);
    }
}

void add_scene_specimens(specimens *list)
{
    static const char *const paths[] = {"a.3mf", "a.glb", "a.gltf"};
    static const float positions[] = {0, 0, 0, 1.5F, 0, 0, 0, 2, 0, 0, 0, -1e-9F};
    static const uint32_t triangles[] = {0, 1, 2, 3, 2, 1};
    for (size_t i = 0; i < 2 * TEST_COUNT(paths); i++) {
        bool far = i % 2, is_3mf = i / 2 == 0, is_text = i / 2 == 2;
        if (!is_built_in(paths[i / 2])) {
            continue;
        }
        specimen *added = add_specimen(list, paths[i / 2]);
        added->trimesh = test_keep_trimesh(
            list->device_mesh,
            &SIZED(vxs_trimesh_data, .vertex_count = 4, .positions = positions,
                   .origin = {far * 5e6}, .normals = far ? NULL : positions, .triangles = triangles,
                   .triangle_count = far && !is_3mf ? 0 : 2));
        added->options.codec = far ? VXS_CODEC_NONE : VXS_CODEC_DEFAULT;
        added->typical = !far;
        fill_specimen(added);
        added->shortest = is_text ? added->bytes.size - 1 : 0;
    }
    add_foreign(list);
}
