//! What a loader pushes and binds for one stage.

use serde::{Deserialize, Serialize};

/// Bytes in one unit of a [`PushRange`].
pub const PUSH_UNIT: u32 = 32;

/// The data that a stage reads and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Up to four ranges of 64 units in all, which arrive in registers one after another.
    pub push_ranges: Vec<PushRange>,
    /// The surface at each binding table index.
    pub binding_table: Vec<Binding>,
    /// The uniform whose sampler state is at each sampler index.
    pub sampler_table: Vec<OpaqueElement>,
}

/// Part of a buffer that is copied to registers when a thread starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushRange {
    /// Where the data comes from.
    pub buffer: Buffer,
    /// The offset, in units of [`PUSH_UNIT`].
    pub start: u32,
    /// The size, in units of [`PUSH_UNIT`]. The last unit may reach past the end of the buffer.
    pub length: u32,
}

/// A buffer of the program. In a binding table it is a `RAW` buffer surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Buffer {
    /// The default uniform block, or Vulkan's push constants.
    DefaultUniforms,
    /// The program's own [constant data](super::Program::constant_data).
    ConstantData,
    /// A uniform or storage block.
    Block {
        /// An index into [`Reflection::blocks`](super::Reflection::blocks).
        block: u32,
        /// The element of an array of blocks, with arrays of arrays flattened. Otherwise zero.
        element: u32,
    },
    /// The buffer behind the atomic counters that share a binding.
    AtomicCounters {
        /// The counters' `binding`.
        binding: u32,
    },
}

/// One element of an opaque uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OpaqueElement {
    /// An index into [`Reflection::opaque_uniforms`](super::Reflection::opaque_uniforms).
    pub uniform: u32,
    /// The array element, or zero.
    pub element: u32,
}

/// An entry of a binding table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    /// A buffer, read and written by byte offset.
    Buffer(Buffer),
    /// A texture or a subpass input.
    Texture(OpaqueElement),
    /// An image, in its own format.
    Image(OpaqueElement),
    /// An image whose format the hardware cannot load. It is bound as `R32_UINT`, and the kernel converts.
    PackedImage(OpaqueElement),
    /// The colour attachment with this index, or a null surface where there is none.
    RenderTarget(u32),
}
