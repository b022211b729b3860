//! Compiles one pass of a toy: declares its predefined uniforms, and generates the `main` that calls `mainImage`.

use std::sync::Arc;

use super::channel::Channel;
use super::code::Code;
use super::cube;
use super::options::{Mode, Profile, Tab};
use super::sources::ToySources;
use super::uniforms::PREDEFINED_UNIFORMS;
use super::variables::is_variable_uniform;
use crate::asset::TextureKind;
use crate::diagnostic::{Diagnostic, DrawError, Error, Report, Result, Sources};
use crate::effects::context::ShaderValidator;
use crate::glsl::{Dialect, Source, Stage, TranslationUnit};
use crate::interface::SamplerType;
use crate::load::Loader;
use crate::shader::Shader;

const VERTEX_SOURCE: &str = include_str!("../../../shaders/effects/toy.vert");
const MAIN_IMAGE_SIGNATURE: &str = "void mainImage(out vec4, in vec2)";
const MAIN_CUBEMAP_SIGNATURE: &str = "void mainCubemap(out vec4, in vec2, in vec3, in vec3)";
const UV_VARYING: &str = "fmUv_FancyMenu";

/// The source's macros apply to this text, as to that of [`generate_main`].
const CUBE_MAIN: &str = "#undef main
    void main() {
        vec4 toy_main_color = vec4(0.0, 0.0, 0.0, 1.0);
        mainCubemap(toy_main_color, vec2(gl_FragCoord), vec3(0.0), toy_get_ray_direction());
        gl_FragColor = toy_main_color;
    }";
const CUBE_PRELUDE: &str = "in vec3 toy_ray_direction;
    vec3 toy_get_ray_direction() { return normalize(toy_ray_direction); }\n";

impl Profile {
    /// Returns [`FancyMenu`](Self::FancyMenu) if one of `sources` names one of its `fm*` inputs outside a comment, and
    /// otherwise [`Shadertoy`](Self::Shadertoy).
    ///
    /// ```
    /// use ailurus::effects::toy::{Code, Profile};
    ///
    /// let code = Code::from_text("menu", "void mainImage(out vec4 c, vec2 p) { c = fmMouse; }");
    /// assert_eq!(Profile::detect([&code]), Profile::FancyMenu);
    /// ```
    pub fn detect<'a>(sources: impl IntoIterator<Item = &'a Code>) -> Self {
        let is_fancymenu_input = |name: &str| {
            let is_predefined = || PREDEFINED_UNIFORMS.iter().any(|uniform| uniform.name == name);
            name.starts_with("fm") && (name == UV_VARYING || is_variable_uniform(name) || is_predefined())
        };
        match sources.into_iter().any(|code| code.data().iter_identifiers().any(is_fancymenu_input)) {
            true => Self::FancyMenu,
            false => Self::Shadertoy,
        }
    }
}

/// A pass has no entry point for its [`Mode`].
#[derive(Debug, thiserror::Error)]
pub(super) enum EntryPointError {
    #[error("there is no source")]
    BlankSource,
    #[error("`{file}` has no `main`")]
    MissingMain { file: String },
    #[error("`{file}` has no `{MAIN_IMAGE_SIGNATURE}`")]
    MissingMainImage { file: String },
    #[error("`{file}` has no `{MAIN_IMAGE_SIGNATURE}` and no `main`")]
    MissingBoth { file: String },
    #[error("`{file}` has no `{MAIN_CUBEMAP_SIGNATURE}`")]
    MissingMainCubemap { file: String },
}

impl From<EntryPointError> for Error {
    fn from(error: EntryPointError) -> Self {
        Report::new(&Sources::default(), [&Diagnostic::error(error.to_string())]).into()
    }
}

/// A snapshot of the source and the channels of a pass. The pass restarts when it changes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PassDescriptor {
    source: Arc<Source>,
    common_source: Option<Arc<Source>>,
    mode: Mode,
    pub channels: [Channel; 4],
}

impl PassDescriptor {
    /// Returns `None` if `tab` has no source or a blank one.
    pub fn from_sources(sources: &ToySources, tab: Tab) -> Option<Self> {
        let tab_source = &sources.tabs[tab as usize];
        let source =
            tab_source.code.as_ref().map(|code| code.data()).filter(|source| !source.text.trim().is_empty())?;
        let common_source = sources.common.as_ref().map(|code| code.data());
        Some(Self { source, common_source, mode: sources.mode, channels: tab_source.channels.clone() })
    }

    /// Whether both descriptors compile to the same shader.
    pub fn has_same_shader(&self, other: &Self) -> bool {
        self.source == other.source
            && self.common_source == other.common_source
            && self.mode == other.mode
            && self.get_texture_kinds() == other.get_texture_kinds()
    }

    fn get_texture_kinds(&self) -> [TextureKind; 4] {
        self.channels.each_ref().map(Channel::get_texture_kind)
    }

    pub fn compile(
        &self,
        tab: Tab,
        profile: Profile,
        loader: &Loader,
        validate_shader: ShaderValidator<'_>,
    ) -> Result<Shader> {
        let (version, defines): (_, &[_]) = match profile {
            Profile::Shadertoy => {
                (300, &[("HW_PERFORMANCE", "1"), ("GL_ES", "1"), ("GL_FRAGMENT_PRECISION_HIGH", "1")])
            }
            Profile::FancyMenu => (330, &[("HW_PERFORMANCE", "1")]),
        };
        let is_cube_pass = tab == Tab::CubeA;
        let prelude = self.generate_prelude() + if is_cube_pass { CUBE_PRELUDE } else { "" };
        let direct_dialect = Dialect {
            defines,
            version: Some(version),
            prelude: &prelude,
            common_source: self.common_source.as_deref(),
            outputs_srgb: true,
            ..Dialect::default()
        };
        let mut fragment_source = Source::clone(&self.source).with_stage(Stage::Fragment);
        fragment_source.include_scope.search_directories = Some(loader.search_path());
        let unit = TranslationUnit::parse(&fragment_source, Stage::Fragment, &direct_dialect)?;
        let has_main_image = unit.defines_function("mainImage");
        let has_main = unit.defines_function("main");
        let epilogue = if is_cube_pass { CUBE_MAIN.into() } else { generate_main(tab, profile, has_main_image) };
        let wrapped_dialect = Dialect { epilogue: &epilogue, discards_main: true, ..direct_dialect };

        let vertex_source = if is_cube_pass { cube::VERTEX_SOURCE } else { VERTEX_SOURCE };
        let stages = [Source::new("(toy)", vertex_source).with_stage(Stage::Vertex), fragment_source];
        let mut compile_in = |dialect: &Dialect<'_>| -> Result<Shader> {
            let shader = Shader::from_glsl_dialect(&stages, dialect)?;
            validate_shader(&shader).map_err(|error| self.attribute_to_source(error))?;
            Ok(shader)
        };
        let file = self.source.name.clone();
        // Even if no function has that name, `mainImage` may be a macro that expands to a statement.
        match (self.mode, has_main_image, has_main) {
            _ if is_cube_pass && unit.defines_function("mainCubemap") => compile_in(&wrapped_dialect),
            _ if is_cube_pass => {
                compile_in(&wrapped_dialect).map_err(|_| EntryPointError::MissingMainCubemap { file }.into())
            }
            (Mode::Direct, _, false) => Err(EntryPointError::MissingMain { file }.into()),
            (Mode::Direct, _, true) => compile_in(&direct_dialect),
            (Mode::Shadertoy, true, _) | (Mode::Auto, true, false) => compile_in(&wrapped_dialect),
            (Mode::Shadertoy, false, _) => {
                compile_in(&wrapped_dialect).map_err(|_| EntryPointError::MissingMainImage { file }.into())
            }
            (Mode::Auto, true, true) => compile_in(&wrapped_dialect)
                .or_else(|main_image_error| compile_in(&direct_dialect).map_err(|_| main_image_error)),
            (Mode::Auto, false, true) => compile_in(&wrapped_dialect).or_else(|_| compile_in(&direct_dialect)),
            (Mode::Auto, false, false) => {
                compile_in(&wrapped_dialect).map_err(|_| EntryPointError::MissingBoth { file }.into())
            }
        }
    }

    /// Names only the user's source in a driver error. The shader's name also includes the built-in vertex stage.
    fn attribute_to_source(&self, mut error: Error) -> Error {
        if let Error::Draw(DrawError::Compilation { program, .. }) = &mut error {
            program.clone_from(&self.source.name);
        }
        error
    }

    /// The declarations that a source may use without declaring them.
    fn generate_prelude(&self) -> String {
        let uniforms =
            PREDEFINED_UNIFORMS.iter().map(|uniform| format!("uniform {} {};\n", uniform.glsl_type, uniform.name));
        let samplers = self.get_texture_kinds().into_iter().enumerate().map(|(index, kind)| {
            let sampler_type = SamplerType::from(kind).glsl_name();
            format!("uniform {sampler_type} iChannel{index};\n")
        });
        uniforms.chain(samplers).collect::<String>() + &format!("in vec2 {UV_VARYING};\n")
    }
}

/// The source's macros apply to this text and may have names such as `xy` or `a`, so it uses no swizzles.
fn generate_main(tab: Tab, profile: Profile, is_main_image_a_function: bool) -> String {
    let alpha_statement = match (tab, profile) {
        (Tab::Image, Profile::Shadertoy) => "toy_main_color[3] = fmOpacity;",
        (Tab::Image, Profile::FancyMenu) => "toy_main_color[3] *= fmOpacity;",
        _ => "",
    };
    // A source may define `mainImage` as a macro after the function, to wrap a second definition in the first.
    let undef_directive = if is_main_image_a_function { "#undef mainImage" } else { "" };
    format!(
        "#undef main
        {undef_directive}
        void main() {{
            vec4 toy_main_color = vec4(0.0);
            vec2 toy_main_coord = vec2(gl_FragCoord) - fmAreaOffset;
            mainImage(toy_main_color, toy_main_coord);
            {alpha_statement}
            gl_FragColor = toy_main_color;
        }}"
    )
}
