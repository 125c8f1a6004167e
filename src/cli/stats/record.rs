//! The lines of `stats --json`, which are also the format of a baseline.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Bound;
use crate::artifact::Kernel;
use crate::cli::Error;
use crate::cli::inputs::{self, Job};
use crate::{Compilation, Source, Stage, Target, isa};

/// It rises when an older reader would misread a record. New keys do not raise it.
const FORMAT_VERSION: u32 = 1;

/// One program.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub sources: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub target: Target,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compile_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<KernelRecord>,
    #[serde(default)]
    format_version: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KernelRecord {
    pub stage: Stage,
    pub simd: u8,
    instructions: u32,
    cycles: u32,
    sends: u32,
    spills: u32,
    fills: u32,
    bytes: u32,
    registers: u32,
    #[serde(skip_deserializing)]
    pub bound: Bound,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

/// A number that is better when it is lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Figure {
    Instructions,
    Cycles,
    Sends,
    Registers,
    Spills,
    Fills,
    Bytes,
}

impl KernelRecord {
    pub fn new(target: Target, stage: Stage, kernel: &Kernel, file: Option<PathBuf>) -> Self {
        let (figures, instructions) = (kernel.statistics, isa::decode(target, &kernel.code).unwrap_or_default());
        Self {
            stage,
            simd: kernel.simd,
            instructions: figures.instructions,
            cycles: isa::Statistics::of(target, &instructions).cycles.try_into().unwrap_or(u32::MAX),
            sends: figures.sends,
            spills: figures.spills,
            fills: figures.fills,
            bytes: kernel.code.len() as u32,
            registers: figures.registers,
            bound: Bound::of(target, &instructions),
            file: file.map(|file| file.to_string_lossy().into()),
        }
    }

    pub fn get(&self, figure: Figure) -> u32 {
        match figure {
            Figure::Instructions => self.instructions,
            Figure::Cycles => self.cycles,
            Figure::Sends => self.sends,
            Figure::Registers => self.registers,
            Figure::Spills => self.spills,
            Figure::Fills => self.fills,
            Figure::Bytes => self.bytes,
        }
    }
}

impl Record {
    /// A record with no kernels yet.
    pub fn new(job: &Job, target: Target, compilation: &Compilation, time: Duration) -> Self {
        let error = compilation.first_error().map(|error| match &error.location {
            Some(at) => format!("{}:{}:{}: {}", at.file, at.line, at.column, error.message),
            None => error.message.clone(),
        });
        Self {
            sources: job.sources.iter().map(|path| path.to_string_lossy().into()).collect(),
            target,
            compile_ms: error.is_none().then(|| time.as_nanos() as f64 / 1e6),
            error,
            kernels: Vec::new(),
            format_version: FORMAT_VERSION,
        }
    }

    /// What tells programs apart, however their paths were spelled and ordered, and on whichever system.
    pub fn identity(&self) -> (Vec<PathBuf>, Target) {
        let mut paths: Vec<_> =
            self.sources.iter().map(|path| inputs::tidy(path.replace('\\', "/").as_ref())).collect();
        paths.sort();
        (paths, self.target)
    }

    pub fn name(&self) -> String {
        self.sources.join(" + ")
    }

    pub fn name_of(&self, kernel: &KernelRecord) -> String {
        format!("{} {} {} SIMD{}", self.name(), self.target, kernel.stage, kernel.simd)
    }

    /// The width of a stage's widest kernel.
    pub fn widest(&self, stage: Stage) -> Option<u8> {
        self.kernels.iter().filter(|kernel| kernel.stage == stage).map(|kernel| kernel.simd).max()
    }
}

/// Reads a saved run.
pub(super) fn read_all(path: &Path) -> Result<Vec<Record>, Error> {
    let unreadable = |why: &dyn std::fmt::Display| Error::file("read the baseline", path, why);
    let file = Source::new("", std::fs::read(path).map_err(|why| unreadable(&why))?);
    let text = file.text();
    let values = serde_json::Deserializer::from_str(&text).into_iter::<serde_json::Value>();
    let records = values.map(|value| match value {
        Ok(value) if value["format_version"].as_u64() > Some(FORMAT_VERSION.into()) => {
            Err(unreadable(&"a later release of glisa wrote it"))
        }
        value => value
            .and_then(serde_json::from_value)
            .map_err(|why| unreadable(&format!("it is not the output of `stats --json`: {why}"))),
    });
    let records = records.collect::<Result<Vec<_>, _>>()?;
    if records.is_empty() { Err(unreadable(&"it is empty")) } else { Ok(records) }
}
