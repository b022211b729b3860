//! Reads vertex formats and vertex arrays, and copies their columns out of the file.

use std::ops::Range;

use bytemuck::pod_read_unaligned;

use super::objects::ObjectTable;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId, decode_small_float};
use crate::load::error::{BamError, LoadResult};
use crate::load::limits::{self, LimitError};

pub struct GeomVertexData {
    format_id: ObjectId,
    array_ids: Vec<ObjectId>,
    pub transform_table_id: ObjectId,
    pub blend_table_id: ObjectId,
    pub slider_table_id: ObjectId,
}

impl Field for GeomVertexData {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let _name: smol_str::SmolStr = reader.read()?;
        let (format_id, _usage_hint): (ObjectId, u8) = reader.read()?;
        let (array_ids, [transform_table_id, blend_table_id, slider_table_id]) = reader.read()?;
        Ok(Self { format_id, array_ids, transform_table_id, blend_table_id, slider_table_id })
    }
}

pub struct GeomVertexFormat {
    array_format_ids: Vec<ObjectId>,
}

impl Field for GeomVertexFormat {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let _animation_spec: [u8; 4] = reader.read()?;
        Ok(Self { array_format_ids: reader.read()? })
    }
}

pub struct GeomVertexArrayData {
    /// The rows, as a range of the file.
    pub byte_range: Range<usize>,
}

impl Field for GeomVertexArrayData {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let (_format_id, _usage_hint): (ObjectId, u8) = reader.read()?;
        Ok(Self { byte_range: reader.read_block()? })
    }
}

pub struct GeomVertexArrayFormat {
    stride: usize,
    /// Whether the array has a row for each instance instead of each vertex.
    is_per_instance: bool,
    columns: Vec<ColumnFormat>,
}

impl Field for GeomVertexArrayFormat {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let ([stride, _used_bytes], _alignment): ([u16; 2], u8) = reader.read()?;
        let is_per_instance = reader.read_since(37, 0_u16)? != 0;
        Ok(Self { stride: stride.into(), is_per_instance, columns: reader.read()? })
    }
}

/// The type of a stored component. The packed ones hold several values in 32 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumericType {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F32,
    F64,
    /// Four bytes, the first value in the lowest.
    PackedAbgr,
    /// Four bytes as in a Direct3D colour: from the lowest, the third, second, first and fourth value.
    PackedArgb,
    /// Unsigned floats of 11, 11 and 10 bits.
    PackedFloats,
}

impl Field for NumericType {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        use NumericType::*;
        reader.read_enum(
            "numeric type",
            &[U8, U16, U32, PackedAbgr, PackedArgb, F32, F64, F32, I8, I16, I32, PackedFloats],
        )
    }
}

impl NumericType {
    pub fn get_byte_count(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::F64 => 8,
            _ => 4,
        }
    }

    fn get_value_count(self) -> usize {
        match self {
            Self::PackedAbgr | Self::PackedArgb => 4,
            Self::PackedFloats => 3,
            _ => 1,
        }
    }

    /// The stored value that stands for 1 in a normalized column.
    fn get_unit(self) -> f32 {
        match self {
            Self::U8 | Self::PackedAbgr | Self::PackedArgb => u8::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 => u32::MAX as f32,
            Self::I8 => i8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::I32 => i32::MAX as f32,
            Self::F32 | Self::F64 | Self::PackedFloats => 1.0,
        }
    }

    /// Decodes the value at `value_index` of a component whose bytes have been zero-extended to `bits`.
    #[inline]
    fn decode_value(self, bits: u64, value_index: usize) -> f32 {
        match self {
            Self::U8 | Self::U16 | Self::U32 => bits as u32 as f32,
            Self::I8 => (bits as i8).into(),
            Self::I16 => (bits as i16).into(),
            Self::I32 => bits as i32 as f32,
            Self::F32 => f32::from_bits(bits as u32),
            Self::F64 => f64::from_bits(bits) as f32,
            Self::PackedAbgr => bits.to_le_bytes()[value_index].into(),
            Self::PackedArgb => bits.to_le_bytes()[[2, 1, 0, 3][value_index]].into(),
            Self::PackedFloats => decode_small_float((bits >> (11 * value_index)) as u32, [6, 6, 5][value_index]),
        }
    }
}

/// Zero-extends an integer of at most 8 bytes.
#[inline]
pub fn decode_integer(bytes: &[u8], is_big_endian: bool) -> u64 {
    let append_byte = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, append_byte) } else { bytes.iter().rfold(0, append_byte) }
}

/// The meaning of a column, where it affects how the column is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// A fourth component is a homogeneous coordinate.
    Point,
    /// Integers are normalized.
    Color,
    MorphOffset,
    Matrix,
    Other,
}

#[derive(Clone, Copy)]
struct ColumnFormat {
    name_id: ObjectId,
    component_count: usize,
    numeric_type: NumericType,
    contents: Contents,
    /// The offset within a row, in bytes.
    offset: usize,
}

impl Field for ColumnFormat {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let (name_id, component_count): (ObjectId, u8) = reader.read()?;
        let numeric_type = reader.read()?;
        let contents = match reader.read::<u8>()? {
            1 | 4 => Contents::Point,
            5 => Contents::Color,
            7 => Contents::MorphOffset,
            8 => Contents::Matrix,
            _ => Contents::Other,
        };
        let offset = reader.read::<u16>()?.into();
        let _alignment = reader.read_since(29, 0_u8)?;
        Ok(Self { name_id, component_count: component_count.into(), numeric_type, contents, offset })
    }
}

/// The rows of a vertex data that one mesh uses, in ascending order.
pub enum RowSelection {
    Range(Range<u32>),
    List(Vec<u32>),
}

impl RowSelection {
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::List(rows) => rows.len(),
        }
    }

    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = u32> {
        (0..self.len()).map(move |index| match self {
            Self::Range(range) => range.start + index as u32,
            Self::List(rows) => rows[index],
        })
    }
}

/// One column of a vertex data. Its format has been checked against its stride.
#[derive(Clone, Copy)]
pub struct ColumnView<'a> {
    pub name: &'a str,
    format: ColumnFormat,
    array_bytes: &'a [u8],
    stride: usize,
    is_big_endian: bool,
}

impl GeomVertexData {
    /// Returns the columns, and the number of rows that they all have.
    pub fn resolve_columns<'a>(&self, objects: &'a ObjectTable) -> LoadResult<(Vec<ColumnView<'a>>, usize)> {
        let vertex_format: &GeomVertexFormat = objects.get(self.format_id)?;
        let mut columns = Vec::new();
        if self.array_ids.len() > limits::MAX_BAM_COLUMNS {
            return Err(LimitError::BamColumns.into());
        }
        objects.context.reserve_memory(self.array_ids.len(), size_of::<ColumnView>())?;
        for (&array_id, &format_id) in self.array_ids.iter().zip(&vertex_format.array_format_ids) {
            let &GeomVertexArrayFormat { stride, is_per_instance, columns: ref formats } = objects.get(format_id)?;
            if is_per_instance {
                objects.warn_unsupported("a per-instance vertex array");
                continue;
            }
            if columns.len() + formats.len() > limits::MAX_BAM_COLUMNS {
                return Err(LimitError::BamColumns.into());
            }
            objects.context.reserve_memory(formats.len(), size_of::<ColumnView>())?;
            let array_bytes = &objects.file_bytes[objects.get::<GeomVertexArrayData>(array_id)?.byte_range.clone()];
            for &format in formats {
                let name = objects.get_name(format.name_id)?;
                let end = format.offset + format.component_count * format.numeric_type.get_byte_count();
                if end > stride || format.component_count == 0 {
                    return Err(BamError::ColumnRange { name: name.into(), end, stride }.into());
                }
                columns.push(ColumnView { name, format, array_bytes, stride, is_big_endian: objects.is_big_endian });
            }
        }
        let row_count = columns.iter().map(|column| column.array_bytes.len() / column.stride).min().unwrap_or(0);
        Ok((columns, row_count))
    }
}

impl ColumnView<'_> {
    pub fn contents(&self) -> Contents {
        self.format.contents
    }

    /// The number of values in a row.
    pub fn get_width(&self) -> usize {
        self.format.component_count * self.format.numeric_type.get_value_count()
    }

    /// Returns the value at `value_index` of `row`, without normalization.
    #[inline]
    pub fn get_value(&self, row: u32, value_index: usize) -> f32 {
        let numeric_type = self.format.numeric_type;
        let byte_count = numeric_type.get_byte_count();
        let component_index = value_index / numeric_type.get_value_count();
        let start = row as usize * self.stride + self.format.offset + component_index * byte_count;
        let bits = decode_integer(&self.array_bytes[start..start + byte_count], self.is_big_endian);
        numeric_type.decode_value(bits, value_index % numeric_type.get_value_count())
    }

    /// Returns the first `width` values of each of `rows`. `width` is 1 to 4, and at most [`get_width`](Self::get_width).
    pub fn copy_values(&self, rows: &RowSelection, width: usize, is_normalized: bool) -> Vec<f32> {
        let numeric_type = self.format.numeric_type;
        let unit = if is_normalized { numeric_type.get_unit() } else { 1.0 };
        let decode_floats = |bytes: [u8; 4]| f32::from_le_bytes(bytes);
        let decode_bytes = |bytes: [u8; 4]| bytes.map(|byte| f32::from(byte) / unit);
        match (numeric_type, width, self.is_big_endian) {
            (NumericType::F32, 2, false) => self.map_rows(rows, |row: [_; 2]| row.map(decode_floats)),
            (NumericType::F32, 3, false) => self.map_rows(rows, |row: [_; 3]| row.map(decode_floats)),
            (NumericType::F32, 4, false) => self.map_rows(rows, |row: [_; 4]| row.map(decode_floats)),
            (NumericType::U8, 4, _) => self.map_rows(rows, decode_bytes),
            (NumericType::PackedArgb, 4, false) => {
                self.map_rows(rows, |[b, g, r, a]: [u8; 4]| decode_bytes([r, g, b, a]))
            }
            _ => (rows.iter_rows())
                .flat_map(|row| (0..width).map(move |value_index| self.get_value(row, value_index) / unit))
                .collect(),
        }
    }

    /// Converts the leading bytes of this column in each of `rows`.
    #[inline]
    fn map_rows<T: bytemuck::Pod, const N: usize>(
        &self,
        rows: &RowSelection,
        convert: impl Fn(T) -> [f32; N],
    ) -> Vec<f32> {
        let field_range = self.format.offset..self.format.offset + size_of::<T>();
        let convert_row = |row_bytes: &[u8]| convert(pod_read_unaligned(&row_bytes[field_range.clone()]));
        let values: Vec<[f32; N]> = match rows {
            RowSelection::Range(range) => {
                let bytes = &self.array_bytes[range.start as usize * self.stride..range.end as usize * self.stride];
                bytes.chunks_exact(self.stride).map(convert_row).collect()
            }
            RowSelection::List(rows) => {
                rows.iter().map(|&row| convert_row(&self.array_bytes[row as usize * self.stride..])).collect()
            }
        };
        values.into_flattened()
    }
}
