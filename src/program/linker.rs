//! Caches generated templates and linked programs.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::descriptor::{InstancingMode, ProgramDescriptor};
use super::key::ProgramKey;
use super::linked::Program;
use super::rewrite::ThickDraw;
use super::texture_layers::{find_layerable_samplers, find_sampled_key};
use super::write::write_program;
use crate::asset::{self, AssetId, MeshData, MeshLayout, WeakAsset};
use crate::diagnostic::{DrawError, Result};
use crate::generator::{LightKey, PassType, ShaderKey, generate_template, may_pack_maps};
use crate::interface::names::particles;
use crate::interface::{Primitive, ShaderTarget, Stage};
use crate::shader::{Shader, ShaderData, Template};
use crate::state::{AttributeKey, GetState, State};

struct CachedProgram {
    /// The entry is evicted when this is dropped.
    template: Weak<Template>,
    program: Arc<Program>,
}

/// A version of a GLSL shader that the driver compiled.
struct ValidTemplate {
    /// The entry is evicted when this is dropped.
    shader: WeakAsset<ShaderData>,
    template: Arc<Template>,
}

struct LayerableSamplers {
    /// The entry is evicted when this is dropped.
    template: Weak<Template>,
    /// One for each parameter of the template.
    flags: Vec<bool>,
}

struct ExpandedTemplate {
    /// The entry is evicted when this is dropped.
    original: Weak<Template>,
    /// `None` if the original is drawn unchanged.
    expanded: Option<Arc<Template>>,
}

/// Links programs for one [`ShaderTarget`], and caches them.
#[derive(Default)]
pub(crate) struct Linker {
    target: ShaderTarget,
    generated_templates: FxHashMap<ShaderKey, Arc<Template>>,
    programs: FxHashMap<ProgramKey, CachedProgram>,
    /// For each GLSL shader, the last version that the driver compiled.
    last_valid_templates: FxHashMap<AssetId, ValidTemplate>,
    /// By template id.
    layerable_samplers: FxHashMap<u64, LayerableSamplers>,
    /// By the id of the original.
    expanded_templates: FxHashMap<(u64, ThickDraw), ExpandedTemplate>,
}

impl Linker {
    pub fn new(target: ShaderTarget) -> Self {
        Self { target, ..Self::default() }
    }

    /// Returns the program for `descriptor`.
    ///
    /// # Errors
    /// If the shader's stages cannot draw the mesh's primitive.
    pub fn link_program(&mut self, descriptor: &ProgramDescriptor) -> Result<Arc<Program>> {
        let template = match descriptor.state.get_shader() {
            Some(shader) => shader.data().template.clone(),
            None => self.get_or_generate_template(ShaderKey::new(&descriptor.to_generator_input())),
        };
        check_input_primitive(&template, descriptor.layout)?;
        Ok(self.get_or_write_program(&template, descriptor))
    }

    /// Returns the program of the compute shader of `state`, whose unrolled lights are `lights`.
    ///
    /// # Errors
    /// If `state` has no compute shader.
    pub fn link_compute_program(&mut self, state: &State, lights: &[LightKey]) -> Result<Arc<Program>> {
        let shader = state.get_shader().filter(|shader| shader.data().is_compute());
        let shader = shader.ok_or(DrawError::MissingStage { subject: "a dispatch", stage: "compute" })?;
        let descriptor = ProgramDescriptor {
            state,
            layout: &MeshData::new(asset::Primitive::Points).compute_layout(),
            has_flat_normals: false,
            per_instance_keys: &[],
            layered_keys: &[],
            instancing_mode: InstancingMode::Single,
            pass_type: PassType::Color { linear: false },
            lights,
        };
        Ok(self.get_or_write_program(&shader.data().template, &descriptor))
    }

    /// Whether every program for `state` can read the 2D texture of the attribute `key` from a layer of an array.
    pub fn can_sample_layer(&mut self, state: &State, key: &AttributeKey) -> bool {
        if matches!(key, AttributeKey::Input(name) if name == particles::DATA_INPUT) {
            return false;
        }
        let Some(shader) = state.get_shader() else { return !may_pack_maps(state) };
        let stages = state.collect_stages();
        let last_valid_template = self.last_valid_templates.get(&shader.id()).map(|entry| &entry.template);
        [&shader.data().template].into_iter().chain(last_valid_template).all(|template| {
            let samplers = self.layerable_samplers.entry(template.id).or_insert_with(|| LayerableSamplers {
                template: Arc::downgrade(template),
                flags: find_layerable_samplers(template),
            });
            let is_image = matches!(key, AttributeKey::Input(name) if template.resources.iter().any(|resource| resource.input_name == *name));
            !is_image && template.parameters.iter().zip(&samplers.flags).all(|(parameter, &is_layerable)| {
                is_layerable || find_sampled_key(parameter, state, &stages).as_ref() != Some(key)
            })
        })
    }

    /// Records that the driver compiled the current version of `shader`.
    pub fn mark_shader_valid(&mut self, shader: &Shader) {
        let template = shader.data().template.clone();
        if template.glsl_origins.is_some() {
            self.last_valid_templates.insert(shader.id(), ValidTemplate { shader: shader.downgrade(), template });
        }
    }

    /// Returns the program for the last valid version of the descriptor's shader, unless that is the current version.
    pub fn link_last_valid_program(&mut self, descriptor: &ProgramDescriptor) -> Option<Arc<Program>> {
        let shader = descriptor.state.get_shader()?;
        let template = self.last_valid_templates.get(&shader.id())?.template.clone();
        if template.id == shader.data().template.id || check_input_primitive(&template, descriptor.layout).is_err() {
            return None;
        }
        Some(self.get_or_write_program(&template, descriptor))
    }

    /// Returns a program that draws the nodes of `descriptor` in flat magenta.
    pub fn link_error_program(&mut self, descriptor: &ProgramDescriptor) -> Arc<Program> {
        let template = self.get_or_generate_template(ShaderKey::ERROR);
        self.get_or_write_program(&template, descriptor)
    }

    /// Evicts the programs of shaders that were dropped or replaced.
    pub fn evict_unused_programs(&mut self) {
        self.last_valid_templates.retain(|_, entry| entry.shader.is_alive());
        self.layerable_samplers.retain(|_, entry| entry.template.strong_count() > 0);
        self.expanded_templates.retain(|_, entry| entry.original.strong_count() > 0);
        self.programs.retain(|_, entry| entry.template.strong_count() > 0);
    }

    fn get_or_generate_template(&mut self, key: ShaderKey) -> Arc<Template> {
        self.generated_templates.entry(key).or_insert_with_key(|key| Arc::new(generate_template(key))).clone()
    }

    /// Returns the variant of `template` that draws lines or points as triangles, if the driver cannot draw them so thick.
    fn expand_template(&mut self, template: &Arc<Template>, descriptor: &ProgramDescriptor) -> Option<Arc<Template>> {
        let draw = ThickDraw::new(descriptor.state, get_mesh_primitive(descriptor.layout), self.target)?;
        let entry = self.expanded_templates.entry((template.id, draw)).or_insert_with(|| ExpandedTemplate {
            original: Arc::downgrade(template),
            expanded: draw.expand_template(template).map(Arc::new),
        });
        entry.expanded.clone()
    }

    fn get_or_write_program(&mut self, template: &Arc<Template>, descriptor: &ProgramDescriptor) -> Arc<Program> {
        let template = &self.expand_template(template, descriptor).unwrap_or_else(|| template.clone());
        let key = ProgramKey::new(template, descriptor, self.target);
        let entry = self.programs.entry(key).or_insert_with_key(|key| CachedProgram {
            template: Arc::downgrade(template),
            program: Arc::new(write_program(template, key)),
        });
        entry.program.clone()
    }
}

fn get_mesh_primitive(layout: &MeshLayout) -> Primitive {
    match layout.primitive {
        asset::Primitive::Points | asset::Primitive::Patches(_) => Primitive::Point,
        asset::Primitive::Lines => Primitive::Line,
        asset::Primitive::Triangles => Primitive::Triangle,
    }
}

/// OpenGL draws nothing if a geometry stage receives another primitive than it declares.
fn check_input_primitive(template: &Template, layout: &MeshLayout) -> Result<(), DrawError> {
    if !template.has_stage(Stage::Vertex) {
        return Err(DrawError::MissingStage { subject: "a mesh", stage: "vertex" });
    }
    // Tessellation takes any primitive as a patch.
    if template.has_stage(Stage::TessEvaluation) {
        return Ok(());
    }
    if let asset::Primitive::Patches(_) = layout.primitive {
        return Err(DrawError::MissingStage { subject: "a mesh of patches", stage: "tessellation evaluation" });
    }
    let actual = get_mesh_primitive(layout);
    match template.input_primitive {
        Some(expected) if expected != actual => Err(DrawError::PrimitiveMismatch {
            program: template.name.clone(),
            expected: expected.plural_name(),
            actual: actual.plural_name(),
        }),
        _ => Ok(()),
    }
}
