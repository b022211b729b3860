//! Draws a mesh once for each particle, by transforming its columns before the template reads them.

use std::sync::LazyLock;

use super::descriptor::ProgramDescriptor;
use super::stage_writer::StageWriter;
use crate::asset::column_name;
use crate::generator::PassType;
use crate::interface::names::COLOR_OUTPUTS;
use crate::interface::names::particles::{DATA_INPUT, MESH_COLUMN, SOFTNESS_INPUT, SPRITE_COLUMN, TRAIL_COLUMN};
use crate::interface::names::prologue::{COLUMN_PREFIX, INSTANCE_COUNT};
use crate::interface::{ElementType, SamplerType, Stage};
use crate::shader::{Binding, Library, Parameter, Space, find_column};
use crate::state::{AttributeKey, GetState, Transparency};

/// The name under which a shader reads [`INFO_VARIABLE`], as if it were a column.
pub(super) const INFO_COLUMN: &str = "particle";
/// `vec4`: the fraction of the particle's life, its age, a random number and its size.
pub(super) const INFO_VARIABLE: &str = "ail_particle_info";
/// `vec4`: multiplies the vertex colour.
pub(super) const COLOR_VARIABLE: &str = "ail_particle_color";
const VIEW_TO_MODEL: &str = "ail_particle_view_to_model";
const CLIP_TO_VIEW: &str = "ail_particle_clip_to_view";

static VERTEX_PARAMETERS: LazyLock<[Parameter; 2]> = LazyLock::new(|| {
    let view_to_model = Binding::transform(Space::VIEW, Space::Model);
    [
        Parameter::new(
            Stage::Vertex,
            DATA_INPUT,
            ElementType::Sampler(SamplerType::D2),
            Binding::Input(DATA_INPUT.into()),
        ),
        Parameter::new(Stage::Vertex, VIEW_TO_MODEL, Parameter::matrix_type(4), view_to_model),
    ]
});
static SOFTNESS_PARAMETERS: LazyLock<[Parameter; 2]> = LazyLock::new(|| {
    let clip_to_view = Binding::transform(Space::CLIP, Space::VIEW);
    [
        Parameter::new(
            Stage::Fragment,
            SOFTNESS_INPUT,
            Parameter::vector_type(1),
            Binding::Input(SOFTNESS_INPUT.into()),
        ),
        Parameter::new(Stage::Fragment, CLIP_TO_VIEW, Parameter::matrix_type(4), clip_to_view),
    ]
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ParticleKind {
    Sprite,
    Mesh,
    Trail,
}

/// How a column changes for each particle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ColumnRole {
    Position,
    Direction,
    TexCoord,
    Constant,
}

/// The part of a program key for a mesh that draws particles.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ParticleKey {
    kind: ParticleKind,
    /// One for each column of the mesh.
    column_roles: Vec<ColumnRole>,
    /// Whether fragments fade near the surfaces behind them.
    pub is_soft: bool,
    is_premultiplied: bool,
}

impl ParticleKey {
    /// Returns `None` unless the descriptor's mesh and state are those of an emitter.
    pub fn new(descriptor: &ProgramDescriptor, has_color_output: bool) -> Option<Self> {
        let ProgramDescriptor { state, layout, pass_type, .. } = *descriptor;
        state.get_attribute(&AttributeKey::InstanceCount)?;
        state.get_attribute(&AttributeKey::Input(DATA_INPUT.into()))?;
        let kinds = [
            (SPRITE_COLUMN, ParticleKind::Sprite),
            (MESH_COLUMN, ParticleKind::Mesh),
            (TRAIL_COLUMN, ParticleKind::Trail),
        ];
        let (_, kind) = kinds.into_iter().find(|(marker, _)| find_column(layout, marker).is_some())?;
        let column_roles = layout.columns.iter().map(|(name, _)| match name.split('.').next() {
            Some(column_name::VERTEX) => ColumnRole::Position,
            Some(column_name::NORMAL | column_name::TANGENT | column_name::BINORMAL) => ColumnRole::Direction,
            Some(column_name::TEXCOORD) => ColumnRole::TexCoord,
            _ => ColumnRole::Constant,
        });
        let has_softness = state.get_attribute(&AttributeKey::Input(SOFTNESS_INPUT.into())).is_some();
        Some(Self {
            kind,
            column_roles: column_roles.collect(),
            is_soft: has_softness && has_color_output && pass_type != PassType::Depth,
            is_premultiplied: state.get_transparency() == Transparency::PremultipliedAlpha,
        })
    }

    /// The parameters that the prologue and the epilogue read.
    pub fn iter_parameters<'a>(&self) -> impl Iterator<Item = &'a Parameter> + use<'a> {
        let is_soft = self.is_soft;
        VERTEX_PARAMETERS.iter().chain(SOFTNESS_PARAMETERS.iter().filter(move |_| is_soft))
    }

    /// Writes the statements that transform the variables of the columns at `column_indices`.
    pub fn write_prologue(&self, column_indices: impl Iterator<Item = usize> + Clone, writer: &mut StageWriter) {
        let variables = column_indices.map(|index| (format!("{COLUMN_PREFIX}{index}"), self.column_roles[index]));
        writer.use_library(Library::Particles);
        writer.push_prologue(format!("ail_load_particle(gl_InstanceID % {INSTANCE_COUNT});"));
        writer.push_prologue(match self.kind {
            ParticleKind::Sprite => format!("ail_orient_particle_sprite({VIEW_TO_MODEL});"),
            ParticleKind::Mesh => "ail_orient_particle_mesh();".to_owned(),
            ParticleKind::Trail => {
                let position = variables.clone().find(|(_, role)| *role == ColumnRole::Position);
                let point = position.map_or("0.0".to_owned(), |(variable, _)| format!("{variable}.y"));
                format!("ail_orient_particle_trail({VIEW_TO_MODEL}, {point});")
            }
        });
        for (variable, role) in variables {
            writer.push_prologue(match role {
                ColumnRole::Position => {
                    format!("{variable}.xyz = ail_particle_center + ail_particle_axes * (ail_particle_scale * {variable}.xyz);")
                }
                ColumnRole::Direction => format!("{variable}.xyz = ail_particle_axes * {variable}.xyz;"),
                ColumnRole::TexCoord => format!("{variable}.xy = ail_particle_frame.xy + ail_particle_frame.zw * {variable}.xy;"),
                ColumnRole::Constant => continue,
            });
        }
    }

    /// Writes the statement that fades the first colour output.
    pub fn write_fragment_epilogue(&self, writer: &mut StageWriter) {
        if self.is_soft {
            let components = if self.is_premultiplied { "rgba" } else { "a" };
            writer.use_library(Library::SoftParticles);
            writer.push_epilogue(format!(
                "{}.{components} *= ail_compute_soft_fade({SOFTNESS_INPUT}, {CLIP_TO_VIEW});",
                COLOR_OUTPUTS[0]
            ));
        }
    }
}
