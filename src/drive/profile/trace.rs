//! A profile's first rounds in the Trace Event format, which Perfetto opens.

use std::time::Instant;

use serde_json::{Value, json};

use crate::drive::Profile;

impl Profile {
    /// The first 10,000 rounds as trace events: rounds, their stages, and those stages' systems.
    /// The process id is the thread count, so that several profiles can share a file.
    pub(crate) fn trace_events(&self) -> Vec<Value> {
        let name = format!("{} on {} threads", self.model, self.threads);
        let mut events = vec![
            json!({ "ph": "M", "name": "process_name", "pid": self.threads, "args": { "name": name } }),
        ];
        let Some(origin) = self.trace.iter().map(|round| round.marks[0]).min() else {
            return events;
        };
        for round in &self.trace {
            let microseconds = |from: Instant, to: Instant| (to - from).as_nanos() as f64 / 1e3;
            let mut span = |category: &str, name: &str, from: usize, to: usize| {
                let from = round.marks[from];
                let to = round.marks[to];
                events.push(json!({
                    "ph": "X", "cat": category, "name": name, "pid": self.threads, "tid": round.thread + 1,
                    "ts": microseconds(origin, from), "dur": microseconds(from, to), "args": { "round": round.round },
                }));
            };
            span("round", "round", 0, round.marks.len() - 1);
            let mut first = 0;
            for stage in self.stages.iter().filter(|stage| !stage.systems.is_empty()) {
                span("stage", &stage.total.name, first, first + stage.systems.len());
                for system in &stage.systems {
                    span("system", &system.name, first, first + 1);
                    first += 1;
                }
            }
        }
        events
    }
}
