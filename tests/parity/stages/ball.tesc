#version 400
layout(vertices = 3) out;
uniform float level;
in vec3 corner[];
out vec3 control_point[];
patch out vec3 center;

void main() {
    control_point[gl_InvocationID] = corner[gl_InvocationID];
    barrier();
    if (gl_InvocationID == 0) {
        center = (control_point[0] + control_point[1] + control_point[2]) / 3.0;
        gl_TessLevelInner[0] = level;
        gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = level;
    }
}
