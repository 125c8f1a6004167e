//! A simulator of the GPU: execution units, shared functions, and the fixed pipeline around them.
//!
//! It sees only what a GPU sees: encoded kernels, state under the hardware's names, and memory.
//! It must never import the compiler, or it would stop being a witness.

mod bindings;
mod format;
mod memory;
mod sampler;
mod surface;

pub use bindings::Bindings;
pub use format::{Format, Numeric, Texel};
pub use memory::{Dword, Memory};
pub use sampler::{AddressMode, Compare, MapFilter, MipFilter, SamplerState};
pub use surface::{ChannelSelect, Location, Surface, SurfaceType, TileMode};
