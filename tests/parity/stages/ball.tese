#version 400
layout(triangles, equal_spacing, ccw) in;
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec3 control_point[];
patch in vec3 center;
out vec3 color;

void main() {
    vec3 position = mat3(control_point[0], control_point[1], control_point[2]) * gl_TessCoord;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(normalize(position), 1.0);
    color = 0.5 + 0.5 * center;
}
