//! Messages in words, for the comments in a listing.

use std::fmt::{self, Display, Formatter};

use crate::isa::message::{
    Addressing, DataOp, Descriptor, Direction, ElementSize, Elements, InterpolateAt, LscMessage, LscOp, Message,
    Surface,
};
use crate::isa::{SharedFunction, Target};

impl Descriptor {
    /// The message's sizes and meaning.
    pub(super) fn describe(self, target: Target) -> String {
        let lengths = self.lengths();
        let header = if lengths.header { "h" } else { "" };
        let meaning = Message::decode(target, self).map_or_else(|| "unknown message".into(), |known| known.to_string());
        format!("wr:{}{header}+{}, rd:{}; {meaning}", lengths.payload, lengths.second_payload, lengths.result)
    }
}

impl Display for LscMessage {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { unit, op, addressing, offset, .. } = *self;
        let unit = match unit {
            SharedFunction::Typed => "typed",
            SharedFunction::Shared => "shared",
            SharedFunction::Urb => "URB",
            _ => "untyped",
        };
        write!(out, "{unit} {op}")?;
        match addressing {
            Addressing::Flat => {}
            Addressing::Flat64 => out.write_str(", A64")?,
            Addressing::Table(index) => write!(out, ", surface {index}")?,
            Addressing::SurfaceState => out.write_str(", surface state")?,
            Addressing::Bindless => out.write_str(", bindless")?,
        }
        if offset == 0 { Ok(()) } else { write!(out, ", offset {offset}") }
    }
}

impl Display for LscOp {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transfer(direction, _, Elements::Channels(_)) => write!(out, "channel {direction}"),
            Self::Transfer(direction, size, Elements::Vector(_)) => write!(out, "{size} {direction}"),
            Self::Transfer(direction, size, Elements::Block(_)) => write!(out, "{size} block {direction}"),
            Self::Atomic(op, ElementSize::Dword) => write!(out, "atomic {op}"),
            Self::Atomic(op, size) => write!(out, "{size} atomic {op}"),
            Self::Fence(..) => out.write_str("fence"),
        }
    }
}

impl Display for Message {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sampler(message) => {
                write!(out, "{}, surface {}, sampler {}", message.op, message.surface, message.sampler)
            }
            Self::Urb(message) => write!(out, "URB {} at slot {}", message.direction, message.slot),
            Self::RenderTargetWrite(write) => {
                write!(out, "render target {} write{}", write.target, if write.last { ", last" } else { "" })
            }
            Self::RenderTargetRead(read) => write!(out, "render target read, surface {}", read.surface),
            Self::Interpolator(message) => match message.at {
                InterpolateAt::SharedOffset(x, y) => write!(out, "interpolate at offset ({x}, {y})"),
                InterpolateAt::Sample(sample) => write!(out, "interpolate at sample {sample}"),
                InterpolateAt::Centroid => out.write_str("interpolate at centroid"),
                InterpolateAt::PerLaneOffset => out.write_str("interpolate at each lane's offset"),
            },
            Self::Data(message) => match (message.op, message.surface) {
                (op @ DataOp::Scratch { offset, .. }, _) => write!(out, "{op} at byte {}", u32::from(offset) * 32),
                (op, Surface::SHARED) => write!(out, "{op}, shared memory"),
                (op, Surface::STATELESS | Surface::STATELESS_COHERENT) => write!(out, "{op}, stateless"),
                (op, Surface::BINDLESS) => write!(out, "{op}, bindless"),
                (op @ DataOp::Fence { .. }, _) => op.fmt(out),
                (op, Surface(index)) => write!(out, "{op}, surface {index}"),
            },
            Self::Lsc(message) => message.fmt(out),
            Self::UrbFence => out.write_str("URB fence"),
            Self::Barrier => out.write_str("barrier"),
            Self::EndCompute => out.write_str("end of thread"),
        }
    }
}

impl Display for Direction {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Read { "read" } else { "write" })
    }
}

impl Display for DataOp {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untyped { direction, .. } => write!(out, "untyped {direction}"),
            Self::UntypedAtomic { op, .. } => write!(out, "untyped atomic {op}"),
            Self::Typed { direction, .. } => write!(out, "typed {direction}"),
            Self::TypedAtomic { op, .. } => write!(out, "typed atomic {op}"),
            Self::ByteScattered { direction, .. } => write!(out, "byte scattered {direction}"),
            Self::DwordScattered { direction, .. } => write!(out, "dword scattered {direction}"),
            Self::Block { direction, .. } => write!(out, "block {direction}"),
            Self::ConstantBlock { .. } => out.write_str("constant block read"),
            Self::UnalignedBlock { constant_cache: true, .. } => out.write_str("unaligned constant block read"),
            Self::UnalignedBlock { .. } => out.write_str("unaligned block read"),
            Self::Scratch { direction, .. } => write!(out, "scratch {direction}"),
            Self::Untyped64 { direction, .. } => write!(out, "A64 untyped {direction}"),
            Self::UntypedAtomic64 { op, .. } => write!(out, "A64 atomic {op}"),
            Self::ByteScattered64 { direction, .. } => write!(out, "A64 byte scattered {direction}"),
            Self::Block64 { direction, .. } => write!(out, "A64 block {direction}"),
            Self::Fence { .. } => out.write_str("fence"),
        }
    }
}
