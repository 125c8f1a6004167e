//! What a loader copies to memory.

use super::Program;
use crate::isa::{self, Instruction, SyncFunction};

/// A Kernel Start Pointer is a multiple of this.
pub const KERNEL_ALIGNMENT: usize = 64;
/// Execution units fetch ahead, so this many bytes after the last instruction must be mapped.
pub const PREFETCH_BYTES: usize = 512;

impl Program {
    /// The offset of each of the [`kernels`](Self::kernels) in the [`code_image`](Self::code_image).
    pub fn kernel_start_pointers(&self) -> impl Iterator<Item = usize> {
        self.kernels().scan(0, |next, (_, kernel)| {
            Some(std::mem::replace(next, *next + kernel.code.len().next_multiple_of(KERNEL_ALIGNMENT)))
        })
    }

    /// All kernels, each aligned. The gaps hold instructions that do nothing, so the whole disassembles.
    pub fn code_image(&self) -> Vec<u8> {
        let filler = isa::assemble(self.target, &[Instruction::sync(SyncFunction::Nop)]);
        let filler = filler.expect("every target has `sync.nop`").bytes;
        let mut image = Vec::new();
        for ((_, kernel), start) in self.kernels().zip(self.kernel_start_pointers()) {
            image.extend(filler.iter().cycle().take(start - image.len()));
            image.extend(&kernel.code);
        }
        image
    }

    /// The first bytes of [`Buffer::DefaultUniforms`](super::Buffer) as the program's initializers set them.
    /// The rest start as zero.
    pub fn initial_uniforms(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for uniform in &self.reflection.uniforms {
            let size = uniform.ty.component.size() as usize;
            for (offset, bits) in uniform.component_offsets(0).zip(&uniform.initializer) {
                let place = offset as usize..offset as usize + size;
                if place.end <= self.reflection.default_uniforms_size as usize {
                    bytes.resize(bytes.len().max(place.end), 0);
                    bytes[place].copy_from_slice(&bits.to_le_bytes()[..size]);
                }
            }
        }
        bytes
    }

    pub(super) fn constant_dwords(&self) -> impl Iterator<Item = u32> {
        self.constant_data
            .chunks(4)
            .map(|bytes| bytes.iter().rev().fold(0, |dword, &byte| dword << 8 | u32::from(byte)))
    }
}
