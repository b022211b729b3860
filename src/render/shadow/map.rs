//! The views of one light, and the values with which shaders sample them.

use cgmath::{InnerSpace, Matrix, Zero};
use smallvec::SmallVec;

use super::atlas::{MIN_TILE_SIZE, Tile};
use super::cascades::{BLEND_START, Cascade, CascadeInput, MAX_CASCADES, select_cascades};
use super::extent::Extent;
use super::light::ShadowLight;
use super::pass::{ShadowStorage, TextureShadow};
use super::textures::{create_depth_texture, create_shadow_sampler};
use crate::asset::{Sampler, Texture, TextureKind};
use crate::math::{Affine, CUBE_FACES, CubeFace, Mat3, Mat4, PreciseAffine, Row, Vec3};
use crate::render::camera_view::CameraView;
use crate::shader::LightKind;

/// The border of a perspective tile that only the filter reads, in texels.
const TILE_MARGIN: f32 = 2.0;

/// What the passes that sample a map need of it.
#[derive(Clone, Copy, Debug)]
pub(in crate::render) struct MapRequest {
    /// The camera of the first of those passes.
    pub viewer: CameraView,
    /// What is visible and samples shadows.
    pub receivers: Extent,
    /// See [`ShadowLight::compute_importance`].
    pub importance: f32,
    pub max_size: u32,
}

impl MapRequest {
    pub(super) fn merge(&mut self, other: &Self) {
        self.receivers = self.receivers.union(other.receivers);
        self.importance = self.importance.max(other.importance);
        self.max_size = self.max_size.max(other.max_size);
    }

    /// The side of each tile when the importance of all maps is multiplied by `scale`.
    pub(super) fn compute_tile_size(&self, scale: f32) -> u32 {
        ((self.importance * scale) as u32).clamp(MIN_TILE_SIZE, self.max_size).next_power_of_two()
    }
}

/// Identifies what a view shows, apart from its camera and from changes to the renderables in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::render) struct ViewContents {
    /// With this, a renderable that leaves the view is noticed.
    pub visible_count: usize,
    pub selection_revision: u64,
    /// The hash of the programs, and of the uniforms and textures that they read.
    pub input_hash: u64,
}

/// One cascade, one cube face, or the whole of a spotlight's map.
#[derive(Debug)]
pub(in crate::render) struct ShadowView {
    pub camera: CameraView,
    pub(super) tile: Option<Tile>,
    /// What its texels hold, or `None` if they must be redrawn.
    pub contents: Option<ViewContents>,
    /// The checkpoint of the casters' change stamps at which `contents` was last valid.
    pub checkpoint: u32,
}

impl ShadowView {
    pub(super) fn set_tile(&mut self, tile: Option<Tile>) {
        self.tile = tile;
        self.contents = None;
    }

    /// Left, bottom, width and height of its texels.
    pub fn get_viewport(&self) -> [u32; 4] {
        let [width, height] = self.camera.viewport_size;
        self.tile.map_or([0, 0, width, height], Tile::to_viewport)
    }

    /// The row of its tile in the light buffer. `world_scale` multiplies the width of a texel.
    fn create_tile_row(&self, world_scale: f32) -> Row {
        let [left, bottom, size, _] = self.get_viewport().map(|value| value as f32);
        [left, bottom, size, world_scale * 2.0 / (self.camera.projection.x.x * size)]
    }
}

#[derive(Debug)]
pub(in crate::render) struct ShadowMap {
    pub views: Vec<ShadowView>,
    /// Whether its views were checked, and scheduled if necessary, in this frame.
    pub is_scheduled: bool,
    pub(super) request: MapRequest,
    pub(super) last_used_frame: u64,
    /// `None` in the atlas.
    pub(super) texture: Option<Texture>,
    kind: LightKind,
    /// The frame that a point light's faces are relative to, or a spotlight's only view.
    light_to_world: PreciseAffine,
    casters: Extent,
    cascades: SmallVec<Cascade, MAX_CASCADES>,
    /// What `cascades` were selected for.
    cascade_input: Option<CascadeInput>,
}

impl ShadowMap {
    pub(super) fn new(request: MapRequest) -> Self {
        Self {
            views: Vec::with_capacity(MAX_CASCADES),
            is_scheduled: false,
            request,
            last_used_frame: 0,
            texture: None,
            kind: LightKind::Directional,
            light_to_world: PreciseAffine::IDENTITY,
            casters: Extent::EMPTY,
            cascades: SmallVec::new(),
            cascade_input: None,
        }
    }

    /// Decides how many views the map has.
    pub(super) fn select_views(&mut self, light: &ShadowLight<'_>, casters: Extent, storage: ShadowStorage) {
        self.kind = light.light.kind;
        self.casters = casters;
        let input = light.has_cascades().then(|| CascadeInput {
            rotation: light.compute_rotation(),
            viewer: self.request.viewer,
            max_distance: light.shadows.distance,
            casters,
            receivers: self.request.receivers,
            is_single_map: storage == ShadowStorage::Texture,
        });
        if input != self.cascade_input {
            self.cascade_input = input;
            self.cascades.clear();
            if let Some(input) = &input {
                select_cascades(input, &mut self.cascades);
            }
        }
    }

    pub(super) fn count_views(&self) -> usize {
        match self.kind {
            _ if self.cascade_input.is_some() => self.cascades.len(),
            LightKind::Point => CUBE_FACES.len(),
            _ => 1,
        }
    }

    pub(super) fn has_cascades(&self) -> bool {
        self.cascade_input.is_some()
    }

    /// Computes the camera of each view, and invalidates those that differ. An automatic view has `size` texels a side.
    pub(super) fn update_cameras(&mut self, light: &ShadowLight<'_>, size: u32, storage: ShadowStorage) {
        let is_automatic = light.shadows.automatic;
        let is_cube_map = self.kind == LightKind::Point;
        let viewport_size = match light.shadows.size.map(|extent| extent.max(1)) {
            _ if is_automatic => [size; 2],
            [width, _] if is_cube_map => [width; 2],
            size => size,
        };
        let margin_fraction = if storage == ShadowStorage::Atlas { TILE_MARGIN / size as f32 } else { 0.0 };
        let (light_to_world, lens) = match self.kind {
            LightKind::Point | LightKind::Spot if is_automatic => {
                light.create_camera(&self.casters, &self.request.receivers, margin_fraction)
            }
            LightKind::Point => (light.net_transform, light.light.lens.to_cube_face()),
            _ => (light.net_transform, light.light.lens),
        };
        self.light_to_world = light_to_world;

        self.views.truncate(self.count_views());
        for index in 0..self.count_views() {
            let (view_to_world, lens) = match &self.cascade_input {
                Some(input) => self.cascades[index].create_camera(input.rotation, size),
                None if is_cube_map => {
                    let CubeFace { forward, up } = CUBE_FACES[index];
                    (light_to_world * Affine::new(Mat3::from_cols(forward.cross(up), forward, up), Vec3::zero()), lens)
                }
                None => (light_to_world, lens),
            };
            let mut camera = CameraView::new(view_to_world, lens.matrix(1.0), viewport_size);
            camera.clamps_depth = self.has_cascades();
            if is_automatic {
                camera.viewer_to_world = self.request.viewer.view_to_world;
            }
            self.set_camera(index, camera);
        }
        if storage == ShadowStorage::Texture {
            self.update_texture(viewport_size, is_automatic);
        }
    }

    fn set_camera(&mut self, index: usize, camera: CameraView) {
        let Some(view) = self.views.get_mut(index) else {
            return self.views.push(ShadowView { camera, tile: None, contents: None, checkpoint: 0 });
        };
        // The viewer affects a view only through the billboards in it, which have change stamps.
        view.camera.viewer_to_world = camera.viewer_to_world;
        if view.camera.viewport_size != camera.viewport_size {
            view.tile = None;
        }
        if view.camera != camera {
            view.camera = camera;
            view.contents = None;
        }
    }

    fn update_texture(&mut self, [width, height]: [u32; 2], is_automatic: bool) {
        let is_cube_map = self.kind == LightKind::Point;
        let (kind, layer_count) = if is_cube_map { (TextureKind::Cube, 6) } else { (TextureKind::D2, 1) };
        let size = [width, height, layer_count];
        // Panda3D does not filter a point light's shadows.
        let sampler =
            create_shadow_sampler(kind, if is_cube_map && !is_automatic { Sampler::NEAREST } else { Sampler::LINEAR });
        let is_compatible = |texture: &Texture| texture.data().size == size && texture.data().sampler == sampler;
        if !self.texture.as_ref().is_some_and(is_compatible) {
            self.texture = Some(create_depth_texture(kind, size, sampler));
            self.clear_tiles();
        }
    }

    /// Gives up its tiles, and invalidates every view.
    pub(super) fn clear_tiles(&mut self) {
        for view in &mut self.views {
            view.set_tile(None);
        }
    }

    /// `[a, b]` such that a perspective view stores `a + b / d` for a distance `d` along its axis.
    fn compute_depth_terms(&self) -> [f32; 2] {
        let projection = self.views[0].camera.projection;
        [0.5 * projection.y.z + 0.5, 0.5 * projection.w.z]
    }

    /// Returns what the pass of `viewer` samples, or `None` if the map has no view or no texture of its own.
    pub(super) fn create_texture_shadow(&self, viewer: &CameraView) -> Option<TextureShadow> {
        let camera = &self.views.first()?.camera;
        let view_to_map = if self.kind == LightKind::Point {
            compute_view_to_local(viewer, &self.light_to_world)
        } else {
            let clip_to_texture = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.5)) * Mat4::from_scale(0.5);
            clip_to_texture * camera.projection * compute_view_to_local(viewer, &camera.view_to_world)
        };
        Some(TextureShadow {
            texture: self.texture.clone()?,
            view_to_map,
            cube_depth_terms: self.compute_depth_terms(),
        })
    }

    /// Appends the rows that `shadow_atlas.glsl` reads, in the view space of `viewer`. It appends none unless the map
    /// has views and each has a tile.
    pub(super) fn append_rows(&self, viewer: &CameraView, rows: &mut Vec<Row>) {
        if self.views.is_empty() || self.views.iter().any(|view| view.tile.is_none()) {
            return;
        }
        let get_affine_rows = |matrix: Mat4| [0, 1, 2].map(|index| Into::<Row>::into(matrix.row(index)));
        let world_to_view = viewer.compute_world_to_view();
        let view_count = self.views.len() as f32;
        if self.has_cascades() {
            let direction = world_to_view.linear() * self.views[0].camera.view_to_world.linear().y;
            rows.push((-direction.normalize()).extend(-view_count).into());
            for (view, cascade) in self.views.iter().zip(&self.cascades) {
                let fade_depth = cascade.fade_depth.min(1e30);
                let view_to_clip = view.camera.projection * compute_view_to_local(viewer, &view.camera.view_to_world);
                rows.push([fade_depth as f32, (fade_depth * (1.0 - BLEND_START)).recip() as f32, 0.0, 0.0]);
                rows.push(view.create_tile_row(direction.magnitude()));
                rows.extend(get_affine_rows(view_to_clip));
            }
        } else {
            let [depth_offset, depth_scale] = self.compute_depth_terms();
            let tile_row = self.views[0].create_tile_row(1.0);
            rows.push((world_to_view * self.light_to_world).rounded().origin().extend(view_count).into());
            rows.push([depth_offset, depth_scale, self.views[0].camera.projection.x.x, tile_row[3]]);
            rows.extend(get_affine_rows(compute_view_to_local(viewer, &self.light_to_world)));
            rows.extend(self.views.iter().map(|view| view.create_tile_row(1.0)));
        }
    }
}

/// The matrix from the view space of `viewer` to a local space. It is accurate far from the origin.
fn compute_view_to_local(viewer: &CameraView, local_to_world: &PreciseAffine) -> Mat4 {
    (local_to_world.inverse().unwrap_or(PreciseAffine::IDENTITY) * viewer.view_to_world).rounded().into()
}
