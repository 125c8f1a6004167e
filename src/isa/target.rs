//! The GPUs that glisa compiles for, and the figures in which they differ.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::timing::Timing;

/// A GPU generation.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// Tiger Lake: Gfx12.0, Xe-LP.
    #[default]
    Tgl,
    /// Arc A-series: Gfx12.5, Xe-HPG.
    Dg2,
    /// Arc B-series: Xe2.
    Bmg,
}

/// What a target's execution units have and can do.
#[derive(Debug)]
pub struct Hardware {
    /// Bytes in a general register.
    pub grf_bytes: u32,
    /// General registers in a thread.
    pub grf_count: u32,
    /// The first register from which a thread's last message may be sent.
    pub first_eot_grf: u32,
    /// 32-bit flag registers.
    pub flag_registers: u8,
    /// Accumulators for general use, each the size of a general register.
    pub accumulators: u8,
    /// Scoreboard tokens.
    pub tokens: u8,
    /// The largest distance that an annotation can hold.
    pub max_distance: u8,
    /// For each in-order pipe: an instruction further back than this has certainly finished.
    pub pipe_depths: &'static [u8],
    /// Whether `math` completes out of order, and so is tracked by a token.
    pub math_uses_token: bool,
    /// Whether two threads share an instruction stream, so that a block can run with no lane on.
    pub fused_eus: bool,
    /// Whether 64-bit floats exist.
    pub float64: bool,
    /// Whether 64-bit integers exist.
    pub int64: bool,
    /// Whether `math` divides integers.
    pub integer_divide: bool,
    /// Whether `add3` and `bfn` exist.
    pub three_source_integers: bool,
    /// Whether an instruction can be told to write the accumulator. If not, those that need to always do, and
    /// `macl` exists.
    pub accumulator_write_control: bool,
    /// Whether the sources of a float or 64-bit operation must lie in their registers as its result does.
    pub aligned_regions: bool,
    /// Whether the same is partly so for packed bytes and words.
    pub aligned_narrow_regions: bool,
    /// Whether the data port takes [`DataMessage`](super::message::DataMessage)s.
    pub data_cache: bool,
    /// Whether memory is reached by [`LscMessage`](super::message::LscMessage)s, scratch always so.
    pub load_store_cache: bool,
    /// Whether those can add an immediate to their addresses.
    pub immediate_offsets: bool,
    /// How threads start, meet and end.
    pub threads: ThreadModel,
    /// The form of the messages to the 3D pipeline's units, and of a fragment thread's payload.
    pub graphics: GraphicsModel,
    /// The faults that code must steer round.
    pub workarounds: Workarounds,
    /// The most threads in a compute work group.
    pub max_group_threads: u32,
    /// The most scratch memory for a thread, in bytes.
    pub max_scratch_bytes: u32,
    /// The cycle model's figures.
    pub timing: Timing,
}

/// How compute and tessellation control threads start, meet and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadModel {
    /// Constants and local ids are pushed from memory. Bits 30:24 of `r0.2` name the barrier, and a control
    /// shader's instance is in bits 22:16. A compute thread ends at the spawner.
    Spawner,
    /// The walker makes local ids, and pushes at most 32 bytes. The top byte of `r0.2` counts the threads, and its
    /// low byte is this one's index. A compute thread ends at the gateway.
    Walker {
        /// What dword 2 of a barrier message holds below two copies of that count.
        barrier_bits: u32,
    },
}

/// The generations of the 3D pipeline's interface to its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphicsModel {
    /// The first.
    XeLp,
    /// The sampler takes gradients only in two dimensions, no offsets for each lane, and sample indices of 16 bits.
    XeHpg,
    /// The URB takes byte addresses, and render target writes list their parts. There is no pixel interpolator.
    /// The sampler packs some parameters together.
    Xe2,
}

bitflags! {
    /// Faults in the hardware, with Intel's numbers for them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Workarounds: u8 {
        /// The first instruction has a lane on (14015360517), and the last waits at distance 1 (14013672992).
        const FUSED_THREADS = 1;
        /// The accumulator is zeroed before the end (14010017096), and written packed (14014617373).
        const ACCUMULATOR = 1 << 1;
        /// No branch comes straight before a `while` (22020521218).
        const BRANCH_BEFORE_WHILE = 1 << 2;
        /// `math` takes no scalar half float (22016140776).
        const SCALAR_HALF_MATH = 1 << 3;
        /// Two multiplies in a row do not read one register as their second source in different ways (18035690555).
        const SHARED_MULTIPLIER = 1 << 4;
        /// A fence on shared memory follows `sync.allwr` (14014063774), and a thread that has sent an atomic
        /// operation with no result, or a store that passes the first-level cache by, ends with a fence (22013689345).
        const FENCES = 1 << 5;
    }
}

const TGL: Hardware = Hardware {
    grf_bytes: 32,
    grf_count: 128,
    first_eot_grf: 112,
    flag_registers: 2,
    accumulators: 2,
    tokens: 16,
    max_distance: 7,
    pipe_depths: &[10],
    math_uses_token: true,
    fused_eus: true,
    float64: false,
    int64: false,
    integer_divide: true,
    three_source_integers: false,
    accumulator_write_control: true,
    aligned_regions: false,
    aligned_narrow_regions: false,
    data_cache: true,
    load_store_cache: false,
    immediate_offsets: false,
    threads: ThreadModel::Spawner,
    graphics: GraphicsModel::XeLp,
    workarounds: Workarounds::FUSED_THREADS.union(Workarounds::ACCUMULATOR),
    max_group_threads: 64,
    max_scratch_bytes: 2 << 20,
    timing: Timing::XE,
};

const DG2: Hardware = Hardware {
    accumulators: 4,
    pipe_depths: &[10, 10, 14],
    integer_divide: false,
    three_source_integers: true,
    aligned_regions: true,
    load_store_cache: true,
    threads: ThreadModel::Walker { barrier_bits: 0 },
    graphics: GraphicsModel::XeHpg,
    workarounds: Workarounds::FUSED_THREADS.union(Workarounds::FENCES),
    max_scratch_bytes: 256 << 10,
    timing: Timing::XE_HPG,
    ..TGL
};

const BMG: Hardware = Hardware {
    grf_bytes: 64,
    flag_registers: 4,
    pipe_depths: &[10, 10, 14, 10],
    math_uses_token: false,
    fused_eus: false,
    float64: true,
    int64: true,
    accumulator_write_control: false,
    aligned_narrow_regions: true,
    data_cache: false,
    immediate_offsets: true,
    threads: ThreadModel::Walker { barrier_bits: 1 << 8 },
    graphics: GraphicsModel::Xe2,
    workarounds: Workarounds::BRANCH_BEFORE_WHILE
        .union(Workarounds::SCALAR_HALF_MATH)
        .union(Workarounds::SHARED_MULTIPLIER),
    timing: Timing::XE,
    ..DG2
};

impl Hardware {
    /// Whether integer and float instructions run in separate in-order pipes.
    pub const fn has_split_pipes(&self) -> bool {
        self.pipe_depths.len() > 1
    }
}

impl Target {
    /// The target's figures.
    pub const fn hardware(self) -> &'static Hardware {
        match self {
            Self::Tgl => &TGL,
            Self::Dg2 => &DG2,
            Self::Bmg => &BMG,
        }
    }

    /// Bytes in a general register.
    pub const fn grf_bytes(self) -> u32 {
        self.hardware().grf_bytes
    }

    /// The number of 32-bit lanes in one register.
    pub const fn native_width(self) -> u32 {
        self.grf_bytes() / 4
    }
}
