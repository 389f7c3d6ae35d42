//! The cases of one test, in the order in which a unit receives them.

use super::ElementFunction;
use crate::isa::Flags;
use serde::{Deserialize, Serialize};

/// The result and the flags of one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// The bits of the result.
    pub result: u64,
    /// The flags that this case alone raises.
    pub flags: Flags,
}

/// One function applied to one set of operands, as a file holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// The function.
    pub function: ElementFunction,
    /// One value for each of [`ElementFunction::list_operand_types`].
    pub operands: Vec<u64>,
    /// `None` if the file leaves the outcome out.
    pub outcome: Option<Outcome>,
}

/// One transfer to a unit: a case of the same function in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transaction {
    /// The index in [`UnitCapabilities::functions`](super::UnitCapabilities::functions).
    pub function_index: u32,
    first_case: u32,
    first_operand: u32,
}

/// Transactions with their expected outcomes. A function may have any number of operands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CaseList {
    transactions: Vec<Transaction>,
    operands: Vec<u64>,
    outcomes: Vec<Outcome>,
}

impl CaseList {
    /// Removes every transaction, and keeps the allocations.
    pub(super) fn clear(&mut self) {
        self.transactions.clear();
        self.operands.clear();
        self.outcomes.clear();
    }

    /// Starts a transaction. The caller then pushes one case for each lane.
    #[inline]
    pub(super) fn begin_transaction(&mut self, function_index: usize) {
        self.transactions.push(Transaction {
            function_index: function_index as u32,
            first_case: self.outcomes.len() as u32,
            first_operand: self.operands.len() as u32,
        });
    }

    #[inline]
    pub(super) fn push_case(&mut self, operands: &[u64], outcome: Outcome) {
        // A call of `memcpy` would cost more than these few pushes.
        operands.iter().for_each(|&operand| self.operands.push(operand));
        self.outcomes.push(outcome);
    }

    /// Returns the transactions.
    #[inline]
    pub fn get_transactions(&self) -> &[Transaction] {
        &self.transactions
    }

    /// Returns a slice that starts with the operands of lane 0 of `transaction`, followed by those of lane 1.
    #[inline]
    pub fn get_operands(&self, transaction: Transaction) -> &[u64] {
        &self.operands[transaction.first_operand as usize..]
    }

    /// Returns a slice that starts with the expected outcome of each lane of `transaction`.
    #[inline]
    pub fn get_outcomes(&self, transaction: Transaction) -> &[Outcome] {
        &self.outcomes[transaction.first_case as usize..]
    }

    /// Returns the number of cases in the first `transaction_count` transactions.
    pub fn count_cases(&self, transaction_count: usize) -> usize {
        self.transactions.get(transaction_count).map_or(self.outcomes.len(), |next| next.first_case as usize)
    }
}
