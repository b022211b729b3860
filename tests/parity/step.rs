//! The format of a case.

use std::collections::BTreeMap;

use serde::Deserialize;

pub type Rgba = [f32; 4];
pub type Xyz = [f32; 3];

#[derive(Deserialize)]
pub struct Case {
    pub size: [u32; 2],
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
pub struct MeshFile {
    pub primitive: String,
    pub patch_size: Option<u8>,
    pub columns: BTreeMap<String, Vec<Vec<f32>>>,
    pub indices: Vec<u32>,
}

/// The fields that are common to many ops, and the op with its own fields.
#[derive(Deserialize)]
pub struct Step {
    pub node: Option<String>,
    pub other: Option<String>,
    pub parent: Option<String>,
    pub stage: Option<String>,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub mode: String,
    #[serde(default)]
    pub priority: i32,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Deserialize)]
pub struct TransformFields {
    pub pos: Option<Xyz>,
    pub hpr: Option<Xyz>,
    pub scale: Option<Xyz>,
}

#[derive(Deserialize)]
pub struct CombineRule {
    pub mode: String,
    pub args: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub struct StageFields {
    #[serde(default)]
    pub sort: i32,
    pub texcoord: Option<String>,
    pub color: Option<Rgba>,
    pub combine_rgb: Option<CombineRule>,
    pub combine_alpha: Option<CombineRule>,
    pub rgb_scale: Option<u8>,
    #[serde(default)]
    pub saved_result: bool,
}

#[derive(Deserialize)]
pub struct MaterialFields {
    pub ambient: Option<Rgba>,
    pub diffuse: Option<Rgba>,
    pub emission: Option<Rgba>,
    pub specular: Option<Rgba>,
    pub shininess: Option<f32>,
    pub local: Option<bool>,
}

#[derive(Deserialize)]
pub struct StencilFaceFields {
    pub mode: String,
    pub operations: [String; 3],
}

#[derive(Deserialize)]
pub struct StencilFields {
    pub operations: Option<[String; 3]>,
    #[serde(default)]
    pub reference: u8,
    pub read_mask: Option<u8>,
    pub write_mask: Option<u8>,
    pub back: Option<StencilFaceFields>,
    pub clear: Option<u8>,
}

#[derive(Deserialize)]
pub struct LightFields {
    pub color: Option<Rgba>,
    pub specular_color: Option<Rgba>,
    pub attenuation: Option<Xyz>,
    pub exponent: Option<f32>,
    pub shadow_size: Option<[u32; 2]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputValue {
    Float(f32),
    Vector(Vec<f32>),
    Matrix(Vec<Vec<f32>>),
    Floats(Vec<f32>),
    Vectors(Vec<Vec<f32>>),
    Matrices(Vec<[Rgba; 4]>),
    Texture(String),
    Buffer(String),
    Node(String),
}

#[rustfmt::skip]
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    Frame,
    SetTime { value: f32 },
    SetBackgroundColor { value: Rgba },
    MakeBuffer { size: [u32; 2], color: Option<Rgba>, depth: Option<String>, aux: Option<String> },
    LoadTexture { files: Vec<String>, kind: Option<String> },
    SetSampler { filter: Option<String>, wrap: Option<String>, color: Option<Rgba> },
    MakeTexture { size: [u32; 2], format: String, values: Option<Vec<f64>> },
    MakeShaderBuffer { format: Option<String>, values: Vec<f64> },
    MakeComputeNode { value: [u32; 3] },
    MakeStage(StageFields),
    MakeRoot,
    AttachNewNode { mesh: Option<String>, #[serde(flatten)] transform_fields: TransformFields },
    MakeCamera,
    MakeLight { kind: String },
    ConfigureLight(LightFields),
    MakePlane { value: Rgba },
    ReparentTo,
    WrtReparentTo,
    InstanceTo,
    CopyTo,
    DetachNode,
    RemoveNode,
    Hide { mask: Option<u32> },
    Show { mask: Option<u32> },
    SetPos { value: Xyz },
    SetHpr { value: Xyz },
    SetScale { value: Xyz },
    SetQuat { value: [f32; 4] },
    LookAt { value: Xyz },
    SetBillboard,
    SetLens { near: f32, far: f32, fov: Option<[f32; 2]>, film_size: Option<[f32; 2]> },
    SetCameraMask { mask: u32 },
    SetInitialState,
    SetColor { value: Rgba },
    SetColorScale { value: Rgba },
    SetTexture,
    SetTexTransform(TransformFields),
    SetTexGen { value: Option<Xyz> },
    SetMaterial(MaterialFields),
    SetLight,
    SetClipPlane,
    SetFog { color: Vec<f32>, density: Option<f32>, range: Option<[f32; 2]> },
    SetLightRamp { #[serde(default)] value: Vec<f32> },
    SetTransparency,
    SetAlphaTest { value: f32 },
    SetColorBlend { source: String, dest: String, color: Option<Rgba> },
    SetDepthTest,
    SetDepthWrite { value: bool },
    SetDepthOffset { value: i32 },
    SetCullFace,
    SetCullFaceReverse,
    SetStencil(StencilFields),
    SetScissor { value: [f32; 4] },
    SetScissorPoints { points: Vec<Xyz> },
    SetInstanceCount { value: u32 },
    AddBin { sort: i32 },
    SetBin { #[serde(default)] sort: i32 },
    SetRenderMode { value: Option<f32> },
    SetShader { file: String },
    SetGlslShader { files: Vec<String> },
    SetShaderAuto,
    SetShaderInput { value: InputValue },
    SetOff { attrib: String },
    Clear { attrib: String },
    #[serde(untagged)]
    Node(NodeOp),
}

#[rustfmt::skip]
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum NodeOp {
    MakeSwitch { value: usize },
    SetVisibleChild { value: usize },
    MakeSequence { value: f32 },
    MakeLod { switches: Vec<[f32; 2]>, #[serde(default)] center: Xyz },
    SetLodScale { value: f32 },
    MakeUvScroll { value: [f32; 4] },
    MakeOccluder { vertices: Vec<Xyz>, #[serde(default)] double_sided: bool, #[serde(default)] min_coverage: f32 },
    SetOccluder,
    MakePortal { vertices: Vec<Xyz>, max_depth: Option<u32> },
    SetOpen { value: bool },
    SetCompass { properties: Vec<String> },
    ShowThrough { mask: Option<u32> },
    SetTag { value: String },
    SetTagState { value: String },
    ProjectTexture,
    SetTexProjector { source: Option<String> },
    SetTexMatrix { value: [Rgba; 4] },
    ShareLens,
    SetFilmOffset { value: [f32; 2] },
    SetHorizontalFov { value: f32 },
    MakeTextureCard,
    MakeReflection,
}
