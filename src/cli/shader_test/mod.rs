//! piglit's `.shader_test` format: a program, and a script that runs it on the simulator and checks the results.
//!
//! The runner plays the part of an OpenGL driver. It knows a program only by its launch state and reflection.

mod command;
mod context;
mod file;
mod fixed_function;
mod probe;
mod texture;
mod uniforms;
mod vertices;
mod words;

use std::collections::{BTreeMap, BTreeSet};

pub use command::{BufferKind, Command};
pub use context::{Context, Settings};
pub use file::ShaderTest;
pub use probe::{Area, DEFAULT_TOLERANCE, PixelProbe, Relation, WordProbe};
pub use texture::{Texture, TextureSpec};

use crate::{Compilation, Compiler, FrontOptions, Options, Program, TargetEnv};

/// Why a test did not pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// Something is wrong with the test or with what it tests.
    #[error("{0}")]
    Failed(String),
    /// The test asks for something that the runner cannot do.
    #[error("{0}")]
    Unsupported(String),
}

impl Failure {
    /// Says which line of the test is at fault.
    pub fn at_line(mut self, line: u32) -> Self {
        let (Self::Failed(why) | Self::Unsupported(why)) = &mut self;
        *why = format!("line {line}: {why}");
        self
    }
}

impl From<crate::sim::Fault> for Failure {
    fn from(fault: crate::sim::Fault) -> Self {
        Self::Failed(fault.to_string())
    }
}

/// Returns early with [`Failure::Failed`].
macro_rules! fail {
    ($($why:tt)*) => { return Err($crate::cli::shader_test::Failure::Failed(format!($($why)*))) };
}
use fail;

/// What a test leaves behind, even if it fails.
#[derive(Default)]
pub struct Record {
    /// The last framebuffer, if [`Settings::keep_picture`] is set.
    pub picture: Option<Picture>,
    /// The first thread of each kernel of the first draw or dispatch, if [`Settings::trace`] is set.
    pub trace: String,
    /// What the kernels cost over all draws and dispatches, if the simulator times them.
    pub profile: crate::sim::Profile,
}

/// An image with 8-bit RGBA pixels, top row first.
#[allow(missing_docs)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u8>,
}

/// Compiles a test's program and runs its script.
pub fn run(
    compiler: &mut Compiler,
    test: &ShaderTest,
    options: &Options,
    settings: Settings,
    record: &mut Record,
) -> Result<(), Failure> {
    let (mut options, commands) = (test.options(options), test.commands()?);
    let patch_sizes = adopt_draw_state(&mut options.front, commands.iter().map(|(_, command)| command));
    if commands.iter().any(|(_, command)| matches!(command, Command::ExpectLink(false))) {
        options.front.target_env.get_or_insert(TargetEnv::OpenGl);
        first_error(&compiler.check(&test.units, &options))?;
        // Linking may be pedantic only if that cannot blame a fault of one shader on it.
        options.front.pedantic = true;
        options.front.pedantic = first_error(&compiler.check(&test.units, &options)).is_ok();
        return match first_error(&compiler.check_linked(&test.units, &options)) {
            Ok(()) => fail!("the program links, and should not"),
            Err(_) => Ok(()),
        };
    }
    let mut programs = BTreeMap::new();
    for size in patch_sizes.iter().copied().flatten().collect::<BTreeSet<_>>() {
        options.front.patch_vertices = Some(size);
        programs.insert(Some(size), compile(compiler, test, &options)?);
    }
    if programs.is_empty() {
        programs.insert(None, compile(compiler, test, &options)?);
    }
    let mut context = Context::new(programs.values().next().expect("there is a program"), test, settings)?;
    let outcome = commands.iter().zip(patch_sizes).try_for_each(|((line, command), patch_size)| {
        programs.get(&patch_size).map_or(Ok(()), |program| context.use_variant(program))?;
        context.execute(command).map_err(|why| why.at_line(*line))
    });
    *record = context.finish();
    outcome
}

/// Compiles in each clip plane and draw buffer that is ever used, and gives the size of the patches that each command draws.
fn adopt_draw_state<'c>(options: &mut FrontOptions, commands: impl Iterator<Item = &'c Command>) -> Vec<Option<u8>> {
    let mut patch_vertices = 3;
    let follow = |command: &Command| {
        match *command {
            Command::DrawRect { as_patch: true, .. } => return Some(4),
            Command::DrawArrays { topology: None, .. } => return Some(patch_vertices),
            Command::PatchVertices(size) => patch_vertices = size,
            Command::Switch(command::Capability::ClipDistance(plane), true) => options.clip_planes |= 1 << plane,
            Command::Framebuffer { units: Some(ref units), .. } => {
                options.draw_buffers = options.draw_buffers.max(units.len().min(8) as u8)
            }
            _ => {}
        }
        None
    };
    commands.map(follow).collect()
}

fn compile(compiler: &mut Compiler, test: &ShaderTest, options: &Options) -> Result<Program, Failure> {
    let compilation = compiler.compile(&test.units, options);
    first_error(&compilation)?;
    compilation.program.ok_or_else(|| Failure::Failed("the compiler gave no program".into()))
}

fn first_error(compilation: &Compilation) -> Result<(), Failure> {
    let Some(error) = compilation.first_error() else { return Ok(()) };
    let failure = Failure::Failed(format!("error: {}", error.message));
    Err(match &error.location {
        Some(location) => failure.at_line(location.line),
        None => failure,
    })
}
