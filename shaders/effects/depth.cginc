// Reconstructs view-space positions from the scene's depth buffer and its camera's projection.

uniform sampler2D depth;
uniform float4 texpix_depth;
uniform float4x4 trans_clip_of_camera_to_view_of_camera;

// Slightly less than the far plane's depth, because that plane may be at infinity.
static const float MAX_DEPTH = 0.999999;

// The view-space position at `uv` with the depth buffer value `z`. +Y is forward.
float3 unproject(float2 uv, float z)
{
    float4 position = mul(trans_clip_of_camera_to_view_of_camera, float4(float3(uv, min(z, MAX_DEPTH)) * 2 - 1, 1));
    return position.xyz / position.w;
}

// The center of the depth texel that contains `uv`, where its depth was sampled.
float2 snap_to_depth_texel(float2 uv)
{
    return (floor(clamp(uv, 0, 1 - 0.5 * texpix_depth.xy) / texpix_depth.xy) + 0.5) * texpix_depth.xy;
}

float sample_depth(float2 uv)
{
    return tex2Dlod(depth, float4(uv, 0, 0)).r;
}

// The view-space position of the surface that is visible at `uv`.
float3 seen_at(float2 uv)
{
    uv = snap_to_depth_texel(uv);
    return unproject(uv, sample_depth(uv));
}
