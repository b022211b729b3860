// The rows of Cg's `dlight_`: colour, specular colour, direction to the light, and half vector.
mat4 cg_pack_directional_light(vec4 color, vec4 specular, vec4 direction, vec4 half_vector, mat4 from_view) {
    return transpose(mat4(
        color,
        vec4(specular.rgb, color.a),
        vec4(normalize(mat3(from_view) * direction.xyz), 0.0),
        vec4(normalize(mat3(from_view) * half_vector.xyz), 0.0)));
}
