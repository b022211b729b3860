// The rows of Cg's `attr_material`.
mat4 cg_pack_material(vec4 ambient, vec4 diffuse, vec4 emission, vec3 specular, float shininess) {
    return transpose(mat4(ambient, diffuse, emission, vec4(specular, shininess)));
}
