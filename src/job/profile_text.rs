//! A profile as tables for a terminal.

use crate::drive::{Change, Profile, Timing};
use crate::engine::Mode;
use crate::output::{number, table};

pub(super) fn against_baseline(profile: &Profile, changes: &[Change]) -> String {
    let row = |Change { stage, name, baseline_seconds, seconds, verdict }: &Change| {
        let ratio = seconds.zip(baseline_seconds.filter(|&before| before > 0.0));
        let ratio = ratio.map(|(now, before)| format!("{:.2}×", now / before));
        let cells = [baseline_seconds.map(duration), seconds.map(duration), ratio];
        let cells = cells.map(|cell| cell.unwrap_or("-".to_owned()));
        [&[format!("{stage}: {name}")], &cells[..], &[(*verdict).to_owned()]].concat()
    };
    let rows: Vec<Vec<String>> = changes.iter().map(row).collect();
    table(&[&threads(profile), "baseline", "now", "ratio", "change"], &rows)
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", number(seconds / size, 3))
}

fn threads(profile: &Profile) -> String {
    format!("{} thread{}", profile.threads, if profile.threads == 1 { "" } else { "s" })
}

pub(super) fn describe(profile: &Profile) -> String {
    let row = |indent: &str, timing: &Timing| {
        let mut row = vec![
            format!("{indent}{}", timing.name),
            duration(timing.seconds),
            format!("{:.1}%", timing.share * 100.0),
        ];
        row.extend([timing.mean_seconds, timing.median_seconds, timing.p99_seconds].map(duration));
        let per_agent = timing.nanoseconds_per_agent_round;
        row.push(if per_agent == 0.0 { "-".to_owned() } else { number(per_agent, 3) });
        row
    };
    let stages = profile.stages.iter().flat_map(|stage| {
        [row("", &stage.total)]
            .into_iter()
            .chain(stage.systems.iter().map(|system| row("  ", system)))
    });
    let reason =
        profile.tier_reason.as_ref().map_or(String::new(), |reason| format!(", because {reason}"));
    let plain = profile.plain_seconds;
    let memory = profile
        .peak_memory_bytes
        .map(|bytes| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)));
    let tier = match (profile.mode, profile.states) {
        (Mode::Exact, None) => "none: the model's exact shortcut found the odds".to_owned(),
        _ => format!("{}{reason}", profile.tier.name()),
    };
    let facts = [
        ("tier", tier),
        ("back end", profile.backend.to_owned()),
        ("load", duration(profile.load_seconds)),
        ("set-up", duration(profile.setup_seconds)),
        ("timers", format!("{} of the stages' time", duration(profile.timer_seconds))),
        (
            "whole job, no timers",
            format!("{} at best, median {}", duration(plain.min), duration(plain.median)),
        ),
        ("peak memory", memory.unwrap_or("unknown".to_owned())),
    ];
    let searches = Vec::from_iter(profile.searches.iter().map(|search| {
        let times = [search.exploring_seconds, search.solving_seconds].map(duration);
        [[search.name.to_owned(), search.states.to_string()], times].concat()
    }));
    let searches = match searches.is_empty() {
        true => String::new(),
        false => table(&["search", "states", "exploring", "solving"], &searches) + "\n\n",
    };
    format!(
        "{}: {}{} rounds timed on {}\n\n{searches}{}\n\n{}",
        profile.model,
        profile.states.map_or(String::new(), |states| format!("{states} states, ")),
        profile.rounds,
        threads(profile),
        table(
            &["", "total", "share", "mean", "median", "p99", "ns/agent/round"],
            &stages.collect::<Vec<_>>()
        ),
        table(&[""; 2], &facts.map(|(name, fact)| vec![name.to_owned(), fact])),
    )
}

/// Each stage's time at each thread count, against the first.
pub(super) fn speed_ups(profiles: &[Profile]) -> String {
    let row = |name: &str, seconds: &dyn Fn(&Profile) -> f64| {
        let cells = profiles.iter().map(|profile| match seconds(profile) {
            0.0 => "-".to_owned(),
            taken => format!("{} ({:.2}×)", duration(taken), seconds(&profiles[0]) / taken),
        });
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let mut rows: Vec<Vec<String>> = (profiles[0].stages.iter().enumerate())
        .map(|(index, stage)| {
            row(&stage.total.name, &|profile| profile.stages[index].total.seconds)
        })
        .collect();
    rows.push(row("whole job", &|profile| profile.plain_seconds.min));
    let columns: Vec<String> =
        ["speed-up".to_owned()].into_iter().chain(profiles.iter().map(threads)).collect();
    table(&columns, &rows)
}
