//! Parses and formats the names of texture lookups, which encode a result type, a sampler type and a level mode.

use crate::cg::types::{NumericType, Scalar, Shape};
use crate::interface::SamplerType;

/// How a lookup selects its mip level, or which unfiltered query it performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LevelMode {
    Automatic,
    /// The level is computed from explicit derivatives.
    Gradients,
    /// The level is the coordinates' `w`.
    Explicit,
    /// The level is biased by the coordinates' `w`.
    Biased,
    /// Fetches one texel by integer coordinates, with the level in `w`.
    Fetch,
    /// Queries the size of a level.
    Size,
}

/// One variant of texture lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TextureLookup {
    pub sampler: SamplerType,
    pub level: LevelMode,
    /// Whether the coordinates are divided by their last component.
    pub is_projective: bool,
    /// The index of the coordinate that is the depth reference of a shadow comparison.
    pub compare_component: Option<u8>,
    /// Whether the last argument is an offset in texels.
    pub has_offset: bool,
}

/// The part of a lookup's name that identifies the sampler type.
struct SamplerInfix {
    sampler: SamplerType,
    cg: &'static str,
    glsl: &'static str,
}

/// An infix precedes those that are prefixes of it.
const SAMPLER_INFIXES: [SamplerInfix; 7] = [
    SamplerInfix { sampler: SamplerType::D1Array, cg: "1DARRAY", glsl: "1DArray" },
    SamplerInfix { sampler: SamplerType::D2Array, cg: "2DARRAY", glsl: "2DArray" },
    SamplerInfix { sampler: SamplerType::Rect, cg: "RECT", glsl: "2DRect" },
    SamplerInfix { sampler: SamplerType::D1, cg: "1D", glsl: "1D" },
    SamplerInfix { sampler: SamplerType::D2, cg: "2D", glsl: "2D" },
    SamplerInfix { sampler: SamplerType::D3, cg: "3D", glsl: "3D" },
    SamplerInfix { sampler: SamplerType::Cube, cg: "CUBE", glsl: "Cube" },
];

/// The part of a lookup's name that identifies the level mode.
struct LevelSuffix {
    level: LevelMode,
    cg: &'static str,
    glsl: &'static [&'static str],
    is_projective: bool,
}

const LEVEL_SUFFIXES: [LevelSuffix; 6] = [
    LevelSuffix { level: LevelMode::Automatic, cg: "", glsl: &["", "Grad"], is_projective: false },
    LevelSuffix { level: LevelMode::Automatic, cg: "proj", glsl: &["Proj", "ProjGrad"], is_projective: true },
    LevelSuffix { level: LevelMode::Explicit, cg: "lod", glsl: &["Lod"], is_projective: false },
    LevelSuffix { level: LevelMode::Biased, cg: "bias", glsl: &[], is_projective: false },
    LevelSuffix { level: LevelMode::Fetch, cg: "fetch", glsl: &["Fetch"], is_projective: false },
    LevelSuffix { level: LevelMode::Size, cg: "size", glsl: &["Size"], is_projective: false },
];

/// The parsed name of a lookup.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LookupDescriptor {
    pub lookup: TextureLookup,
    pub result_type: NumericType,
    /// Whether the level is a separate argument, as in GLSL.
    pub has_level_argument: bool,
}

impl TextureLookup {
    /// Parses a name such as `f3tex2Dproj` or `shadow2D`. `argument_sampler` is the type of the first argument.
    pub fn parse_name(name: &str, argument_sampler: Option<SamplerType>) -> Option<LookupDescriptor> {
        let mut result = NumericType::new(Scalar::Float, Shape::Vector(4));
        let mut remainder = name;
        if let [base @ (b'f' | b'h' | b'x'), size @ b'1'..=b'4', ..] = *name.as_bytes() {
            let scalar =
                [Scalar::Float, Scalar::Half, Scalar::Fixed][usize::from(base > b'f') + usize::from(base > b'h')];
            result = NumericType::new(scalar, Shape::from_length(size - b'0'));
            remainder = &name[2..];
        }
        let glsl_remainder = ["texture", "texel", "shadow"].iter().find_map(|prefix| remainder.strip_prefix(prefix));
        let remainder =
            glsl_remainder.map(|remainder| remainder.trim_end_matches("Offset")).or(remainder.strip_prefix("tex"))?;
        let is_glsl = glsl_remainder.is_some();
        let explicit_sampler = SAMPLER_INFIXES.iter().find_map(|infix| {
            Some((infix.sampler, remainder.strip_prefix(if is_glsl { infix.glsl } else { infix.cg })?))
        });
        let (sampler, suffix) =
            explicit_sampler.or(glsl_remainder.map(|_| (argument_sampler.unwrap_or(SamplerType::D2), remainder)))?;
        let (is_comparison, suffix) =
            suffix.strip_prefix("cmp").map_or((name.starts_with("shadow"), suffix), |level| (true, level));
        let &LevelSuffix { level, is_projective, .. } = LEVEL_SUFFIXES
            .iter()
            .find(|entry| if is_glsl { entry.glsl.contains(&suffix) } else { entry.cg == suffix })?;
        // In other level modes, a lookup is a comparison whenever its call has an extra coordinate.
        let has_depth = is_comparison
            && matches!(level, LevelMode::Explicit | LevelMode::Biased)
            && sampler.count_coordinates() < 3;
        let lookup = Self {
            sampler,
            level,
            is_projective,
            compare_component: has_depth.then(|| sampler.count_coordinates()),
            has_offset: false,
        };
        if level == LevelMode::Size {
            result = NumericType::new(Scalar::Int, Shape::Vector(3));
        }
        Some(LookupDescriptor {
            lookup,
            result_type: result,
            has_level_argument: is_glsl && matches!(level, LevelMode::Explicit | LevelMode::Fetch),
        })
    }

    /// The name of the Cg function.
    pub fn format_name(self) -> String {
        let level = if self.level == LevelMode::Gradients { LevelMode::Automatic } else { self.level };
        let infix = SAMPLER_INFIXES.iter().find(|infix| infix.sampler == self.sampler).map_or("", |infix| infix.cg);
        let suffix = LEVEL_SUFFIXES
            .iter()
            .find(|suffix| suffix.level == level && suffix.is_projective == self.is_projective)
            .map_or("", |suffix| suffix.cg);
        let is_comparison =
            self.compare_component.is_some() && matches!(level, LevelMode::Explicit | LevelMode::Biased);
        ["tex", infix, if is_comparison { "cmp" } else { "" }, suffix].concat()
    }
}

impl SamplerType {
    /// The number of texture coordinates, including the array layer.
    pub(crate) fn count_coordinates(self) -> u8 {
        match self {
            Self::D1 => 1,
            Self::D2 | Self::Rect | Self::D1Array => 2,
            Self::D3 | Self::Cube | Self::D2Array => 3,
        }
    }

    /// The number of components of an offset or a derivative.
    pub(crate) fn count_axes(self) -> u8 {
        self.count_coordinates() - u8::from(matches!(self, Self::D1Array | Self::D2Array))
    }
}

pub(super) fn iter_lookup_names() -> impl Iterator<Item = String> {
    SAMPLER_INFIXES.iter().flat_map(|infix| LEVEL_SUFFIXES.iter().map(|suffix| ["tex", infix.cg, suffix.cg].concat()))
}
