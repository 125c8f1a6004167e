//! The program's description as JSON, and the version that keeps stored copies readable.

use serde::{Deserialize, Serialize};

use super::Program;

/// The version of the ELF and JSON forms. It rises when an older reader would misread a file.
pub const FORMAT_VERSION: u32 = 1;

/// Why a file is not a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// Something else wrote it.
    #[error("this is not a program that glisa compiled")]
    Foreign,
    /// A later release wrote it.
    #[error("the file has format version {0}, and this release of glisa reads up to {FORMAT_VERSION}")]
    TooNew(u32),
    /// It is cut short or changed.
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

#[derive(Serialize)]
pub(super) struct Versioned<'a> {
    format_version: u32,
    #[serde(flatten)]
    program: &'a Program,
}

impl<'a> Versioned<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { format_version: FORMAT_VERSION, program }
    }
}

/// A program with no code and no constant data yet.
pub(super) fn read(json: &[u8]) -> Result<Program, ReadError> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }
    let damaged = |why: serde_json::Error| ReadError::Damaged(why.to_string());
    match serde_json::from_slice::<Version>(json).map_err(damaged)?.format_version {
        ..=FORMAT_VERSION => serde_json::from_slice(json).map_err(damaged),
        later => Err(ReadError::TooNew(later)),
    }
}

impl Program {
    /// Everything but the instructions, as JSON. Each kernel has its place in the [`code_image`](Self::code_image).
    pub fn to_json(&self) -> String {
        let mut json = serde_json::to_value(Versioned::new(self)).expect("a program is plain data");
        let mut starts = self.kernel_start_pointers();
        for (index, shader) in self.shaders.iter().enumerate() {
            json["shaders"][index]["stage"] = shader.stage().to_string().into();
            for (width, kernel) in shader.kernels.iter().enumerate() {
                let entry = &mut json["shaders"][index]["kernels"][width];
                entry["kernel_start_pointer"] = starts.next().into();
                entry["size"] = kernel.code.len().into();
            }
        }
        json["constant_data"] = self.constant_dwords().collect();
        format!("{json:#}\n")
    }
}
