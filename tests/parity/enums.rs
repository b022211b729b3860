//! Parses Panda3D's names of render state enum variants, which differ from ours only in letter case.

use std::fmt::Debug;

use ailurus::prelude::*;
use ailurus::shader::LightKind;
use ailurus::state::{BlendFactor, BlendMode, CombineMode, CombineOperand, CombineSource, FogMode, StencilOperation};

pub trait NamedEnum: Copy + Debug + 'static {
    const ALL: &[Self];
}

/// Returns the variant whose name in snake case is `name`.
#[track_caller]
pub fn parse_variant<T: NamedEnum>(name: &str) -> T {
    let matching_variant =
        T::ALL.iter().find(|variant| format!("{variant:?}").eq_ignore_ascii_case(&name.replace('_', "")));
    *matching_variant.unwrap_or_else(|| panic!("`{name}` is not one of {:?}", T::ALL))
}

macro_rules! impl_named_enum {
    ($($kind:ident: $($variant:ident)*;)*) => {$(
        impl NamedEnum for $kind {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }
    )*};
}

impl_named_enum! {
    Billboard: Axis PointEye PointWorld;
    BinType: Unsorted StateSorted BackToFront FrontToBack Fixed;
    BlendFactor: Zero One IncomingColor OneMinusIncomingColor FbufferColor OneMinusFbufferColor IncomingAlpha
        OneMinusIncomingAlpha FbufferAlpha OneMinusFbufferAlpha ConstantColor OneMinusConstantColor ConstantAlpha
        OneMinusConstantAlpha IncomingColorSaturate;
    BlendMode: Add Subtract InvSubtract Min Max;
    CombineMode: Replace Modulate Add AddSigned Subtract Interpolate Dot3Rgb Dot3Rgba;
    CombineOperand: SrcColor OneMinusSrcColor SrcAlpha OneMinusSrcAlpha;
    CombineSource: Texture Constant PrimaryColor Previous ConstantColorScale LastSavedResult;
    Compare: None Never Less Equal LessEqual Greater NotEqual GreaterEqual Always;
    CullFace: None Clockwise CounterClockwise;
    Filter: Nearest Linear;
    Format: Rgba8 R8U R32I Rgba32F;
    FogMode: Linear Exponential ExponentialSquared;
    LightKind: Ambient Directional Point Spot;
    Primitive: Points Lines Triangles;
    RenderMode: Filled Wireframe Point;
    StageMode: Modulate Decal Blend BlendColorScale Replace Add Gloss Glow ModulateGloss ModulateGlow Normal Height NormalHeight
        NormalGloss Emission;
    StencilOperation: Keep Zero Replace Increment Decrement Invert IncrementSaturate DecrementSaturate;
    TexGen: Off WorldPosition EyePosition WorldNormal EyeNormal WorldCubeMap EyeCubeMap EyeSphereMap PointSprite Constant;
    Transparency: None Alpha PremultipliedAlpha Binary;
    Wrap: Repeat Clamp Mirror BorderColor;
}
