//! A progress bar for work that takes a while, on a terminal only.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::drive::Control;
use crate::engine::Mode;
use crate::scenario::Scenario;

const FIRST_SHOWN: Duration = Duration::from_millis(400);
const REDRAWN: Duration = Duration::from_millis(100);

/// What a bar counts.
#[derive(Clone, Copy)]
pub(super) struct ProgressKind {
    template: &'static str,
    total: u64,
}

impl ProgressKind {
    /// A bar of runs, whose total the driver will set.
    pub const RUNS: Self =
        Self { template: "{wide_bar} {human_pos}/{human_len} runs, {eta} left", total: 0 };

    pub fn of(scenario: &Scenario) -> Self {
        let total = crate::job::total_of(scenario);
        let template = match scenario.spec.mode {
            Mode::Run if total == 0 => "{spinner} round {human_pos}, {elapsed}",
            Mode::Run => "{wide_bar} round {human_pos} of at most {human_len}, {elapsed}",
            Mode::Sample => Self::RUNS.template,
            Mode::Exact => "{spinner} {human_pos} states, {elapsed} so far",
        };
        Self { template, total }
    }

    /// Does `work`, and meanwhile shows how far `control` says it has got.
    pub fn during<T>(self, control: &Control, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        let (working, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let style = ProgressStyle::with_template(self.template)
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
                let bar = ProgressBar::new(self.total).with_style(style);
                let mut wait = FIRST_SHOWN;
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    bar.set_length(self.total.max(control.total()));
                    bar.set_position(control.done());
                    wait = REDRAWN;
                }
                bar.finish_and_clear();
            });
            let _hangs_up_when_dropped = working;
            work()
        })
    }
}
