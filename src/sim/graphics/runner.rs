//! What the threads of every 3D stage have in common.

use std::cell::OnceCell;

use super::state::BoundShader;
use crate::artifact::Kernel;
use crate::isa::message::Message;
use crate::isa::{SharedFunction, Target};
use crate::sim::data_port::DataPort;
use crate::sim::eu::{self, Request, SharedFunctions, Stop, Thread};
use crate::sim::{Bindings, Config, Dword, Fault, Memory, Profile, sampler};

/// A stage's kernels, decoded.
pub(super) struct StageCode<'a> {
    pub bound: BoundShader<'a>,
    pub target: Target,
    pub config: Config,
    /// Each kernel, and room for the trace of its first thread if one is wanted.
    programs: Vec<(eu::Program, Option<OnceCell<String>>)>,
}

impl<'a> StageCode<'a> {
    pub fn decode(target: Target, bound: BoundShader<'a>, config: &Config, trace: bool) -> Result<Self, Fault> {
        let decode =
            |kernel: &Kernel| Ok((eu::Program::decode(target, &kernel.code, config)?, trace.then(OnceCell::new)));
        let programs = bound.shader.kernels.iter().map(decode).collect::<Result<_, Fault>>()?;
        Ok(Self { bound, target, config: *config, programs })
    }

    /// A runner for each kernel.
    pub fn runners(&self) -> impl Iterator<Item = Runner<'_>> {
        let BoundShader { shader, bindings } = self.bound;
        shader.kernels.iter().zip(&self.programs).map(move |(kernel, (program, trace))| Runner {
            target: self.target,
            kernel,
            bindings,
            register: self.target.native_width() as usize,
            thread: Thread::new(program, &self.config),
            port: DataPort::new(shader.per_thread_scratch_space),
            trace: trace.as_ref(),
        })
    }

    /// The runner of a stage that has a lane for each dword of a register.
    pub fn only_runner(&self) -> Result<Runner<'_>, Fault> {
        let runner = self.runners().next().filter(|runner| usize::from(runner.kernel.simd) == runner.register);
        let (stage, lanes) = (self.bound.shader.stage(), self.target.native_width());
        runner.ok_or_else(|| Fault::new(format!("the {stage} stage needs a SIMD{lanes} kernel")))
    }

    pub fn add_totals(&self, profile: &mut Profile) {
        for (kernel, (program, _)) in self.bound.shader.kernels.iter().zip(&self.programs) {
            profile.add(self.bound.shader.stage(), kernel.simd, program.totals.get());
        }
    }

    /// The traces that threads have left, each under a heading.
    pub fn traces(&self) -> impl Iterator<Item = String> {
        let (stage, kernels) = (self.bound.shader.stage(), self.bound.shader.kernels.iter());
        kernels.zip(&self.programs).filter_map(move |(kernel, (_, trace))| {
            Some(format!("// {stage} SIMD{}\n{}", kernel.simd, trace.as_ref()?.get()?))
        })
    }
}

/// Runs one kernel's threads, one after another.
pub(super) struct Runner<'a> {
    pub target: Target,
    pub kernel: &'a Kernel,
    pub bindings: &'a Bindings,
    /// Dwords in a register.
    pub register: usize,
    pub thread: Thread<'a>,
    port: DataPort,
    trace: Option<&'a OnceCell<String>>,
}

impl Runner<'_> {
    /// Starts a thread, with its header in `r0`.
    pub fn start(&mut self, masks: eu::Masks) {
        self.thread.start(masks);
        let mut header = [Dword::ZERO; 8];
        header[3] = Dword::new(sampler::STATE_POINTER);
        self.thread.set_all(0, &header);
        self.port.start_thread(&mut self.thread);
        if self.trace.is_some_and(|trace| trace.get().is_none()) {
            self.thread.trace();
        }
    }

    /// Starts a thread of a stage whose lanes are packed, and whose payload has a value for each lane in every
    /// register. `fixed` follows `r0`, and `pushed` follows the push constants.
    pub fn start_lanes(&mut self, lanes: usize, fixed: &Registers, pushed: &[Dword]) -> Result<(), Fault> {
        self.start(eu::Masks::of(lanes as u32));
        self.deliver(&fixed.dwords, &self.bindings.push_constants, pushed)
    }

    /// Delivers the payload after `r0`: the fixed part, the push constants, then data from the URB.
    pub fn deliver(&mut self, fixed: &[Dword], constants: &[Dword], urb_data: &[Dword]) -> Result<(), Fault> {
        let start = usize::from(self.kernel.dispatch_grf_start_register);
        if 1 + fixed.len() / self.register > start {
            return Err(Fault::new("the fixed payload reaches past the Dispatch GRF Start Register"));
        }
        let after_constants = start + constants.len().div_ceil(self.register);
        if after_constants + urb_data.len().div_ceil(self.register) > 128 {
            return Err(Fault::new("the thread's payload does not fit in its registers"));
        }
        self.thread.set_all(1, fixed);
        self.thread.set_all(start, constants);
        self.thread.set_all(after_constants, urb_data);
        Ok(())
    }

    /// Runs the thread to its end or to a barrier. `stage` answers the messages that only its threads may send.
    pub fn resume(&mut self, memory: &mut Memory, stage: &mut impl StageFunctions) -> Result<Stop, Fault> {
        let stop = self.thread.run(&mut Units { memory, bindings: self.bindings, port: &mut self.port, stage });
        if let Some(trace) = self.trace.filter(|_| stop != Ok(Stop::Barrier)) {
            _ = trace.set(self.thread.take_trace());
        }
        stop
    }

    /// Runs the thread to its end.
    pub fn run(&mut self, memory: &mut Memory, stage: &mut impl StageFunctions) -> Result<(), Fault> {
        match self.resume(memory, stage)? {
            Stop::Ended => Ok(()),
            Stop::Barrier => Err(Fault::new("a thread that has no barrier waits at one, and would hang")),
        }
    }
}

/// Registers of a payload, with a dword for each lane.
pub(super) struct Registers {
    width: usize,
    pub dwords: Vec<Dword>,
}

impl Registers {
    pub fn new(runner: &Runner<'_>) -> Self {
        Self { width: runner.register, dwords: Vec::new() }
    }

    /// Adds a register. The lanes that get no value are poison.
    pub fn push(&mut self, lanes: impl IntoIterator<Item = Dword>) {
        let end = self.dwords.len() + self.width;
        self.dwords.extend(lanes);
        self.dwords.resize(end, Dword::POISON);
    }

    /// Adds a register for each of the first eight dwords of each lane's record, so many times over.
    pub fn push_records<'a>(&mut self, read_length: u8, records: impl Iterator<Item = &'a Vec<Dword>> + Clone) {
        for dword in 0..8 * usize::from(read_length) {
            self.push(records.clone().map(|record| record.get(dword).copied().unwrap_or(Dword::POISON)));
        }
    }
}

/// The shared functions that belong to one stage.
pub(super) trait StageFunctions {
    fn send(&mut self, memory: &mut Memory, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault>;
}

/// Everything that a graphics thread can send to.
struct Units<'a, S> {
    memory: &'a mut Memory,
    bindings: &'a Bindings,
    port: &'a mut DataPort,
    stage: &'a mut S,
}

impl<S: StageFunctions> SharedFunctions for Units<'_, S> {
    fn send(&mut self, request: &Request<'_>, result: &mut [Dword]) -> Result<(), Fault> {
        match request.message {
            Message::Lsc(message) if message.unit == SharedFunction::Urb => {
                self.stage.send(self.memory, request, result)
            }
            Message::Sampler(_) | Message::Data(_) | Message::Lsc(_) if request.ends_thread => {
                Err(Fault::new("the thread ends without a message to its own stage, which would wait for ever"))
            }
            Message::Sampler(message) => sampler::execute(self.memory, self.bindings, message, request, result),
            Message::Data(message) => self.port.send(self.memory, self.bindings, message, request, result),
            Message::Lsc(message) => self.port.send_to_cache(self.memory, self.bindings, message, request, result),
            _ => self.stage.send(self.memory, request, result),
        }
    }
}
