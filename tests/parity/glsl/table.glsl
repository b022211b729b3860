// Fills the picture with a table: one row per vector from the top, one column per component.
in vec2 cell;
out vec4 p3d_FragColor;

#define COLUMNS(m) m[0], m[1], m[2], m[3]

// A value as a colour: coarse in red, medium in green, fine in blue.
void show(vec4 row) {
    float v = row[int(cell.x * 4.0)];
    p3d_FragColor = vec4(0.5 + v / 16.0, 0.5 + 0.5 * v / (1.0 + abs(v)), 0.5 + 0.5 * sin(3.0 * v), 1.0);
}
