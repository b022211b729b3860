#version 430
layout(std430) readonly buffer particles { vec4 offsets[]; };
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 p3d_Vertex;
out vec3 color;

void main() {
    vec4 offset = offsets[gl_InstanceID];
    gl_Position = p3d_ModelViewProjectionMatrix * (p3d_Vertex + vec4(offset.xyz, 0.0));
    color = vec3(offset.w, 1.0 - offset.w, 0.5 + 0.5 * p3d_Vertex.z);
}
