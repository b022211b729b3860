//! Collects the attributes of an egg group, and expands its `<ObjectType>` entries.

use std::sync::LazyLock;

use super::syntax::{Entry, SyntaxTree, Tag, is_same_keyword};
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::scene::Billboard;

/// The object types of Panda3D's default configuration. Each stands for the entries of the group of its name.
static OBJECT_TYPES: LazyLock<SyntaxTree> =
    LazyLock::new(|| SyntaxTree::parse(include_str!("object_types.egg")).expect("`object_types.egg` is valid"));

/// The entries of a group that describe the group itself. Of two that conflict, the later one applies.
pub struct GroupAttributes<'a> {
    entries: Vec<Entry<'a>>,
    /// Whether the group and its descendants are left out of the model.
    pub is_backstage: bool,
    pub has_child_groups: bool,
}

impl<'a> GroupAttributes<'a> {
    pub fn from_group(context: &LoadContext, group: Entry<'a>) -> Self {
        let mut attributes = Self { entries: Vec::new(), is_backstage: false, has_child_groups: false };
        let mut object_types = Vec::new();
        for child in group.iter_children() {
            match child.tag() {
                Tag::Group | Tag::Instance | Tag::Joint => attributes.has_child_groups = true,
                Tag::ObjectType => object_types.push(child.value()),
                Tag::VertexPool | Tag::VertexRef | Tag::Ref => {}
                tag if tag.is_primitive() => {}
                _ => attributes.entries.push(child),
            }
        }
        for type_name in object_types {
            match OBJECT_TYPES.root().iter_children().find(|definition| is_same_keyword(definition.name(), type_name)) {
                Some(definition) => attributes.entries.extend(definition.iter_children()),
                None if is_same_keyword(type_name, "backstage") => attributes.is_backstage = true,
                None => context.add_warning(format_args!("the unknown object type `{type_name:.40}` is ignored")),
            }
        }
        attributes
    }

    pub fn filter_entries(&self, tag: Tag) -> impl DoubleEndedIterator<Item = Entry<'a>> {
        self.entries.iter().copied().filter(move |entry| entry.tag() == tag)
    }

    pub fn find_entry(&self, tag: Tag) -> Option<Entry<'a>> {
        self.filter_entries(tag).next_back()
    }

    pub fn find_scalar(&self, name: &str) -> Option<Entry<'a>> {
        self.filter_entries(Tag::Scalar).rfind(|scalar| is_same_keyword(scalar.name(), name))
    }

    /// Whether the entry with `tag` is present and enabled.
    pub fn has_flag(&self, tag: Tag) -> bool {
        self.find_entry(tag).is_some_and(Entry::is_enabled)
    }

    /// Whether the scalar called `name` is present and enabled.
    pub fn has_scalar_flag(&self, name: &str) -> bool {
        self.find_scalar(name).is_some_and(Entry::is_enabled)
    }

    /// Parses the scalar called `name`, whose default is 0.
    pub fn parse_float(&self, name: &str) -> LoadResult<f32> {
        self.find_scalar(name).map_or(Ok(0.0), |scalar| scalar.parse_float(scalar.value()))
    }

    pub fn read_billboard(&self) -> Option<Billboard> {
        match self.find_entry(Tag::Billboard)?.to_keyword().as_str() {
            "axis" => Some(Billboard::Axis),
            "point_eye" => Some(Billboard::PointEye),
            "point" | "point_world" => Some(Billboard::PointWorld),
            _ => None,
        }
    }
}
