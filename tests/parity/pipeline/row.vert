#version 150
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform vec3 spacing;
in vec4 p3d_Vertex;
out vec3 color;

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * (p3d_Vertex + vec4(spacing * gl_InstanceID, 0.0));
    color = vec3(0.2 * gl_InstanceID, 1.0 - 0.15 * gl_InstanceID, 0.5 + 0.4 * p3d_Vertex.z);
}
