//! The limits on input. Each is far above what real shaders need, and passing one is a plain error.

/// Bytes of source in one compilation, includes counted each time that they are read.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Depth of `#include`.
pub const INCLUDE_DEPTH: usize = 64;
/// Uses of `#include` in one compilation unit.
pub const INCLUDES: usize = 1 << 14;
/// Tokens that macro expansion may produce in one compilation unit.
pub const EXPANDED_TOKENS: usize = 4 << 20;
/// Depth of nested expressions, statements, types and macro arguments, and of calls once inlined.
pub const NESTING: usize = 4096;
/// Scalars in one type.
pub const TYPE_SCALARS: u64 = 1 << 28;
/// Scalars in a value that is held outside buffers and shared memory.
pub const VALUE_SCALARS: u32 = 1 << 18;
/// Scalars in all the constructors and comparisons of arrays and structures in one compilation unit.
pub const AGGREGATE_SCALARS: usize = 4 << 20;
/// Members of one structure or block.
pub const MEMBERS: usize = 16383;
/// Functions of one name.
pub const OVERLOADS: usize = 1024;
/// Scalar operations in one stage after inlining and unrolling.
pub const LOWERED_OPERATIONS: usize = 1 << 20;
/// Statements, and scalars that are read or written, in one stage after inlining and unrolling.
pub const LOWERED_STEPS: usize = 4 << 20;
/// Warnings reported before the rest are dropped.
pub const WARNINGS: usize = 100;
/// Errors reported before the rest are dropped.
pub const ERRORS: usize = 50;
/// Bytes in one uniform or block, less any array that a buffer's size decides.
pub const BLOCK_BYTES: u32 = 1 << 30;
/// Uniforms and members of blocks in a program's reflection, with structures and outer arrays spelled out.
pub const REFLECTED_NAMES: usize = 1 << 17;
/// Elements of an array of descriptors that declares no length.
pub const UNSIZED_DESCRIPTORS: u32 = 64;
