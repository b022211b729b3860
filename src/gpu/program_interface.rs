//! What glium's two types of program have in common.

use glium::program::{ComputeShader, Uniform};
use glium::{GlObject, Handle, Program};

/// The active uniforms and blocks of a linked program.
pub(super) trait ProgramInterface: GlObject<Id = Handle> {
    /// The first element of an array is also found if it is the only active one, and so is listed without a subscript.
    fn get_uniform(&self, name: &str) -> Option<&Uniform>;

    /// The size in bytes of the `buffer` block `name`, with one element in any array of unspecified length.
    fn get_block_size(&self, name: &str) -> Option<usize>;
}

macro_rules! impl_program_interface {
    ($($program:ty),*) => {$(
        impl ProgramInterface for $program {
            fn get_uniform(&self, name: &str) -> Option<&Uniform> {
                <$program>::get_uniform(self, name).or_else(|| <$program>::get_uniform(self, name.strip_suffix("[0]")?))
            }

            fn get_block_size(&self, name: &str) -> Option<usize> {
                self.get_shader_storage_blocks().get(name).map(|block| block.size)
            }
        }
    )*};
}
impl_program_interface!(Program, ComputeShader);
