//! Translates raster state to glium's draw parameters.

use glium::draw_parameters::{ClipControlDepth, DepthClamp, PolygonOffset};
use glium::{
    BackfaceCullingMode, Blend, BlendingFunction, Depth, DepthTest, DrawParameters, LinearBlendingFactor, PolygonMode,
    Rect,
};

use super::stencil::convert_stencil;
use crate::render::RasterState;
use crate::state::{BlendEquation, BlendFactor, BlendMode, ColorBlend, Compare, CullFace, RenderMode};

pub(super) fn create_draw_parameters(
    raster: &RasterState,
    viewport: Rect,
    clip_distance_mask: u32,
    is_depth_reversed: bool,
) -> DrawParameters<'static> {
    let has_offset = raster.constant_offset != 0.0;
    let convert_blend = |blend: ColorBlend| Blend {
        color: convert_blend_equation(blend.rgb),
        alpha: convert_blend_equation(blend.alpha),
        constant_value: blend.color().into(),
    };
    DrawParameters {
        depth: Depth {
            test: convert_depth_test(raster.depth_test),
            write: raster.depth_write,
            clamp: if raster.clamps_depth { DepthClamp::Clamp } else { DepthClamp::NoClamp },
            ..Depth::default()
        },
        polygon_offset: PolygonOffset {
            factor: raster.slope_offset,
            units: raster.constant_offset,
            point: has_offset,
            line: has_offset,
            fill: has_offset,
        },
        backface_culling: match raster.cull_face {
            CullFace::None => BackfaceCullingMode::CullingDisabled,
            CullFace::Clockwise => BackfaceCullingMode::CullClockwise,
            CullFace::CounterClockwise => BackfaceCullingMode::CullCounterClockwise,
        },
        polygon_mode: match raster.render_mode {
            RenderMode::Filled => PolygonMode::Fill,
            RenderMode::Wireframe => PolygonMode::Line,
            RenderMode::Point => PolygonMode::Point,
        },
        line_width: Some(raster.line_width),
        point_size: Some(raster.point_size),
        blend: raster.blend.map(convert_blend).unwrap_or_default(),
        color_mask: raster.color_mask.into(),
        clip_planes_bitmask: clip_distance_mask,
        viewport: Some(viewport),
        stencil: raster.stencil.as_ref().map(convert_stencil).unwrap_or_default(),
        scissor: raster.scissor.map(|scissor| {
            let [left, bottom, width, height] =
                scissor.to_pixels([viewport.left, viewport.bottom, viewport.width, viewport.height]);
            Rect { left, bottom, width, height }
        }),
        dithering: false,
        clip_control_depth: if is_depth_reversed {
            ClipControlDepth::ZeroToOne
        } else {
            ClipControlDepth::NegativeOneToOne
        },
        ..DrawParameters::default()
    }
}

fn convert_depth_test(test: Compare) -> DepthTest {
    match test {
        Compare::None | Compare::Always => DepthTest::Overwrite,
        Compare::Never => DepthTest::Ignore,
        Compare::Less => DepthTest::IfLess,
        Compare::Equal => DepthTest::IfEqual,
        Compare::LessEqual => DepthTest::IfLessOrEqual,
        Compare::Greater => DepthTest::IfMore,
        Compare::NotEqual => DepthTest::IfNotEqual,
        Compare::GreaterEqual => DepthTest::IfMoreOrEqual,
    }
}

fn convert_blend_equation(BlendEquation { mode, source, dest }: BlendEquation) -> BlendingFunction {
    let source = convert_blend_factor(source);
    let destination = convert_blend_factor(dest);
    match mode {
        BlendMode::Add => BlendingFunction::Addition { source, destination },
        BlendMode::Subtract => BlendingFunction::Subtraction { source, destination },
        BlendMode::InvSubtract => BlendingFunction::ReverseSubtraction { source, destination },
        BlendMode::Min => BlendingFunction::Min,
        BlendMode::Max => BlendingFunction::Max,
    }
}

fn convert_blend_factor(factor: BlendFactor) -> LinearBlendingFactor {
    use {BlendFactor as Engine, LinearBlendingFactor as Gl};
    match factor {
        Engine::Zero => Gl::Zero,
        Engine::One => Gl::One,
        Engine::IncomingColor => Gl::SourceColor,
        Engine::OneMinusIncomingColor => Gl::OneMinusSourceColor,
        Engine::FbufferColor => Gl::DestinationColor,
        Engine::OneMinusFbufferColor => Gl::OneMinusDestinationColor,
        Engine::IncomingAlpha => Gl::SourceAlpha,
        Engine::OneMinusIncomingAlpha => Gl::OneMinusSourceAlpha,
        Engine::FbufferAlpha => Gl::DestinationAlpha,
        Engine::OneMinusFbufferAlpha => Gl::OneMinusDestinationAlpha,
        Engine::ConstantColor => Gl::ConstantColor,
        Engine::OneMinusConstantColor => Gl::OneMinusConstantColor,
        Engine::ConstantAlpha => Gl::ConstantAlpha,
        Engine::OneMinusConstantAlpha => Gl::OneMinusConstantAlpha,
        Engine::IncomingColorSaturate => Gl::SourceAlphaSaturate,
    }
}
