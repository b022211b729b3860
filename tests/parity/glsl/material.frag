#version 330
#pragma include "table.glsl"

uniform struct {
    vec4 ambient, diffuse, emission;
    vec3 specular;
    float shininess;
} p3d_Material;

void main() {
    vec4 rows[] = vec4[](
        p3d_Material.ambient,
        p3d_Material.diffuse,
        p3d_Material.emission,
        vec4(p3d_Material.specular, p3d_Material.shininess));
    show(rows[int(cell.y * float(rows.length()))]);
}
