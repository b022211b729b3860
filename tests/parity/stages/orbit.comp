#version 430
layout(local_size_x = 8) in;
layout(std430) writeonly buffer particles { vec4 offsets[]; };
uniform float radius;

void main() {
    float angle = 0.39 * gl_GlobalInvocationID.x;
    offsets[gl_GlobalInvocationID.x] = vec4(radius * cos(angle), radius * sin(angle), 0.0, angle / 6.0);
}
