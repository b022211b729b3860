#version 330
#pragma include "table.glsl"

uniform struct {
    vec4 ambient, diffuse, emission;
    vec3 specular;
    float shininess;
} p3d_Material;
uniform vec4 p3d_ColorScale, p3d_Color;
uniform struct { vec4 ambient; } p3d_LightModel;
uniform struct { vec4 color; float density, start, end, scale; } p3d_Fog;
uniform vec4 p3d_ClipPlane[2];
uniform mat4 p3d_TextureMatrix[1];

void main() {
    vec4 rows[] = vec4[](
        p3d_Material.ambient,
        p3d_Material.diffuse,
        p3d_Material.emission,
        vec4(p3d_Material.specular, p3d_Material.shininess),
        p3d_ColorScale,
        p3d_Color,
        p3d_LightModel.ambient,
        p3d_Fog.color,
        vec4(p3d_Fog.density, p3d_Fog.start, p3d_Fog.end, p3d_Fog.scale),
        p3d_ClipPlane[0],
        p3d_ClipPlane[1],
        p3d_ColorScale * p3d_Color,
        COLUMNS(p3d_TextureMatrix[0]));
    show(rows[int(cell.y * float(rows.length()))]);
}
