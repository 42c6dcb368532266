//! Progress bars on standard error, if that is a terminal.

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ml_pipeline::{Context, rounded};

const WAITING: &str = "{spinner} {prefix} {elapsed}";
const COUNTING: &str =
    "{spinner} {prefix} {bar:30.cyan/dim} {human_pos}/{human_len} {msg} {elapsed}";

/// Runs `work` under a spinner, which becomes a bar once the context hears of progress.
pub(crate) fn show<T>(doing: &str, work: impl FnOnce(&Context) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(&Context::new());
    }
    let style = |template| {
        ProgressStyle::with_template(template).expect("a sound template").progress_chars("━╸─")
    };
    let bar = ProgressBar::new_spinner().with_style(style(WAITING)).with_prefix(doing.to_owned());
    bar.enable_steady_tick(Duration::from_millis(100));
    let (shown, stage) = (bar.clone(), Mutex::new(("", 0)));
    let result = work(&Context::new().on_progress(move |progress| {
        // A report that finds another being drawn is not worth waiting for.
        if let Ok(mut stage) = stage.try_lock() {
            if *stage != (progress.stage, progress.total) {
                *stage = (progress.stage, progress.total);
                shown.set_length(progress.total as u64);
                shown.set_message(progress.stage);
                shown.set_style(style(COUNTING));
            }
            shown.set_position(progress.done as u64);
            if let Some(loss) = progress.loss {
                shown.set_message(format!("{}, loss {}", progress.stage, rounded(loss, 4)));
            }
        }
        ControlFlow::Continue(())
    }));
    bar.finish_and_clear();
    result
}
