//! The sampler.

mod state;

pub use state::{AddressMode, Compare, MapFilter, MipFilter, SamplerState};
