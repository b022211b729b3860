//! Shows the textures of every target, and every shadow map.

use egui::{CollapsingHeader, Rect, RichText, Slider, Ui, pos2};
use rustc_hash::FxHashSet;

use super::context::{InspectorContext, get_display_name};
use crate::asset::{Format, Texture, TextureKind};
use crate::gui::create_adjusted_image;

/// Later groups of images start collapsed.
const MAX_EXPANDED_GROUPS: usize = 8;

pub(super) struct TextureBrowser {
    /// The power to which depth is raised. Under perspective nearly all depths are close to 1.
    depth_exponent: f32,
}

impl Default for TextureBrowser {
    fn default() -> Self {
        Self { depth_exponent: 1.0 }
    }
}

/// A rectangle of a texture.
struct Preview {
    caption: String,
    texture: Texture,
    /// Left, bottom, width and height in texels.
    viewport: [u32; 4],
}

/// The attachments of one target, or the views of one light.
struct PreviewGroup {
    title: String,
    previews: Vec<Preview>,
}

fn collect_groups(context: &InspectorContext<'_>) -> Vec<PreviewGroup> {
    let mut listed_textures = FxHashSet::default();
    let mut groups = Vec::new();
    for pass in context.collect_passes() {
        let textures = pass.target.iter().flat_map(|target| target.iter_textures());
        let create_preview = |texture: &Texture| {
            let data = texture.data();
            let [width, height, _] = data.size;
            let caption = format!("{:?}, {width}×{height}", data.format);
            Preview { caption, texture: texture.clone(), viewport: [0, 0, width, height] }
        };
        let previews = textures.filter(|&texture| listed_textures.insert(texture)).map(create_preview).collect();
        groups.push(PreviewGroup { title: context.format_pass_name(pass), previews });
    }
    for tiles in context.shadow_tiles.chunk_by(|tile, next_tile| tile.light == next_tile.light) {
        let previews = tiles.iter().zip(1..).map(|(tile, number)| Preview {
            caption: format!("View {number}, {}×{}", tile.viewport[2], tile.viewport[3]),
            texture: tile.texture.clone(),
            viewport: tile.viewport,
        });
        let title = format!("Shadows of {}", get_display_name(context.scene, tiles[0].light));
        groups.push(PreviewGroup { title, previews: previews.collect() });
    }
    groups.retain(|group| !group.previews.is_empty());
    groups
}

impl TextureBrowser {
    pub fn show(&mut self, ui: &mut Ui, context: &InspectorContext<'_>) {
        let groups = collect_groups(context);
        if groups.is_empty() {
            ui.weak("No pass draws to a target, and no light casts shadows.");
        }
        if groups.iter().flat_map(|group| &group.previews).any(|preview| preview.texture.data().format == Format::Depth)
        {
            ui.add(
                Slider::new(&mut self.depth_exponent, 1.0..=1e4)
                    .logarithmic(true)
                    .max_decimals(1)
                    .text("Depth contrast"),
            );
        }
        for (index, PreviewGroup { title, previews }) in groups.into_iter().enumerate() {
            let header = CollapsingHeader::new(RichText::new(title).strong()).id_salt(index);
            header.default_open(index < MAX_EXPANDED_GROUPS).show_unindented(ui, |ui| {
                let column_count = previews.len().min(2);
                for row in previews.chunks(column_count) {
                    ui.columns(column_count, |columns| {
                        columns.iter_mut().zip(row).for_each(|(ui, preview)| self.show_preview(ui, preview));
                    });
                }
            });
        }
    }

    fn show_preview(&self, ui: &mut Ui, Preview { caption, texture, viewport }: &Preview) {
        let data = texture.data();
        let [texture_width, texture_height, _] = data.size.map(|extent| extent as f32);
        let [left, bottom, width, height] = viewport.map(|texels| texels as f32);
        // egui's v runs downwards.
        let min = pos2(left / texture_width, 1.0 - (bottom + height) / texture_height);
        let uv = Rect::from_min_size(min, egui::vec2(width / texture_width, height / texture_height));
        let aspect_ratio = if data.kind == TextureKind::Cube { 2.0 } else { width / height };
        let exponent = if data.format == Format::Depth { self.depth_exponent } else { 1.0 };
        let add_image = |ui: &mut Ui, max_size: egui::Vec2| {
            let height = max_size.y.min(max_size.x / aspect_ratio);
            let image = create_adjusted_image(ui, texture, exponent).uv(uv).maintain_aspect_ratio(false);
            ui.add(image.fit_to_exact_size(egui::vec2(height * aspect_ratio, height)))
        };
        let enlarged_size = ui.ctx().viewport_rect().size() * egui::vec2(0.55, 0.8);
        add_image(ui, egui::Vec2::splat(ui.available_width())).on_hover_ui(|ui| _ = add_image(ui, enlarged_size));
        ui.small(caption);
    }
}
