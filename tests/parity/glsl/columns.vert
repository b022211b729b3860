#version 130
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 vertex, p3d_Color;
in vec3 p3d_Tangent, p3d_Binormal;
in vec2 p3d_MultiTexCoord0, p3d_MultiTexCoord1;
in float heat;
out vec4 uv, tint;

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * vertex;
    uv = vec4(p3d_MultiTexCoord0, p3d_MultiTexCoord1);
    tint = p3d_Color * vec4(0.7 + 0.3 * p3d_Tangent.x, 0.7 + 0.3 * p3d_Binormal.z, 0.5 + 0.5 * heat, 1.0);
}
