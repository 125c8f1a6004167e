//! What a stage's threads can reach.

use super::Fault;
use super::memory::Dword;
use super::sampler::SamplerState;
use super::surface::Surface;

/// The tables and constants of one stage.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// The binding table.
    pub surfaces: Vec<Surface>,
    /// The sampler state table.
    pub samplers: Vec<SamplerState>,
    /// The push constants, in whole registers. For compute: the cross-thread data, then each thread's block.
    pub push_constants: Vec<Dword>,
}

impl Bindings {
    /// The surface at a binding table index.
    pub fn surface(&self, index: u8) -> Result<&Surface, Fault> {
        self.surfaces.get(usize::from(index)).ok_or_else(|| {
            Fault::new(format!("the binding table has no entry {index}, so a GPU would use garbage as a surface"))
        })
    }
}
