//! The lists of the travellers on each node of a network.

use foldhash::HashMap;

use super::scene::LoopScene;
use super::spot::AgentSpot;
use crate::engine::AgentId;
use crate::grid::Listed;

/// The travellers on each node, for one loop.
///
/// The lists start in id order, and a move changes that in a way that follows from the loop alone. So a
/// pick by place in a list is the same after a restore.
pub(super) struct Crowds {
    on_node: HashMap<AgentId, Vec<Listed>>,
    /// By an entity's index, its place in its list.
    places: Vec<u32>,
}

impl Crowds {
    fn of(scene: &LoopScene) -> Self {
        let mut crowds = Self { on_node: HashMap::default(), places: Vec::new() };
        let mut seats = Vec::new();
        scene.living_by_id(|table| table.travellers.is_some(), &mut seats);
        for spot in seats.into_iter().map(|seat| scene.spot_in_seat(seat)) {
            crowds.insert(spot.listed(), spot.node_id());
        }
        crowds
    }

    #[inline]
    fn insert(&mut self, traveller: Listed, node: AgentId) {
        let list = self.on_node.entry(node).or_default();
        let index = traveller.index as usize;
        if self.places.len() <= index {
            self.places.resize(2 * index + 1, 0);
        }
        self.places[index] = list.len() as u32;
        list.push(traveller);
    }

    /// Notes that a traveller is about to go to a node, or to die.
    pub fn shift(&mut self, traveller: AgentSpot, to: Option<AgentId>) {
        let listed = traveller.listed();
        let list = self.on_node.entry(traveller.node_id()).or_default();
        let place = self.places[listed.index as usize];
        list.swap_remove(place as usize);
        if let Some(moved) = list.get(place as usize) {
            self.places[moved.index as usize] = place;
        }
        if let Some(node) = to {
            self.insert(listed, node);
        }
    }
}

impl<'a> AgentSpot<'a> {
    /// The travellers on its node.
    #[cold]
    #[inline(never)]
    pub(super) fn crowd(self) -> &'a [Listed] {
        let node = self.node_id();
        let crowds = self.scene.call_state.get().crowds.get_or_init(|| Crowds::of(self.scene));
        crowds.on_node.get(&node).map_or(&[], Vec::as_slice)
    }
}
