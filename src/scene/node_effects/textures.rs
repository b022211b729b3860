//! The effects that produce texture matrices: UV scrolling and texture projectors.
//!
//! The matrices are ordinary uniform data of a second state on the node, so nodes with different ones share a batch,
//! and a custom shader reads them as it reads any texture transform.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::data::{TexProjector, UvScroll};
use crate::asset::Texture;
use crate::math::{Mat4, Transform, Vec3};
use crate::scene::{NodeId, NodeMut, NodeRef, Scene};
use crate::state::{AttributeKey, SetState, TexGen, TextureStage};

impl UvScroll {
    fn compute_matrix(&self, elapsed_seconds: f64) -> Mat4 {
        let [u, v, w, revolutions] = [self.u_speed, self.v_speed, self.w_speed, self.r_speed].map(|speed| {
            let phase = (elapsed_seconds * f64::from(speed)).rem_euclid(1.0) as f32;
            if phase.is_finite() { phase } else { 0.0 }
        });
        Transform::IDENTITY.with_pos([u, v, w]).with_hpr([360.0 * revolutions, 0.0, 0.0]).matrix()
    }
}

impl TexProjector {
    /// Returns `None` if one of its nodes was removed.
    fn compute_matrix(&self, scene: &Scene) -> Option<Mat4> {
        if [self.source, self.destination].into_iter().flatten().any(|id| !scene.contains(id)) {
            return None;
        }
        let Some((projector, lens)) = self.destination.and_then(|id| Some((id, scene.get(id).get_lens()?))) else {
            return Some(scene.get_relative_transform(self.source, self.destination).rounded().into());
        };
        let world_to_view = scene.get_view_transform(projector).inverse()?;
        let source_to_view = world_to_view * scene.get_relative_transform(self.source, None);
        let clip_to_texture =
            Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0)) * Mat4::from_nonuniform_scale(0.5, 0.5, 1.0);
        Some(clip_to_texture * lens.matrix(scene.get_aspect_ratio(projector)) * Mat4::from(source_to_view.rounded()))
    }
}

impl Scene {
    /// Recomputes the state that the effects of `id` produce, and logs what changed.
    pub(super) fn update_texture_matrices(&mut self, id: NodeId) {
        let Some(effects) = self.nodes[id].effects() else { return };
        let mut matrices: SmallVec<(SmolStr, Mat4), 4> = (effects.tex_projectors.iter())
            .filter_map(|projector| Some((projector.stage_name.clone(), projector.compute_matrix(self)?)))
            .collect();
        if let Some(scroll) = effects.uv_scroll {
            let scroll_matrix = scroll.compute_matrix(self.animation_time - effects.scroll_start_time);
            let default_name = TextureStage::DEFAULT.name;
            match matrices.iter_mut().find(|(stage_name, _)| *stage_name == default_name) {
                Some((_, matrix)) => *matrix = *matrix * scroll_matrix,
                None => matrices.push((default_name, scroll_matrix)),
            }
        }

        let is_produced = |key: &AttributeKey| matches!(key, AttributeKey::TexTransform(name) if matrices.iter().any(|(stage_name, _)| stage_name == name));
        let change = self.nodes[id].effects_mut().state.remove_attributes(|key| !is_produced(key));
        self.log_state_change(id, change);
        for (stage_name, matrix) in matrices {
            let change = self.nodes[id].effects_mut().state.write_tex_matrix(&stage_name, matrix, 0);
            self.log_state_change(id, change);
        }
    }
}

impl NodeMut<'_> {
    fn refresh_texture_matrices(&mut self) -> &mut Self {
        self.scene.for_each_instance(self.id, Scene::update_texture_matrices);
        self
    }

    /// Scrolls the coordinates of the default stage in the subtree as the scene is animated, starting now unless they
    /// already scroll. `None` removes the effect.
    ///
    /// ```
    /// use ailurus::prelude::*;
    /// use ailurus::scene::UvScroll;
    ///
    /// let mut scene = Scene::new();
    /// let river = scene.new_root("river");
    /// scene.node(river).set_uv_scroll(UvScroll::new(0.0, 0.25));
    /// assert_eq!(scene.get(river).get_uv_scroll().unwrap().v_speed, 0.25);
    /// ```
    pub fn set_uv_scroll(&mut self, scroll: impl Into<Option<UvScroll>>) -> &mut Self {
        let scroll = scroll.into();
        let time = self.scene.animation_time;
        self.edit_effects(|effects| {
            if effects.uv_scroll.is_none() {
                effects.scroll_start_time = time;
            }
            effects.uv_scroll = scroll;
        })
        .refresh_texture_matrices()
    }

    /// Transforms the coordinates of `stage` from the space of `source` to that of `destination` as those nodes move.
    /// `None` is world space. If `destination` has a lens, they are then projected, so that its film spans 0 to 1.
    ///
    /// The node's own texture transform applies afterwards. The effect ends if one of the two nodes is removed.
    #[doc(alias = "TexProjectorEffect")]
    pub fn set_tex_projector(
        &mut self,
        stage: &TextureStage,
        source: impl Into<Option<NodeId>>,
        destination: impl Into<Option<NodeId>>,
    ) -> &mut Self {
        let projector =
            TexProjector { stage_name: stage.name.clone(), source: source.into(), destination: destination.into() };
        self.edit_effects(|effects| {
            effects.tex_projectors.retain(|existing| existing.stage_name != stage.name);
            effects.tex_projectors.push(projector.clone());
        })
        .refresh_texture_matrices()
    }

    /// Reverts [`set_tex_projector`](Self::set_tex_projector) for `stage`.
    pub fn clear_tex_projector(&mut self, stage: &TextureStage) -> &mut Self {
        self.edit_effects(|effects| effects.tex_projectors.retain(|projector| projector.stage_name != stage.name))
            .refresh_texture_matrices()
    }

    /// Projects `texture` onto the subtree through the lens of `projector`, a camera or a light. As in Panda3D, it also
    /// reaches the surfaces that are hidden from the projector or behind it.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Projector");
    /// let slide = Target::new([64, 64]);
    /// let projector = app.scene.node(app.render).attach(Camera::new(Lens::perspective(20.0))).id();
    /// let mut wall = app.scene.node(app.render);
    /// wall.attach(&Mesh::card(8.0, 8.0)).set_y(10.0).project_texture(&TextureStage::new("slide"), slide.texture(), projector);
    /// app.render_frame()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn project_texture(&mut self, stage: &TextureStage, texture: &Texture, projector: NodeId) -> &mut Self {
        self.set_stage_texture(stage, texture)
            .set_tex_gen(stage, TexGen::WorldPosition)
            .set_tex_projector(stage, None, projector)
    }

    /// Reverts [`project_texture`](Self::project_texture) for `stage`.
    pub fn clear_project_texture(&mut self, stage: &TextureStage) -> &mut Self {
        self.clear_stage_texture(stage).clear_tex_gen(stage).clear_tex_projector(stage)
    }
}

impl NodeRef<'_> {
    /// The speeds at which the node scrolls texture coordinates.
    pub fn get_uv_scroll(&self) -> Option<UvScroll> {
        self.get_effects()?.uv_scroll
    }

    /// Whether the node has a texture projector for `stage`.
    pub fn has_tex_projector(&self, stage: &TextureStage) -> bool {
        let mut projectors = self.get_effects().into_iter().flat_map(|effects| &effects.tex_projectors);
        projectors.any(|projector| projector.stage_name == stage.name)
    }
}
