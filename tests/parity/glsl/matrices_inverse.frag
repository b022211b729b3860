#version 330
#pragma include "table.glsl"

uniform mat4 p3d_ModelViewMatrixInverse;
uniform mat4 p3d_ProjectionMatrixInverse;
uniform mat4 p3d_ViewMatrixInverse;
uniform mat4 p3d_ModelMatrixInverseTranspose;
uniform mat4 p3d_ModelViewProjectionMatrixTranspose;
uniform mat4 p3d_ViewProjectionMatrixInverse;

void main() {
    vec4 rows[] = vec4[](
        COLUMNS(p3d_ModelViewMatrixInverse),
        COLUMNS(p3d_ProjectionMatrixInverse),
        COLUMNS(p3d_ViewMatrixInverse),
        COLUMNS(p3d_ModelMatrixInverseTranspose),
        COLUMNS(p3d_ModelViewProjectionMatrixTranspose),
        COLUMNS(p3d_ViewProjectionMatrixInverse));
    show(rows[int(cell.y * float(rows.length()))]);
}
