//! Reads materials and texture stages.

use smol_str::SmolStr;

use crate::asset::Material;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::load::error::BamError;
use crate::math::Row;
use crate::state::{Combine, CombineMode, CombineOperand, CombineSource, StageMode, TextureStage};

/// A `Material`.
pub struct MaterialObject {
    pub name: SmolStr,
    pub material: Material,
    pub has_two_sided_lighting: bool,
}

bitflags::bitflags! {
    /// The properties of a material that were set.
    #[derive(Clone, Copy)]
    struct MaterialFlags: u32 {
        const AMBIENT = 0x1;
        const DIFFUSE = 0x2;
        const SPECULAR = 0x4;
        const EMISSION = 0x8;
        const LOCAL = 0x10;
        const TWO_SIDED = 0x20;
        const ROUGHNESS = 0x80;
        const METALLIC = 0x100;
        const REFRACTIVE_INDEX = 0x400;
    }
}

type ColorSetter = fn(Material, Row) -> Material;

impl Field for MaterialObject {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        /// Stands for the infinite exponent of a roughness of 0.
        const MAX_SHININESS: f32 = 1e6;
        let name = reader.read()?;
        let mut flags = MaterialFlags::from_bits_truncate(reader.read_since(39, 0)?);
        let is_physical = flags.contains(MaterialFlags::METALLIC);
        let (base_color, metallic): (Row, f32) = if is_physical { reader.read()? } else { Default::default() };
        let classic_colors: [Row; 3] = if is_physical { Default::default() } else { reader.read()? };
        let (emission, roughness_or_shininess): (Row, f32) = reader.read()?;
        let refractive_index = reader.read_since(39, 1.0)?;
        if reader.version < 39 {
            flags = MaterialFlags::from_bits_truncate(reader.read()?);
        }
        let (roughness, shininess) = match roughness_or_shininess {
            roughness if flags.contains(MaterialFlags::ROUGHNESS) => (roughness, 2.0 / roughness.powi(4) - 2.0),
            shininess => ((2.0 / (shininess + 2.0)).powf(0.25), shininess),
        };

        let mut material = if is_physical {
            Material::metallic_roughness(base_color, metallic, roughness)
        } else {
            let setters: [(_, ColorSetter); 3] = [
                (MaterialFlags::AMBIENT, Material::with_ambient),
                (MaterialFlags::DIFFUSE, Material::with_diffuse),
                (MaterialFlags::SPECULAR, Material::with_specular),
            ];
            let set_colors = setters.into_iter().zip(classic_colors).filter(|((flag, _), _)| flags.contains(*flag));
            let material = Material::new().with_shininess(shininess.min(MAX_SHININESS));
            set_colors.fold(material, |material, ((_, set_color), color)| set_color(material, color))
        };
        if flags.contains(MaterialFlags::EMISSION) {
            material = material.with_emission(emission);
        }
        if flags.contains(MaterialFlags::REFRACTIVE_INDEX) {
            material = material.with_ior(refractive_index);
        }
        let material = material.with_local(flags.contains(MaterialFlags::LOCAL));
        Ok(Self { name, material, has_two_sided_lighting: flags.contains(MaterialFlags::TWO_SIDED) })
    }
}

/// A `TextureStage`.
pub struct StageObject {
    /// The stage, without the name of its texture coordinates.
    pub stage: TextureStage,
    pub texcoord_name_id: ObjectId,
    /// Whether it is Panda3D's one default stage. Others may have the same name.
    pub is_default: bool,
    /// Whether the texture is also an occlusion map.
    pub has_occlusion: bool,
}

impl Field for StageObject {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        const OCCLUSION_METALLIC_ROUGHNESS: u8 = 18;
        let mut stage = TextureStage::DEFAULT;
        if reader.read()? {
            return Ok(Self { stage, texcoord_name_id: ObjectId::default(), is_default: true, has_occlusion: false });
        }
        stage.name = reader.read()?;
        stage.sort = reader.read()?;
        let _priority: i32 = reader.read()?;
        let (texcoord_name_id, mode_code): (ObjectId, u8) = reader.read()?;
        stage.color = reader.read::<Row>()?.into();
        stage.scale = reader.read()?;
        stage.saved_result = reader.read()?;
        let _view_offset = reader.read_since(26, 0_i32)?;
        let (rgb, alpha) = reader.read()?;
        stage.mode = match mode_code {
            0 => StageMode::Modulate,
            1 => StageMode::Decal,
            2 => StageMode::Blend,
            3 => StageMode::Replace,
            4 => StageMode::Add,
            5 => StageMode::Combine { rgb, alpha },
            6 => StageMode::BlendColorScale,
            7 => StageMode::ModulateGlow,
            8 => StageMode::ModulateGloss,
            9 => StageMode::Normal,
            10 => StageMode::NormalHeight,
            11 => StageMode::Glow,
            12 => StageMode::Gloss,
            13 => StageMode::Height,
            14 | OCCLUSION_METALLIC_ROUGHNESS => StageMode::MetallicRoughness,
            15 => StageMode::NormalGloss,
            16 => StageMode::Emission,
            17 => StageMode::Occlusion,
            _ => return Err(BamError::invalid_value("texture stage mode", mode_code)),
        };
        Ok(Self {
            stage,
            texcoord_name_id,
            is_default: false,
            has_occlusion: mode_code == OCCLUSION_METALLIC_ROUGHNESS,
        })
    }
}

/// The first value of each of these enumerations is "undefined". An undefined combiner modulates.
impl Field for Combine {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        use CombineMode::{Add, AddSigned, Dot3Rgb, Dot3Rgba, Interpolate, Modulate, Replace, Subtract};
        use CombineOperand::{OneMinusSrcAlpha, OneMinusSrcColor, SrcAlpha, SrcColor};
        use CombineSource::{Constant, ConstantColorScale, LastSavedResult, Previous, PrimaryColor, Texture};
        let modes = [Modulate, Replace, Modulate, Add, AddSigned, Interpolate, Subtract, Dot3Rgb, Dot3Rgba];
        let operands = [SrcColor, SrcColor, OneMinusSrcColor, SrcAlpha, OneMinusSrcAlpha];
        let mode = reader.read_enum("combine mode", &modes)?;
        let _argument_count: u8 = reader.read()?;
        let mut arguments = [(Previous, SrcColor), (Texture, SrcColor), (Constant, SrcAlpha)];
        for (source, operand) in &mut arguments {
            let sources = [*source, Texture, Constant, PrimaryColor, Previous, ConstantColorScale, LastSavedResult];
            *source = reader.read_enum("combine source", &sources)?;
            *operand = reader.read_enum("combine operand", &operands)?;
        }
        Ok(Self { mode, arguments })
    }
}
