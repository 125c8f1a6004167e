//! Messages in words, for the comments in a listing.

use std::fmt::{self, Display, Formatter};

use crate::isa::message::{DataOp, Descriptor, Direction, InterpolateAt, Message, Surface};

impl Display for Descriptor {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let lengths = self.lengths();
        let header = if lengths.header { "h" } else { "" };
        write!(out, "wr:{}{header}+{}, rd:{}; ", lengths.payload, lengths.second_payload, lengths.result)?;
        match Message::decode(*self) {
            Some(message) => message.fmt(out),
            None => out.write_str("unknown message"),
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
