#version 400
layout(quads) in;
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec3 control_point[];
out vec3 color;

void main() {
    vec3 bottom = mix(control_point[0], control_point[1], gl_TessCoord.x);
    vec3 position = mix(bottom, mix(control_point[3], control_point[2], gl_TessCoord.x), gl_TessCoord.y);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(position + vec3(0.0, 0.0, 0.2 * sin(5.0 * position.x)), 1.0);
    color = vec3(gl_TessCoord.xy, gl_PrimitiveID);
}
