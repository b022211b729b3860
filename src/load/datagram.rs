//! The container of Panda3D's bam and txo files: a sequence of datagrams, each of which holds one object.
//!
//! A datagram is a 32-bit length, an object code, a type, an object id and the object's fields, all little-endian. A
//! type is defined where it is first used. Objects refer to each other by id, in either direction.
//!
//! Ids have 16 bits until the id `0xffff` occurs anywhere, and 32 bits after that. So objects must be read in order.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::error::BamError;
use super::limits::{self, LimitError};
use crate::diagnostic::escape_malformed_utf8;
use crate::math::{Mat4, Vec3};

pub const SIGNATURE: &[u8] = b"pbj\0\n\r";
const MAJOR_VERSION: u16 = 6;
const MINOR_VERSIONS: Range<u16> = 14..47;
/// The depth of the class hierarchy. Panda3D's own is less than 12 deep.
const MAX_TYPE_DEPTH: usize = 64;

pub type BamResult<T> = Result<T, BamError>;

/// A reference to an object of the same file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

impl ObjectId {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

/// A class, as the file describes it.
pub struct TypeDefinition {
    pub name: SmolStr,
    /// Indices into [`DatagramReader::types`], each less than this type's own.
    pub base_indices: Vec<usize>,
}

pub struct ObjectHeader {
    pub id: ObjectId,
    /// An index into [`DatagramReader::types`].
    pub type_index: usize,
    /// The position of the datagram in the file.
    pub offset: usize,
}

/// A cursor over the objects of a file, and over the fields of the current object.
pub struct DatagramReader<'a> {
    file_bytes: &'a [u8],
    /// The unread part of the current datagram, which ends at `datagram_end`.
    unread_bytes: &'a [u8],
    datagram_end: usize,
    /// The minor version of the file.
    pub version: u16,
    /// Whether vertex arrays are big-endian.
    pub is_big_endian: bool,
    has_double_precision: bool,
    has_long_object_ids: bool,
    has_long_array_ids: bool,
    /// The highest id in the fields that have been read.
    pub last_referenced_id: ObjectId,
    pub types: Vec<TypeDefinition>,
    type_indices: FxHashMap<u16, usize>,
    shared_arrays: FxHashMap<u32, Arc<[u32]>>,
    /// The sum of all [`reserve_memory`](Self::reserve_memory) calls.
    pub reserved_bytes: u64,
}

impl<'a> DatagramReader<'a> {
    /// Reads the header of a file.
    pub fn open(file_bytes: &'a [u8]) -> BamResult<Self> {
        if !file_bytes.starts_with(SIGNATURE) {
            return Err(BamError::Signature);
        }
        let mut reader = Self {
            file_bytes,
            unread_bytes: &[],
            datagram_end: SIGNATURE.len(),
            version: 0,
            is_big_endian: false,
            has_double_precision: false,
            has_long_object_ids: false,
            has_long_array_ids: false,
            last_referenced_id: ObjectId::default(),
            types: Vec::new(),
            type_indices: FxHashMap::default(),
            shared_arrays: FxHashMap::default(),
            reserved_bytes: 0,
        };
        reader.start_datagram()?;
        let [major, minor] = reader.read()?;
        if major != MAJOR_VERSION || !MINOR_VERSIONS.contains(&minor) {
            return Err(BamError::Version { major, minor });
        }
        reader.version = minor;
        reader.is_big_endian = !reader.read::<bool>()?;
        reader.has_double_precision = reader.read_since(27, false)?;
        Ok(reader)
    }

    fn start_datagram(&mut self) -> BamResult<()> {
        let split_datagram = |bytes: &'a [u8]| {
            let (length, rest) = bytes.split_first_chunk()?;
            rest.get(..u32::from_le_bytes(*length) as usize)
        };
        self.unread_bytes = split_datagram(&self.file_bytes[self.datagram_end..])
            .ok_or(BamError::TruncatedFile { offset: self.file_bytes.len() })?;
        self.datagram_end += size_of::<u32>() + self.unread_bytes.len();
        Ok(())
    }

    /// Advances to the next object, skipping any unread fields of the current one.
    pub fn start_object(&mut self) -> BamResult<Option<ObjectHeader>> {
        const PUSH: u8 = 0;
        const POP: u8 = 1;
        const ADJUNCT: u8 = 2;
        const REMOVE: u8 = 3;
        const FILE_DATA: u8 = 4;
        while self.datagram_end < self.file_bytes.len() {
            let offset = self.datagram_end;
            self.start_datagram()?;
            match self.read_since(21, ADJUNCT)? {
                PUSH | ADJUNCT => {
                    let type_index = self.read_type(0)?;
                    let id = self.read_object_id()?;
                    // A datagram without a type only mentions an object that was written before.
                    if let Some(type_index) = type_index {
                        return Ok(Some(ObjectHeader { id, type_index, offset }));
                    }
                }
                POP | REMOVE => {}
                FILE_DATA => self.start_datagram()?,
                code => return Err(BamError::invalid_value("object code", code)),
            }
        }
        Ok(None)
    }

    /// Adds the type and the position of the object of `header` to `error`.
    pub fn locate_error(&self, header: &ObjectHeader, error: BamError) -> BamError {
        let type_name = self.types[header.type_index].name.clone();
        BamError::InObject { type_name, offset: header.offset, source: error.into() }
    }

    fn read_type(&mut self, depth: usize) -> BamResult<Option<usize>> {
        let handle: u16 = self.read()?;
        if handle == 0 {
            return Ok(None);
        }
        if let Some(&type_index) = self.type_indices.get(&handle) {
            return Ok(Some(type_index));
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(BamError::invalid_value("depth of a class hierarchy", depth as u32));
        }
        let name = self.read()?;
        let base_count: u8 = self.read()?;
        let base_indices = self.read_items(base_count.into(), |reader| reader.read_type(depth + 1))?;
        self.type_indices.insert(handle, self.types.len());
        self.types.push(TypeDefinition { name, base_indices: base_indices.into_iter().flatten().collect() });
        Ok(Some(self.types.len() - 1))
    }

    /// Counts an allocation against the limit on a model's decoded size.
    #[inline]
    pub fn reserve_memory(&mut self, element_count: usize, element_size: usize) -> BamResult<()> {
        let byte_count = (element_count as u64).saturating_mul(element_size as u64);
        self.reserved_bytes = self.reserved_bytes.saturating_add(byte_count);
        if self.reserved_bytes > limits::MAX_GEOMETRY_BYTES { Err(LimitError::GeometryBytes.into()) } else { Ok(()) }
    }

    #[inline]
    fn get_position(&self) -> usize {
        self.datagram_end - self.unread_bytes.len()
    }

    #[cold]
    fn make_truncation_error(&self) -> BamError {
        BamError::TruncatedDatagram { offset: self.datagram_end }
    }

    #[inline]
    fn read_bytes(&mut self, byte_count: usize) -> BamResult<&'a [u8]> {
        self.unread_bytes.split_off(..byte_count).ok_or_else(|| self.make_truncation_error())
    }

    #[inline]
    fn read_chunk<const N: usize>(&mut self) -> BamResult<[u8; N]> {
        let (chunk, rest) = self.unread_bytes.split_first_chunk().ok_or_else(|| self.make_truncation_error())?;
        self.unread_bytes = rest;
        Ok(*chunk)
    }

    /// Reads a block with a 32-bit length, and returns its range in the file.
    pub fn read_block(&mut self) -> BamResult<Range<usize>> {
        let byte_count = self.read::<u32>()? as usize;
        let start = self.get_position();
        self.read_bytes(byte_count).map(|_| start..start + byte_count)
    }

    #[inline]
    pub fn read<T: Field>(&mut self) -> BamResult<T> {
        T::read_field(self)
    }

    /// Reads a field that the format has had since the minor version `first_version`.
    pub fn read_since<T: Field>(&mut self, first_version: u16, default: T) -> BamResult<T> {
        if self.version >= first_version { self.read() } else { Ok(default) }
    }

    /// Reads a byte, and returns the element of `values` at that index.
    pub fn read_enum<T: Copy>(&mut self, field_name: &'static str, values: &[T]) -> BamResult<T> {
        let value: u8 = self.read()?;
        values.get(usize::from(value)).copied().ok_or_else(|| BamError::invalid_value(field_name, value))
    }

    /// Reads `count` items, each of which takes at least one byte.
    pub fn read_items<T>(
        &mut self,
        count: usize,
        mut read_item: impl FnMut(&mut Self) -> BamResult<T>,
    ) -> BamResult<Vec<T>> {
        if count > self.unread_bytes.len() {
            return Err(self.make_truncation_error());
        }
        self.reserve_memory(count, size_of::<T>())?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read_item(self)?);
        }
        Ok(items)
    }

    /// Reads a 16-bit count and that many items.
    pub fn read_list<T>(&mut self, read_item: impl FnMut(&mut Self) -> BamResult<T>) -> BamResult<Vec<T>> {
        let count: u16 = self.read()?;
        self.read_items(count.into(), read_item)
    }

    /// Reads a 32-bit count and that many fields.
    pub fn read_long_list<T: Field>(&mut self) -> BamResult<Vec<T>> {
        let count: u32 = self.read()?;
        self.read_items(count as usize, T::read_field)
    }

    /// Reads a `PTA_int`, which objects can share. Its elements follow the first occurrence of its id.
    pub fn read_shared_array(&mut self) -> BamResult<Arc<[u32]>> {
        let array_id = self.read_id(self.has_long_array_ids)?;
        self.has_long_array_ids |= array_id == u32::from(u16::MAX);
        if let Some(array) = self.shared_arrays.get(&array_id) {
            return Ok(array.clone());
        }
        let elements: Vec<u32> = self.read_long_list()?;
        let array: Arc<[u32]> = if elements.is_empty() { Arc::default() } else { Arc::from(elements) };
        if array_id != 0 {
            self.shared_arrays.insert(array_id, array.clone());
        }
        Ok(array)
    }

    #[inline]
    fn read_id(&mut self, is_long: bool) -> BamResult<u32> {
        if is_long { self.read() } else { self.read::<u16>().map(u32::from) }
    }

    #[inline]
    fn read_object_id(&mut self) -> BamResult<ObjectId> {
        let id = self.read_id(self.has_long_object_ids)?;
        self.has_long_object_ids |= id == u32::from(u16::MAX);
        Ok(ObjectId(id))
    }

    /// Reads a `NodePath`, and returns its last node.
    pub fn read_node_path(&mut self) -> BamResult<ObjectId> {
        let mut last_id = ObjectId::default();
        loop {
            let id: ObjectId = self.read()?;
            if id.is_null() {
                return Ok(last_id);
            }
            last_id = id;
        }
    }

    /// Reads a list of `NodePath`s, which older versions store as single nodes.
    pub fn read_node_paths(&mut self) -> BamResult<Vec<ObjectId>> {
        if self.version >= 40 { self.read_list(Self::read_node_path) } else { self.read() }
    }
}

/// A type that has one encoding in a datagram.
pub trait Field: Sized {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self>;
}

/// Implements [`Field`] for each type, with an expression of the reader.
macro_rules! define_fields {
    ($reader:ident; $($($field_type:ty)|+ => $value:expr,)*) => {$($(
        impl Field for $field_type {
            #[inline]
            fn read_field($reader: &mut DatagramReader) -> BamResult<Self> {
                Ok($value)
            }
        }
    )+)*};
}

define_fields! {
    reader;
    u8 | i8 | u16 | i16 | u32 | i32 | f64 => Self::from_le_bytes(reader.read_chunk()?),
    bool => reader.read::<u8>()? != 0,
    // Panda3D's `PN_stdfloat`.
    f32 => if reader.has_double_precision { reader.read::<f64>()? as f32 } else { f32::from_bits(reader.read()?) },
    Vec3 => reader.read::<[f32; 3]>()?.into(),
    // Panda3D's rows, which multiply row vectors, are the columns of a matrix that multiplies column vectors.
    Mat4 => reader.read::<[[f32; 4]; 4]>()?.into(),
    ObjectId => {
        let id = reader.read_object_id()?;
        reader.last_referenced_id = Self(id.0.max(reader.last_referenced_id.0));
        id
    },
    SmolStr => {
        let byte_count = reader.read::<u16>()?.into();
        let text = escape_malformed_utf8(reader.read_bytes(byte_count)?);
        reader.reserve_memory(text.len(), 1)?;
        Self::new(text)
    },
}

impl<T: Field + Copy + Default, const N: usize> Field for [T; N] {
    #[inline]
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let mut elements = [T::default(); N];
        for element in &mut elements {
            *element = reader.read()?;
        }
        Ok(elements)
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    #[inline]
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        Ok((reader.read()?, reader.read()?))
    }
}

/// A list with a 16-bit count.
impl<T: Field> Field for Vec<T> {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        reader.read_list(T::read_field)
    }
}

/// Decodes a non-negative float with a 5-bit exponent and `mantissa_bits` of mantissa, as in half floats.
pub fn decode_small_float(bits: u32, mantissa_bits: u32) -> f32 {
    let fraction = (bits & ((1 << mantissa_bits) - 1)) as f32 / (1 << mantissa_bits) as f32;
    match (bits >> mantissa_bits) & 31 {
        0 => fraction / 16384.0,
        31 => f32::INFINITY,
        exponent => (1.0 + fraction) * (1 << exponent) as f32 / 32768.0,
    }
}
