#version 330 core
// Copies a depth texture to grayscale, one texel per pixel.
uniform sampler2D source;
out vec4 color;

void main() {
    color = vec4(texelFetch(source, ivec2(gl_FragCoord.xy), 0).rrr, 1.0);
}
