#version 330
#pragma include "table.glsl"

uniform mat4 osg_ViewMatrix, osg_ViewMatrixInverse;
uniform float osg_FrameTime;

void main() {
    vec4 rows[] = vec4[](
        COLUMNS(osg_ViewMatrix),
        COLUMNS(osg_ViewMatrixInverse),
        vec4(osg_FrameTime),
        vec4(-osg_FrameTime),
        vec4(2.0 * osg_FrameTime),
        vec4(0.5 * osg_FrameTime));
    show(rows[int(cell.y * float(rows.length()))]);
}
