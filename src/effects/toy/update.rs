//! The per-frame update of a toy: rebuilds changed passes, and sets their targets, channels and uniforms.

use std::cell::OnceCell;

use super::Toy;
use super::area::Area;
use super::host::Host;
use super::input::InputState;
use super::options::{Placement, Tab};
use super::runtime::{ChainSlot, ImageCardState};
use super::uniforms::FrameValues;
use crate::diagnostic::Result;
use crate::effects::context::EffectContext;
use crate::effects::sort;
use crate::scene::{NodeId, NodeMut, Scene, Target};
use crate::state::{BlendFactor, BlendMode, ColorBlend, SetState};

/// Where the image pass draws in one frame.
struct Destination {
    /// `None` is the window.
    target: Option<Target>,
    sort: i32,
    /// The node of another tree that the card is attached to. That tree's pass then draws the card.
    parent: Option<NodeId>,
}

impl Toy {
    /// Prepares the passes for this frame. Returns the build error for as long as no valid version is running.
    pub(crate) fn update(
        &mut self,
        context: &mut EffectContext<'_>,
        host: &mut Host,
        is_effect_active: bool,
        chain_slot: Option<&ChainSlot>,
    ) -> Result<()> {
        self.runtime.remove_resize_cards(context.scene);
        // Removing the node of `Placement::Among` also removes the image pass's card.
        if self.runtime.passes.iter().flatten().any(|pass| !context.scene.contains(pass.card.mesh_node)) {
            self.runtime.remove_passes(context.scene);
            self.are_sources_replaced = true;
        }
        if !is_effect_active || !self.is_active {
            self.runtime.deactivate_passes(context.scene);
            return Ok(());
        }
        self.sync_sources(context);

        let destination = self.resolve_destination(chain_slot);
        let window_size = context.window_size;
        let target_size =
            destination.target.as_ref().map_or(window_size, |target| target.resize_for_window(window_size));
        let gui_scale = self.gui_scale.unwrap_or(context.scale_factor);
        let has_valid_parent = destination.parent.is_none_or(|parent| context.scene.contains(parent));
        match Area::new(self.area, gui_scale, target_size, window_size) {
            Some(area) if has_valid_parent && self.runtime.has_passes() => {
                if let Some(slot) = chain_slot {
                    // `iChannelResolution` needs the texture's size before the renderer resizes it.
                    slot.source.resize_for_window(window_size);
                }
                self.configure_passes(context, &destination, &area)?;
                self.runtime.bind_channels(context.scene, host, self.profile, self.is_input_enabled, chain_slot);
                self.update_uniforms(context, host, area, gui_scale);
            }
            _ => self.runtime.deactivate_passes(context.scene),
        }
        match &self.runtime.build_error {
            Some(error) if !self.runtime.has_passes() => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub(crate) fn remove_from_scene(mut self, scene: &mut Scene) {
        self.runtime.remove_passes(scene);
    }

    /// Rebuilds the passes if a source was edited or replaced.
    fn sync_sources(&mut self, context: &mut EffectContext<'_>) {
        let stale_export = self.export_file.as_mut().filter(|export_file| export_file.is_stale());
        let reload_result = stale_export.map(|export_file| export_file.reload(context.loader, &mut self.sources));
        let revision_sum = self.sources.sum_revisions();
        let is_edited = reload_result.is_some() || revision_sum != self.runtime.revision_sum;
        let is_replaced = std::mem::take(&mut self.are_sources_replaced);
        if !is_edited && !is_replaced {
            return;
        }
        self.runtime.revision_sum = revision_sum;
        self.are_shader_inputs_dirty = true;
        self.runtime.build_error = match reload_result {
            Some(Err(error)) => Some(error),
            _ => self.runtime.build_passes(context, &self.sources, self.profile).err(),
        };
        if let Some(error) = &self.runtime.build_error {
            log::error!("{error}");
            // The last valid version keeps running after an invalid edit, but not as a substitute for other sources.
            if is_replaced {
                self.runtime.remove_passes(context.scene);
            }
        }
    }

    fn resolve_destination(&self, chain_slot: Option<&ChainSlot>) -> Destination {
        let to_window = |sort| Destination { target: None, sort, parent: None };
        match (self.placement, chain_slot) {
            (Placement::Texture(size), _) => Destination {
                target: Some(self.output_target.clone().with_size(size)),
                sort: chain_slot.map_or(sort::TOY_TEXTURES, |slot| slot.sort),
                parent: None,
            },
            (_, Some(slot)) => Destination { target: slot.target.clone(), sort: slot.sort, parent: None },
            (Placement::Background, None) => to_window(sort::BACKGROUND),
            (Placement::Element, None) => to_window(sort::SPRITES - 1),
            (Placement::Among(node), None) => {
                Destination { target: None, sort: sort::TOY_TEXTURES, parent: Some(node) }
            }
            (Placement::Overlay, None) => to_window(sort::OVERLAY),
        }
    }

    /// Sets the sort, the target and the area of each pass.
    fn configure_passes(
        &mut self,
        context: &mut EffectContext<'_>,
        destination: &Destination,
        area: &Area,
    ) -> Result<()> {
        let runtime = &mut self.runtime;
        let draws_to_texture = matches!(self.placement, Placement::Texture(_));
        for (tab, toy_pass) in Tab::ALL.into_iter().zip(&mut runtime.passes) {
            let Some(toy_pass) = toy_pass else { continue };
            let is_image_pass = tab == Tab::Image;
            toy_pass.card.edit_pass(context.scene, |pass| {
                pass.sort = destination.sort - runtime.sort_offsets[tab as usize];
                pass.active = !is_image_pass || destination.parent.is_none();
                if is_image_pass {
                    pass.target.clone_from(&destination.target);
                    pass.clear_color = draws_to_texture.then_some([0.0; 4].into());
                }
            });
            let copy_sort = destination.sort + 1 - ChainSlot::SORT_COUNT;
            if tab == Tab::CubeA {
                toy_pass.create_cube_map(context.scene);
            } else if !is_image_pass
                && let Some(card) = toy_pass.resize_buffer(context, tab, area.size, self.profile)?
            {
                card.edit_pass(context.scene, |pass| pass.sort = copy_sort);
                runtime.resize_cards.push(card);
            }
            if let Some(snapshot) = &toy_pass.cube_snapshot {
                snapshot.card.edit_pass(context.scene, |pass| {
                    pass.sort = copy_sort;
                    pass.active = true;
                });
            }
            if self.are_shader_inputs_dirty {
                toy_pass.card.set_inputs(context.scene, &self.shader_inputs);
            }
            let mut root_node = context.scene.node(toy_pass.card.root);
            let card_area = if is_image_pass { area.to_normalized_rect() } else { [0.0, 0.0, 1.0, 1.0] };
            root_node.set_shader_input("toy_card_area", card_area);
            // A texture stores straight alpha, which the nodes that display it blend with.
            let state = ImageCardState { is_blended: self.is_blended && !draws_to_texture, parent: destination.parent };
            if is_image_pass && runtime.image_card_state != Some(state) {
                runtime.image_card_state = Some(state);
                apply_image_card_state(&mut root_node, state)?;
            }
        }
        self.are_shader_inputs_dirty = false;
        Ok(())
    }

    /// Advances the toy's time, and sets the uniforms of all passes.
    fn update_uniforms(&mut self, context: &mut EffectContext<'_>, host: &Host, area: Area, gui_scale: f32) {
        let runtime = &mut self.runtime;
        let mut input = InputState::default();
        let mut local_pointer = [0.0; 2];
        let mut mouse = [0.0; 4];
        if self.is_input_enabled {
            let window_input = host.input_tracker.state;
            input = if runtime.timer.is_first_frame() { window_input.without_deltas() } else { window_input };
            local_pointer = area.window_to_local(input.pointer_position);
            mouse = runtime.mouse.update(&input, &area, self.profile, self.is_mouse_hold_enabled);
        }
        let real_delta = runtime.timer.measure_delta(context.time);
        let scaled_delta = if self.is_frozen { 0.0 } else { real_delta * self.time_scale.max(0.0) };
        self.time += f64::from(scaled_delta);
        let frame_values = FrameValues {
            profile: self.profile,
            host,
            clock: context.time,
            area,
            gui_scale,
            opacity: self.opacity.clamp(0.0, 1.0),
            time: self.time as f32,
            real_delta,
            scaled_delta,
            input,
            local_pointer,
            mouse,
            date: OnceCell::new(),
        };
        for (tab, pass) in Tab::ALL.into_iter().zip(&mut runtime.passes) {
            if let Some(pass) = pass {
                pass.update_uniforms(context.scene, &frame_values, tab);
            }
        }
    }
}

fn apply_image_card_state(root_node: &mut NodeMut<'_>, state: ImageCardState) -> Result<()> {
    use BlendFactor::{IncomingAlpha, One, OneMinusIncomingAlpha, Zero};
    if state.is_blended {
        let alpha_blend = ColorBlend::new(BlendMode::Add, IncomingAlpha, OneMinusIncomingAlpha);
        root_node.set_color_blend(alpha_blend.with_alpha(BlendMode::Add, One, Zero));
    } else {
        root_node.set_color_blend_off().set_transparency(false);
    }
    match state.parent {
        Some(parent) => root_node.try_reparent_to(parent)?,
        None => root_node.detach_node(),
    };
    Ok(())
}
