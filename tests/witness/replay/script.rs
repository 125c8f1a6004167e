//! Keeps a test's script in step with the work that Mesa made of it, and checks its probes.
//!
//! A capture does not say which command caused what, so each piece of work is recognized by its shape.

use std::iter;

use glisa::Target;
use glisa::cli::shader_test::{BufferKind, Command, DEFAULT_TOLERANCE, Failure};
use glisa::sim::{Config, Format, Surface, SurfaceType, TileMode, Topology};

use super::stream::Stream;
use super::work::Work;
use super::{Replayed, unsupported};
use indexmap::IndexMap;

/// Why Mesa made a piece of work.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// A draw or dispatch of the test's own program.
    Program,
    /// A copy of this surface to linear memory, for the processor to read.
    Readback(Surface),
    Clear,
    /// A copy of this surface to the tiled one at this address.
    Copy(Surface, u64),
    /// Anything else for the GPU's own use.
    Other,
    Nothing,
}

fn purpose(target: Target, work: &Work) -> Purpose {
    let Work::Draw(draw) = work else { return Purpose::Program };
    if draw.primitive.topology != Topology::RectList {
        // Mesa steers round a fault of dg2 with a draw that has no vertex kernel.
        let is_dummy = work.stages().first().is_none_or(|vertex| vertex.shader.kernels.is_empty());
        return if is_dummy { Purpose::Nothing } else { Purpose::Program };
    }
    match *draw.fragment_surfaces() {
        [to, from] if from.tile_mode != TileMode::Linear && !draw.is_fill(target) => {
            let from = Surface { mip_count_lod: from.min_lod, ..from };
            if to.tile_mode == TileMode::Linear {
                Purpose::Readback(from)
            } else {
                Purpose::Copy(from, to.base_address)
            }
        }
        _ if draw.is_fill(target) => Purpose::Clear,
        _ => Purpose::Other,
    }
}

pub struct Script<'a> {
    stream: Stream<'a>,
    config: Config,
    tolerance: [f32; 4],
    /// What probes look at, until the next command that draws.
    picture: Option<Surface>,
    render_target: Option<Surface>,
    /// The last surface that Mesa filled for itself, or an image. A probe reads it if nothing has been drawn.
    uploaded: Option<Surface>,
    /// The size of each buffer that the script has made, oldest first.
    buffers: IndexMap<(BufferKind, u32), u32>,
    /// The surfaces that the program was last given.
    bound: Vec<Surface>,
    pub replayed: Replayed,
    pub trace: Option<String>,
}

impl<'a> Script<'a> {
    pub fn new(stream: Stream<'a>, config: Config) -> Self {
        Self {
            stream,
            config,
            tolerance: DEFAULT_TOLERANCE,
            picture: None,
            render_target: None,
            uploaded: None,
            buffers: IndexMap::new(),
            bound: Vec::new(),
            replayed: Replayed::default(),
            trace: None,
        }
    }

    pub fn execute(&mut self, command: &Command) -> Result<(), Failure> {
        match command {
            Command::DrawRect { .. } | Command::DrawArrays { .. } | Command::Compute(_) => {
                self.picture = None;
                self.run_until(|purpose| purpose == Purpose::Program)?;
            }
            Command::Clear => {
                self.picture = None;
                self.run_until(|purpose| purpose == Purpose::Clear)?;
            }
            Command::Framebuffer { .. } => {
                self.picture = None;
                // What is probed next, with no draw between, is the last draw's image, if it had only one.
                if let Some(left) = self.render_target.take() {
                    let is_image =
                        |it: &&Surface| it.surface_type == left.surface_type && it.base_address != left.base_address;
                    let mut images = self.bound.iter().filter(is_image).copied();
                    self.uploaded = images.next().filter(|first| images.all(|other| other == *first));
                }
            }
            Command::Tolerance(tolerance) => self.tolerance = *tolerance,
            Command::Buffer { kind, binding, size } => _ = self.buffers.insert((*kind, *binding), *size),
            Command::ProbeColor(probe) => {
                let picture = self.picture()?;
                probe.check(&self.stream.memory, &picture, self.tolerance)?;
            }
            Command::ProbeBuffer(kind, probe) => {
                probe.check(&self.stream.memory, &self.buffer((*kind, probe.binding))?)?;
            }
            Command::ProbeDepth(probe) => {
                let buffer =
                    self.stream.depth_buffer()?.ok_or_else(|| unsupported("a depth probe with no buffer bound"))?;
                probe.check(&self.stream.memory, &buffer, self.tolerance)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Runs work up to and including the first piece that is wanted.
    fn run_until(&mut self, wanted: impl Fn(Purpose) -> bool) -> Result<(), Failure> {
        loop {
            let work = self.stream.next_work()?.ok_or_else(|| unsupported("a command for which Mesa sent no work"))?;
            let purpose = purpose(self.stream.target, &work);
            if !matches!(purpose, Purpose::Readback(_) | Purpose::Nothing) {
                let trace = self.trace.as_mut().filter(|_| purpose == Purpose::Program);
                let profile = work.run(&mut self.stream.memory, self.stream.target, &self.config, trace)?;
                if purpose == Purpose::Program {
                    self.replayed.profile += profile;
                    let looping = work.stages().into_iter().filter(|stage| stage.has_loop(self.stream.target));
                    self.replayed.looping.extend(looping.map(|stage| stage.shader.stage()));
                }
                if let Work::Draw(draw) = &work {
                    let first = draw.fragment_surfaces().first().copied();
                    let written = if matches!(purpose, Purpose::Program | Purpose::Clear) {
                        &mut self.render_target
                    } else {
                        &mut self.uploaded
                    };
                    *written = first.filter(|surface| surface.surface_type != SurfaceType::Null).or(*written);
                }
                for kernel in work.stages().into_iter().flat_map(|stage| &stage.shader.kernels) {
                    self.replayed.forms.add_code(self.stream.target, &kernel.code, "a replay");
                }
            }
            if purpose == Purpose::Program {
                self.bound = work.stages().into_iter().flat_map(|stage| stage.bindings.surfaces.clone()).collect();
            }
            if wanted(purpose) {
                return Ok(());
            }
        }
    }

    /// What a colour probe reads: the source of Mesa's next copy, or else the last render target.
    fn picture(&mut self) -> Result<Surface, Failure> {
        if let Some(picture) = self.picture {
            return Ok(picture);
        }
        let mut ahead = self.stream.clone();
        let (mut next, mut staged) = (None, None);
        for purpose in iter::from_fn(|| ahead.next_work().ok()?).map(|work| purpose(self.stream.target, &work)) {
            match purpose {
                Purpose::Copy(from, to) => staged = Some((from, to)),
                Purpose::Other | Purpose::Clear | Purpose::Nothing => {}
                Purpose::Program | Purpose::Readback(_) => {
                    next = Some(purpose);
                    break;
                }
            }
        }
        let picture = if let Some(Purpose::Readback(source)) = next {
            self.run_until(|purpose| matches!(purpose, Purpose::Readback(_)))?;
            // Mesa may first copy just the probed pixels to a surface of their own.
            let source = staged.filter(|&(_, to)| to == source.base_address).map_or(source, |(from, _)| from);
            // A copy between like formats sees its source as plain bits, perhaps several texels at a time.
            let mut drawn = self.bound.iter().chain(&self.render_target);
            match drawn.find(|surface| surface.base_address == source.base_address) {
                Some(drawn) if drawn.format.size() != source.format.size() => *drawn,
                Some(drawn) if source.format.is_integer() => Surface { format: drawn.format, ..source },
                _ => source,
            }
        } else {
            self.render_target
                .or(self.uploaded)
                .ok_or_else(|| unsupported("a probe of a surface that cannot be found"))?
        };
        Ok(*self.picture.insert(picture))
    }

    /// The buffer at a binding: among the bound ones of its size, the one of the same age. Mesa allocates upwards.
    fn buffer(&self, key: (BufferKind, u32)) -> Result<Surface, Failure> {
        let size = self.buffers.get(&key);
        let declared: Vec<_> =
            self.buffers.iter().filter(|&(_, other)| Some(other) == size).map(|(key, _)| *key).collect();
        let mut bound: Vec<Surface> = Vec::new();
        for surface in self.bound.iter().filter(|surface| surface.surface_type == SurfaceType::Buffer) {
            if surface.format == Format::RAW && Some(&surface.width) == size && !bound.contains(surface) {
                bound.push(*surface);
            }
        }
        bound.sort_by_key(|surface| surface.base_address);
        let rank = declared.iter().position(|&other| other == key).filter(|_| bound.len() == declared.len());
        rank.map(|rank| bound[rank]).ok_or_else(|| unsupported("a buffer that cannot be told from the others"))
    }
}
