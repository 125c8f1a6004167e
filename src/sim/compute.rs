//! The compute walker: starts each work group's threads, and runs their barrier.

use std::mem;

use super::barrier::{Barrier, Seat, Team};
use super::data_port::{DataPort, LocalMemory};
use super::eu::{self, Masks, Request, SharedFunctions, Stop, Thread};
use super::{Bindings, BoundShader, Config, Dword, Fault, Memory, Profile, sampler};
use crate::artifact::{ComputeLaunch, ConstantDelivery, Launch, PUSH_UNIT};
use crate::isa::message::Message;
use crate::isa::{Target, ThreadModel};

/// Dwords in a unit of the constants' read lengths.
const UNIT: usize = PUSH_UNIT as usize / 4;

/// Runs a grid of work groups.
///
/// With `trace`, the first group's first thread is recorded there, instruction by instruction.
pub fn dispatch(
    memory: &mut Memory,
    target: Target,
    stage: BoundShader<'_>,
    groups: [u32; 3],
    config: &Config,
    mut trace: Option<&mut String>,
) -> Result<Profile, Fault> {
    let BoundShader { shader, bindings } = stage;
    let (Launch::Compute(launch), [kernel]) = (&shader.launch, &shader.kernels[..]) else {
        return Err(Fault::new("a dispatch needs a compute shader with one kernel"));
    };
    let thread_count = launch.number_of_threads_in_gpgpu_thread_group;
    if !(1..=target.hardware().max_group_threads).contains(&thread_count)
        || !matches!(kernel.simd, 8 | 16 | 32)
        || u32::from(kernel.simd) < target.native_width()
    {
        return Err(Fault::new(format!("a GPU cannot run a work group of {thread_count} SIMD{} threads", kernel.simd)));
    }
    if (launch.constant_delivery == ConstantDelivery::Inline) == (target.hardware().threads == ThreadModel::Spawner) {
        return Err(Fault::new(format!("{target} does not deliver constants in the way that the launch state asks")));
    }
    let is_countable = launch.local_size[..2].iter().all(|side| side.is_power_of_two());
    if launch.constant_delivery == ConstantDelivery::Inline && launch.per_thread_data.local_id_axes > 0 && !is_countable
    {
        return Err(Fault::new("the walker makes local ids only if a group's width and height are powers of two"));
    }
    let program = eu::Program::decode(target, &kernel.code, config)?;
    let member = |index: u32| Member {
        thread: Thread::new(&program, &Config { seed: config.seed.wrapping_add(index.into()), ..*config }),
        port: DataPort::new(shader.per_thread_scratch_space),
    };
    let team = Team::WorkGroup(thread_count);
    let mut group = Group {
        target,
        team,
        launch,
        bindings,
        simd: kernel.simd.into(),
        members: (0..thread_count).map(member).collect(),
        shared: LocalMemory::new(launch.shared_local_memory_size),
        checks_fences: config.hostile && thread_count > 1,
    };
    let mut barrier = Barrier::new(target, team, config);
    let [across, down, deep] = groups;
    for id in (0..deep).flat_map(|z| (0..down).flat_map(move |y| (0..across).map(move |x| [x, y, z]))) {
        group.start(id)?;
        let trace = trace.take().inspect(|_| group.members[0].thread.trace());
        let outcome = barrier.run(|index, seat| group.run_member(memory, index, seat));
        if let Some(trace) = trace {
            *trace += &format!("// compute SIMD{}\n{}", kernel.simd, group.members[0].thread.take_trace());
        }
        outcome?;
    }
    let mut profile = Profile::default();
    profile.add(shader.stage(), kernel.simd, program.totals.get());
    Ok(profile)
}

struct Member<'a> {
    thread: Thread<'a>,
    port: DataPort,
}

struct Group<'a> {
    target: Target,
    team: Team,
    launch: &'a ComputeLaunch,
    bindings: &'a Bindings,
    simd: u32,
    members: Vec<Member<'a>>,
    shared: LocalMemory,
    checks_fences: bool,
}

impl Group<'_> {
    fn start(&mut self, [x, y, z]: [u32; 3]) -> Result<(), Fault> {
        let (launch, register) = (self.launch, self.target.native_width() as usize);
        let is_inline = launch.constant_delivery == ConstantDelivery::Inline;
        let common_length = usize::from(launch.cross_thread_constant_data_read_length) * UNIT;
        let own_length = usize::from(launch.constant_urb_entry_read_length) * UNIT;
        let (constants, room) = (&self.bindings.push_constants, if is_inline { UNIT } else { 127 * UNIT });
        if constants.len() < common_length + self.members.len() * own_length || common_length + own_length > room {
            return Err(Fault::new("the constants' read lengths exceed the data, or the room for it"));
        }
        self.shared.clear();
        let last = self.members.len() - 1;
        for (index, Member { thread, port }) in self.members.iter_mut().enumerate() {
            let lanes = Masks::of(self.simd).dispatch;
            thread.start(Masks::exactly(if index == last { lanes & launch.right_execution_mask } else { lanes }));
            let identity = self.team.identity(self.target, index as u32);
            thread.set_all(0, &[0, x, identity, sampler::STATE_POINTER, 0, 0, y, z].map(Dword::new));
            port.start_thread(thread);
            let (common, own) =
                (&constants[..common_length], &constants[common_length + index * own_length..][..own_length]);
            let (first, second) = match launch.constant_delivery {
                ConstantDelivery::Curbe => (common, own),
                ConstantDelivery::IndirectData => (own, common),
                ConstantDelivery::Inline => (&local_ids(launch, self.simd, index as u32, register)[..], common),
            };
            thread.set_all(1, first);
            thread.set_all(1 + first.len() / register, second);
        }
        Ok(())
    }

    fn run_member(&mut self, memory: &mut Memory, index: usize, seat: &mut Seat) -> Result<Stop, Fault> {
        let Member { thread, port } = &mut self.members[index];
        port.shared = mem::take(&mut self.shared);
        let stop = thread.run(&mut Units {
            memory,
            identity: self.team.identity(self.target, index as u32),
            launch: self.launch,
            bindings: self.bindings,
            port,
            seat,
            checks_fences: self.checks_fences,
        });
        self.shared = mem::take(&mut port.shared);
        stop
    }
}

/// A thread's local ids: 16 bits a lane, with each axis padded to whole registers of so many dwords.
pub(super) fn local_ids(launch: &ComputeLaunch, simd: u32, thread: u32, register: usize) -> Vec<Dword> {
    let ([width, height, _], mut ids) = (launch.local_size.map(|side| side.max(1)), Vec::new());
    for axis in 0..usize::from(launch.per_thread_data.local_id_axes.min(3)) {
        let id = |index: u32| [index % width, index / width % height, index / width / height][axis];
        let pairs = (thread * simd..(thread + 1) * simd).step_by(2);
        ids.extend(pairs.map(|index| Dword::new(id(index) | id(index + 1) << 16)));
        ids.resize(ids.len().next_multiple_of(register), Dword::POISON);
    }
    ids
}

/// Everything that a compute thread can send to.
struct Units<'a> {
    memory: &'a mut Memory,
    /// `r0.2`.
    identity: u32,
    launch: &'a ComputeLaunch,
    bindings: &'a Bindings,
    port: &'a mut DataPort,
    seat: &'a mut Seat,
    checks_fences: bool,
}

impl SharedFunctions for Units<'_> {
    fn send(&mut self, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        if request.ends_thread != (request.message == Message::EndCompute) {
            return Err(Fault::new("a compute thread must end with the message for that, or a GPU hangs"));
        }
        match request.message {
            Message::Sampler(message) => sampler::execute(self.memory, self.bindings, message, request, result),
            Message::Data(message) => self.port.send(self.memory, self.bindings, message, request, result),
            Message::Lsc(message) => self.port.send_to_cache(self.memory, self.bindings, message, request, result),
            Message::Barrier => self.arrive(request),
            Message::EndCompute if request.payload.get(2) == Some(&Dword::new(self.identity)) => Ok(()),
            Message::EndCompute => {
                Err(Fault::new("the payload is not a copy of r0, so a GPU would not free the thread"))
            }
            _ => Err(Fault::new("a compute shader cannot send this message")),
        }
    }
}

impl Units<'_> {
    fn arrive(&mut self, request: &Request<'_>) -> Result<(), Fault> {
        let problem = if !self.launch.barrier_enable {
            "the launch state does not enable the barrier, so a GPU would hang"
        } else if self.checks_fences && self.port.shared_writes_unfenced {
            "no fence follows the thread's writes to shared memory, so on a GPU the others might not see them"
        } else {
            return self.seat.arrive(request);
        };
        Err(Fault::new(problem))
    }
}
