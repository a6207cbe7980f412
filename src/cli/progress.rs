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
    pub total: u64,
}

impl ProgressKind {
    /// For runs whose number the driver will tell.
    pub const RUNS: Self =
        Self { template: "{wide_bar} {human_pos}/{human_len} runs, {eta} left", total: 0 };

    pub fn of(scenario: &Scenario) -> Self {
        match scenario.spec.mode {
            // A model that has been left to finish by itself gives no hint of how far it has to go.
            Mode::Run if scenario.settings.rounds >= 1_000_000 => {
                Self { template: "{spinner} round {human_pos}, {elapsed}", total: 0 }
            }
            Mode::Run => Self {
                template: "{wide_bar} round {human_pos} of at most {human_len}, {elapsed}",
                total: scenario.settings.rounds,
            },
            Mode::Sample => Self { total: scenario.settings.sample_count(), ..Self::RUNS },
            Mode::Exact => Self {
                template: "{spinner} {human_pos} states, {elapsed} so far",
                total: scenario.settings.max_states,
            },
        }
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
