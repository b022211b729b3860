// The coordinates of a projective lookup, which an array texture does not have.
vec2 ail_project_coordinates(vec3 coordinates) {
    return coordinates.xy / coordinates.z;
}

vec2 ail_project_coordinates(vec4 coordinates) {
    return coordinates.xy / coordinates.w;
}
