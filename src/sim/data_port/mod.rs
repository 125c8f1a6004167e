//! The data port: buffers, images, shared memory and scratch.

mod access;
mod cache;
mod payload;
mod space;

use access::Shape;
pub(super) use payload::Vectors;
use payload::{REGISTER, header_dword};
pub(super) use space::LocalMemory;
use space::Space;

use super::eu::{Request, Thread};
use super::{Bindings, Dword, Fault, Memory, Surface, SurfaceType};
use crate::isa::message::{self, AtomicOp, DataMessage, DataOp, Direction};

/// Where a thread's scratch starts. It is not zero, so a header that fails to pass it on is caught.
const SCRATCH_BASE: u32 = 0x0123_4400;
/// The bits of `r0.5` below the scratch base, which identify the thread.
const THREAD_ID: u32 = 0x3ff;
/// The bits of `r0.3` that hold the scratch size.
const SCRATCH_SIZE: u32 = 0xf;

/// One thread's view of the data port.
pub struct DataPort {
    scratch: LocalMemory,
    /// The work group's memory, while the thread has it on loan.
    pub(super) shared: LocalMemory,
    /// Whether the thread has written shared memory since its last fence on it.
    pub(super) shared_writes_unfenced: bool,
}

impl DataPort {
    /// A port for threads with so many bytes of scratch.
    pub fn new(per_thread_scratch: u32) -> Self {
        Self {
            scratch: LocalMemory::new(per_thread_scratch),
            shared: LocalMemory::default(),
            shared_writes_unfenced: false,
        }
    }

    /// Gives a new thread its scratch, and says in `r0` where that is.
    pub fn start_thread(&mut self, thread: &mut Thread<'_>) {
        self.scratch.clear();
        self.shared_writes_unfenced = false;
        thread.set(0, 3, Dword::new(thread.get(0, 3).bits | self.scratch_size_code()));
        thread.set(0, 5, Dword::new(SCRATCH_BASE | 0x2a5 & THREAD_ID));
    }

    fn scratch_size_code(&self) -> u32 {
        (self.scratch.size() >> 10).max(1).ilog2()
    }

    fn note_shared_access(&mut self, is_fence: bool, result: &[Dword]) {
        self.shared_writes_unfenced = !is_fence && (self.shared_writes_unfenced || result.is_empty());
    }

    /// Answers a message to the data cache.
    pub fn send(
        &mut self,
        memory: &mut Memory,
        bindings: &Bindings,
        message: DataMessage,
        request: &Request<'_>,
        result: &mut [Dword],
    ) -> Result<(), Fault> {
        if message.surface == message::Surface::SHARED {
            self.note_shared_access(matches!(message.op, DataOp::Fence { .. }), result);
        }
        match message.op {
            DataOp::Fence { commit } if result.len() != usize::from(commit) * REGISTER => Err(payload::bad_lengths()),
            DataOp::Fence { .. } => {
                result.fill(Dword::POISON);
                Ok(())
            }
            DataOp::Typed { direction, channels, high_lanes } => {
                let (data, answers) = access::vector_counts(direction, channels);
                let vectors = typed_vectors(request, high_lanes, data, answers)?;
                access::typed(memory, bindings.surface(message.surface.0)?, &vectors, channels, result)
            }
            DataOp::TypedAtomic { op, high_lanes, returns } => {
                let vectors = typed_vectors(request, high_lanes, op.operands().into(), returns.into())?;
                typed_atomic(memory, bindings.surface(message.surface.0)?, &vectors, op, result)
            }
            op => {
                let mut space = self.space(memory, bindings, message, request)?;
                let is_load = !result.is_empty() && !matches!(op, DataOp::UntypedAtomic { .. });
                untyped(&mut space, op, request, result)
                    .or_else(|fault| excuse(fault, request, &space, is_load, result))
            }
        }
    }

    fn space<'a>(
        &'a mut self,
        memory: &'a mut Memory,
        bindings: &'a Bindings,
        message: DataMessage,
        request: &Request<'_>,
    ) -> Result<Space<'a>, Fault> {
        use DataOp::{Block64, ByteScattered64, Untyped64, UntypedAtomic64};
        Ok(match (message.op, message.surface) {
            (Untyped64 { .. } | UntypedAtomic64 { .. } | ByteScattered64 { .. } | Block64 { .. }, _) => {
                Space::Flat(memory)
            }
            (_, message::Surface::SHARED) => self.shared_space()?,
            (_, message::Surface::BINDLESS) => return Err(Fault::new("bindless surfaces are not simulated")),
            (op, message::Surface::STATELESS | message::Surface::STATELESS_COHERENT) => {
                self.scratch_space(op, request)?
            }
            (_, message::Surface(index)) => buffer_space(memory, bindings, index)?,
        })
    }

    fn shared_space(&mut self) -> Result<Space<'_>, Fault> {
        if self.shared.size() == 0 {
            return Err(Fault::new("the launch state gives the thread no shared memory"));
        }
        Ok(Space::Shared(&mut self.shared))
    }

    /// With 32-bit stateless addresses, a thread can only know where its own scratch is.
    fn scratch_space(&mut self, op: DataOp, request: &Request<'_>) -> Result<Space<'_>, Fault> {
        if self.scratch.size() == 0 {
            return Err(Fault::new("the launch state gives the thread no scratch"));
        }
        if request.target.hardware().load_store_cache {
            return Err(Fault::new("on this GPU, scratch can only be reached through its surface state"));
        }
        let skip = if matches!(op, DataOp::Block { .. } | DataOp::UnalignedBlock { .. } | DataOp::Scratch { .. }) {
            let size_code = header_dword(request, 3, SCRATCH_SIZE)?;
            if header_dword(request, 5, !THREAD_ID)? != SCRATCH_BASE || size_code != self.scratch_size_code() {
                return Err(Fault::new("the header's scratch base or size is not that of r0"));
            }
            0
        } else {
            let global_offset = header_dword(request, 2, u32::MAX)?;
            let unit = if matches!(op, DataOp::DwordScattered { .. }) { 4 } else { 1 };
            header_dword(request, 5, u32::MAX)?
                .wrapping_sub(SCRATCH_BASE)
                .wrapping_add(global_offset.wrapping_mul(unit))
        };
        Ok(Space::Scratch(&mut self.scratch, skip))
    }
}

fn buffer_space<'a>(memory: &'a mut Memory, bindings: &'a Bindings, index: u8) -> Result<Space<'a>, Fault> {
    match bindings.surface(index)? {
        surface if matches!(surface.surface_type, SurfaceType::Buffer | SurfaceType::Null) => {
            Ok(Space::Buffer(memory, surface))
        }
        _ => Err(Fault::new(format!("surface {index} is not a buffer, so it has no byte offsets"))),
    }
}

/// An idle thread's offsets may be garbage, but a buffer's bounds make any load harmless.
fn excuse(
    fault: Fault,
    request: &Request<'_>,
    space: &Space<'_>,
    is_load: bool,
    result: &mut [Dword],
) -> Result<(), Fault> {
    result.fill(Dword::POISON);
    if request.idle && is_load && matches!(space, Space::Buffer(..)) { Ok(()) } else { Err(fault) }
}

fn typed_vectors<'a>(
    request: &'a Request<'a>,
    high_lanes: bool,
    data: usize,
    answers: usize,
) -> Result<Vectors<'a>, Fault> {
    if high_lanes != (request.channel_offset % 16 == 8) {
        return Err(Fault::new("the message takes its lane mask from the other eight lanes"));
    }
    Vectors::new(request, 8, (None, data, answers))
}

fn typed_atomic(
    memory: &mut Memory,
    surface: &Surface,
    vectors: &Vectors<'_>,
    op: AtomicOp,
    result: &mut [Dword],
) -> Result<(), Fault> {
    if surface.format.size() != 4 {
        return Err(Fault::new("an atomic operation needs an image with one 32-bit channel"));
    }
    let locate = |lane| Ok(surface.texel_address(access::texel_location(surface, vectors, lane)?));
    access::atomic(&mut Space::Flat(memory), vectors, op, locate, result)
}

/// Answers a message that addresses bytes.
fn untyped(space: &mut Space<'_>, op: DataOp, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
    const DWORD: Shape = Shape { channels: 1, bytes: 4, scale: 1, alignment: 4 };
    let address_vectors = Some(if matches!(space, Space::Flat(_)) { 2 } else { 1 });
    let mut scattered = |direction, lanes, shape: Shape, result: &mut [Dword]| {
        let (data, answers) = access::vector_counts(direction, shape.channels);
        access::scattered(space, &Vectors::new(request, lanes, (address_vectors, data, answers))?, shape, result)
    };
    let (op, lanes, returns) = match op {
        DataOp::Untyped { direction, channels, lanes } | DataOp::Untyped64 { direction, channels, lanes } => {
            return scattered(direction, lanes, Shape { channels, ..DWORD }, result);
        }
        DataOp::ByteScattered { direction, bytes, lanes } | DataOp::ByteScattered64 { direction, bytes, lanes } => {
            return scattered(direction, lanes, Shape { bytes, alignment: 1, ..DWORD }, result);
        }
        DataOp::DwordScattered { direction, lanes } => {
            return scattered(direction, lanes, Shape { scale: 4, ..DWORD }, result);
        }
        DataOp::UntypedAtomic { op, lanes, returns } => (op, lanes, returns),
        DataOp::UntypedAtomic64 { op, returns } => (op, 8, returns),
        _ => return block(space, op, request, result),
    };
    let vectors = Vectors::new(request, lanes, (address_vectors, op.operands().into(), returns.into()))?;
    access::atomic(space, &vectors, op, |lane| vectors.address(lane).map(Some), result)
}

fn block(space: &mut Space<'_>, op: DataOp, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
    let header = |index| header_dword(request, index, u32::MAX);
    let (direction, owords, start, alignment) = match op {
        DataOp::Block { direction, owords } => (direction, owords, u64::from(header(2)?) * 16, 16),
        DataOp::ConstantBlock { owords } => (Direction::Read, owords, u64::from(header(2)?) * 16, 16),
        DataOp::UnalignedBlock { owords, .. } => (Direction::Read, owords, header(2)?.into(), 4),
        DataOp::Scratch { direction, registers, offset } => (direction, 2 * registers, u64::from(offset) * 32, 32),
        DataOp::Block64 { direction, owords, unaligned } => {
            (direction, owords, payload::address(header(0)?, header(1)?), if unaligned { 4 } else { 16 })
        }
        _ => return Err(Fault::new("this message does not address bytes")),
    };
    access::block(space, request, direction, (start, alignment), 4 * usize::from(owords), result)
}
