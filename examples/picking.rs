//! A chessboard. Drag a piece to another square; two pieces that meet swap places.

use ailurus::prelude::*;

const SQUARE_COLORS: [[f32; 3]; 2] = [[0.45, 0.28, 0.18], [0.87, 0.74, 0.55]];
const PIECE_COLORS: [[f32; 3]; 2] = [[0.98, 0.95, 0.88], [0.3, 0.32, 0.4]];

struct Piece {
    node: NodeId,
    /// The position of the square that it stands on.
    square: Vec3,
}

/// Builds a piece from a foot, a body and a head.
fn add_piece(board: &mut ailurus::NodeMut<'_>, name: &str, [foot, body]: &[Mesh; 2]) -> NodeId {
    let (height, head) = match name {
        "rook" => (0.7, Mesh::cylinder(0.22, 0.24)),
        "knight" => (0.8, Mesh::cube([0.18, 0.46, 0.24])),
        "bishop" => (0.95, Mesh::cone(0.18, 0.42)),
        "queen" => (1.15, Mesh::torus(0.15, 0.08)),
        "king" => (1.3, Mesh::cube([0.36, 0.12, 0.12])),
        _ => (0.55, Mesh::sphere(0.16)),
    };
    let mut piece = board.attach_new_node(name);
    piece.set_tag("piece", name).attach(foot).set_z(0.06);
    piece.attach(body).set_z(0.6 * height).set_sz(1.2 * height);
    piece.attach(&head).set_z(height);
    piece.id()
}

fn main() -> Result<()> {
    let mut app = App::new("Chessboard");
    app.set_background_color([0.13, 0.16, 0.2]);
    app.scene.node(app.camera).set_pos([7.0, -8.6, 10.0]).look_at([3.6, 2.7, 0.0]);
    let mut render = app.scene.node(app.render);
    let sun = render.attach(Light::directional([0.75, 0.72, 0.66]).with_shadows()).set_hpr([-50.0, -50.0, 0.0]).id();
    let ambient = render.attach(Light::ambient([0.42, 0.44, 0.5])).id();
    render.set_light(sun).set_light(ambient);

    let squares = render.attach_new_node("squares").id();
    let tile = Mesh::cube([1.0, 1.0, 0.3]);
    let mut pieces = Vec::new();
    let part_meshes = [Mesh::cylinder(0.32, 0.12), Mesh::cone(0.24, 1.0)];
    for (file, back_rank_piece) in
        ["rook", "knight", "bishop", "queen", "king", "bishop", "knight", "rook"].iter().enumerate()
    {
        for rank in 0..8 {
            let x = file as f32;
            let y = rank as f32;
            let name = if rank % 7 == 0 { back_rank_piece } else { "pawn" };
            app.scene.node(squares).attach(&tile).set_pos([x, y, -0.15]).set_color(SQUARE_COLORS[(file + rank) % 2]);
            if !(2..6).contains(&rank) {
                let piece = add_piece(&mut app.scene.node(app.render), name, &part_meshes);
                app.scene.node(piece).set_pos([x, y, 0.0]).set_color(PIECE_COLORS[rank / 4]);
                pieces.push(Piece { node: piece, square: Vec3::new(x, y, 0.0) });
            }
        }
    }
    let mut caption = Text::new("", 20.0).with_anchor(Anchor::BottomLeft);
    app.add_text(&caption);

    let mut highlighted_node = None;
    let mut dragged_index: Option<usize> = None;
    app.run(|app| {
        // A dragged piece is always under the pointer, so only the squares are picked during a drag.
        let ray = app.pointer_ray();
        let hit = ray.and_then(|ray| app.scene.pick(if dragged_index.is_some() { squares } else { app.render }, ray));
        let piece = hit.and_then(|hit| app.scene.get(hit.node).find_net_tag("piece"));
        caption.set(piece.map_or("Drag a piece", |piece| app.scene.get(piece).get_name()));

        if let Some(previous_node) = highlighted_node {
            app.scene.node(previous_node).clear_color_scale();
        }
        highlighted_node = piece.or(hit.map(|hit| hit.node));
        if let Some(current_node) = highlighted_node {
            app.scene.node(current_node).set_color_scale([0.6, 1.3, 1.6]);
        }

        if app.input.button_pressed(MouseButton::Left) {
            dragged_index = pieces.iter().position(|candidate| Some(candidate.node) == piece);
        } else if let Some(index) = dragged_index
            && !app.input.button_held(MouseButton::Left)
        {
            dragged_index = None;
            let source_square = pieces[index].square;
            let target_square =
                hit.map_or(source_square, |hit| app.scene.get(hit.node).get_pos().truncate().extend(0.0));
            for Piece { node, square } in
                pieces.iter_mut().filter(|piece| [source_square, target_square].contains(&piece.square))
            {
                *square = source_square + target_square - *square;
                app.intervals.play(Interval::pos(*node, 0.25, *square).with_ease(Ease::Out));
            }
        }
        if let Some((index, point)) =
            dragged_index.zip(ray.and_then(|ray| ray.meet_plane([0.0, 0.0, 0.4], Vec3::unit_z())))
        {
            app.scene.node(pieces[index].node).set_pos(point);
        }
        Ok(())
    })
}
