#version 330
#pragma include "table.glsl"

uniform mat4 trans_model_to_world;
uniform mat4 trans_world_to_view;
uniform mat4 trans_model_to_clip;
uniform mat4 trans_model_to_g;
uniform mat4 tpose_view_to_model;
uniform mat4 trans_apiview_to_world;

void main() {
    vec4 rows[] = vec4[](
        COLUMNS(trans_model_to_world),
        COLUMNS(trans_world_to_view),
        COLUMNS(trans_model_to_clip),
        COLUMNS(trans_model_to_g),
        COLUMNS(tpose_view_to_model),
        COLUMNS(trans_apiview_to_world));
    show(rows[int(cell.y * float(rows.length()))]);
}
