#version 400
layout(vertices = 4) out;
in vec3 corner[];
out vec3 control_point[];

void main() {
    control_point[gl_InvocationID] = corner[gl_InvocationID];
    gl_TessLevelOuter = float[4](6.0, 6.0, 6.0, 6.0);
    gl_TessLevelInner = float[2](6.0, 6.0);
}
