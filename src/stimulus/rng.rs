//! The generator's only source of randomness.

use crate::isa::PeMode;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A seeded random number generator with the distributions that stimulus generation uses.
pub(super) struct StimulusRng(Xoshiro256PlusPlus);

impl StimulusRng {
    /// Creates the random stream of test `index`. `seed` is hashed first, so that adjacent seeds share no
    /// test.
    pub fn new(seed: u64, index: u64) -> Self {
        let run_seed = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Self(Xoshiro256PlusPlus::seed_from_u64(run_seed ^ index))
    }

    /// Returns 64 uniformly random bits.
    pub fn gen_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Fills `bytes` with uniformly random values.
    pub fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    /// Returns a uniform value in `0..end`, or 0 if `end` is 0.
    pub fn gen_u32_below(&mut self, end: u32) -> u32 {
        (((self.gen_u64() >> 32) * u64::from(end)) >> 32) as u32
    }

    /// Returns a uniform value in `low..=high`.
    pub fn gen_u32_in_range(&mut self, low: u32, high: u32) -> u32 {
        low + self.gen_u32_below(high - low + 1)
    }

    /// Returns a uniform value in `-max_offset..=max_offset`.
    pub fn gen_signed_offset(&mut self, max_offset: u32) -> i64 {
        i64::from(self.gen_u32_below(2 * max_offset + 1)) - i64::from(max_offset)
    }

    /// Returns a value in `1..=high` whose bit length is uniformly distributed, so small values are frequent.
    pub fn gen_log_uniform(&mut self, high: u32) -> u32 {
        let low = 1 << self.gen_u32_in_range(0, high.ilog2());
        self.gen_u32_in_range(low, high.min(low - 1 + low))
    }

    /// Returns a value in `low..=high`, biased toward `low` and `high`.
    pub fn gen_boundary_biased(&mut self, low: u32, high: u32) -> u32 {
        match self.gen_u32_below(4) {
            0 => low,
            1 => high,
            _ => self.gen_u32_in_range(low, high),
        }
    }

    /// Returns `true` with a probability of `percent` / 100.
    pub fn gen_bool(&mut self, percent: u32) -> bool {
        self.gen_u32_below(100) < percent
    }

    /// Returns a uniform value in `0.0..1.0`.
    pub fn gen_unit_f64(&mut self) -> f64 {
        (self.gen_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Returns a random PE mode that selects at least one PE.
    pub fn gen_pe_mode(&mut self) -> PeMode {
        PeMode(self.gen_u32_in_range(1, 7) as u8)
    }

    /// Returns a uniformly chosen element of `items`, which must not be empty.
    pub fn choose_item<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.gen_u32_below(items.len() as u32) as usize]
    }

    /// Returns a uniformly chosen element of `items`, or `None` if `items` is empty.
    pub fn choose_from_iter<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        items.nth(self.gen_u32_below(items.clone().count() as u32) as usize)
    }

    /// Returns an element of `items` with probability proportional to its weight, or `None` if the total
    /// weight is 0.
    pub fn choose_weighted<T>(&mut self, mut items: impl Iterator<Item = (T, f64)> + Clone) -> Option<T> {
        let mut remaining_weight = self.gen_unit_f64() * items.clone().map(|(_, weight)| weight).sum::<f64>();
        items.find_map(|(item, weight)| {
            remaining_weight -= weight;
            (remaining_weight < 0.0).then_some(item)
        })
    }

    /// Permutes `items` randomly.
    pub fn shuffle_slice<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
