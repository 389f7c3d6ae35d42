//! Wildcard patterns for test names, and a search for the numbered names that they match.

/// A placeholder in a name that matches every decimal digit. Test names contain no control characters.
const ANY_DIGIT: char = '\0';

/// A pattern in which `*` matches any text and `?` matches one character.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<char>);

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self(text.chars().collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        self.matches_characters(&name.chars().collect::<Vec<_>>())
    }

    fn matches_characters(&self, name: &[char]) -> bool {
        let (mut pattern_index, mut name_index, mut backtrack) = (0, 0, None);
        while let Some(&actual) = name.get(name_index) {
            match self.0.get(pattern_index) {
                Some('*') => {
                    pattern_index += 1;
                    backtrack = Some((pattern_index, name_index));
                }
                Some(&expected)
                    if expected == '?'
                        || expected == actual
                        || actual == ANY_DIGIT && expected.is_ascii_digit() =>
                {
                    (pattern_index, name_index) = (pattern_index + 1, name_index + 1);
                }
                _ => {
                    // Backtrack: extend the match of the latest `*` by one character.
                    let Some((after_star, star_end)) = &mut backtrack else { return false };
                    *star_end += 1;
                    (pattern_index, name_index) = (*after_star, *star_end);
                }
            }
        }
        self.0[pattern_index..].iter().all(|&character| character == '*')
    }
}

/// Returns the least index in `indices` for which one of `patterns` matches `{prefix}{index}`. It skips
/// whole powers of ten that cannot match, so its time does not depend on the length of `indices`.
pub fn find_matching_index(patterns: &[Pattern], prefix: &str, indices: std::ops::Range<u64>) -> Option<u64> {
    let is_match = |name: &[char]| patterns.iter().any(|pattern| pattern.matches_characters(name));
    let mut index = indices.start;
    while index < indices.end {
        let mut name: Vec<_> = format!("{prefix}{index}").chars().collect();
        if is_match(&name) {
            return Some(index);
        }
        let mut stride = 1u64;
        for position in (prefix.chars().count()..name.len()).rev() {
            name[position] = ANY_DIGIT;
            if is_match(&name) {
                break;
            }
            stride = stride.checked_mul(10)?;
        }
        index = (index / stride + 1).checked_mul(stride)?;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn wildcards_match_whole_names() {
        for (pattern, name, expected) in [
            ("a*b", "aabab", true),
            ("a*b", "aaba", false),
            ("?é*", "aé", true),
            ("a?", "a", false),
            ("*ab*c", "aabxc", true),
            ("ab", "abc", false),
        ] {
            assert_eq!(Pattern::new(pattern).matches(name), expected, "{pattern} on {name}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn index_search_equals_linear_search(text in "(t-|\\*)[0129*?]{0,4}", start in 0..1500u64) {
            let patterns = [Pattern::new(&text)];
            let expected = (start..2500).find(|index| patterns[0].matches(&format!("t-{index}")));
            prop_assert_eq!(find_matching_index(&patterns, "t-", start..2500), expected);
        }
    }
}
