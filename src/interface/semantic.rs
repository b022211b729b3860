//! Semantics: the names that connect Cg stages to each other and to the fixed-function pipeline.

use std::fmt;

use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Span, suggest_name};

/// A semantic, with aliases, letter case and a missing index resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Semantic {
    /// The name without its index.
    pub usage: Usage,
    /// The index after the name.
    pub index: u32,
}

/// The name of a [`Semantic`], without its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is named after its Cg semantic")]
#[non_exhaustive]
pub enum Usage {
    Position,
    Normal,
    Color,
    BackColor,
    TexCoord,
    Tangent,
    Binormal,
    BlendWeight,
    BlendIndices,
    Fog,
    PointSize,
    Attribute,
    VertexId,
    InstanceId,
    PrimitiveId,
    Layer,
    Clip,
    WindowPosition,
    Face,
    Depth,
}

/// How a varying is interpolated across a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// With perspective correction.
    #[default]
    Smooth,
    /// Constant, from the provoking vertex.
    Flat,
    /// With perspective correction, at a point that the primitive covers.
    Centroid,
    /// Linearly in screen space.
    NoPerspective,
}

// The stage interfaces, as bits of a mask.
const VERTEX_IN: u8 = 1;
const VERTEX_OUT: u8 = 2;
const GEOMETRY_IN: u8 = 4;
const GEOMETRY_OUT: u8 = 8;
const FRAGMENT_IN: u8 = 16;
const FRAGMENT_OUT: u8 = 32;
const PRE_RASTER: u8 = VERTEX_OUT | GEOMETRY_IN | GEOMETRY_OUT;
const ALL_VARYINGS: u8 = VERTEX_IN | PRE_RASTER | FRAGMENT_IN;

struct UsageInfo {
    usage: Usage,
    /// The canonical name, then its aliases.
    spellings: &'static [&'static str],
    index_count: u32,
    /// The stage interfaces in which it is valid.
    interface_mask: u8,
}

impl UsageInfo {
    const fn new(usage: Usage, spellings: &'static [&'static str], index_count: u32, interface_mask: u8) -> Self {
        Self { usage, spellings, index_count, interface_mask }
    }
}

/// One entry for each [`Usage`], in the order of declaration.
const USAGES: [UsageInfo; 20] = [
    UsageInfo::new(Usage::Position, &["POSITION", "HPOS"], 1, VERTEX_IN | PRE_RASTER),
    UsageInfo::new(Usage::Normal, &["NORMAL"], 1, VERTEX_IN),
    UsageInfo::new(Usage::Color, &["COLOR", "COL", "DIFFUSE"], 8, ALL_VARYINGS | FRAGMENT_OUT),
    UsageInfo::new(Usage::BackColor, &["BCOL"], 2, PRE_RASTER),
    UsageInfo::new(Usage::TexCoord, &["TEXCOORD", "TEX"], 32, ALL_VARYINGS),
    UsageInfo::new(Usage::Tangent, &["TANGENT"], 1, VERTEX_IN),
    UsageInfo::new(Usage::Binormal, &["BINORMAL"], 1, VERTEX_IN),
    UsageInfo::new(Usage::BlendWeight, &["BLENDWEIGHT"], 1, VERTEX_IN),
    UsageInfo::new(Usage::BlendIndices, &["BLENDINDICES"], 1, VERTEX_IN),
    UsageInfo::new(Usage::Fog, &["FOG", "FOGC", "FOGP", "FOGCOORD", "TESSFACTOR"], 1, ALL_VARYINGS),
    UsageInfo::new(Usage::PointSize, &["PSIZE", "PSIZ"], 1, VERTEX_IN | PRE_RASTER),
    UsageInfo::new(Usage::Attribute, &["ATTR"], 32, ALL_VARYINGS),
    UsageInfo::new(Usage::VertexId, &["VERTEXID"], 1, VERTEX_IN | GEOMETRY_IN),
    UsageInfo::new(Usage::InstanceId, &["INSTANCEID"], 1, VERTEX_IN | GEOMETRY_IN),
    UsageInfo::new(Usage::PrimitiveId, &["PRIMITIVEID"], 1, GEOMETRY_IN | GEOMETRY_OUT | FRAGMENT_IN),
    UsageInfo::new(Usage::Layer, &["LAYER"], 1, GEOMETRY_OUT),
    UsageInfo::new(Usage::Clip, &["CLP"], 8, PRE_RASTER),
    UsageInfo::new(Usage::WindowPosition, &["WPOS"], 1, FRAGMENT_IN),
    UsageInfo::new(Usage::Face, &["FACE", "VFACE"], 1, FRAGMENT_IN),
    UsageInfo::new(Usage::Depth, &["DEPTH", "DEPR"], 1, FRAGMENT_OUT),
];

/// Semantics of other languages, each with its Cg equivalent.
const FOREIGN_SEMANTICS: [(&str, &str); 5] =
    [("SV_POSITION", "POSITION"), ("SV_TARGET", "COLOR"), ("SV_DEPTH", "DEPTH"), ("VPOS", "WPOS"), ("UV", "TEXCOORD")];

const INTERPOLATION_SUFFIXES: [(&str, Interpolation); 3] = [
    ("FLAT", Interpolation::Flat),
    ("CENTROID", Interpolation::Centroid),
    ("NOPERSPECTIVE", Interpolation::NoPerspective),
];

impl Semantic {
    /// Parses the semantic `text` of a varying, such as `TEXCOORD1`, and its interpolation `suffix`.
    pub(crate) fn resolve(
        text: &str,
        suffix: Option<&str>,
        span: Span,
    ) -> Result<(Self, Interpolation), Box<Diagnostic>> {
        let name = text.trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = &text[name.len()..];
        let index = if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u32::MAX) };
        let matches_name = |spelling: &&str| spelling.eq_ignore_ascii_case(name);
        let semantic = match USAGES.iter().find(|info| info.spellings.iter().any(matches_name)) {
            Some(info) => Self { usage: info.usage, index },
            None if matches_name(&"SPECULAR") => Self { usage: Usage::Color, index: 1 },
            None => {
                let suggestion = match FOREIGN_SEMANTICS.iter().find(|(foreign_name, _)| matches_name(foreign_name)) {
                    Some(&(_, cg_name)) => Some(cg_name),
                    None => suggest_name(name, USAGES.iter().flat_map(|info| info.spellings.iter().copied())),
                };
                let error = Diagnostic::error(format!("`{text}` is not a semantic")).at(span);
                return Err(Box::new(error.suggestion(suggestion.map(|name| format!("{name}{digits}")))));
            }
        };
        let Some(suffix) = suffix else { return Ok((semantic, Interpolation::Smooth)) };
        match INTERPOLATION_SUFFIXES.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(suffix)) {
            Some(&(_, interpolation)) => Ok((semantic, interpolation)),
            None => {
                let error = Diagnostic::error(format!("`{suffix}` is not an interpolation mode")).at(span);
                Err(Box::new(error.help("use `FLAT`, `CENTROID` or `NOPERSPECTIVE`")))
            }
        }
    }

    /// The semantic whose index is higher by `slot_count`.
    pub(crate) fn with_offset(self, slot_count: u32) -> Self {
        Self { index: self.index.saturating_add(slot_count), ..self }
    }

    /// The error message if this is not valid as an input of `stage`, or as an output if `is_output`.
    pub(crate) fn find_usage_error(self, stage: Stage, is_output: bool) -> Option<String> {
        let UsageInfo { spellings, index_count, interface_mask, .. } = USAGES[self.usage as usize];
        let interface = match (stage, is_output) {
            (Stage::Vertex, false) => VERTEX_IN,
            (Stage::Vertex, true) => VERTEX_OUT,
            (Stage::Geometry, false) => GEOMETRY_IN,
            (Stage::Geometry, true) => GEOMETRY_OUT,
            (Stage::Fragment, false) => FRAGMENT_IN,
            (Stage::Fragment, true) => FRAGMENT_OUT,
            (Stage::TessControl | Stage::TessEvaluation | Stage::Compute, _) => 0,
        };
        if interface_mask & interface == 0 {
            let direction = if is_output { "output" } else { "input" };
            return Some(format!("`{self}` cannot be an {direction} of a {stage} shader"));
        }
        let last_semantic = Self { index: index_count - 1, ..self };
        (self.index >= index_count)
            .then(|| format!("there is no `{}{}`: the last is `{last_semantic}`", spellings[0], self.index))
    }
}

impl fmt::Display for Semantic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let UsageInfo { spellings, index_count, .. } = USAGES[self.usage as usize];
        if index_count > 1 { write!(f, "{}{}", spellings[0], self.index) } else { f.write_str(spellings[0]) }
    }
}
