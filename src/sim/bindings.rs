//! What a stage's threads can reach.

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
