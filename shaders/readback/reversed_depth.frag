#version 330 core
// Copies reversed depth to a depth texture, one texel per pixel.
uniform sampler2D source;

void main() {
    gl_FragDepth = 1.0 - texelFetch(source, ivec2(gl_FragCoord.xy), 0).r;
}
