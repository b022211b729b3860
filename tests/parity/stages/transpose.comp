#version 430
layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) uniform readonly image2D source;
layout(rgba8) uniform writeonly image2D destination;
shared vec4 tile[gl_WorkGroupSize.y][gl_WorkGroupSize.x];

void main() {
    tile[gl_LocalInvocationID.y][gl_LocalInvocationID.x] = imageLoad(source, ivec2(gl_GlobalInvocationID.xy));
    barrier();
    imageStore(destination, ivec2(gl_GlobalInvocationID.xy), tile[gl_LocalInvocationID.x][gl_LocalInvocationID.y]);
}
