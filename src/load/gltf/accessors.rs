//! Reads the buffer views of a glTF file, and the accessors that give them an element type.
//!
//! Every size in the file is checked against the data or counted against the memory budget before it is used.

use std::collections::BTreeMap;

use gltf::json;
use gltf::json::accessor::ComponentType;

use super::buffers::Buffers;
use super::document::Document;
use super::validation::{check_enum, get_element, read_in_element};
use crate::load::context::LoadContext;
use crate::load::error::{GltfError, LoadResult};

/// A parsed file and its binary data.
pub struct GltfData<'a> {
    pub context: &'a LoadContext<'a>,
    pub document: &'a Document,
    buffers: Buffers<'a>,
    /// The decompressed bytes of each buffer view that is compressed.
    decompressed_views: Vec<Option<Vec<u8>>>,
}

/// The components of each attribute by name, as they are stored, before normalization.
pub type DecompressedAttributes = BTreeMap<String, Vec<f32>>;

/// The data of a primitive that is compressed as a whole. It replaces the contents of the primitive's accessors.
pub struct DecompressedPrimitive {
    pub vertex_count: usize,
    pub indices: Vec<u32>,
    pub attributes: DecompressedAttributes,
}

/// Saturates, so that an oversized value fails a later bounds check.
fn to_usize(value: json::validation::USize64) -> usize {
    value.0.try_into().unwrap_or(usize::MAX)
}

/// A bounds-checked range of elements in a buffer view.
struct StridedElements<'a> {
    bytes: &'a [u8],
    component_type: ComponentType,
    component_count: usize,
    stride: usize,
}

impl StridedElements<'_> {
    /// Appends the components of the elements `rows` to `output`. `f64` represents every component type exactly.
    fn append_rows<T>(
        &self,
        rows: impl Iterator<Item = usize>,
        output: &mut Vec<T>,
        convert_component: impl Fn(f64) -> T,
    ) {
        macro_rules! append_as {
            ($component:ty) => {
                for row in rows {
                    let components = &self.bytes[row * self.stride..].as_chunks().0[..self.component_count];
                    output.extend(
                        components.iter().map(|&bytes| convert_component(<$component>::from_le_bytes(bytes).into())),
                    );
                }
            };
        }
        match self.component_type {
            ComponentType::I8 => append_as!(i8),
            ComponentType::U8 => append_as!(u8),
            ComponentType::I16 => append_as!(i16),
            ComponentType::U16 => append_as!(u16),
            ComponentType::U32 => append_as!(u32),
            ComponentType::F32 => append_as!(f32),
        }
    }
}

/// The count and the type of an accessor's elements.
#[derive(Clone, Copy)]
pub struct AccessorFormat {
    pub element_count: usize,
    /// Per element.
    pub component_count: usize,
    pub component_type: ComponentType,
    pub is_normalized: bool,
}

impl AccessorFormat {
    /// Returns a function that converts a stored component to `f32`, and normalizes it if the format requires that.
    pub fn make_float_converter(self) -> impl Fn(f64) -> f32 {
        let max_value = match self.component_type {
            _ if !self.is_normalized => None,
            ComponentType::I8 => Some(i8::MAX.into()),
            ComponentType::U8 => Some(u8::MAX.into()),
            ComponentType::I16 => Some(i16::MAX.into()),
            ComponentType::U16 => Some(u16::MAX.into()),
            ComponentType::U32 | ComponentType::F32 => None::<f32>,
        };
        move |component| max_value.map_or(component as f32, |max_value| (component as f32 / max_value).max(-1.0))
    }
}

impl<'a> GltfData<'a> {
    pub fn load_buffers(
        context: &'a LoadContext,
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
    ) -> LoadResult<Self> {
        let buffers = Buffers::load_all(context, &document.buffers, binary_chunk);
        #[cfg(feature = "meshopt")]
        let decompressed_views = super::meshopt::decompress_views(context, &buffers, &document.buffer_views)?;
        #[cfg(not(feature = "meshopt"))]
        let decompressed_views = vec![None; document.buffer_views.len()];
        Ok(Self { context, document, buffers, decompressed_views })
    }

    pub fn get_view_bytes(&self, view_index: usize) -> LoadResult<&[u8]> {
        let view = get_element("bufferViews", &self.document.buffer_views, view_index)?;
        if let Some(bytes) = &self.decompressed_views[view_index] {
            return Ok(bytes);
        }
        read_in_element("bufferViews", view_index, || {
            self.buffers.get_range(
                view.buffer.value(),
                view.byte_offset.map_or(0, to_usize),
                to_usize(view.byte_length),
            )
        })
    }

    fn get_elements(
        &self,
        view_index: usize,
        byte_offset: usize,
        format: AccessorFormat,
    ) -> LoadResult<StridedElements<'_>> {
        let AccessorFormat { element_count, component_count, component_type, .. } = format;
        let view_bytes = self.get_view_bytes(view_index)?;
        let element_size = component_count * component_type.size();
        let view_stride = self.document.buffer_views[view_index].byte_stride.map(|stride| stride.0);
        let stride = view_stride.filter(|&stride| stride > 0).unwrap_or(element_size);
        if stride < element_size {
            return Err(GltfError::StrideTooSmall { view_index, element_size, stride }.into());
        }
        let byte_length = element_count
            .checked_sub(1)
            .map_or(0, |last_index| last_index.saturating_mul(stride).saturating_add(element_size));
        let bytes = view_bytes.get(byte_offset..).and_then(|tail| tail.get(..byte_length));
        let bytes = bytes.ok_or(GltfError::ViewOverrun { view_index, element_count })?;
        Ok(StridedElements { bytes, component_type, component_count, stride })
    }

    pub fn get_format(&self, accessor_index: usize) -> LoadResult<AccessorFormat> {
        let accessor = get_element("accessors", &self.document.accessors, accessor_index)?;
        read_in_element("accessors", accessor_index, || {
            Ok(AccessorFormat {
                element_count: to_usize(accessor.count),
                component_count: check_enum("type", accessor.type_)?.multiplicity(),
                component_type: check_enum("componentType", accessor.component_type)?.0,
                is_normalized: accessor.normalized,
            })
        })
    }

    /// Reads the components of all elements of an accessor, or of `selected_rows`, which must be sorted and in range.
    pub fn read_components<T>(
        &self,
        accessor_index: usize,
        selected_rows: Option<&[u32]>,
        convert_component: impl Fn(f64) -> T,
    ) -> LoadResult<Vec<T>> {
        let format = self.get_format(accessor_index)?;
        let accessor = &self.document.accessors[accessor_index];
        read_in_element("accessors", accessor_index, || {
            let byte_offset = accessor.byte_offset.map_or(0, to_usize);
            let elements =
                accessor.buffer_view.map(|view| self.get_elements(view.value(), byte_offset, format)).transpose()?;
            let row_count = selected_rows.map_or(format.element_count, <[u32]>::len);
            self.context.reserve_memory(row_count, format.component_count * size_of::<T>())?;
            let mut components = Vec::with_capacity(row_count * format.component_count);
            match (elements, selected_rows) {
                (Some(elements), None) => elements.append_rows(0..row_count, &mut components, &convert_component),
                (Some(elements), Some(rows)) => {
                    elements.append_rows(rows.iter().map(|&row| row as usize), &mut components, &convert_component);
                }
                (None, _) => components.resize_with(row_count * format.component_count, || convert_component(0.0)),
            }
            if let Some(sparse) = &accessor.sparse {
                self.apply_sparse_values(sparse, format, selected_rows, &mut components, &convert_component)?;
            }
            Ok(components)
        })
    }

    /// Overwrites the elements of `components` that the sparse storage of an accessor replaces.
    fn apply_sparse_values<T>(
        &self,
        sparse: &json::accessor::sparse::Sparse,
        format: AccessorFormat,
        selected_rows: Option<&[u32]>,
        components: &mut [T],
        convert_component: impl Fn(f64) -> T,
    ) -> LoadResult<()> {
        let sparse_count = to_usize(sparse.count);
        let index_format = AccessorFormat {
            element_count: sparse_count,
            component_count: 1,
            component_type: check_enum("sparse.componentType", sparse.indices.component_type)?.0,
            is_normalized: false,
        };
        let value_format = AccessorFormat { element_count: sparse_count, ..format };
        let index_elements =
            self.get_elements(sparse.indices.buffer_view.value(), to_usize(sparse.indices.byte_offset), index_format)?;
        let value_elements =
            self.get_elements(sparse.values.buffer_view.value(), to_usize(sparse.values.byte_offset), value_format)?;
        self.context.reserve_memory(sparse_count, size_of::<u32>())?;
        let mut indices = Vec::with_capacity(sparse_count);
        index_elements.append_rows(0..sparse_count, &mut indices, |index| index as u32);

        let mut scratch_element = Vec::new();
        for (value_row, index) in indices.into_iter().enumerate() {
            if index as usize >= format.element_count {
                return Err(GltfError::SparseIndexOutOfRange { index, element_count: format.element_count }.into());
            }
            if let Ok(row) = selected_rows.map_or(Ok(index as usize), |rows| rows.binary_search(&index)) {
                value_elements.append_rows(std::iter::once(value_row), &mut scratch_element, &convert_component);
                components[row * format.component_count..][..format.component_count]
                    .swap_with_slice(&mut scratch_element);
                scratch_element.clear();
            }
        }
        Ok(())
    }

    /// Reads all elements of an accessor that must have `N` components.
    pub fn read_rows<const N: usize>(&self, accessor_index: usize) -> LoadResult<Vec<[f32; N]>> {
        let format = self.get_format(accessor_index)?;
        if format.component_count != N {
            let actual_count = format.component_count;
            return Err(GltfError::ComponentCount { accessor_index, actual_count, expected_count: N }.into());
        }
        // For the copy that is made here. `read_components` reserves its own result.
        self.context.reserve_memory(format.element_count, size_of::<[f32; N]>())?;
        Ok(self.read_components(accessor_index, None, format.make_float_converter())?.as_chunks().0.to_vec())
    }
}
