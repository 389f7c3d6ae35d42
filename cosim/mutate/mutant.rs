//! One injected fault, and the random sampling of mutants.

use super::sites::MutationSite;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use similar::TextDiff;
use std::ops::Range;

/// A site with one of its replacements.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// The 1-based index in the sampling order, which `+mutant=` selects.
    pub id: usize,
    pub site: MutationSite,
    replacement: String,
}

impl Mutant {
    /// Returns one mutant for each of `sites`, in random order, so that any prefix is a uniform sample.
    pub fn sample_sites(mut sites: Vec<MutationSite>, seed: u64) -> Vec<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        sites.shuffle(&mut rng);
        let choose = |(id, site): (usize, MutationSite)| {
            let replacement = site.replacements.choose(&mut rng).expect("a site has replacements").clone();
            Self { id, site, replacement }
        };
        (1..).zip(sites).map(choose).collect()
    }

    /// Returns `text[range]` with the mutation applied. `range` must contain the site.
    pub fn apply_to_text(&self, text: &str, range: Range<usize>) -> String {
        [
            &text[range.start..self.site.edit_range.start],
            &self.replacement,
            &text[self.site.edit_range.end..range.end],
        ]
        .concat()
    }

    /// Returns the 1-based number of the first line of `text` that the mutation changes.
    pub fn find_line_number(&self, text: &str) -> usize {
        let Range { start, end } = self.site.edit_range;
        let common_prefix_length =
            text[start..end].bytes().zip(self.replacement.bytes()).take_while(|(a, b)| a == b).count();
        text.bytes().take(start + common_prefix_length).filter(|&byte| byte == b'\n').count() + 1
    }

    /// Returns the mutation as a unified diff of the file `name`, whose contents are `text`.
    pub fn format_diff(&self, name: &str, text: &str) -> String {
        let mutated = self.apply_to_text(text, 0..text.len());
        let diff = TextDiff::from_lines(text, &mutated);
        diff.unified_diff().context_radius(1).header(name, name).to_string()
    }
}
