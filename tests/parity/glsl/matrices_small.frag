#version 330
#pragma include "table.glsl"

uniform mat3 p3d_NormalMatrix, p3d_ModelViewMatrix;

void main() {
    vec4 rows[] = vec4[](
        COLUMNS(mat4(p3d_NormalMatrix)),
        COLUMNS(mat4(p3d_ModelViewMatrix)));
    show(rows[int(cell.y * float(rows.length()))]);
}
