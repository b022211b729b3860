//! Draw lists: what one camera sees of a render scene, as sorted draw commands.

mod commands;
mod draw_list;
mod front_to_back;
mod selection;
mod sort;
mod steps;

pub(super) use commands::CommandSource;
pub(super) use draw_list::DrawList;
pub(super) use steps::DrawStep;
