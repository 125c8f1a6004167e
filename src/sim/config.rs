//! How hard the simulator tries to break a kernel.

/// The simulator's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// Decides everything that a GPU leaves open, such as the order of threads.
    pub seed: u64,
    /// Whether to track undefined values, enforce the hardware's rules, and make the worst choices
    /// that a GPU might.
    pub hostile: bool,
    /// Whether `math` results are wrong by as much as the hardware's manuals allow.
    pub perturb_math: bool,
    /// Whether to count cycles, for a [`Profile`](super::Profile).
    pub timed: bool,
    /// The instructions after which a thread is taken to loop for ever.
    pub max_instructions: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { seed: 0, hostile: true, perturb_math: false, timed: false, max_instructions: 1 << 25 }
    }
}
