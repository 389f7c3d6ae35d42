//! Matches a unit's results with its transactions, and compares them with the model's.

use super::pins::{UnitPins, Word};
use pto_cosim::isa::Flags;
use pto_cosim::scoreboard::{CheckResult, Mismatch, MismatchField};
use pto_cosim::unit::{CaseList, CaseMismatch, MismatchLog, Outcome, UnitModel};

/// The number of low tag bits that identify a transaction in flight. The others carry a hash of its index.
const MAX_TAG_INDEX_BITS: u32 = 10;

/// Tracks the transactions that have been offered to the unit and have no result yet.
pub struct TagTracker {
    /// The tag and the transaction's index, by the low bits of the tag. Empty if results keep their order.
    entries: Vec<Option<(u64, usize)>>,
    next_entry: usize,
    tag_mask: u64,
    pub offered_count: usize,
    pub completed_count: usize,
}

impl TagTracker {
    pub fn new(tag_mask: u64, is_in_order: bool) -> Self {
        let entry_count = if is_in_order { 0 } else { 1 << tag_mask.count_ones().min(MAX_TAG_INDEX_BITS) };
        Self {
            entries: vec![None; entry_count],
            next_entry: 0,
            tag_mask,
            offered_count: 0,
            completed_count: 0,
        }
    }

    /// Returns a tag in which every bit varies with `index`, and which differs between consecutive indices.
    #[inline]
    fn hash_index(&self, index: usize) -> u64 {
        (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) & self.tag_mask
    }

    /// Returns the tag of the next transaction, or `None` if every tag is in flight.
    #[inline]
    pub fn allocate_tag(&mut self) -> Option<u64> {
        let mut tag = self.hash_index(self.offered_count);
        if let Some(index_mask) = self.entries.len().checked_sub(1) {
            if self.offered_count - self.completed_count > index_mask {
                return None;
            }
            while self.entries[self.next_entry].is_some() {
                self.next_entry = (self.next_entry + 1) & index_mask;
            }
            tag = (tag & !(index_mask as u64)) | self.next_entry as u64;
            self.entries[self.next_entry] = Some((tag, self.offered_count));
            self.next_entry = (self.next_entry + 1) & index_mask;
        }
        self.offered_count += 1;
        Some(tag)
    }

    /// Returns the index of the transaction whose result has `tag`. If `is_transferred`, it is no longer in flight.
    #[inline]
    pub fn match_result(&mut self, tag: u64, is_transferred: bool) -> CheckResult<usize> {
        let index = match self.entries.len().checked_sub(1) {
            None => Some(self.completed_count)
                .filter(|&index| index < self.offered_count && tag == self.hash_index(index)),
            Some(index_mask) => {
                let entry = &mut self.entries[tag as usize & index_mask];
                let index = entry.filter(|&(expected, _)| expected == tag).map(|(_, index)| index);
                entry.take_if(|_| is_transferred && index.is_some());
                index
            }
        };
        let index = index.ok_or_else(|| self.report_unexpected_result(tag))?;
        self.completed_count += usize::from(is_transferred);
        Ok(index)
    }

    #[cold]
    fn report_unexpected_result(&self, tag: u64) -> Box<Mismatch> {
        let expected = match self.find_oldest_transaction() {
            None => "no result, since no transaction is in flight".into(),
            Some((_, tag)) if self.entries.is_empty() => format!("the result with the tag {tag:#x}"),
            Some(_) => "a result whose tag is in flight".into(),
        };
        let actual = if self.tag_mask == 0 { String::new() } else { format!(", with the tag {tag:#x}") };
        Mismatch::new(
            MismatchField::Handshake,
            expected,
            format!("an unexpected or duplicate result{actual}"),
        )
    }

    /// Returns the index and the tag of the oldest transaction in flight.
    pub fn find_oldest_transaction(&self) -> Option<(usize, u64)> {
        if !self.entries.is_empty() {
            return self.entries.iter().flatten().map(|&(tag, index)| (index, tag)).min();
        }
        (self.completed_count < self.offered_count)
            .then(|| (self.completed_count, self.hash_index(self.completed_count)))
    }
}

/// Compares the result ports with the expected outcomes of one test.
pub struct ResultChecker<'a> {
    pub model: &'a UnitModel<'a>,
    pub pins: &'a UnitPins,
    pub list: &'a CaseList,
}

impl ResultChecker<'_> {
    /// Calls `compare` with the expected and the actual outcome of each lane of the transaction `index`, and
    /// then with the merged flags and no lane.
    #[inline]
    fn visit_outcomes(
        &self,
        words: &[Word],
        index: usize,
        mut compare: impl FnMut(Option<usize>, Outcome, Outcome),
    ) {
        let transaction = self.list.get_transactions()[index];
        let results = &self.pins.functions[transaction.function_index as usize].results;
        let (lanes, merged) = (results.iter().zip(&self.pins.lane_flags), &self.pins.merged_flags);
        let mut all_flags = Flags::NONE;
        for (lane, (((field, slot), reader), outcome)) in
            lanes.zip(self.list.get_outcomes(transaction)).enumerate()
        {
            let expected = Outcome {
                result: slot.extend_value(outcome.result) & field.value_mask,
                flags: outcome.flags & reader.flags,
            };
            compare(
                Some(lane),
                expected,
                Outcome { result: field.read_value(words), flags: reader.read_flags(words) },
            );
            all_flags |= outcome.flags;
        }
        let [expected, actual] =
            [all_flags & merged.flags, merged.read_flags(words)].map(|flags| Outcome { result: 0, flags });
        compare(None, expected, actual);
    }

    /// Returns whether the ports show the result of the transaction `index`.
    #[inline]
    pub fn is_result_correct(&self, words: &[Word], index: usize) -> bool {
        let mut is_correct = true;
        self.visit_outcomes(words, index, |_, expected, actual| is_correct &= expected == actual);
        is_correct
    }

    /// Adds each mismatch of the transaction `index` to `log`.
    #[cold]
    pub fn log_mismatches(&self, words: &[Word], index: usize, log: &mut MismatchLog) {
        let transaction = self.list.get_transactions()[index];
        let function_index = transaction.function_index as usize;
        let (function, lane_count) = self.model.capabilities.functions[function_index];
        let operand_count = self.model.evaluators[function_index].count_operands();
        let operands = &self.list.get_operands(transaction)[..lane_count * operand_count];
        self.visit_outcomes(words, index, |lane, mut expected, mut actual| {
            if expected == actual {
                return;
            }
            if lane.is_none() {
                let result = self.list.get_outcomes(transaction)[0].result;
                (expected.result, actual.result) = (result, result);
            }
            let operands = lane.map_or(operands, |lane| &operands[lane * operand_count..][..operand_count]);
            log.add_mismatch(
                &CaseMismatch { function, operands, lane: lane.filter(|_| lane_count > 1), expected, actual },
                index,
            );
        });
    }
}
