//! Takes the profiles that a request asks for.

use serde_json::{Value, json};

use super::profile_text::{against_baseline, describe, speed_ups};
use crate::base::{Error, thread_pool};
use crate::drive::{Baseline, Control, Profile, profile_with};
use crate::engine::{Needs, Tier};
use crate::output::{OutputFile, refuse_overwrites};
use crate::scenario::Scenario;

const MOST_REPEATS: usize = 10_000_000;

/// The profile as JSON and as text, or `None` on an interrupt.
pub(crate) fn measure(
    scenario: Scenario,
    arguments: &super::Profile,
    control: &Control,
) -> Result<Option<(Value, String)>, Error> {
    let repeat = arguments.repeat.map_or(1, |times| times.get() as usize);
    if repeat > MOST_REPEATS {
        return Err(Error::input(format!("`--repeat` can be at most {MOST_REPEATS}")));
    } else if arguments.no_shortcuts && arguments.tier.is_some() {
        return Err(Error::input("`--no-shortcuts` cannot be used with `--tier`"));
    }
    let fastest = if arguments.no_shortcuts {
        Tier::Entities
    } else {
        arguments.tier.unwrap_or(Tier::Planes)
    };
    let scenario = scenario.with_fastest_tier(fastest);
    let baseline =
        arguments.baseline.as_ref().map(|path| Baseline::read(&scenario.spec.inputs.text(path)?));
    let baseline = baseline.transpose()?;
    let trace = arguments.trace.as_deref().map(|path| {
        // Only a model that has been built has read its inputs.
        scenario.spec.build(Needs::default()).map_err(|error| scenario.locate(error))?;
        refuse_overwrites(&[path], &scenario.input_paths())?;
        OutputFile::create(path)
    });
    let trace = trace.transpose()?;
    let mut profiles = Vec::new();
    let work = || profile_with(&scenario, repeat, control);
    for &threads in if arguments.threads.is_empty() { &[0] } else { &arguments.threads[..] } {
        let profile = if threads == 0 {
            // Threads that are handed work from outside their pool must first be woken.
            rayon::scope(|_| work())
        } else {
            let pool = thread_pool(threads).build();
            pool.map_err(|error| Error::run(format!("cannot start {threads} threads: {error}")))?
                .install(work)
        };
        if control.should_stop() {
            return Ok(None);
        }
        profiles.push(profile?);
    }
    if let Some(file) = trace {
        let events: Vec<_> = profiles.iter().flat_map(Profile::trace_events).collect();
        file.put(json!({ "displayTimeUnit": "ns", "traceEvents": events }).to_string().as_bytes())?;
    }
    let mut texts = vec![describe(&profiles[0])];
    if profiles.len() > 1 {
        texts.push(speed_ups(&profiles));
    }
    let mut objects: Vec<_> = profiles.iter().map(|profile| json!(profile)).collect();
    for (profile, object) in profiles.iter().zip(&mut objects) {
        let Some(earlier) = baseline.as_ref().map(|all| Baseline::nearest(all, profile)) else {
            break;
        };
        for difference in earlier.differences(profile) {
            scenario.spec.inputs.notes.add(difference);
        }
        let changes = earlier.compare(profile);
        texts.push(against_baseline(profile, &changes));
        object["baseline"] = json!(changes);
    }
    let json = if objects.len() == 1 { objects.remove(0) } else { objects.into() };
    Ok(Some((json, texts.join("\n\n"))))
}
