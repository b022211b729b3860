#version 150
uniform vec4 p3d_ColorScale;
in vec3 color;
out vec4 p3d_FragColor;

void main() {
    p3d_FragColor = vec4(color, 1.0) * p3d_ColorScale;
}
