//! Supplies vertex inputs from a mesh's columns: fills missing components, then morphs, then skins.
//!
//! Only the columns that are read are declared, each with exactly the component count that the mesh has.

#[cfg(test)]
mod tests;

use std::fmt::Write;

use smol_str::SmolStr;

use super::descriptor::ProgramDescriptor;
use super::instance_layout::{InstanceField, InstanceLayout};
use super::particles::{self, ParticleKey};
use super::stage_writer::StageWriter;
use crate::asset::{INFLUENCE_COLUMNS, MeshLayout, column_name};
use crate::interface::names::library::{
    ACCUMULATE_JOINT, FETCH_ROW, NORMALIZE_SKIN, SKIN_DIRECTION, SKIN_NORMAL, SKIN_POINT,
};
use crate::interface::names::prologue::{
    COLUMN_PREFIX, FLAT_COLOR, INSTANCE_COUNT, LOOP_INDEX, MORPH_TEXEL, MORPH_WEIGHT, SKIN_MATRIX, TOTAL_WEIGHT,
};
use crate::interface::names::{
    AFFINE_ROW_COUNT, BASE_VERTEX, MORPH_BUFFER, MORPH_ROW_LENGTH, SPRITE_COLUMN, SPRITE_FRAME_INPUT,
    VERTEX_ATTRIBUTE_PREFIX,
};
use crate::interface::{NumericType, ScalarType};
use crate::shader::{Binding, ColumnSource, Library, Parameter, StageColumn, Template, VertexSource, find_column};
use crate::state::{AttributeKey, StageTexture, State, StaticValue};

/// The number of vertex attributes that OpenGL 3.3 guarantees.
const MAX_VERTEX_ATTRIBUTES: usize = 16;

/// How skinning transforms a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum SkinTransform {
    None,
    Point,
    Normal,
    Direction,
}

/// A column of the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Column {
    index: usize,
    component_count: usize,
    skin_transform: SkinTransform,
    /// Its index among the morphed columns.
    morph_index: Option<usize>,
}

impl Column {
    fn new(layout: &MeshLayout, index: usize) -> Self {
        let (name, component_count) = &layout.columns[index];
        let skin_transform = match name.split('.').next() {
            Some(column_name::VERTEX) => SkinTransform::Point,
            Some(column_name::NORMAL) => SkinTransform::Normal,
            Some(column_name::TANGENT | column_name::BINORMAL) => SkinTransform::Direction,
            _ => SkinTransform::None,
        };
        let morph_index = layout.morphed_columns.iter().position(|&morphed_column| morphed_column == index);
        Self { index, component_count: *component_count, skin_transform, morph_index }
    }

    fn from_name(layout: &MeshLayout, name: &str) -> Option<Self> {
        find_column(layout, name).map(|index| Self::new(layout, index))
    }

    /// The name of the `vec4` that holds it in the prologue.
    fn format_variable(self) -> String {
        format!("{COLUMN_PREFIX}{}", self.index)
    }
}

/// The value of one vertex input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum InputValue {
    Column(Column),
    /// Computed from the normal and a tangent whose w is the handedness.
    Binormal {
        normal: Column,
        tangent: Column,
    },
    /// The vertex's index in its own mesh.
    VertexIndex,
    /// The index among the instances of one node that has an instance count.
    InstanceIndex,
    /// A GLSL expression that reads no column.
    Expression(&'static str),
}

impl InputValue {
    /// Returns `None` if the mesh has no column for `source`.
    fn from_source(
        source: &VertexSource,
        descriptor: &ProgramDescriptor,
        stages: &[(&SmolStr, &StageTexture)],
    ) -> Option<Self> {
        let ProgramDescriptor { state, layout, .. } = *descriptor;
        let find_in_set = |column: StageColumn, set_name: &str| {
            column.find_source(layout, set_name).map(|source| match source {
                ColumnSource::Stored(index) => Self::Column(Column::new(layout, index)),
                ColumnSource::DerivedBinormal { normal, tangent } => {
                    Self::Binormal { normal: Column::new(layout, normal), tangent: Column::new(layout, tangent) }
                }
            })
        };
        match source {
            VertexSource::Column(name) => match name.strip_prefix(column_name::BINORMAL) {
                Some(suffix) if suffix.is_empty() || suffix.starts_with('.') => {
                    find_in_set(StageColumn::Binormal, suffix.trim_start_matches('.'))
                }
                _ => Column::from_name(layout, name).map(Self::Column),
            },
            VertexSource::Stage(column, index) => {
                find_in_set(*column, stages.get(*index as usize).map_or("", |(_, stage)| &stage.texcoord))
            }
            VertexSource::Color if state.get_attribute(&AttributeKey::Color).is_some() => {
                Some(Self::Expression(FLAT_COLOR))
            }
            VertexSource::Color => {
                Some(Column::from_name(layout, column_name::COLOR).map_or(Self::Expression("vec4(1.0)"), Self::Column))
            }
            VertexSource::VertexId => Some(Self::VertexIndex),
            VertexSource::InstanceId if state.get_attribute(&AttributeKey::InstanceCount).is_some() => {
                Some(Self::InstanceIndex)
            }
            VertexSource::InstanceId => Some(Self::Expression("ivec4(0)")),
        }
    }

    fn format_expression(self) -> String {
        match self {
            Self::Column(column) => column.format_variable(),
            Self::Binormal { normal, tangent } => {
                let [normal, tangent] = [normal, tangent].map(Column::format_variable);
                format!("vec4(cross({normal}.xyz, {tangent}.xyz) * {tangent}.w, 1.0)")
            }
            Self::VertexIndex => format!("ivec4(gl_VertexID - {BASE_VERTEX})"),
            Self::InstanceIndex => format!("ivec4(gl_InstanceID % {INSTANCE_COUNT})"),
            Self::Expression(expression) => expression.to_owned(),
        }
    }
}

/// The columns that hold up to four joint influences of each vertex.
#[derive(Debug, PartialEq, Eq, Hash)]
struct InfluenceSet {
    joint_indices: Column,
    weights: Column,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Skinning {
    joint_count: usize,
    influence_sets: Vec<InfluenceSet>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Morphing {
    /// The number of leading morph targets that have a weight.
    weight_count: usize,
    target_count: usize,
    column_count: usize,
}

/// The part of a program key that describes the vertex inputs.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct VertexFetchKey {
    /// One for each of the template's inputs.
    input_values: Vec<InputValue>,
    skinning: Option<Skinning>,
    morphing: Option<Morphing>,
    /// Whether the mesh is the sprites' unit square, with positions in column 0 and texture coordinates in column 1.
    pub is_sprite: bool,
    pub particles: Option<ParticleKey>,
}

/// The count that the attribute `key` holds, of joints or of morph weights, or 0 if it is not set.
pub(super) fn get_count_attribute(state: &State, key: &AttributeKey) -> usize {
    if let Some(&StaticValue::Integer(count)) = state.get_static_value(key) { count.max(0) as usize } else { 0 }
}

impl VertexFetchKey {
    pub fn new(template: &Template, descriptor: &ProgramDescriptor, stages: &[(&SmolStr, &StageTexture)]) -> Self {
        const MISSING_VALUE: InputValue = InputValue::Expression("vec4(0.0, 0.0, 0.0, 1.0)");
        let ProgramDescriptor { state, layout, .. } = *descriptor;
        let particles = ParticleKey::new(descriptor, template.color_outputs.contains(&0));
        let select_value = |source: &VertexSource| match source {
            VertexSource::Column(name) if particles.is_some() && name == particles::INFO_COLUMN => {
                InputValue::Expression(particles::INFO_VARIABLE)
            }
            _ => InputValue::from_source(source, descriptor, stages).unwrap_or(MISSING_VALUE),
        };
        let input_values = template.inputs.iter().map(|input| select_value(&input.source)).collect();
        let is_sprite = find_column(layout, SPRITE_COLUMN).is_some()
            && state.get_attribute(&AttributeKey::Input(SPRITE_FRAME_INPUT.into())).is_some();
        let mut key = Self { input_values, skinning: None, morphing: None, particles, is_sprite };

        let weight_count = get_count_attribute(state, &AttributeKey::MorphWeights).min(layout.morph_count);
        if weight_count > 0 && key.iter_columns().any(|column| column.morph_index.is_some()) {
            let column_count = layout.morphed_columns.len();
            key.morphing = Some(Morphing { weight_count, target_count: layout.morph_count, column_count });
        }
        let joint_count = get_count_attribute(state, &AttributeKey::Joints);
        let has_custom_skinning = template.parameters.iter().any(|parameter| parameter.binding == Binding::Joints);
        if joint_count > 0 && !has_custom_skinning {
            let find_set = |[index_name, weight_name]: [&str; 2]| {
                let joint_indices = Column::from_name(layout, index_name)?;
                Some(InfluenceSet { joint_indices, weights: Column::from_name(layout, weight_name)? })
            };
            let influence_sets: Vec<_> = INFLUENCE_COLUMNS.into_iter().filter_map(find_set).collect();
            key.skinning = (!influence_sets.is_empty()).then_some(Skinning { joint_count, influence_sets });
        }
        key
    }

    pub fn iter_particle_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.particles.iter().flat_map(ParticleKey::iter_parameters)
    }

    /// Whether the prologue reads `gl_VertexID`.
    pub fn reads_vertex_index(&self) -> bool {
        self.morphing.is_some() || self.input_values.contains(&InputValue::VertexIndex)
    }

    /// Whether the columns leave a vertex attribute for the instance offset.
    pub fn has_free_attribute(&self) -> bool {
        self.collect_distinct_columns().len() < MAX_VERTEX_ATTRIBUTES
    }

    fn collect_distinct_columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = self.iter_columns().collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The columns that are read, possibly repeated.
    fn iter_columns(&self) -> impl Iterator<Item = Column> {
        let input_columns = self.input_values.iter().flat_map(|value| match *value {
            InputValue::Column(column) => [Some(column), None],
            InputValue::Binormal { normal, tangent } => [Some(normal), Some(tangent)],
            InputValue::VertexIndex | InputValue::InstanceIndex | InputValue::Expression(_) => [None, None],
        });
        let influence_sets = self.skinning.iter().flat_map(|skinning| &skinning.influence_sets);
        input_columns.flatten().chain(influence_sets.flat_map(|set| [set.joint_indices, set.weights]))
    }

    /// The fields that skinning and morphing read from the instance data.
    pub fn iter_instance_fields(&self) -> impl Iterator<Item = InstanceField> {
        let joints = self.skinning.iter().map(|skinning| InstanceField::from_joint_count(skinning.joint_count));
        let morph_weights = (self.morphing.iter()).map(|morphing| InstanceField {
            key: AttributeKey::MorphWeights,
            rows: 0..morphing.weight_count.div_ceil(4),
        });
        joints.chain(morph_weights)
    }

    /// Declares the vertex attributes, and writes the statements that assign the inputs of `template`.
    pub fn write_prologue(&self, template: &Template, instance_layout: &InstanceLayout, writer: &mut StageWriter) {
        let columns = self.collect_distinct_columns();
        if self.reads_vertex_index() {
            writer.add_declaration(format!("uniform int {BASE_VERTEX};"));
        }
        for column in &columns {
            let ty = NumericType::vector(ScalarType::Float, column.component_count as u8);
            let attribute = format!("{VERTEX_ATTRIBUTE_PREFIX}{}", column.index);
            writer.add_declaration(format!("in {} {attribute};", ty.glsl_name()));
            writer.push_prologue(format!("vec4 {} = {};", column.format_variable(), ty.format_as_vec4(&attribute)));
        }
        for column in columns.iter().filter(|column| self.is_sprite && column.index < 2) {
            let variable = column.format_variable();
            let frame = format!("{SPRITE_FRAME_INPUT}[{}]", column.index);
            writer.push_prologue(format!("{variable}.xy = {frame}.xy + {variable}.xy * {frame}.zw;"));
        }
        if let Some(morphing) = &self.morphing {
            morphing.write_prologue(&columns, instance_layout, writer);
        }
        if let Some(skinning) = &self.skinning {
            skinning.write_prologue(&columns, instance_layout, writer);
        }
        if let Some(particles) = &self.particles {
            particles.write_prologue(columns.iter().map(|column| column.index), writer);
        }
        for (value, input) in self.input_values.iter().zip(&template.inputs) {
            let glsl_type = input.ty.glsl_name();
            writer.add_declaration(format!("{glsl_type} {};", input.glsl_name));
            let mut expression = value.format_expression();
            if self.particles.is_some() && input.source == VertexSource::Color {
                _ = write!(expression, " * {}", particles::COLOR_VARIABLE);
            }
            writer.push_prologue(format!("{} = {glsl_type}({expression});", input.glsl_name));
        }
    }
}

impl Morphing {
    fn write_prologue(&self, columns: &[Column], instance_layout: &InstanceLayout, writer: &mut StageWriter) {
        let Self { weight_count, target_count, column_count } = self;
        let first_row = instance_layout.find_row(&AttributeKey::MorphWeights, 0);
        let mut additions = String::new();
        for column in columns {
            let Some(morph_index) = column.morph_index else { continue };
            // A tangent's w is a sign, and the components that a column lacks keep their default values.
            let max_component_count = if column.skin_transform == SkinTransform::None { 4 } else { 3 };
            let swizzle = &"xyzw"[..column.component_count.min(max_component_count)];
            let texel = format!("({MORPH_TEXEL} + {morph_index})");
            let coordinates =
                format!("ivec2({texel} & {}, {texel} >> {})", MORPH_ROW_LENGTH - 1, MORPH_ROW_LENGTH.ilog2());
            let offset = format!("texelFetch({MORPH_BUFFER}, {coordinates}, 0).{swizzle}");
            _ = write!(additions, "\n        {}.{swizzle} += {MORPH_WEIGHT} * {offset};", column.format_variable());
        }
        writer.use_library(Library::InstanceData);
        writer.add_declaration(format!("uniform sampler2D {MORPH_BUFFER};"));
        writer.push_prologue(format!(
            "for (int {LOOP_INDEX} = 0; {LOOP_INDEX} < {weight_count}; ++{LOOP_INDEX}) {{
        float {MORPH_WEIGHT} = {FETCH_ROW}({first_row} + {LOOP_INDEX} / 4)[{LOOP_INDEX} % 4];
        if ({MORPH_WEIGHT} == 0.0) continue;
        int {MORPH_TEXEL} = ((gl_VertexID - {BASE_VERTEX}) * {target_count} + {LOOP_INDEX}) * {column_count};{additions}
    }}"
        ));
    }
}

impl Skinning {
    fn write_prologue(&self, columns: &[Column], instance_layout: &InstanceLayout, writer: &mut StageWriter) {
        let first_row = instance_layout.find_row(&AttributeKey::Joints, 0);
        let max_joint_index = self.joint_count - 1;
        writer.use_library(Library::Skinning);
        writer.push_prologue(format!("mat3x4 {SKIN_MATRIX} = mat3x4(0.0);"));
        writer.push_prologue(format!("float {TOTAL_WEIGHT} = 0.0;"));
        for InfluenceSet { joint_indices, weights } in &self.influence_sets {
            for component in "xyzw".chars().take(joint_indices.component_count.min(weights.component_count)) {
                let joint_index =
                    format!("clamp(int({}.{component}), 0, {max_joint_index})", joint_indices.format_variable());
                let row = format!("{first_row} + {AFFINE_ROW_COUNT} * {joint_index}");
                let weight = format!("{}.{component}", weights.format_variable());
                writer.push_prologue(format!("{ACCUMULATE_JOINT}({SKIN_MATRIX}, {TOTAL_WEIGHT}, {row}, {weight});"));
            }
        }
        writer.push_prologue(format!("{SKIN_MATRIX} = {NORMALIZE_SKIN}({SKIN_MATRIX}, {TOTAL_WEIGHT});"));
        for column in columns {
            let function = match column.skin_transform {
                SkinTransform::None => continue,
                SkinTransform::Point => SKIN_POINT,
                SkinTransform::Normal => SKIN_NORMAL,
                SkinTransform::Direction => SKIN_DIRECTION,
            };
            let variable = column.format_variable();
            writer.push_prologue(format!("{variable}.xyz = {function}({SKIN_MATRIX}, {variable});"));
        }
    }
}
