//! The barrier between the threads of a work group or of a patch.

use std::mem;

use super::eu::{Request, Stop};
use super::{Config, Dword, Fault};
use crate::isa::{Target, ThreadModel};

/// The barrier's id, where `r0.2` holds one.
const BARRIER_ID: u32 = 0x0b << 24;
/// In the message of a patch's thread: its count of threads is valid.
const COUNT_ENABLE: u32 = 1 << 15;

/// So many threads that share a barrier.
#[derive(Clone, Copy)]
pub(super) enum Team {
    WorkGroup(u32),
    Patch(u32),
}

impl Team {
    fn size(self) -> u32 {
        let (Self::WorkGroup(size) | Self::Patch(size)) = self;
        size
    }

    /// A thread's `r0.2`. Bits that mean nothing to it are not all zero, so a kernel that keeps them is caught.
    pub fn identity(self, target: Target, index: u32) -> u32 {
        match (target.hardware().threads, self) {
            (ThreadModel::Spawner, Self::WorkGroup(_)) => BARRIER_ID | 0x8000_0050,
            (ThreadModel::Spawner, Self::Patch(_)) => BARRIER_ID | index << 16,
            (ThreadModel::Walker { .. }, _) => self.size() << 24 | 0x0050_0000 | index,
        }
    }

    /// What dword 2 of each thread's message must be.
    fn key(self, target: Target) -> u32 {
        match (target.hardware().threads, self) {
            (ThreadModel::Spawner, Self::WorkGroup(_)) => BARRIER_ID,
            (ThreadModel::Spawner, Self::Patch(size)) => BARRIER_ID | COUNT_ENABLE | size << 8,
            (ThreadModel::Walker { barrier_bits }, _) => (self.size() * 0x0101_0000) | barrier_bits,
        }
    }
}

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
    pub fn new(target: Target, team: Team, config: &Config) -> Self {
        let shuffle = config.hostile.then(|| fastrand::Rng::with_seed(config.seed));
        Self { seats: vec![Seat { key: team.key(target), arrived: false }; team.size() as usize], shuffle }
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
