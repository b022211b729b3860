// The rows of Cg's `slight_`: colour, specular colour, position, and (direction to the light, cosine of the cutoff).
mat4 cg_pack_spotlight(vec4 color, vec4 specular, vec4 position, vec3 direction, float cutoff, mat4 from_view) {
    return transpose(mat4(
        color,
        specular,
        vec4((from_view * position).xyz, 0.0),
        vec4(-normalize(mat3(from_view) * direction), cutoff)));
}
