//! The GPUs that glisa compiles for, and the figures in which they differ.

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
    /// An in-order instruction further back than this has certainly finished.
    pub in_order_depth: u8,
    /// Whether integer and float instructions run in separate in-order pipes.
    pub split_pipes: bool,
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
    /// The most threads in a compute work group.
    pub max_group_threads: u32,
    /// The most scratch memory for a thread, in bytes.
    pub max_scratch_bytes: u32,
    /// The cycle model's figures.
    pub timing: Timing,
}

const TGL: Hardware = Hardware {
    grf_bytes: 32,
    grf_count: 128,
    first_eot_grf: 112,
    flag_registers: 2,
    accumulators: 2,
    tokens: 16,
    max_distance: 7,
    in_order_depth: 10,
    split_pipes: false,
    math_uses_token: true,
    fused_eus: true,
    float64: false,
    int64: false,
    integer_divide: true,
    max_group_threads: 64,
    max_scratch_bytes: 2 << 20,
    timing: Timing::XE,
};

impl Target {
    /// The target's figures.
    pub const fn hardware(self) -> &'static Hardware {
        match self {
            Self::Tgl => &TGL,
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
