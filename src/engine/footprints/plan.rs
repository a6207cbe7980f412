//! What all the systems of a plan can do.

use super::system::Footprint;

/// The footprint of each system, by when it runs, and what follows for every round.
#[derive(Default)]
pub(crate) struct Footprints {
    pub set_up: Vec<Footprint>,
    pub rebuilds: Vec<Footprint>,
    /// In running order, with the finishing condition last.
    pub round: Vec<Footprint>,
    pub results: Vec<Footprint>,
    pub metrics: Vec<Footprint>,
    pub views: Vec<Footprint>,
    /// Whether a round can spawn, despawn or insert.
    pub is_structural: bool,
    pub reads_round: bool,
    pub reads_chance: bool,
}

impl Footprints {
    /// The systems that run before round 1.
    pub fn preparations(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.set_up.iter().chain(&self.rebuilds)
    }

    pub fn reports(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.results.iter().chain(&self.metrics).chain(&self.views)
    }

    pub fn outside_the_round(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.preparations().chain(self.reports())
    }

    /// The systems that can run once set-up is over.
    pub fn after_set_up(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.rebuilds.iter().chain(&self.round).chain(self.reports())
    }

    pub fn all(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.set_up.iter().chain(self.after_set_up())
    }

    /// The rebuilds of the types that the model has derived.
    pub fn models_rebuilds(&self) -> impl Iterator<Item = &Footprint> + Clone {
        self.rebuilds.iter().filter(|system| !system.origin.is_bookkeeping)
    }
}
