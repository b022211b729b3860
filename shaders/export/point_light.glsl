// The rows of Cg's `plight_`: colour, specular colour, (position, near) and (attenuation, far).
mat4 cg_pack_point_light(vec4 color, vec4 specular, vec4 position, vec3 attenuation, mat4 from_view, mat4 from_lens) {
    vec4 near_point = from_lens * vec4(0.0, 0.0, -1.0, 1.0);
    vec4 far_point = from_lens * vec4(0.0, 0.0, 1.0, 1.0);
    return transpose(mat4(
        color,
        specular,
        vec4((from_view * position).xyz, length(near_point.xyz / near_point.w)),
        vec4(attenuation, length(far_point.xyz / far_point.w))));
}
