//! The objects of a bam file by id, and the traversal of those that form a hierarchy.

use std::any::{Any, type_name};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::load::context::LoadContext;
use crate::load::datagram::{BamResult, DatagramReader, ObjectId, TypeDefinition};
use crate::load::error::{BamError, LoadResult};
use crate::load::limits::{self, LimitError};

pub type BoxedObject = Box<dyn Any + Send + Sync>;
/// Reads the fields of one class.
pub type ObjectReader = fn(&mut DatagramReader) -> BamResult<BoxedObject>;

/// An object that has no effect, or whose effect is not supported.
pub struct IgnoredObject;

struct ObjectEntry {
    id: ObjectId,
    type_index: u32,
    object: BoxedObject,
}

/// How the objects of one type are read.
#[derive(Clone, Copy)]
struct TypeSupport {
    /// The reader of the type or else of its nearest base class, with the index of the type that it belongs to.
    reader: Option<(ObjectReader, usize)>,
    has_objects: bool,
}

pub struct ObjectTable<'a> {
    pub context: &'a LoadContext<'a>,
    pub file_bytes: &'a [u8],
    /// Whether vertex arrays are big-endian.
    pub is_big_endian: bool,
    types: Vec<TypeDefinition>,
    /// In file order.
    entries: Vec<ObjectEntry>,
    entry_indices: FxHashMap<ObjectId, u32>,
}

impl<'a> ObjectTable<'a> {
    /// Reads every object of a file. As in Panda3D, one whose type has no reader is read as its nearest base class.
    pub fn read_objects(
        context: &'a LoadContext<'a>,
        file_bytes: &'a [u8],
        find_reader: fn(&str) -> Option<ObjectReader>,
    ) -> LoadResult<Self> {
        let mut reader = DatagramReader::open(file_bytes)?;
        let mut type_supports = Vec::<TypeSupport>::new();
        let mut entries = Vec::new();
        while let Some(header) = reader.start_object()? {
            for (type_index, definition) in reader.types.iter().enumerate().skip(type_supports.len()) {
                let own_reader = find_reader(&definition.name).map(|read_object| (read_object, type_index));
                let find_base_reader = || definition.base_indices.iter().find_map(|&index| type_supports[index].reader);
                type_supports.push(TypeSupport { reader: own_reader.or_else(find_base_reader), has_objects: false });
            }
            if header.id.is_null() {
                return Err(BamError::InvalidValue { field_name: "object id", value: 0 }.into());
            }
            if entries.len() == limits::MAX_BAM_OBJECTS {
                return Err(LimitError::BamObjects.into());
            }
            let support = &mut type_supports[header.type_index];
            support.has_objects = true;
            let object = match support.reader.map(|(read_object, type_index)| (read_object(&mut reader), type_index)) {
                Some((Ok(object), _)) => object,
                Some((Err(error), type_index)) if type_index == header.type_index => {
                    return Err(reader.locate_error(&header, error).into());
                }
                // A derived class need not start with the fields of its base class.
                _ => Box::new(IgnoredObject),
            };
            reader.reserve_memory(1, size_of_val(&*object) + 2 * size_of::<ObjectEntry>())?;
            entries.push(ObjectEntry { id: header.id, type_index: header.type_index as u32, object });
        }
        context.reserve_memory(reader.reserved_bytes as usize, 1)?;
        warn_unknown_types(context, &reader.types, &type_supports);
        let entry_indices = entries.iter().map(|entry| entry.id).zip(0..).collect();
        let is_big_endian = reader.is_big_endian;
        let table = Self { context, file_bytes, is_big_endian, types: reader.types, entries, entry_indices };
        // This detects a file that is truncated between two datagrams.
        if !reader.last_referenced_id.is_null() {
            table.get_entry(reader.last_referenced_id)?;
        }
        Ok(table)
    }

    /// Yields the objects of type `T`, in file order.
    pub fn iter_objects<T: Any>(&self) -> impl Iterator<Item = (ObjectId, &T)> {
        self.entries.iter().filter_map(|entry| Some((entry.id, entry.object.downcast_ref()?)))
    }

    #[inline]
    fn get_entry(&self, id: ObjectId) -> BamResult<&ObjectEntry> {
        // Panda3D numbers the objects from 1 in the order in which it writes them.
        if let Some(entry) = self.entries.get((id.0 as usize).wrapping_sub(1)).filter(|entry| entry.id == id) {
            return Ok(entry);
        }
        let entry_index = self.entry_indices.get(&id).ok_or(BamError::MissingObject { id: id.0 })?;
        Ok(&self.entries[*entry_index as usize])
    }

    /// Returns the object `id`, which must be a `T`.
    #[inline]
    pub fn get<T: Any>(&self, id: ObjectId) -> BamResult<&T> {
        let entry = self.get_entry(id)?;
        entry.object.downcast_ref().ok_or_else(|| BamError::WrongType {
            id: id.0,
            actual: self.types[entry.type_index as usize].name.clone(),
            expected: type_name::<T>().rsplit("::").next().unwrap_or_default(),
        })
    }

    /// Like [`get`](Self::get), but returns `None` if `id` is null or the object is ignored.
    #[inline]
    pub fn get_optional<T: Any>(&self, id: ObjectId) -> BamResult<Option<&T>> {
        if id.is_null() || self.get_entry(id)?.object.is::<IgnoredObject>() { Ok(None) } else { self.get(id).map(Some) }
    }

    /// Returns the text of an `InternalName`, or an empty string if `id` is null.
    pub fn get_name(&self, id: ObjectId) -> BamResult<&str> {
        Ok(self.get_optional::<SmolStr>(id)?.map_or("", SmolStr::as_str))
    }

    /// Adds a warning that the engine cannot express `feature`.
    pub fn warn_unsupported(&self, feature: &str) {
        self.context.add_warning(format_args!("{feature} is not supported, and is ignored"));
    }

    /// Visits the hierarchy below `root_id` depth first, once for each path to an object. `visit` receives an object,
    /// its index among its siblings and the scope of its parent. It returns the object's scope and its children.
    pub fn traverse_hierarchy<'b, S>(
        &'b self,
        root_id: ObjectId,
        root_scope: S,
        mut visit: impl FnMut(ObjectId, usize, &S) -> LoadResult<Option<(S, &'b [ObjectId])>>,
    ) -> LoadResult<()> {
        /// Charged for each visit, so that the budget bounds the time for a graph with exponentially many paths.
        const VISIT_COST_BYTES: usize = 128;
        let Some((scope, child_ids)) = visit(root_id, 0, &root_scope)? else { return Ok(()) };
        let mut stack = vec![(root_id, scope, child_ids.iter().enumerate())];
        while let Some((_, parent_scope, remaining_children)) = stack.last_mut() {
            let Some((sibling_index, &id)) = remaining_children.next() else {
                stack.pop();
                continue;
            };
            self.context.reserve_memory(1, VISIT_COST_BYTES)?;
            let Some((scope, child_ids)) = visit(id, sibling_index, parent_scope)? else { continue };
            if stack.len() == limits::MAX_BAM_DEPTH {
                let is_cycle = stack.iter().any(|(ancestor_id, ..)| *ancestor_id == id);
                return Err(if is_cycle { BamError::Cycle { id: id.0 }.into() } else { LimitError::BamDepth.into() });
            }
            stack.push((id, scope, child_ids.iter().enumerate()));
        }
        Ok(())
    }
}

fn warn_unknown_types(context: &LoadContext, types: &[TypeDefinition], type_supports: &[TypeSupport]) {
    for (type_index, support) in type_supports.iter().enumerate().filter(|(_, support)| support.has_objects) {
        let name = &types[type_index].name;
        match support.reader {
            Some((_, reader_type_index)) if reader_type_index == type_index => {}
            Some((_, reader_type_index)) => context.add_warning(format_args!(
                "the type `{name:.60}` is not supported; its objects are read as `{}`",
                types[reader_type_index].name
            )),
            None => {
                context.add_warning(format_args!("the type `{name:.60}` is not supported; its objects are skipped"))
            }
        }
    }
}
