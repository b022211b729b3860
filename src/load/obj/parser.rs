//! Parses the statements of an OBJ file into a [`Document`], in one pass.

use std::collections::HashMap;
use std::io::Read;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::document::{self, Corner, Document, Element, MaterialUse, NO_INDEX, Object, Submesh};
use super::statements::{Arguments, for_each_statement};
use super::warnings::Warnings;
use crate::asset::Primitive;
use crate::diagnostic::escape_malformed_utf8;
use crate::load::context::LoadContext;
use crate::load::error::{LoadResult, StatementError};
use crate::load::geometry::convert_to_z_up;
use crate::load::limits::{self, LimitError};

const DEFAULT_OBJECT_NAME: SmolStr = SmolStr::new_static("unnamed_object");
/// An estimate of what a geom, its mesh and its node take apart from vertices and indices.
const SUBMESH_OVERHEAD_BYTES: usize = 1024;
/// An estimate of what an entry of a name table takes apart from the name.
const NAME_OVERHEAD_BYTES: usize = 128;
const NO_COLOR: [f32; 4] = [f32::NAN; 4];

pub fn parse_document<'a>(
    context: &'a LoadContext<'a>,
    text: &mut dyn Read,
    warnings: &mut Warnings<'a>,
) -> LoadResult<Document> {
    let mut parser = Parser {
        context,
        warnings,
        document: Document::default(),
        line: 0,
        pending_object_name: Some(DEFAULT_OBJECT_NAME),
        material_index: None,
        smoothing_group: 0,
        has_elements: false,
        material_indices: HashMap::new(),
        submesh_indices: FxHashMap::default(),
        corners: Vec::new(),
    };
    for_each_statement(text, |line, keyword, arguments| {
        parser.line = line;
        parser.parse_statement(keyword, arguments)
    })?;
    if !parser.has_elements {
        parser.add_point_cloud()?;
    }
    let mut document = parser.document;
    document.stored_normal_count = document.normals.len();
    normalize_colors(&mut document.colors);
    Ok(document)
}

struct Parser<'a, 'w> {
    context: &'a LoadContext<'a>,
    warnings: &'w mut Warnings<'a>,
    document: Document,
    line: u32,
    /// The name of the object that the next element starts.
    pending_object_name: Option<SmolStr>,
    material_index: Option<usize>,
    smoothing_group: u32,
    /// Whether there was an element statement, valid or not.
    has_elements: bool,
    material_indices: HashMap<Box<[u8]>, usize>,
    /// The submeshes of the last object, by material index and vertex count of the primitive.
    submesh_indices: FxHashMap<(Option<usize>, usize), usize>,
    /// The corners of the current statement.
    corners: Vec<Corner>,
}

impl Parser<'_, '_> {
    fn parse_statement(&mut self, keyword: &[u8], mut arguments: Arguments) -> LoadResult<()> {
        match keyword {
            b"v" => self.parse_position(arguments)?,
            b"vt" => {
                let (values, _) = self.parse_numbers::<2>(arguments, 1).unwrap_or(([0.0; 2], 0));
                self.context.push_counted(&mut self.document.texcoords, values.map(|value| value as f32))?;
            }
            b"vn" => {
                let (values, _) = self.parse_numbers::<3>(arguments, 3).unwrap_or(([0.0; 3], 0));
                let normal = convert_to_z_up(values.map(|value| value as f32));
                self.context.push_counted(&mut self.document.normals, normal)?;
            }
            b"f" | b"fo" => self.parse_element(Primitive::Triangles, arguments)?,
            b"l" => self.parse_element(Primitive::Lines, arguments)?,
            b"p" => self.parse_element(Primitive::Points, arguments)?,
            b"o" | b"g" => {
                let name = escape_malformed_utf8(arguments.into_name());
                self.pending_object_name = Some(if name.is_empty() { DEFAULT_OBJECT_NAME } else { SmolStr::new(name) });
            }
            b"s" => {
                // Any word but `off`, such as `on`, is group 1.
                let token = arguments.next().filter(|token| !token.eq_ignore_ascii_case(b"off"));
                self.smoothing_group = token.map_or(0, |token| String::from_utf8_lossy(token).parse().unwrap_or(1));
            }
            b"usemtl" => self.select_material(arguments.into_name())?,
            b"mtllib" => arguments.into_library_paths().for_each(|path| self.add_library(path)),
            _ if keyword.iter().any(u8::is_ascii_uppercase) => {
                self.parse_statement(&keyword.to_ascii_lowercase(), arguments)?;
            }
            _ => self.warnings.report_keyword(self.line, keyword),
        }
        Ok(())
    }

    fn parse_numbers<const N: usize>(&mut self, arguments: Arguments, min_count: usize) -> Option<([f64; N], usize)> {
        arguments.parse_numbers(min_count).map_err(|error| self.warnings.report_statement(self.line, error)).ok()
    }

    /// Parses `x y z`, which a weight for curves, `r g b` or `r g b a` may follow.
    fn parse_position(&mut self, arguments: Arguments) -> LoadResult<()> {
        let ([x, y, z, r, g, b, a], count) = self.parse_numbers(arguments, 3).unwrap_or(([f64::NAN; 7], 0));
        let Document { positions, colors, .. } = &mut self.document;
        if count >= 6 {
            while colors.len() < positions.len() {
                self.context.push_counted(colors, NO_COLOR)?;
            }
            let alpha = if count == 7 { a } else { f64::NAN };
            self.context.push_counted(colors, [r, g, b, alpha].map(|value| value as f32))?;
        }
        self.context.push_counted(positions, convert_to_z_up([x, y, z]).into())
    }

    fn parse_element(&mut self, primitive: Primitive, arguments: Arguments) -> LoadResult<()> {
        self.has_elements = true;
        if let Err(error) = self.parse_corners(arguments) {
            self.warnings.report_statement(self.line, error);
            return Ok(());
        }
        // Some exporters write loose edges and vertices as faces.
        let primitive = match self.corners.len() {
            0 => {
                let error = StatementError::ValueCount { actual: 0, expected: primitive.vertex_count() };
                self.warnings.report_statement(self.line, error);
                return Ok(());
            }
            1 => Primitive::Points,
            2 if primitive == Primitive::Triangles => Primitive::Lines,
            vertex_count if primitive == Primitive::Triangles && vertex_count > limits::MAX_POLYGON_VERTICES => {
                return Err(LimitError::PolygonVertices { vertex_count }.into());
            }
            _ => primitive,
        };
        self.add_element(primitive)
    }

    /// Parses tokens of the forms `v`, `v/vt`, `v//vn` and `v/vt/vn` into `self.corners`.
    fn parse_corners(&mut self, arguments: Arguments) -> Result<(), StatementError> {
        let Document { positions, texcoords, normals, .. } = &self.document;
        self.corners.clear();
        for token in arguments {
            let [position, texcoord, normal] = parse_index_fields(token).unwrap_or([0; 3]);
            if position == 0 {
                return Err(StatementError::Index(token.into()));
            }
            self.corners.push(Corner {
                position: resolve_index(position, "vertex", positions.len())?,
                texcoord: resolve_index(texcoord, "texture coordinate", texcoords.len())?,
                normal: resolve_index(normal, "normal", normals.len())?,
            });
        }
        Ok(())
    }

    /// Adds `self.corners` as an element. The memory that it is certain to need in a mesh is reserved now, so that an
    /// oversized file is rejected without being read to its end.
    fn add_element(&mut self, primitive: Primitive) -> LoadResult<()> {
        let (object_index, submesh_index) = self.select_submesh(primitive)?;
        let (corner_count, first_corner) = (self.corners.len(), self.corners[0]);
        let is_flat = primitive == Primitive::Triangles && self.smoothing_group == 0 && first_corner.normal == NO_INDEX;
        let has_color = self.document.get_color(first_corner.position).is_some();
        let vertex_size = document::compute_vertex_bytes(first_corner.texcoord != NO_INDEX, has_color);
        let vertex_bytes = if is_flat { corner_count * vertex_size } else { 0 };
        let index_bytes = document::compute_index_count(primitive, corner_count) * size_of::<u32>();
        self.context.reserve_memory(1, vertex_bytes + index_bytes)?;

        let submesh = &mut self.document.objects[object_index].submeshes[submesh_index];
        submesh.reserved_vertex_bytes += vertex_bytes;
        self.context.grow_counted(&mut submesh.corners, corner_count)?;
        submesh.corners.extend_from_slice(&self.corners);
        let element =
            Element { corner_count: corner_count as u32, smoothing_group: self.smoothing_group, line: self.line };
        self.context.push_counted(&mut submesh.elements, element)
    }

    /// Returns the indices of the object and the submesh for the next element, and creates them if necessary.
    fn select_submesh(&mut self, primitive: Primitive) -> LoadResult<(usize, usize)> {
        let objects = &mut self.document.objects;
        if let Some(name) = self.pending_object_name.take()
            && objects.last().is_none_or(|object| object.name != name)
        {
            limits::check_node_count(objects.len() + 1)?;
            self.context.reserve_memory(1, name.len())?;
            self.context.push_counted(objects, Object { name, submeshes: Vec::new() })?;
            // Clearing would cost the table's capacity for every object.
            self.submesh_indices = FxHashMap::default();
        }
        let object_index = objects.len() - 1;
        let submeshes = &mut objects[object_index].submeshes;
        let material_index = self.material_index;
        let submesh_index =
            *self.submesh_indices.entry((material_index, primitive.vertex_count())).or_insert(submeshes.len());
        if submesh_index == submeshes.len() {
            self.context.reserve_memory(1, SUBMESH_OVERHEAD_BYTES)?;
            let (elements, corners) = Default::default();
            let submesh = Submesh { material_index, primitive, elements, corners, reserved_vertex_bytes: 0 };
            self.context.push_counted(submeshes, submesh)?;
        }
        Ok((object_index, submesh_index))
    }

    fn select_material(&mut self, name: &[u8]) -> LoadResult<()> {
        let material_uses = &mut self.document.material_uses;
        if !self.material_indices.contains_key(name) {
            self.context.reserve_memory(2, name.len() + NAME_OVERHEAD_BYTES)?;
            self.material_indices.insert(name.into(), material_uses.len());
            material_uses.push(MaterialUse { name: name.into(), line: self.line });
        }
        self.material_index = Some(self.material_indices[name]);
        Ok(())
    }

    /// Keeps one reference more than the limit, which is enough to report it.
    fn add_library(&mut self, path: &[u8]) {
        let references = &mut self.document.library_references;
        let reference = escape_malformed_utf8(&path[..path.len().min(limits::MAX_REFERENCE_BYTES)]);
        if references.len() <= limits::MAX_MATERIAL_LIBRARIES && !references.iter().any(|known| *known == reference) {
            references.push(reference.into());
        }
    }

    /// Makes a point of each valid position. Points have normals if there is one for each position.
    fn add_point_cloud(&mut self) -> LoadResult<()> {
        const POINTS_PER_ELEMENT: usize = 4096;
        let position_count = self.document.positions.len();
        let has_normals = self.document.normals.len() == position_count;
        for start in (0..position_count).step_by(POINTS_PER_ELEMENT) {
            let positions = self.document.positions[start..].iter().take(POINTS_PER_ELEMENT).zip(start as u32..);
            self.corners.clear();
            self.corners.extend(positions.filter(|(position, _)| !position.x.is_nan()).map(|(_, index)| Corner {
                position: index,
                texcoord: NO_INDEX,
                normal: if has_normals { index } else { NO_INDEX },
            }));
            if !self.corners.is_empty() {
                self.add_element(Primitive::Points)?;
            }
        }
        Ok(())
    }
}

/// Parses up to three integers that are separated by slashes. An absent one is 0, which is never a valid index.
#[inline]
fn parse_index_fields(mut token: &[u8]) -> Option<[i64; 3]> {
    let mut fields = [0; 3];
    let (mut field_index, mut sign) = (0, 1);
    while let [byte, rest @ ..] = token {
        let field = &mut fields[field_index];
        match *byte {
            b'0'..=b'9' if sign * *field < 1 << 32 => *field = *field * 10 + sign * (*byte - b'0') as i64,
            b'-' if *field == 0 && sign == 1 => sign = -1,
            b'+' if *field == 0 => {}
            b'/' if field_index < 2 => (field_index, sign) = (field_index + 1, 1),
            _ => return None,
        }
        token = rest;
    }
    Some(fields)
}

/// Converts a one-based `number`, or a negative one that counts back from the end of the array, to an index.
#[inline]
fn resolve_index(number: i64, array_name: &'static str, count: usize) -> Result<u32, StatementError> {
    if number == 0 {
        return Ok(NO_INDEX);
    }
    let index = if number < 0 { count as i64 + number } else { number - 1 };
    if index < 0 || index >= NO_INDEX as i64 {
        return Err(StatementError::IndexRange { array_name, number, count });
    }
    Ok(index as u32)
}

/// Scales colours from the range 0 to 255 if the file uses it, and makes missing alphas opaque.
fn normalize_colors(colors: &mut [[f32; 4]]) {
    // `f32::max` ignores NaN. A colour that is slightly above 1 is overexposed, not a byte.
    let max_color = colors.iter().flat_map(|color| &color[..3]).copied().fold(0.0, f32::max);
    let max_alpha = colors.iter().map(|color| color[3]).fold(0.0, f32::max);
    let [color_range, alpha_range] = [max_color, max_alpha].map(|max_value| if max_value >= 2.0 { 255.0 } else { 1.0 });
    for color in colors {
        let [r, g, b, a] = *color;
        // An alpha of 0 throughout the file is padding.
        let alpha = if a.is_nan() || max_alpha == 0.0 { 1.0 } else { a / alpha_range };
        *color = [r / color_range, g / color_range, b / color_range, alpha];
    }
}
