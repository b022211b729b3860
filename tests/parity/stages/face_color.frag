#version 150
uniform vec4 p3d_ColorScale;
in vec3 face_color;
out vec4 p3d_FragColor;

void main() {
    p3d_FragColor = vec4(face_color, 1.0) * p3d_ColorScale;
}
