//! A parallel map over a slice, on scoped threads.

use anyhow::Result;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn get_core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Calls `function` with each item and its index, and returns the results in order. An error cancels the
/// items that have not started.
pub fn map_items<T: Sync, R: Send>(
    thread_count: usize,
    items: &[T],
    function: impl Fn(usize, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next_index = AtomicUsize::new(0);
    let process_items = || -> Result<Vec<_>> {
        let indices = std::iter::repeat_with(|| next_index.fetch_add(1, Ordering::Relaxed))
            .take_while(|&i| i < items.len());
        let results = indices.map(|index| Ok((index, function(index, &items[index])?)));
        results.collect::<Result<_>>().inspect_err(|_| next_index.store(items.len(), Ordering::Relaxed))
    };
    let thread_results = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..thread_count.min(items.len())).map(|_| scope.spawn(process_items)).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("`function` does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    let mut results: Vec<_> = thread_results.into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
