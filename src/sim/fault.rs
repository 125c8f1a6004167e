//! Why a simulation stopped.

use thiserror::Error;

/// Something that would go wrong on a GPU.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{}{message}", instruction.as_ref().map_or_else(String::new, |place| format!("{place}: ")))]
pub struct Fault {
    message: String,
    instruction: Option<String>,
}

impl Fault {
    /// A fault with no instruction to blame yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), instruction: None }
    }

    /// Blames the instruction with this byte offset and text.
    pub(super) fn at(self, offset: u32, text: &str) -> Self {
        Self { instruction: Some(format!("at byte {offset}, `{text}`")), ..self }
    }
}
