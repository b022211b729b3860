//! A background: one full-screen card, behind everything, whose colour is a function of each pixel's view direction.

use crate::asset::{Mesh, column_name};
use crate::interface::{ElementType, NumericType, ScalarType, Stage};
use crate::math::Bounds;
use crate::scene::{Geom, NodeId, NodeMut, Shadows};
use crate::shader::{
    Binding, Library, LibrarySet, Parameter, Shader, Space, StateValue, Template, VertexInput, VertexSource,
};
use crate::state::{Bin, Compare, GetState, RenderMode, SetState, State};

const VERTEX_SOURCE: &str = include_str!("../../../shaders/background_vertex.glsl");
const ENTRY_SOURCE: &str = include_str!("../../../shaders/background.glsl");

/// The sort value of a background within its bin.
const BACKGROUND_SORT: i32 = i32::MIN;

impl Geom {
    /// Whether this is the card of a background, which is not drawn at its node.
    pub(in crate::scene) fn is_background(&self) -> bool {
        self.state.get_bin() == Some((Bin::Background, BACKGROUND_SORT))
    }
}

/// Attaches a background with `shader` to `parent`. `state` holds the shader's inputs.
pub(super) fn attach_background(parent: &mut NodeMut<'_>, shader: &Shader, mut state: State) -> NodeId {
    (state.with_priority(i32::MAX))
        .set_shader(shader)
        .set_bin(Bin::Background, BACKGROUND_SORT)
        .set_depth_test(Compare::None)
        .set_two_sided(true)
        .set_render_mode(RenderMode::Filled, 1.0);
    let mut node = parent.attach(Geom { mesh: Mesh::card(2.0, 2.0), state });
    node.set_bounds(Bounds::EVERYWHERE).hide_from(Shadows::MASK).id()
}

/// Creates the shader of a background. `source` defines `vec3 sample_background(vec3 direction)`, for a unit direction
/// in the node's space, may call `libraries`, and reads the shader `inputs`. The result is linear radiance unless
/// `outputs_srgb` is set.
pub(super) fn create_background_shader(
    name: &str,
    mut libraries: LibrarySet,
    source: &str,
    inputs: &[(&str, ElementType)],
    outputs_srgb: bool,
) -> Shader {
    libraries.insert(Library::Color);
    let fragment =
        format!("#define BACKGROUND_SRGB {}\n\n{libraries}\n{source}\n{ENTRY_SOURCE}", u8::from(outputs_srgb));
    let declare_transform = |name, dimension, from, to| {
        Parameter::new(Stage::Vertex, name, Parameter::matrix_type(dimension), Binding::transform(from, to))
    };
    let bool_type = ElementType::Numeric(NumericType::vector(ScalarType::Bool, 1));
    let color_scale = Binding::Attribute(StateValue::ColorScale);
    let mut parameters = vec![
        declare_transform("clip_to_view", 4, Space::CLIP, Space::VIEW),
        declare_transform("view_to_model", 3, Space::VIEW, Space::Model),
        Parameter::new(Stage::Fragment, "color_scale", Parameter::vector_type(4), color_scale),
        Parameter::new(Stage::Fragment, "linear_target", bool_type, Binding::LinearTarget),
    ];
    parameters.extend(
        inputs
            .iter()
            .map(|&(name, element)| Parameter::new(Stage::Fragment, name, element, Binding::Input(name.into()))),
    );
    Shader::from_template(Template {
        parameters,
        inputs: vec![VertexInput::new_float("corner", 3, VertexSource::Column(column_name::VERTEX.into()))],
        varying_count: 1,
        outputs_srgb,
        ..Template::new(name, [(Stage::Vertex, VERTEX_SOURCE.into()), (Stage::Fragment, fragment)].into())
    })
}
