//! Tracks the live Local tiles, and which of them may be read or released.

use crate::isa::Hand;
use crate::model::{Descriptor, Step};

/// Identifies a tile for its whole lifetime, independent of its age. A newer tile has a greater ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LiveTileId(u32);

/// A Local tile that has been pushed and not yet released.
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveTile {
    pub id: LiveTileId,
    pub descriptor: Descriptor,
    /// Whether blocks may read the tile: `false` for the result of an inexact operation.
    pub readable: bool,
}

/// The generator's copy of the four hand queues.
#[derive(Default)]
pub(super) struct TileTracker {
    /// The tiles of each hand, oldest first.
    hands: [Vec<LiveTile>; 4],
    next_id: LiveTileId,
    /// The tiles that the current operation reads, which must not be released.
    pub pinned: Vec<LiveTileId>,
}

impl TileTracker {
    pub fn push_tile(&mut self, hand: Hand, descriptor: Descriptor, readable: bool) {
        self.hands[hand as usize].push(LiveTile { id: self.next_id, descriptor, readable });
        self.next_id.0 += 1;
    }

    pub fn clear(&mut self) {
        self.hands.iter_mut().for_each(Vec::clear);
    }

    /// Pins the next tile to be pushed, and returns its ID.
    pub fn pin_next_tile(&mut self) -> LiveTileId {
        self.pinned.push(self.next_id);
        self.next_id
    }

    pub fn get_hand_depth(&self, hand: Hand) -> u8 {
        self.hands[hand as usize].len() as u8
    }

    /// Iterates over every tile, with its hand and age.
    pub fn iter(&self) -> impl Iterator<Item = (Hand, u8, &LiveTile)> + Clone {
        let hands = Hand::ALL.iter().zip(&self.hands);
        hands.flat_map(|(&hand, tiles)| {
            (0..).zip(tiles.iter().rev()).map(move |(age, live_tile)| (hand, age, live_tile))
        })
    }

    /// Iterates over the tiles that may be used as sources.
    pub fn iter_readable(&self) -> impl Iterator<Item = LiveTile> + Clone {
        self.hands.iter().flatten().copied().filter(|live_tile| live_tile.readable)
    }

    /// Returns the most recently pushed tile, or `None` if that tile has been released.
    pub fn find_newest_tile(&self) -> Option<LiveTile> {
        self.hands
            .iter()
            .filter_map(|hand| hand.last().copied())
            .find(|live_tile| live_tile.id.0 + 1 == self.next_id.0)
    }

    /// Returns the hand and age of tile `id`, or `None` if the tile is not live.
    pub fn find_hand_and_age(&self, id: LiveTileId) -> Option<(Hand, u8)> {
        Hand::ALL.iter().zip(&self.hands).find_map(|(&hand, tiles)| {
            Some((hand, tiles.iter().rev().position(|live_tile| live_tile.id == id)? as u8))
        })
    }

    /// Removes the tile at `hand` and `age`, and returns the step that releases the tile in the core.
    pub fn release_tile(&mut self, hand: Hand, age: u8) -> Step {
        let tiles = &mut self.hands[hand as usize];
        tiles.remove(tiles.len() - 1 - usize::from(age));
        Step::Release { hand, age }
    }

    /// Returns whether releasing the tile at `hand` and `age` leaves every pinned tile live and its age
    /// unchanged.
    pub fn is_older_than_pinned_tiles(&self, hand: Hand, age: u8) -> bool {
        self.hands[hand as usize]
            .iter()
            .rev()
            .skip(age.into())
            .all(|live_tile| !self.pinned.contains(&live_tile.id))
    }
}
