//! Slice operations that use the thread pool when the input is large enough to amortise waking its threads.

use parking_lot::Mutex;
use rayon::prelude::*;

/// Well above the amount of data that one core processes in the time that waking another thread takes.
const PARALLEL_THRESHOLD_BYTES: usize = 1 << 20;

/// The number of items, at tens of nanoseconds each, from which the thread pool is faster than one thread.
pub(crate) const MIN_ITEM_COUNT: usize = 8192;
/// The same for items whose data the calling thread has just written, and so has in its core's cache.
const MIN_CACHED_ITEM_COUNT: usize = 3 * MIN_ITEM_COUNT;
/// More threads than this that scatter their results under one lock only wait for each other.
const MAX_LOCKING_THREAD_COUNT: usize = 4;
/// Threads start at different times, and tasks vary in cost.
const TASKS_PER_THREAD: usize = 8;

pub(crate) fn sort<T: Ord + Send>(values: &mut [T]) {
    if size_of_val(values) < PARALLEL_THRESHOLD_BYTES / 2 { values.sort_unstable() } else { values.par_sort_unstable() }
}

/// Calls `fill` with the index and the contents of each chunk of `chunk_length` values.
pub(crate) fn fill_chunks<T: Send>(
    values: &mut [T],
    chunk_length: usize,
    fill: impl Fn((usize, &mut [T])) + Send + Sync,
) {
    if size_of_val(values) < PARALLEL_THRESHOLD_BYTES {
        values.chunks_mut(chunk_length).enumerate().for_each(fill);
    } else {
        values.par_chunks_mut(chunk_length).enumerate().for_each(fill);
    }
}

/// Calls `process` with each of `tasks`, on the calling thread and on those of the pool, `max_thread_count` in all.
///
/// A parallel iterator puts the calling thread to sleep, and so waits twice for a thread to wake, which can take as long
/// as the work.
fn run_on_threads<T>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    max_thread_count: usize,
    process: impl Fn(T) + Sync,
) {
    let thread_count = tasks.len().min(max_thread_count).min(rayon::current_num_threads());
    let tasks = Mutex::new(tasks);
    let process_remaining = || std::iter::from_fn(|| tasks.lock().next()).for_each(&process);
    rayon::in_place_scope(|scope| {
        (1..thread_count).for_each(|_| scope.spawn(|_| process_remaining()));
        process_remaining();
    });
}

/// Calls `process` with each of `tasks`, on all cores.
pub(crate) fn run_tasks<T>(tasks: impl ExactSizeIterator<Item = T> + Send, process: impl Fn(T) + Sync) {
    run_on_threads(tasks, usize::MAX, process);
}

/// The chunk length that divides `item_count` items into enough tasks to balance the load of the threads.
pub(crate) fn compute_chunk_length(item_count: usize) -> usize {
    item_count.div_ceil(TASKS_PER_THREAD * rayon::current_num_threads()).max(1)
}

/// Calls `process` with consecutive chunks of `items`, which were just written and cost tens of nanoseconds each.
/// The calls may share a lock, so only a few run at once.
pub(crate) fn for_each_chunk<T: Sync>(items: &[T], process: impl Fn(&[T]) + Sync) {
    if items.len() < MIN_CACHED_ITEM_COUNT {
        process(items)
    } else {
        run_on_threads(items.chunks(compute_chunk_length(items.len())), MAX_LOCKING_THREAD_COUNT, process)
    }
}

/// Calls `process` with the items of `left` and `right` at each index, on all cores.
pub(crate) fn for_each_pair<L: Send, R: Send>(
    left: &mut [L],
    right: &mut [R],
    process: impl Fn(&mut L, &mut R) + Sync,
) {
    let chunk_length = compute_chunk_length(left.len());
    run_tasks(left.chunks_mut(chunk_length).zip(right.chunks_mut(chunk_length)), |(left, right)| {
        left.iter_mut().zip(right).for_each(|(left, right)| process(left, right));
    });
}
