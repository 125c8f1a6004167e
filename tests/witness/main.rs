//! Checks of the instruction set code and the simulator against outside witnesses: Mesa's kernels,
//! Mesa's command streams, and Intel's assembler. `docs/verification.md` says how to run them.

mod coverage;
mod cycles;
mod estimates;
mod forms;
mod kernels;
mod mutation;
mod peers;
mod replay;
mod suites;
