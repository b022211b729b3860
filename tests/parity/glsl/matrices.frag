#version 330
#pragma include "table.glsl"

uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ModelViewMatrix;
uniform mat4 p3d_ProjectionMatrix;
uniform mat4 p3d_ModelMatrix;
uniform mat4 p3d_ViewMatrix;
uniform mat4 p3d_ViewProjectionMatrix;

void main() {
    vec4 rows[] = vec4[](
        COLUMNS(p3d_ModelViewProjectionMatrix),
        COLUMNS(p3d_ModelViewMatrix),
        COLUMNS(p3d_ProjectionMatrix),
        COLUMNS(p3d_ModelMatrix),
        COLUMNS(p3d_ViewMatrix),
        COLUMNS(p3d_ViewProjectionMatrix));
    show(rows[int(cell.y * float(rows.length()))]);
}
