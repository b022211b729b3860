// The rows of Cg's `attr_lightN`: colour, (attenuation, exponent), (direction, cosine of the cutoff), and position.
mat4 cg_pack_light(
    vec4 color, vec4 position, vec3 attenuation, vec3 direction, float cutoff, float exponent, mat4 from_view
) {
    vec3 location = (from_view * position).xyz;
    if (position.w == 0.0) {
        vec4 to_light = vec4(normalize(location), 0.0);
        return transpose(mat4(color, vec4(attenuation, 0.0), -to_light, to_light));
    }
    // The cosine is -1 for a point light.
    vec4 cone = cutoff > -1.0 ? vec4(-(mat3(from_view) * direction), cutoff) : vec4(0.0);
    return transpose(mat4(color, vec4(attenuation, exponent), cone, vec4(location, cutoff > -1.0 ? 1.0 : 0.0)));
}
