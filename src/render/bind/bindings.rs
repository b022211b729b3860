//! The bindings of one program under one interned state.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::context::BindContext;
use super::resolve::Resolver;
use super::resources::ResourceBinding;
use super::texture_source::TextureSource;
use super::uniform_source::{ComputedValue, UniformBinding, UniformSource};
use crate::asset::{Sampler, Texture};
use crate::diagnostic::{Diagnostic, DrawError, Error, Report, Result};
use crate::math::Row;
use crate::program::Program;
use crate::render::shadow::{ShadowRequest, ShadowStorage};
use crate::render::texture_arrays::TextureArrays;
use crate::scene::Scene;
use crate::shader::{LightValue, ResourceParameter};
use crate::state::State;

/// The values of a program's uniforms and samplers for one submission.
#[derive(Debug, Default)]
pub(in crate::render) struct UniformValues {
    /// The encoded elements of each uniform, starting at its `first_row`.
    pub rows: Vec<Row>,
    /// One for each sampler.
    pub textures: Vec<(Texture, Sampler)>,
    /// The rows of the previous submission.
    previous_rows: Vec<Row>,
}

/// A program resolved against the structure of a state.
#[derive(Debug)]
pub(in crate::render) struct Bindings {
    program: Arc<Program>,
    /// One for each uniform of the program.
    uniforms: Vec<UniformBinding>,
    /// One for each sampler of the program.
    texture_sources: Vec<TextureSource>,
    /// One for each resource of the program.
    resources: Vec<ResourceBinding>,
    shadow_requests: Vec<ShadowRequest>,
}

impl Bindings {
    /// # Errors
    /// If shader inputs are missing or have the wrong type. All such inputs are reported together.
    pub fn resolve(program: &Arc<Program>, state: &State, scene: &Scene) -> Result<Self> {
        let resolver = Resolver::new(program, state, scene);
        let mut report = Report::default();
        let mut uniforms = Vec::with_capacity(program.uniforms.len());
        for uniform in &program.uniforms {
            match resolver.resolve_uniform(uniform) {
                Ok(source) => uniforms.push(UniformBinding::new(uniform, source)),
                Err(diagnostic) => report.merge(uniform.parameter.create_report(*diagnostic)),
            }
        }
        let mut texture_sources = Vec::with_capacity(program.samplers.len());
        for sampler in &program.samplers {
            match resolver.resolve_sampler(sampler) {
                Ok(source) => texture_sources.push(source),
                Err(diagnostic) => report.merge(sampler.parameter.create_report(*diagnostic)),
            }
        }
        let mut resources = Vec::with_capacity(program.resources.len());
        for parameter in &program.resources {
            match ResourceBinding::resolve(parameter, &resolver) {
                Ok(binding) => resources.push(binding),
                Err(diagnostic) => report.merge(create_resource_report(parameter, *diagnostic)),
            }
        }
        if !report.is_empty() {
            return Err(create_binding_error(program, report));
        }

        let uniform_requests = uniforms.iter().filter_map(|uniform| match uniform.source {
            UniformSource::Computed(ComputedValue::Light { node: Some(light), value, .. }) => match value {
                LightValue::ShadowMatrix => Some(ShadowRequest { light, storage: ShadowStorage::Texture }),
                LightValue::ShadowIndex => Some(ShadowRequest { light, storage: ShadowStorage::Atlas }),
                _ => None,
            },
            _ => None,
        });
        let sampler_requests = texture_sources.iter().filter_map(|source| match *source {
            TextureSource::ShadowMap(light) => Some(ShadowRequest { light, storage: ShadowStorage::Texture }),
            _ => None,
        });
        let mut shadow_requests: Vec<_> = uniform_requests.chain(sampler_requests).collect();
        shadow_requests.sort_unstable();
        shadow_requests.dedup();
        Ok(Self { program: program.clone(), uniforms, texture_sources, resources, shadow_requests })
    }

    /// One for each resource of the program.
    pub fn resources(&self) -> &[ResourceBinding] {
        &self.resources
    }

    /// Records that the program runs, for the caches that depend on what it may write.
    pub fn record_writes(&self, arrays: &mut TextureArrays) {
        for (binding, parameter) in self.resources.iter().zip(&self.program.resources) {
            match binding {
                _ if !parameter.is_writable => {}
                ResourceBinding::Buffer(buffer) => buffer.record_shader_write(),
                ResourceBinding::Image(view) => {
                    view.texture.record_shader_write();
                    arrays.exclude_attachment(&view.texture);
                }
            }
        }
    }

    /// The shadow maps that must be drawn first.
    pub fn shadow_requests(&self) -> &[ShadowRequest] {
        &self.shadow_requests
    }

    /// Hashes each value that can change while the drawn node's transform and the camera do not, with `values` as a
    /// scratch buffer. Returns `None` if one cannot be evaluated.
    pub fn hash_inputs<V: Hash>(
        &self,
        context: &BindContext,
        values: &mut UniformValues,
        get_texture_version: impl Fn(&Texture) -> V,
        hasher: &mut impl Hasher,
    ) -> Option<()> {
        for uniform in self.uniforms.iter().filter(|uniform| !uniform.source.is_function_of_draw()) {
            values.rows.resize(uniform.rows.start, [0.0; 4]);
            uniform.evaluate_uniform(context, &mut values.rows).ok()?;
            hasher.write(bytemuck::cast_slice(&values.rows[uniform.rows.start..]));
        }
        for (source, sampler) in self.texture_sources.iter().zip(&self.program.samplers) {
            let (texture, _) = source.evaluate_sampler(context, sampler).ok()?;
            (texture.id(), get_texture_version(&texture)).hash(hasher);
        }
        for resource in &self.resources {
            resource.hash_version(&get_texture_version, hasher);
        }
        Some(())
    }

    /// The textures that it samples, apart from those of lights.
    pub fn iter_textures(&self) -> impl Iterator<Item = &Texture> {
        self.texture_sources.iter().filter_map(|source| match source {
            TextureSource::Texture { texture, .. } => Some(texture),
            _ => None,
        })
    }

    /// Refills `values`. `previous` is what last filled them in the same pass, if anything did; values that depend on
    /// the pass alone are then copied instead of computed.
    ///
    /// # Errors
    /// If a node that it reads was removed or has the wrong type, or a texture is of the wrong kind.
    pub fn evaluate_values(
        &self,
        context: &BindContext,
        previous: Option<&Self>,
        values: &mut UniformValues,
    ) -> Result<()> {
        let UniformValues { rows, previous_rows, textures } = values;
        std::mem::swap(rows, previous_rows);
        rows.clear();
        textures.clear();
        for (index, uniform) in self.uniforms.iter().enumerate() {
            let previous_uniform = previous.and_then(|previous| previous.uniforms.get(index));
            if let Some(previous_uniform) = previous_uniform.filter(|previous| uniform.has_value_of(previous)) {
                rows.extend_from_slice(&previous_rows[previous_uniform.rows.clone()]);
            } else if let Err(diagnostic) = uniform.evaluate_uniform(context, rows) {
                let report = self.program.uniforms[index].parameter.create_report(*diagnostic);
                return Err(create_binding_error(&self.program, report));
            }
        }
        for (source, sampler) in self.texture_sources.iter().zip(&self.program.samplers) {
            match source.evaluate_sampler(context, sampler) {
                Ok(binding) => textures.push(binding),
                Err(diagnostic) => {
                    return Err(create_binding_error(&self.program, sampler.parameter.create_report(*diagnostic)));
                }
            }
        }
        for (binding, parameter) in self.resources.iter().zip(&self.program.resources) {
            if let Err(diagnostic) = binding.check_type(parameter) {
                return Err(create_binding_error(&self.program, create_resource_report(parameter, *diagnostic)));
            }
        }
        Ok(())
    }
}

fn create_resource_report(parameter: &ResourceParameter, diagnostic: Diagnostic) -> Report {
    let (sources, span) = &parameter.declaration;
    Report::new(sources, [&diagnostic.at(*span)])
}

fn create_binding_error(program: &Program, report: Report) -> Error {
    DrawError::Binding { program: program.name.clone(), report }.into()
}
