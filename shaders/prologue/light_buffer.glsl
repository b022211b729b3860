// Reads the light buffer of the current view: its shadows, light sets, lights and clusters.

uniform samplerBuffer ail_light_buffer;

vec4 ail_fetch_light_row(int row) {
    return texelFetch(ail_light_buffer, row);
}
