//! Checked access to the JSON of a glTF file, with errors that name the element.

use gltf::json::validation::Checked;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::load::error::{GltfError, LoadResult, ModelError};

/// Calls `read_element`, and prefixes its error with `array_name[index]`.
pub fn read_in_element<T>(
    array_name: &'static str,
    index: usize,
    read_element: impl FnOnce() -> LoadResult<T>,
) -> LoadResult<T> {
    read_element().map_err(|error| ModelError::InElement { array_name, index, source: error.into() })
}

/// Maps the elements of the array `array_name`, and prefixes an error with its element.
pub fn map_elements_in_parallel<E, T: Send>(
    array_name: &'static str,
    elements: impl IntoParallelIterator<Item = E, Iter: IndexedParallelIterator>,
    map_element: impl Fn(E) -> LoadResult<T> + Sync,
) -> LoadResult<Vec<T>> {
    let indexed_elements = elements.into_par_iter().enumerate();
    collect_in_order(
        indexed_elements.map(|(index, element)| read_in_element(array_name, index, || map_element(element))),
    )
}

/// Returns the error with the lowest index, so that the reported error does not depend on thread scheduling.
pub fn collect_in_order<T: Send>(results: impl ParallelIterator<Item = LoadResult<T>>) -> LoadResult<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// The element of the array `array_name` that an index in the file refers to.
pub fn get_element<'a, T>(array_name: &'static str, elements: &'a [T], index: usize) -> LoadResult<&'a T> {
    elements.get(index).ok_or_else(|| GltfError::IndexOutOfRange { array_name, index }.into())
}

/// Deserializes the member of `value` at a JSON pointer, if it exists.
pub fn read_member<T: DeserializeOwned>(value: &Value, pointer: &str) -> LoadResult<Option<T>> {
    let member = value.pointer(pointer).map(T::deserialize).transpose();
    member.map_err(|source| GltfError::MemberSchema { pointer: pointer.into(), source }.into())
}

/// Rejects a value that is not in the specification's enumeration.
pub fn check_enum<T>(member_name: &'static str, value: Checked<T>) -> LoadResult<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(GltfError::InvalidEnumValue { member_name }.into()),
    }
}
