//! A self-contained page with source and assembly side by side. The data goes in as JSON, and the page's script
//! only ever uses it as text.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::Error;
use super::batch::Console;
use super::stats::Bound;
use crate::artifact::{Kernel, Shader, SourceLine, Statistics};
use crate::isa::{self, Listing};
use crate::{Program, Stage, Target, Unit};

#[derive(Serialize)]
pub(super) struct ProgramView {
    name: String,
    target: Target,
    available_registers: u32,
    shaders: Vec<ShaderView>,
}

#[derive(Serialize)]
struct ShaderView {
    stage: Stage,
    /// The lines of each file, by number. It is written as a list, since a script would reorder names like `1`.
    #[serde(serialize_with = "as_pairs")]
    files: IndexMap<String, BTreeMap<u32, String>>,
    pressure: Vec<String>,
    kernels: Vec<KernelView>,
}

#[derive(Serialize)]
struct KernelView {
    simd: u8,
    statistics: Statistics,
    cycles: u32,
    bound: Bound,
    instructions: Vec<InstructionView>,
}

#[derive(Serialize)]
struct InstructionView {
    label: Option<String>,
    text: String,
    /// An index into the shader's files, and a line's number.
    line: Option<(usize, u32)>,
    live: u16,
    cycles: u64,
}

fn as_pairs<S: serde::Serializer>(map: &IndexMap<String, impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map)
}

impl ProgramView {
    pub fn new(name: String, program: &Program, units: &[Unit]) -> Self {
        let target = program.target;
        let shaders = program.shaders.iter().map(|shader| ShaderView::new(target, shader, units)).collect();
        Self { name, target, available_registers: target.hardware().grf_count, shaders }
    }
}

impl ShaderView {
    fn new(target: Target, shader: &Shader, units: &[Unit]) -> Self {
        let (stage, pressure) =
            (shader.stage(), shader.pressure_peak.iter().flat_map(|peak| peak.explain(target)).collect());
        let mut view = Self { stage, files: IndexMap::new(), pressure, kernels: Vec::new() };
        for Unit { source, .. } in units.iter().filter(|unit| unit.stage.is_none_or(|own| own == stage)) {
            let text = source.text();
            view.files
                .entry(source.name.clone())
                .or_default()
                .extend((source.first_line..).zip(text.lines().map(String::from)));
        }
        view.kernels = shader.kernels.iter().map(|kernel| view.kernel(target, kernel)).collect();
        view
    }

    fn kernel(&mut self, target: Target, kernel: &Kernel) -> KernelView {
        let instructions = isa::decode(target, &kernel.code).unwrap_or_default();
        let (listing, info) = (Listing::new(target, &instructions), kernel.debug_info.as_ref());
        let view = |(index, cycles)| InstructionView {
            label: listing.label(index),
            text: listing.line(index),
            line: info.and_then(|info| info.line_of(index)).map(|line| self.place(line)),
            live: info.and_then(|info| info.instructions.get(index)).map_or(0, |each| each.live_registers),
            cycles,
        };
        let (cycles, bound) = (kernel.cycles(target), Bound::of(target, &instructions));
        let instructions = isa::instruction_cycles(target, &instructions).enumerate().map(view).collect();
        KernelView { simd: kernel.simd, statistics: kernel.statistics, cycles, bound, instructions }
    }

    /// Finds a line among the files. Of an include, or of text that `#line` renumbers, only such lines are shown.
    fn place(&mut self, line: &SourceLine) -> (usize, u32) {
        let is_renumbered =
            |lines: &BTreeMap<u32, String>| lines.get(&line.number).is_some_and(|text| *text != line.text);
        let suffix = if self.files.get(&line.file).is_some_and(is_renumbered) { " (after #line)" } else { "" };
        let file = self.files.entry(format!("{}{suffix}", line.file));
        let index = file.index();
        file.or_default().entry(line.number).or_insert_with(|| line.text.clone());
        (index, line.number)
    }
}

/// Writes the page, if one was asked for and any program compiled.
pub(super) fn save(
    console: &mut Console,
    path: Option<&Path>,
    programs: impl Iterator<Item = ProgramView>,
) -> Result<(), Error> {
    let programs: Vec<_> = programs.collect();
    let Some(path) = path.filter(|_| !programs.is_empty()) else { return Ok(()) };
    // Only `<` can end a script element, and in JSON it stands only inside strings.
    let data = serde_json::to_string(&programs).expect("a view is plain data").replace('<', "\\u003c");
    let page = format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        script = include_str!("page.js")
    );
    console.save(path, page.as_bytes())
}
