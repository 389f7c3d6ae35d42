//! The bins of one covergroup, stored as a cross of row and column labels.

use std::fmt::Display;
use std::ops::Range;

/// The bins of one covergroup: a cross, or a coverpoint if the table has one column.
pub(super) struct BinTable {
    pub name: &'static str,
    /// The template of a bin's name, with `{r}` and `{c}` for its row and column labels.
    template: &'static str,
    rows: Vec<String>,
    columns: Vec<String>,
    /// For each bin, the reason why it is ignored, or `None` if it counts toward coverage.
    ignore_reasons: Vec<Option<&'static str>>,
    /// The index of this table's first bin among the bins of all covergroups.
    first_index: usize,
}

pub(super) fn to_labels<T: Display>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

impl BinTable {
    pub fn new(name: &'static str, template: &'static str, rows: Vec<String>, columns: Vec<String>) -> Self {
        Self {
            name,
            template,
            ignore_reasons: vec![None; rows.len() * columns.len()],
            rows,
            columns,
            first_index: 0,
        }
    }

    /// Creates a coverpoint: a table with one column.
    pub fn new_coverpoint(name: &'static str, template: &'static str, rows: Vec<String>) -> Self {
        Self::new(name, template, rows, to_labels([""]))
    }

    /// Ignores, for `reason`, the bins whose row and column satisfy `predicate`.
    pub fn ignore_bins(mut self, reason: &'static str, predicate: impl Fn(usize, usize) -> bool) -> Self {
        for (bin_index, slot) in self.ignore_reasons.iter_mut().enumerate() {
            *slot = slot
                .or(predicate(bin_index / self.columns.len(), bin_index % self.columns.len())
                    .then_some(reason));
        }
        self
    }

    /// Returns the table with its bins indexed from `first_index`.
    pub fn with_first_index(self, first_index: usize) -> Self {
        Self { first_index, ..self }
    }

    #[inline]
    pub fn get_bin_index(&self, row: usize, column: usize) -> usize {
        debug_assert!(
            row < self.rows.len() && column < self.columns.len(),
            "bin ({row}, {column}) is out of range for covergroup `{}`",
            self.name
        );
        self.first_index + row * self.columns.len() + column
    }

    pub fn get_index_range(&self) -> Range<usize> {
        self.first_index..self.first_index + self.ignore_reasons.len()
    }

    pub fn get_ignore_reason(&self, bin_index: usize) -> Option<&'static str> {
        self.ignore_reasons[bin_index - self.first_index]
    }

    /// Iterates over the indices of the bins that are not ignored.
    pub fn iter_counted_bins(&self) -> impl Iterator<Item = usize> {
        self.get_index_range().filter(|&bin_index| self.get_ignore_reason(bin_index).is_none())
    }

    pub fn get_row_and_column(&self, bin_index: usize) -> (usize, usize) {
        let offset = bin_index - self.first_index;
        (offset / self.columns.len(), offset % self.columns.len())
    }

    pub fn format_bin_name(&self, bin_index: usize) -> String {
        let (row, column) = self.get_row_and_column(bin_index);
        self.template.replace("{r}", &self.rows[row]).replace("{c}", &self.columns[column])
    }
}
