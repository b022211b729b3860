// The vertex stage of a background: a full-screen quad that outputs the view ray in model space.

out vec3 v_view_direction;

void ail_main() {
    gl_Position = vec4(corner.xz, 0.0, 1.0);
    vec4 point = clip_to_view * gl_Position, eye = clip_to_view[2];
    v_view_direction = view_to_model * (eye.xyz * point.w - point.xyz * eye.w);
}
