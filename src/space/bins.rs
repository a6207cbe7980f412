//! The agents of one bin, in blocks of eight that a search tests at once.
//!
//! A slot is eight times a block's number, plus a lane.

use bevy_ecs::prelude::*;
use glam::{DVec2, dvec2};

use super::Point;
use crate::engine::AgentId;

pub(super) const LANES: usize = 8;

/// One agent of a bin.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub place: DVec2,
    pub heading: DVec2,
    pub agent: Entity,
    pub id: AgentId,
}

/// Up to eight agents. An empty lane's `x` is NaN, which is within no radius.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Block {
    pub x: [f64; LANES],
    pub y: [f64; LANES],
    headings: [DVec2; LANES],
    pub ids: [u32; LANES],
    agents: [Entity; LANES],
}

#[derive(Default)]
pub(super) struct Blocks {
    pub all: Vec<Block>,
    unused: Vec<u32>,
}

impl Blocks {
    #[inline(always)]
    pub fn get(&self, slot: u32) -> Entry {
        let (block, lane) = (&self.all[slot as usize / LANES], slot as usize % LANES);
        let place = dvec2(block.x[lane], block.y[lane]);
        Entry {
            place,
            heading: block.headings[lane],
            agent: block.agents[lane],
            id: AgentId(block.ids[lane]),
        }
    }

    #[inline(always)]
    pub fn change(&mut self, slot: u32, &Point { place, heading }: &Point) {
        let (block, lane) = (&mut self.all[slot as usize / LANES], slot as usize % LANES);
        (block.x[lane], block.y[lane], block.headings[lane]) = (place.x, place.y, heading);
    }

    fn set(&mut self, slot: u32, Entry { place, heading, agent, id }: Entry) {
        self.change(slot, &Point { place, heading });
        let (block, lane) = (&mut self.all[slot as usize / LANES], slot as usize % LANES);
        (block.agents[lane], block.ids[lane]) = (agent, id.0);
    }

    fn take_unused(&mut self) -> u32 {
        self.unused.pop().unwrap_or_else(|| {
            self.all.push(Block {
                x: [f64::NAN; LANES],
                y: [0.0; LANES],
                headings: [DVec2::ZERO; LANES],
                ids: [0; LANES],
                agents: [Entity::PLACEHOLDER; LANES],
            });
            self.all.len() as u32 - 1
        })
    }
}

#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Bin {
    /// The numbers of its blocks, of which a search copies the first few whether they are in use or not.
    pub first: [u32; LANES],
    pub later: Vec<u32>,
    count: usize,
}

impl Bin {
    #[inline(always)]
    pub fn block_count(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    fn last_slot(&self) -> u32 {
        let block = self.later.last().unwrap_or_else(|| &self.first[self.block_count() - 1]);
        block * LANES as u32 + ((self.count - 1) % LANES) as u32
    }

    /// Adds an agent, and returns its slot.
    pub fn push(&mut self, entry: Entry, blocks: &mut Blocks) -> u32 {
        if self.count.is_multiple_of(LANES) {
            match self.first.get_mut(self.count / LANES) {
                Some(block) => *block = blocks.take_unused(),
                None => self.later.push(blocks.take_unused()),
            }
        }
        self.count += 1;
        blocks.set(self.last_slot(), entry);
        self.last_slot()
    }

    /// Moves its last agent to `slot`, in place of the one there, and returns that last agent.
    pub fn swap_remove(&mut self, slot: u32, blocks: &mut Blocks) -> Entity {
        let (last, entry) = (self.last_slot(), blocks.get(self.last_slot()));
        blocks.set(slot, entry);
        blocks.set(last, Entry { place: DVec2::NAN, ..entry });
        self.count -= 1;
        if self.count.is_multiple_of(LANES) {
            self.later.pop();
            blocks.unused.push(last / LANES as u32);
        }
        entry.agent
    }
}
