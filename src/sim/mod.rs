//! A simulator of the GPU: execution units, shared functions, and the fixed pipeline around them.
//!
//! It sees only what a GPU sees: encoded kernels, state under the hardware's names, and memory.
//! It must never import the compiler, or it would stop being a witness.

mod barrier;
mod bindings;
mod compute;
mod config;
mod data_port;
mod eu;
mod fault;
mod format;
mod graphics;
mod loader;
mod memory;
mod profile;
mod sampler;
mod standard_tiling;
mod surface;

pub use bindings::Bindings;
pub use compute::dispatch;
pub use config::Config;
pub use fault::Fault;
pub use format::{Format, Numeric, Texel};
pub use graphics::*;
pub use loader::{Objects, bind};
pub use memory::{Dword, Memory};
pub use profile::{Profile, Totals};
pub use sampler::{AddressMode, Compare, MapFilter, MipFilter, SamplerState};
pub use surface::{ChannelSelect, Location, Surface, SurfaceType, TileMode};
