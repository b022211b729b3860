//! Cull bins, which determine the order of drawing.

use std::cmp::Ordering;

use parking_lot::Mutex;
use smol_str::SmolStr;

use crate::math::Row;

/// The bins that [`Bin::add`] has named.
static NAMED_BINS: Mutex<Vec<(SmolStr, Bin)>> = Mutex::new(Vec::new());

/// The order of drawing within a bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum BinType {
    /// In graph order.
    Unsorted,
    /// Sorted to minimize draw calls and state changes.
    StateSorted,
    /// By descending view depth of each mesh's centre.
    BackToFront,
    /// By ascending view depth of each mesh's centre.
    FrontToBack,
    /// By the ascending sort value of [`set_bin`](super::SetState::set_bin), then in graph order.
    Fixed,
}

/// A cull bin. Bins are drawn, and compare, by ascending [`sort`](Self::sort).
///
/// ```
/// use ailurus::prelude::*;
///
/// // After the opaque bin and before the transparent one.
/// const DECALS: Bin = Bin::Custom(BinType::Fixed, 25);
/// assert!(Bin::Opaque < DECALS && DECALS < Bin::Transparent);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bin {
    /// [`BinType::Fixed`], with sort 10.
    Background,
    /// [`BinType::StateSorted`], with sort 20.
    Opaque,
    /// [`BinType::BackToFront`], with sort 30.
    Transparent,
    /// [`BinType::Fixed`], with sort 40.
    Fixed,
    /// [`BinType::Unsorted`], with sort 50.
    Unsorted,
    /// A bin with this type and sort. It is drawn after a built-in bin of equal sort.
    Custom(BinType, i32),
}

impl Bin {
    /// Returns a custom bin, and registers it under `name` for the model files that the process loads from now on. It
    /// replaces any bin of that name.
    pub fn add(name: &str, bin_type: BinType, sort: i32) -> Self {
        let bin = Self::Custom(bin_type, sort);
        let mut named_bins = NAMED_BINS.lock();
        named_bins.retain(|(other_name, _)| other_name != name);
        named_bins.push((name.into(), bin));
        bin
    }

    /// Returns the bin that was [added](Self::add) under `name`, or else Panda3D's bin of that name.
    pub fn find(name: &str) -> Option<Self> {
        if let Some(&(_, bin)) = NAMED_BINS.lock().iter().find(|(other_name, _)| other_name == name) {
            return Some(bin);
        }
        Some(match name {
            "background" => Self::Background,
            "opaque" => Self::Opaque,
            "transparent" => Self::Transparent,
            "fixed" => Self::Fixed,
            "unsorted" => Self::Unsorted,
            "gui-popup" => Self::Custom(BinType::Unsorted, 60),
            _ => return None,
        })
    }

    /// The order of drawing within the bin.
    pub const fn bin_type(self) -> BinType {
        match self {
            Self::Background | Self::Fixed => BinType::Fixed,
            Self::Opaque => BinType::StateSorted,
            Self::Transparent => BinType::BackToFront,
            Self::Unsorted => BinType::Unsorted,
            Self::Custom(bin_type, _) => bin_type,
        }
    }

    /// The position of the bin among the others.
    pub const fn sort(self) -> i32 {
        match self {
            Self::Background => 10,
            Self::Opaque => 20,
            Self::Transparent => 30,
            Self::Fixed => 40,
            Self::Unsorted => 50,
            Self::Custom(_, sort) => sort,
        }
    }

    /// Decodes a node's sort value from the uniform data of its bin attribute.
    pub(crate) fn decode_sort(uniform_data: &[Row]) -> i32 {
        uniform_data[0][0] as i32 + uniform_data[0][1] as i32
    }
}

impl Ord for Bin {
    fn cmp(&self, other: &Self) -> Ordering {
        let get_key = |bin: &Self| (bin.sort(), matches!(bin, Self::Custom(..)), bin.bin_type());
        get_key(self).cmp(&get_key(other))
    }
}

impl PartialOrd for Bin {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
