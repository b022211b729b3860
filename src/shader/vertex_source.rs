//! Where a vertex input's value comes from, and which columns of a mesh supply it.

use smol_str::{SmolStr, format_smolstr};

use crate::asset::{MeshLayout, column_name};

/// Where a vertex input's value comes from. Missing components are filled from (0, 0, 0, 1).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VertexSource {
    /// The mesh's column of this name.
    Column(SmolStr),
    /// The flat colour, else the `color` column, else white.
    Color,
    /// The column of the coordinate set that texture stage N reads.
    Stage(StageColumn, u32),
    /// The index of the vertex in its own mesh.
    VertexId,
    /// The index below the node's instance count, or 0 without one. Batching does not change it.
    InstanceId,
}

/// The columns that exist once for each named set of texture coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StageColumn {
    TexCoord,
    Tangent,
    Binormal,
}

/// The columns of a mesh, by index, that supply a [`StageColumn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ColumnSource {
    Stored(usize),
    /// A binormal, computed from the normal and a tangent whose w is the handedness.
    DerivedBinormal {
        normal: usize,
        tangent: usize,
    },
}

impl StageColumn {
    pub const ALL: [Self; 3] = [Self::TexCoord, Self::Tangent, Self::Binormal];

    /// The name of the column in the unnamed set.
    pub const fn name(self) -> &'static str {
        match self {
            Self::TexCoord => column_name::TEXCOORD,
            Self::Tangent => column_name::TANGENT,
            Self::Binormal => column_name::BINORMAL,
        }
    }

    /// Finds this column for the set `set_name`. Tangents and binormals fall back to those of the unnamed set.
    pub fn find_source(self, layout: &MeshLayout, set_name: &str) -> Option<ColumnSource> {
        let find_in_set = |column: Self| match set_name {
            "" => find_column(layout, column.name()),
            _ => find_column(layout, &format_smolstr!("{}.{set_name}", column.name())),
        };
        if let Some(index) = find_in_set(self) {
            return Some(ColumnSource::Stored(index));
        }
        if self == Self::Binormal
            && let Some(tangent) = find_in_set(Self::Tangent)
            && layout.columns[tangent].1 == 4
            && let Some(normal) = find_column(layout, column_name::NORMAL)
        {
            return Some(ColumnSource::DerivedBinormal { normal, tangent });
        }
        if self == Self::TexCoord || set_name.is_empty() { None } else { self.find_source(layout, "") }
    }
}

/// The index of the column `name`. Without an exact match, a dot and an underscore compare equal, because a shader
/// parameter's name cannot contain a dot.
pub(crate) fn find_column(layout: &MeshLayout, name: &str) -> Option<usize> {
    let normalize_byte = |byte| if byte == b'.' { b'_' } else { byte };
    let is_equivalent = |column_name: &str| {
        column_name.len() == name.len() && column_name.bytes().map(normalize_byte).eq(name.bytes().map(normalize_byte))
    };
    let iter_names = || layout.columns.iter().map(|(column_name, _)| column_name.as_str());
    iter_names().position(|column_name| column_name == name).or_else(|| iter_names().position(is_equivalent))
}
