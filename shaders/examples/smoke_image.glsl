// Tone maps the smoke buffer, whose values may exceed 1, over a dark blue background.

void mainImage(out vec4 color, in vec2 pixel) {
    vec3 radiance = texture(iChannel0, pixel / iResolution.xy).rgb + vec3(0.001, 0.002, 0.008);
    color = vec4(sqrt(1.0 - exp(-radiance)), 1.0);
}
