//! A bar on standard error while the index is built, if that is a terminal and the wait is long.

use std::io::{self, IsTerminal};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use whodunit_engine::source::Progress;

const PATIENCE: Duration = Duration::from_millis(300);

pub(crate) fn show(progress: Progress<'_>) {
    static STARTED: LazyLock<Option<Instant>> =
        LazyLock::new(|| io::stderr().is_terminal().then(Instant::now));
    static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
    if STARTED.is_none_or(|started| started.elapsed() < PATIENCE) {
        return;
    }
    let mut slot = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if progress.done == progress.total {
        slot.take().iter().for_each(ProgressBar::finish_and_clear);
        return;
    }
    let bar = slot.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("Indexing {msg} {wide_bar} {pos}/{len} files");
        let bar = ProgressBar::new(progress.total as u64)
            .with_style(style.unwrap_or(ProgressStyle::default_bar()));
        bar.with_message(progress.repository.to_owned())
    });
    bar.set_position(progress.done as u64);
}
