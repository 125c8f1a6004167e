//! The 3D pipeline: vertex fetch, the vertex shader, clipping, rasterization, the fragment shader, and output.

mod assembly;
mod clip;
mod fragment;
mod output;
mod raster;
mod setup;
mod state;
mod vertex;

use super::data_port::DataPort;
use super::eu::{self, Request, SharedFunctions, Stop, Thread};
use super::{Bindings, Config, Dword, Fault, Memory, sampler};
use crate::artifact::{Kernel, Launch};
use crate::isa::Target;
use crate::isa::message::Message;
use fragment::FragmentStage;
pub use state::*;
use vertex::VertexStage;

/// Dwords in a register.
const REGISTER: usize = 8;

/// Runs one draw.
///
/// With `trace`, the first thread of each stage is recorded there, instruction by instruction.
pub fn draw(
    memory: &mut Memory,
    target: Target,
    draw: &Draw<'_>,
    config: &Config,
    mut trace: Option<&mut String>,
) -> Result<(), Fault> {
    let Launch::Vertex(vertex_launch) = &draw.vertex.shader.launch else {
        return Err(Fault::new("the vertex stage has another stage's shader"));
    };
    let decode = |stage: Option<BoundShader<'_>>| -> Result<Vec<_>, Fault> {
        let kernels = stage.iter().flat_map(|stage| &stage.shader.kernels);
        kernels.map(|kernel| eu::Program::decode(target, &kernel.code)).collect()
    };
    let (vertex_code, fragment_code) = (decode(Some(draw.vertex))?, decode(draw.fragment)?);
    let runners = |stage, code| Runner::for_each_kernel(stage, code, config, trace.is_some());
    let mut vertex = VertexStage { draw, launch: vertex_launch, runner: runners(draw.vertex, &vertex_code).pop() };
    let fragment_runners = draw.fragment.map_or_else(Vec::new, |stage| runners(stage, &fragment_code));
    let mut fragment = FragmentStage::new(draw, fragment_runners, config)?;

    let Primitive { topology, vertex_ids, instance_count, .. } = &draw.primitive;
    let primitives = assembly::assemble(*topology, vertex_ids.len(), draw.raster.provoking_vertex_last);
    let outcome = (0..*instance_count).try_for_each(|instance| {
        let records = vertex.run(memory, instance)?;
        for &primitive in &primitives {
            if let Some(primitive) = setup::set_up(primitive, &records, vertex_launch, &draw.raster)? {
                fragment.shade(memory, &primitive)?;
            }
        }
        Ok(())
    });
    if let Some(trace) = &mut trace {
        trace.extend(vertex.runner.iter().chain(&fragment.runners).map(|runner| runner.trace.as_str()));
    }
    outcome
}

/// Runs one kernel's threads, one after another.
struct Runner<'a> {
    kernel: &'a Kernel,
    bindings: &'a Bindings,
    thread: Thread<'a>,
    port: DataPort,
    /// The heading of the trace that the next thread is to leave, if any.
    trace_next: Option<String>,
    trace: String,
}

impl<'a> Runner<'a> {
    fn for_each_kernel(stage: BoundShader<'a>, code: &'a [eu::Program], config: &Config, trace: bool) -> Vec<Self> {
        let BoundShader { shader, bindings } = stage;
        let runner = |(kernel, code): (&'a Kernel, _)| Self {
            kernel,
            bindings,
            thread: Thread::new(code, config),
            port: DataPort::new(shader.per_thread_scratch_space),
            trace_next: trace.then(|| format!("// {} SIMD{}\n", shader.stage(), kernel.simd)),
            trace: String::new(),
        };
        shader.kernels.iter().zip(code).map(runner).collect()
    }

    /// Starts a thread, with its header in `r0`.
    fn start(&mut self, masks: eu::Masks) {
        self.thread.start(masks);
        let mut header = [Dword::ZERO; REGISTER];
        header[3] = Dword::new(sampler::STATE_POINTER);
        self.thread.set_all(0, &header);
        self.port.start_thread(&mut self.thread);
    }

    /// Delivers what follows the fixed payload: the push constants, then data from the URB.
    fn deliver(&mut self, constants: &[Dword], urb_data: &[Dword]) -> Result<(), Fault> {
        let start = usize::from(self.kernel.dispatch_grf_start_register);
        let after_constants = start + constants.len().div_ceil(REGISTER);
        if after_constants + urb_data.len().div_ceil(REGISTER) > 128 {
            return Err(Fault::new("the thread's payload does not fit in its registers"));
        }
        self.thread.set_all(start, constants);
        self.thread.set_all(after_constants, urb_data);
        Ok(())
    }

    /// Runs the thread to its end. `stage` answers the messages that only its threads may send.
    fn run(&mut self, memory: &mut Memory, stage: &mut impl StageFunctions) -> Result<(), Fault> {
        let heading = self.trace_next.take().inspect(|_| self.thread.trace());
        let stop = self.thread.run(&mut Units { memory, bindings: self.bindings, port: &mut self.port, stage });
        if let Some(heading) = heading {
            self.trace = heading + &self.thread.take_trace();
        }
        match stop? {
            Stop::Ended => Ok(()),
            Stop::Barrier => Err(Fault::new("a thread outside a work group waits at a barrier, and would hang")),
        }
    }
}

/// The shared functions that belong to one stage.
trait StageFunctions {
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
            Message::Sampler(_) | Message::Data(_) if request.ends_thread => {
                Err(Fault::new("the thread ends without a message to its own stage, which would wait for ever"))
            }
            Message::Sampler(message) => sampler::execute(self.memory, self.bindings, message, request, result),
            Message::Data(message) => self.port.send(self.memory, self.bindings, message, request, result),
            _ => self.stage.send(self.memory, request, result),
        }
    }
}

/// The lanes that a mask enables.
fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}
