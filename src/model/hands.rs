//! The four hands (queues of Local tiles), and the storage that they occupy on each PE.

use super::Tile;
use crate::isa::{Hand, PES, POOL_BYTES, TileName};

/// All Local tiles, and the bytes allocated on each PE.
#[derive(Clone, Debug, Default)]
pub(super) struct Hands {
    /// One queue for each hand, with the oldest tile first.
    queues: [Vec<Tile>; 4],
    used_bytes: [u32; PES],
}

impl Hands {
    pub fn get_length(&self, hand: Hand) -> u8 {
        self.queues[hand as usize].len() as u8
    }

    pub fn get_free_bytes(&self, pe: usize) -> u32 {
        POOL_BYTES - self.used_bytes[pe]
    }

    fn find_index(&self, hand: Hand, age: u8) -> Option<usize> {
        usize::from(self.get_length(hand)).checked_sub(usize::from(age) + 1)
    }

    pub fn get_tile(&self, hand: Hand, age: u8) -> Option<&Tile> {
        Some(&self.queues[hand as usize][self.find_index(hand, age)?])
    }

    pub fn push_tile(&mut self, hand: Hand, tile: Tile) {
        for pe in tile.descriptor.mask.iter() {
            self.used_bytes[pe] += tile.descriptor.get_capacity_bytes();
        }
        self.queues[hand as usize].push(tile);
    }

    /// Removes the tile at `age` from `hand` and frees its storage. Returns `None` if that tile does not
    /// exist.
    pub fn release_tile(&mut self, hand: Hand, age: u8) -> Option<()> {
        let index = self.find_index(hand, age)?;
        let descriptor = self.queues[hand as usize].remove(index).descriptor;
        for pe in descriptor.mask.iter() {
            self.used_bytes[pe] -= descriptor.get_capacity_bytes();
        }
        Some(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (TileName, &Tile)> {
        Hand::ALL.iter().zip(&self.queues).flat_map(|(&hand, queue)| {
            (0..).zip(queue.iter().rev()).map(move |(age, tile)| (TileName::Local(hand, age), tile))
        })
    }
}
