//! The barrier between the threads of a work group or of a patch.

use std::mem;

use super::eu::{Request, Stop};
use super::{Config, Dword, Fault};

/// Runs threads that can wait for each other.
pub(super) struct Barrier {
    seats: Vec<Seat>,
    /// Orders the threads between barriers, if they are not to run in turn.
    shuffle: Option<fastrand::Rng>,
}

/// One thread's place at a barrier.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    /// What dword 2 of the thread's message must be.
    key: u32,
    /// Whether it has sent its message to the barrier that is now filling.
    arrived: bool,
}

impl Barrier {
    /// A barrier for `threads`, whose messages must have `key` in dword 2.
    pub fn new(threads: usize, key: u32, config: &Config) -> Self {
        let shuffle = config.hostile.then(|| fastrand::Rng::with_seed(config.seed));
        Self { seats: vec![Seat { key, arrived: false }; threads], shuffle }
    }

    /// Runs each thread alone as far as the next barrier, which shows up one that is missing.
    pub fn run(&mut self, mut run: impl FnMut(usize, &mut Seat) -> Result<Stop, Fault>) -> Result<(), Fault> {
        let mut order: Vec<_> = (0..self.seats.len()).collect();
        loop {
            if let Some(random) = &mut self.shuffle {
                random.shuffle(&mut order);
            }
            let mut waiting = 0;
            for &index in &order {
                waiting += usize::from(run(index, &mut self.seats[index])? == Stop::Barrier);
            }
            let arrived = self.seats.iter_mut().map(|seat| usize::from(mem::take(&mut seat.arrived))).sum::<usize>();
            if waiting == 0 {
                return Ok(());
            }
            if waiting.min(arrived) < order.len() {
                return Err(Fault::new("some threads never arrive at a barrier, so a GPU would hang"));
            }
        }
    }
}

impl Seat {
    /// Takes the thread's message to the gateway.
    pub fn arrive(&mut self, request: &Request<'_>) -> Result<(), Fault> {
        if request.payload.get(2) != Some(&Dword::new(self.key)) {
            Err(Fault::new("dword 2 of the payload does not name the barrier in r0.2, so a GPU would signal another"))
        } else if mem::replace(&mut self.arrived, true) {
            Err(Fault::new("the thread arrives twice without waiting, so a GPU would release the barrier early"))
        } else {
            Ok(())
        }
    }
}
