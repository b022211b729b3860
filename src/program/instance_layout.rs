//! The layout of one node's instance data: its model matrix, then the rows of uniform data that the program reads.

use std::ops::Range;

use crate::interface::names::{AFFINE_ROW_COUNT, FIRST_FIELD_ROW};
use crate::state::AttributeKey;

/// A range of rows of one attribute's uniform data, stored for each instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InstanceField {
    pub key: AttributeKey,
    pub rows: Range<usize>,
}

impl InstanceField {
    /// The field that holds the first `joint_count` joint matrices.
    pub(super) fn from_joint_count(joint_count: usize) -> Self {
        Self { key: AttributeKey::Joints, rows: 0..AFFINE_ROW_COUNT * joint_count }
    }
}

/// Fields that are sorted by key and row, and neither overlap nor touch.
pub(super) struct InstanceLayout {
    fields: Vec<InstanceField>,
}

impl InstanceLayout {
    /// Sorts `fields`, and merges those that overlap or touch.
    pub fn new(mut fields: Vec<InstanceField>) -> Self {
        fields.sort_by(|a, b| (&a.key, a.rows.start).cmp(&(&b.key, b.rows.start)));
        fields.dedup_by(|field, previous| {
            let is_contiguous = field.key == previous.key && field.rows.start <= previous.rows.end;
            if is_contiguous {
                previous.rows.end = previous.rows.end.max(field.rows.end);
            }
            is_contiguous
        });
        Self { fields }
    }

    /// The row of the instance data that holds `attribute_row` of the attribute `key`. A field must contain it.
    pub fn find_row(&self, key: &AttributeKey, attribute_row: usize) -> usize {
        let index = self.fields.partition_point(|field| (&field.key, field.rows.end) <= (key, attribute_row));
        let preceding_row_count: usize = self.fields[..index].iter().map(|field| field.rows.len()).sum();
        FIRST_FIELD_ROW + preceding_row_count + attribute_row - self.fields[index].rows.start
    }

    /// The row after the last field.
    pub fn get_end_row(&self) -> usize {
        FIRST_FIELD_ROW + self.fields.iter().map(|field| field.rows.len()).sum::<usize>()
    }

    pub fn into_fields(self) -> Vec<InstanceField> {
        self.fields
    }
}
