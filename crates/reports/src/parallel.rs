//! Work on each line of a text.

use rayon::prelude::*;

/// For fewer lines, starting threads costs more than it saves.
const MANY_LINES: usize = 20_000;

/// `work` for each index below `count`, on every core if there are many.
pub(crate) fn each_line<T: Send>(count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if count < MANY_LINES {
        return (0..count).map(work).collect();
    }
    (0..count).into_par_iter().map(work).collect()
}
