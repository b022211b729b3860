// Assembles the strips of a geometry stage into primitives, and emits those as rectangles of `ail_thickness` pixels.
//
// The linker defines `ail_strip`, the last three vertices; `ail_read_outputs` and `ail_write_outputs`, which copy between
// a vertex and the stage's outputs; `ail_mix_vertices`; `ail_corner_count`, the vertices of a primitive; and
// `ail_draws_edges`. Positions are in OpenGL's clip space.

int ail_strip_length = 0;

void ail_append_vertex() {
    ail_strip[0] = ail_strip[1];
    ail_strip[1] = ail_strip[2];
    ail_strip[2] = ail_read_outputs();
    ++ail_strip_length;
}

void ail_restart_strip() { ail_strip_length = 0; }

// `offset` is in window space, in units of half the thickness.
void ail_emit_corner(ail_StripVertex vertex, vec2 offset) {
    vertex.position.xy += offset * (ail_thickness / ail_viewport_size) * vertex.position.w;
    ail_write_outputs(vertex);
    ail_point_coord = vec2(0.5 + 0.5 * offset.x, 0.5 - 0.5 * offset.y);
    ail_before_emit();
    EmitVertex();
}

// `winding` is 1 for a counter-clockwise rectangle, and -1 for a clockwise one.
void ail_emit_square(ail_StripVertex vertex, float winding) {
    ail_emit_corner(vertex, vec2(-1.0, winding));
    ail_emit_corner(vertex, vec2(-1.0, -winding));
    ail_emit_corner(vertex, vec2(1.0, winding));
    ail_emit_corner(vertex, vec2(1.0, -winding));
    EndPrimitive();
}

// Moves `hidden` along the edge to the near plane.
ail_StripVertex ail_clip_edge(ail_StripVertex visible, ail_StripVertex hidden) {
    float visible_distance = visible.position.z + visible.position.w;
    float hidden_distance = hidden.position.z + hidden.position.w;
    return ail_mix_vertices(visible, hidden, visible_distance / (visible_distance - hidden_distance));
}

void ail_emit_edge(ail_StripVertex start, ail_StripVertex end, float winding) {
    // A rectangle that reached behind the camera would be twisted, so the rasteriser's clipping is not enough.
    if (min(start.position.w, end.position.w) <= 0.0) {
        if (max(start.position.z + start.position.w, end.position.z + end.position.w) <= 0.0) return;
        if (end.position.w <= 0.0) end = ail_clip_edge(start, end);
        else start = ail_clip_edge(end, start);
    }
    vec2 direction = (end.position.xy * start.position.w - start.position.xy * end.position.w) * ail_viewport_size;
    float largest_component = max(abs(direction.x), abs(direction.y));
    if (largest_component == 0.0) return;
    // The square of the unscaled length could overflow.
    vec2 normal = winding * normalize(vec2(-direction.y, direction.x) / largest_component);
    ail_emit_corner(start, normal);
    ail_emit_corner(start, -normal);
    ail_emit_corner(end, normal);
    ail_emit_corner(end, -normal);
    EndPrimitive();
}

// The rectangles of a triangle have its winding, so that face culling and `gl_FrontFacing` still apply to it.
void ail_assemble_primitive() {
    if (ail_strip_length < ail_corner_count) return;
    if (ail_corner_count == 1) {
        ail_emit_square(ail_strip[2], 1.0);
    } else if (ail_corner_count == 2) {
        ail_emit_edge(ail_strip[1], ail_strip[2], 1.0);
    } else {
        float area = determinant(mat3(ail_strip[0].position.xyw, ail_strip[1].position.xyw, ail_strip[2].position.xyw));
        // Every second triangle of a strip is reversed.
        float winding = (area > 0.0) == (ail_strip_length % 2 == 1) ? 1.0 : -1.0;
        if (ail_draws_edges) {
            ail_emit_edge(ail_strip[0], ail_strip[1], winding);
            ail_emit_edge(ail_strip[1], ail_strip[2], winding);
            ail_emit_edge(ail_strip[2], ail_strip[0], winding);
        } else {
            ail_emit_square(ail_strip[0], winding);
            ail_emit_square(ail_strip[1], winding);
            ail_emit_square(ail_strip[2], winding);
        }
    }
    // Shaders rely on drivers that preserve outputs between vertices.
    ail_write_outputs(ail_strip[2]);
}
