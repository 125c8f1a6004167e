//! A compiled program: machine code, the state that launches it, and reflection.
//!
//! A loader only copies data and sets state, so everything that it needs is spelled out here.
//! `docs/abi.md` says how the parts fit together.

mod constants;
mod debug;
mod elf;
mod embed;
mod fields;
mod image;
mod json;
mod launch;
mod reflection;
mod resources;
mod text;
mod zebin;

use serde::{Deserialize, Serialize};

use crate::Stage;
use crate::isa::Target;
pub use crate::source::TargetEnv as Api;
pub use debug::*;
pub use image::{KERNEL_ALIGNMENT, PREFETCH_BYTES};
pub use json::{FORMAT_VERSION, ReadError};
pub use launch::*;
pub use reflection::*;
pub use resources::*;
pub use zebin::ZebinError;

/// A linked and compiled program. It displays as assembly, with the rest in comments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The GPU that the kernels run on.
    pub target: Target,
    /// The conventions that the source was compiled under.
    pub api: Api,
    /// The stages, in pipeline order.
    pub shaders: Vec<Shader>,
    /// The contents of [`Buffer::ConstantData`].
    #[serde(skip)]
    pub constant_data: Vec<u8>,
    /// What the program's names stand for.
    pub reflection: Reflection,
}

impl Program {
    /// The program's shader for `stage`.
    pub fn shader(&self, stage: Stage) -> Option<&Shader> {
        self.shaders.iter().find(|shader| shader.stage() == stage)
    }

    /// Drops what [`Options::debug_info`](crate::Options::debug_info) added.
    pub fn strip_debug_info(&mut self) {
        for shader in &mut self.shaders {
            shader.pressure_peak = None;
            shader.kernels.iter_mut().for_each(|kernel| kernel.debug_info = None);
        }
    }

    /// Every kernel with its stage, in pipeline order and from narrow to wide.
    pub fn kernels(&self) -> impl Iterator<Item = (Stage, &Kernel)> {
        self.shaders.iter().flat_map(|shader| shader.kernels.iter().map(|kernel| (shader.stage(), kernel)))
    }
}

/// One stage of a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    /// One kernel for each SIMD width, from narrow to wide. Only a fragment shader has several.
    pub kernels: Vec<Kernel>,
    /// Per-Thread Scratch Space in bytes: zero, or a power of two from 1,024.
    pub per_thread_scratch_space: u32,
    /// What to push and to bind.
    pub resources: Resources,
    /// The stage's own packet fields.
    pub launch: Launch,
    /// With debug information: why the shader spills or lacks a wider kernel, if registers are the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pressure_peak: Option<PressurePeak>,
}

impl Shader {
    /// The stage that this shader runs in.
    pub fn stage(&self) -> Stage {
        match self.launch {
            Launch::Vertex(_) => Stage::Vertex,
            Launch::TessControl(_) => Stage::TessControl,
            Launch::TessEval(_) => Stage::TessEval,
            Launch::Geometry(_) => Stage::Geometry,
            Launch::Fragment(_) => Stage::Fragment,
            Launch::Compute(_) => Stage::Compute,
        }
    }
}

/// A stage's machine code at one SIMD width.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// Lanes in a thread: 8, 16 or 32.
    pub simd: u8,
    /// Dispatch GRF Start Register: the first register after the fixed payload, where push constants arrive.
    pub dispatch_grf_start_register: u8,
    /// The instructions alone.
    #[serde(skip)]
    pub code: Vec<u8>,
    /// What the code costs.
    pub statistics: Statistics,
    /// Where the code comes from, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debug_info: Option<DebugInfo>,
}

impl Kernel {
    /// Modelled cycles for one thread, with each loop taken ten times.
    pub fn cycles(&self, target: Target) -> u32 {
        let instructions = crate::isa::decode(target, &self.code).unwrap_or_default();
        crate::isa::Statistics::of(target, &instructions).cycles.try_into().unwrap_or(u32::MAX)
    }
}

/// Counts for one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// Instructions, `sync` included.
    pub instructions: u32,
    /// Messages to shared functions, less spills and fills.
    pub sends: u32,
    /// Messages that store spilled registers.
    pub spills: u32,
    /// Messages that reload spilled registers.
    pub fills: u32,
    /// General registers used.
    pub registers: u32,
}
