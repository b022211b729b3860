//! Sliders, colour pickers and check boxes for the shader inputs of the selected node.

use std::ops::RangeInclusive;

use egui::{CollapsingHeader, DragValue, RichText, Slider, SliderClamping, Ui};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::context::get_display_name;
use super::input_values::{InputStatus, NamedInput, collect_inputs, is_color_name};
use super::net_state::format_texture;
use crate::gui::create_image;
use crate::interface::ScalarType;
use crate::math::Row;
use crate::scene::{NodeId, Scene};
use crate::state::{ElementType, GetState, InputType, SetState, StaticValue};

/// The width of the column of names, and the width that a slider leaves for its value, in points.
const NAME_WIDTH: f32 = 84.0;
const VALUE_WIDTH: f32 = 64.0;
const THUMBNAIL_SIZE: f32 = 32.0;
/// Further elements of an array get no widgets.
const MAX_LISTED_ELEMENTS: usize = 256;

#[derive(Default)]
pub(super) struct InputEditor {
    /// The node that `slider_ranges` belongs to.
    node: Option<NodeId>,
    /// By input name. A range only grows, so that it is stable during a drag.
    slider_ranges: FxHashMap<SmolStr, RangeInclusive<f32>>,
}

/// Edits the elements of one input.
struct ElementEditor<'a> {
    input_name: &'a str,
    element: ElementType,
    /// The number of components that the shader reads.
    component_count: usize,
    is_boolean: bool,
    slider_range: &'a mut RangeInclusive<f32>,
}

impl InputEditor {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, node: NodeId) {
        if self.node.replace(node) != Some(node) {
            self.slider_ranges.clear();
        }
        let inputs = collect_inputs(scene, node);
        if inputs.is_empty() {
            ui.weak("The shader reads no inputs, and none is set.");
        }
        for mut input in inputs {
            let is_local = scene.get(node).get_shader_input(&input.name).is_some();
            ui.push_id(input.name.clone(), |ui| {
                ui.horizontal_top(|ui| {
                    show_name(ui, &input, is_local).context_menu(|ui| {
                        if ui.add_enabled(is_local, egui::Button::new("Clear from this node")).clicked() {
                            scene.node(node).clear_shader_input(&input.name);
                        }
                    });
                    if ui.vertical(|ui| self.edit_value(ui, scene, &mut input)).inner {
                        input.apply_to(scene, node);
                    }
                });
            });
        }
    }

    /// Returns whether the value was changed.
    fn edit_value(&mut self, ui: &mut Ui, scene: &Scene, input: &mut NamedInput) -> bool {
        let InputType { element, length } = match &input.static_value {
            StaticValue::Numeric(input_type) => *input_type,
            StaticValue::Sampler(binding) => {
                ui.horizontal(|ui| {
                    ui.add(create_image(ui, &binding.0).fit_to_exact_size([THUMBNAIL_SIZE; 2].into()));
                    ui.add(egui::Label::new(format_texture(&binding.0)).truncate());
                });
                return false;
            }
            StaticValue::Node(node) => {
                ui.add(egui::Label::new(get_display_name(scene, *node)).truncate());
                return false;
            }
            _ => return false,
        };
        let (ElementType::Float(width) | ElementType::Int(width) | ElementType::Matrix(width)) = element;
        let mut editor = ElementEditor {
            input_name: &input.name,
            element,
            component_count: input.declared_type.map_or(width, |ty| ty.component_count().min(width)).into(),
            is_boolean: input.declared_type.is_some_and(|ty| ty.scalar == ScalarType::Bool),
            slider_range: self.slider_ranges.entry(input.name.clone()).or_insert(0.0..=1.0),
        };
        let Some(length) = length else { return editor.edit_element(ui, &mut input.rows) };
        let mut is_changed = false;
        CollapsingHeader::new(format!("{length} elements")).id_salt("elements").show_unindented(ui, |ui| {
            for (index, rows) in input.rows.chunks_exact_mut(element.row_count()).enumerate().take(MAX_LISTED_ELEMENTS)
            {
                ui.small(format!("[{index}]"));
                is_changed |= ui.push_id(index, |ui| editor.edit_element(ui, rows)).inner;
            }
        });
        is_changed
    }
}

fn show_name(ui: &mut Ui, input: &NamedInput, is_local: bool) -> egui::Response {
    let name = RichText::new(input.name.as_str());
    let (name, origin) = match input.status {
        InputStatus::Set if is_local => (name.strong(), "Set on this node. Right-click to clear it."),
        InputStatus::Set => (name, "Inherited. An edit sets it on this node."),
        InputStatus::Default => (name.weak(), "The shader's default. An edit sets it on this node."),
        InputStatus::Missing => (name.color(ui.visuals().warn_fg_color), "Not set here. An edit sets it on this node."),
    };
    let size = egui::vec2(NAME_WIDTH, ui.spacing().interact_size.y);
    let label = ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
        ui.set_min_size(size);
        ui.add(egui::Label::new(name).truncate().sense(egui::Sense::click()))
    });
    label.inner.on_hover_text(origin)
}

impl ElementEditor<'_> {
    /// Returns whether `rows` were changed.
    fn edit_element(&mut self, ui: &mut Ui, rows: &mut [Row]) -> bool {
        ui.spacing_mut().slider_width = (ui.available_width() - VALUE_WIDTH).max(40.0);
        let mut is_changed = false;
        match (self.element, rows) {
            (ElementType::Float(_), [row]) => {
                let components = &mut row[..self.component_count];
                if components.len() >= 3 {
                    is_changed |= edit_color(ui, components, is_color_name(self.input_name));
                }
                if components.len() < 3 || !is_color_name(self.input_name) {
                    components.iter_mut().for_each(|value| is_changed |= self.edit_number(ui, value, false));
                }
            }
            (ElementType::Int(_), [high_row, low_row]) => {
                for (high_bits, low_bits) in high_row.iter_mut().zip(low_row).take(self.component_count) {
                    let mut value = *high_bits + *low_bits;
                    if self.edit_integer(ui, &mut value) {
                        (*high_bits, *low_bits, is_changed) = (value, 0.0, true);
                    }
                }
            }
            (ElementType::Matrix(size), columns) => {
                ui.spacing_mut().item_spacing.x = 2.0;
                for row_index in 0..size.into() {
                    let row = columns.iter_mut().take(size.into()).map(|column| &mut column[row_index]);
                    is_changed |= ui.horizontal(|ui| edit_in_row(ui, row)).inner;
                }
            }
            _ => {}
        }
        is_changed
    }

    fn edit_integer(&mut self, ui: &mut Ui, value: &mut f32) -> bool {
        if !self.is_boolean {
            return self.edit_number(ui, value, true);
        }
        let mut is_true = *value != 0.0;
        let is_changed = ui.checkbox(&mut is_true, "").changed();
        *value = is_true.into();
        is_changed
    }

    fn edit_number(&mut self, ui: &mut Ui, value: &mut f32, is_integer: bool) -> bool {
        *self.slider_range = extend_range(self.slider_range, *value);
        if is_integer {
            *self.slider_range = extend_range(self.slider_range, 5.0);
        }
        let slider = Slider::new(value, self.slider_range.clone()).clamping(SliderClamping::Never).trailing_fill(true);
        ui.add(if is_integer { slider.integer() } else { slider }).changed()
    }
}

/// Returns `range` if it contains `value`, and otherwise extends it to a power of ten, or to twice or five times one.
fn extend_range(range: &RangeInclusive<f32>, value: f32) -> RangeInclusive<f32> {
    if range.contains(&value) || !value.is_finite() {
        return range.clone();
    }
    let min_limit = (1.5 * value.abs()).min(1e37);
    let magnitude = 10f32.powf(min_limit.log10().floor());
    let limits = [1.0, 2.0, 5.0].map(|factor| factor * magnitude);
    let limit = limits.into_iter().find(|&limit| limit >= min_limit).unwrap_or(10.0 * magnitude).max(*range.end());
    if value < 0.0 || *range.start() < 0.0 { -limit..=limit } else { 0.0..=limit }
}

/// Adds a picker for the first three of `components`, and with `has_fields` a field for each.
fn edit_color(ui: &mut Ui, components: &mut [f32], has_fields: bool) -> bool {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().interact_size.x = 28.0;
        // The components are shown as the window would show them, so as sRGB-encoded values.
        let mut rgb = std::array::from_fn(|index| (components[index] * 255.0).round() as u8);
        let is_picked = ui.color_edit_button_srgb(&mut rgb).changed();
        if is_picked {
            components[..3].copy_from_slice(&rgb.map(|channel| f32::from(channel) / 255.0));
        }
        is_picked | (has_fields && edit_in_row(ui, components.iter_mut()))
    });
    row.inner
}

fn edit_in_row<'a>(ui: &mut Ui, values: impl Iterator<Item = &'a mut f32>) -> bool {
    values.fold(false, |is_changed, value| {
        is_changed | ui.add(DragValue::new(value).speed(0.01).max_decimals(2)).changed()
    })
}
