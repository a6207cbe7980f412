//! From a name or a file, with overrides, to a checked scenario.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::design_table::DesignTable;
use super::document::{get, set, spell_out};
use super::expect::Expectations;
use super::keys::{find_key, schema_at, unknown_key};
use super::overrides::Override;
use super::schema::{Schemas, each_path, property, property_names, takes_a_path, top_level_schema};
use super::source::ScenarioSource;
use super::validate::validate;
use super::{Design, Scenario, Setting, Settings, changes};
use crate::base::{Error, did_you_mean, listed};
use crate::engine::{Backend, Fields, Mode, ModelEntry, Registry, RunSpec, Tier};
use crate::input::{CHECKPOINT_MAGIC, InputPath, Inputs, Text};

/// The largest scenario file. TOML takes many times its size to parse.
const MOST_BYTES: usize = 1 << 24;

/// Each report is kept in memory, in sample mode with statistics of all its fields.
const MOST_REPORTS: usize = 10_000;

impl Scenario {
    /// Opens a built-in scenario by its name, or a file, and applies overrides like `"seed=3"`.
    pub fn open(registry: &Registry, name: &str, overrides: &[&str]) -> Result<Self, Error> {
        Self::open_with(registry, name, &Setting::all_typed(overrides)?, Inputs::default())
    }

    /// Reads a scenario from TOML. Paths in it are relative to the working folder.
    pub fn from_toml(registry: &Registry, toml: &str) -> Result<Self, Error> {
        read(registry, Text::new("scenario", toml), Path::new(""), &[], Inputs::default())
    }

    pub(crate) fn open_with(
        registry: &Registry,
        name: &str,
        overrides: &[Setting],
        inputs: Inputs,
    ) -> Result<Self, Error> {
        let path = Path::new(name);
        let models = registry.entries()?;
        if let Some(toml) = models.iter().find_map(|model| model.scenario(name)) {
            if path.metadata().is_ok_and(|file| file.is_file() && file.len() < 1 << 20) {
                inputs.notes.add(format!(
                    "`{name}` is the built-in scenario; write `./{name}` for the file"
                ));
            }
            return read(registry, Text::new(name, toml), Path::new(""), overrides, inputs);
        }
        if !name.contains(['.', '/', '\\']) && name != "-" && !path.exists() {
            let known = models.iter().flat_map(|model| model.scenario_names());
            return Err(Error::input(format!("there is no file or built-in scenario `{name}`"))
                .help(did_you_mean(name, known)));
        }
        if inputs.bytes(name)?.starts_with(CHECKPOINT_MAGIC) {
            return Err(Error::input(format!("`{name}` is a checkpoint, not a scenario"))
                .help(format!("try `spinney resume {name}`")));
        }
        let text = inputs.text(name)?;
        refuse_data(registry, name, &text)?;
        read(registry, text, path.parent().unwrap_or(Path::new("")), overrides, inputs)
    }
}

/// Refuses a file that is plainly a model's input, or too large to be a scenario.
fn refuse_data(registry: &Registry, name: &str, text: &Text) -> Result<(), Error> {
    let lines = || text.lines().map(|line| line.text.trim()).filter(|line| !line.is_empty());
    let is_row = |line: &str| {
        line.contains(['#', '.'])
            && line.chars().all(|cell| "#.".contains(cell) || cell.is_ascii_uppercase())
    };
    let is_key = |line: &str| {
        line.trim_start_matches(['"', '\'']).starts_with(char::is_alphabetic) && line.contains('=')
    };
    let map_model =
        registry.entries()?.iter().find(|model| property(&model.schema(), "map").is_some());
    if lines().next().is_none() {
        return Err(Error::input(format!("`{}` is empty", text.origin()))
            .help("`spinney new MODEL` prints a scenario to start from"));
    }
    if let Some(model) = map_model.filter(|_| !lines().any(is_key) && lines().any(is_row)) {
        return Err(Error::input(format!("`{}` is a map, not a scenario", text.origin()))
            .help(format!("try `spinney run {} --set map={name}`", model.name)));
    }
    if text.as_str().len() > MOST_BYTES {
        return Err(Error::input(format!(
            "`{}` holds more than 16 MiB, the limit for a scenario",
            text.origin()
        ))
        .help("keep large inputs in files of their own"));
    }
    Ok(())
}

fn read(
    registry: &Registry,
    text: Text,
    folder: &Path,
    overrides: &[Setting],
    inputs: Inputs,
) -> Result<Scenario, Error> {
    let (source, document) = ScenarioSource::parse(text)?;
    let scenario = settle(registry, source, document, folder, overrides, inputs)?;
    // A checkpoint's scenario does not pass through here, so this limit never keeps one from opening.
    let listed = &scenario.settings.report_at;
    let rounds: BTreeSet<u64> =
        listed.iter().copied().chain(scenario.expectations.rounds()).collect();
    if rounds.len() > MOST_REPORTS {
        let problem =
            format!("{} rounds are to be reported, past the limit of {MOST_REPORTS}", rounds.len());
        let key = if listed.is_empty() { "expect" } else { "report_at" };
        let help = "list fewer in `report_at`; `--metrics FILE` writes a row for every round";
        return Err(scenario.locate(Error::input(problem).about(key).help(help)));
    }
    Ok(scenario)
}

/// Resolves a document's paths, applies the overrides, and checks what comes of it.
pub(super) fn settle(
    registry: &Registry,
    mut source: ScenarioSource,
    mut document: Fields,
    folder: &Path,
    overrides: &[Setting],
    mut inputs: Inputs,
) -> Result<Scenario, Error> {
    inputs.has_a_folder = !folder.as_os_str().is_empty();
    let model = find_model(registry, &document, overrides, &mut source)
        .map_err(|error| source.locate(error))?;
    let schemas = Schemas::of(&model);
    let mut design = Design::take(&mut document, &schemas).map_err(|error| source.locate(error))?;
    let mut resolve = |path: &mut String| {
        if path != "-" {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    };
    design.each_path(&schemas, &mut resolve);
    let is_table = |setting: &&Setting| {
        let key = find_key(&setting.name, &schemas);
        key.is_ok_and(|(key, _)| key.split('.').next() == Some("design"))
    };
    let (of_table, overrides): (Vec<&Setting>, Vec<&Setting>) =
        overrides.iter().partition(is_table);
    let mut table = Fields::from_iter(document.shift_remove_entry("design"));
    for path in table.values_mut() {
        each_path(path, &schemas.top["properties"]["design"], &mut resolve);
    }
    for setting in of_table {
        let change = Override::parse(setting, &schemas, &inputs)?;
        source.overrides.push((change.key.clone(), setting.clone()));
        change.apply(&mut table, &schemas, &[])?;
    }
    if let Some(path) = table.get("design") {
        let mut add = || {
            validate(path, &schemas.top["properties"]["design"], "design")?;
            let path =
                InputPath::deserialize(path).map_err(|error| Error::input(error.to_string()))?;
            design.add_table(DesignTable::read(&path, &schemas, &inputs)?)
        };
        add().map_err(|error| match error.place() {
            Some(_) => error,
            None => source.locate(error.about("design")),
        })?;
    }
    if let Some(values) = document.get_mut("params") {
        each_path(values, &schemas.params, &mut resolve);
    }
    if document.contains_key("samples") {
        document.entry("mode").or_insert("sample".into());
    }
    for setting in implied_mode(&overrides, &schemas).iter().chain(overrides) {
        if let Some(name) = setting.name.strip_prefix("sweep.") {
            let axis = Fields::from_iter([(name.to_owned(), setting.value().unwrap_or_default())]);
            design.add_axes(&axis, &schemas).map_err(|error| setting.blame(error))?;
            continue;
        }
        let change = Override::parse(setting, &schemas, &inputs)?;
        let name = setting.spelling_of(&setting.name);
        if let Some(rival) = displaced(&change.key, &source, model.alternatives) {
            let rival = setting.spelling_of(rival);
            inputs.notes.add(format!("{name} replaces {rival}: only one can hold"));
        }
        let is_neutral = Settings::NEUTRAL.contains(&change.key.as_str());
        source.overrides.push((change.key.clone(), setting.clone()));
        if design.pin(&change.key, &change.value) {
            inputs.notes.add(format!("{name} holds for every case, whatever its name says"));
        }
        let applied = change.apply(&mut document, &schemas, model.alternatives);
        if applied.map_err(|error| setting.blame(error))?
            && !is_neutral
            && document.shift_remove("expect").is_some()
        {
            inputs.notes.add("an override can change the result, so `[expect]` is not checked");
        }
    }

    let varied = Vec::from_iter(design.keys().cloned());
    let whole = if varied.is_empty() { Value::Null } else { document.clone().into() };
    let has_keys = |key: &&String| {
        let is_a_part =
            |other: &String| other.strip_prefix(*key).is_some_and(|rest| rest.starts_with('.'));
        takes_a_path(schema_at(key, &schemas))
            && (get(&whole, key).is_object() || varied.iter().any(is_a_part))
    };
    let keyed = Vec::from_iter(varied.iter().filter(has_keys));
    design.keep_keys_of_paths(|key| keyed.iter().any(|other| *other == key));

    // The sweep may be all that sets a required parameter, so its first point must hold too.
    for key in design.keys() {
        spell_out(&mut document, key, &schemas, model.alternatives);
    }
    let mut first = document.clone();
    for (key, value) in design.at(0).1 {
        set(&mut first, key, value, model.alternatives).map_err(|error| source.locate(error))?;
    }
    let assemble = |document| assemble(&model, &schemas, document, &source, &inputs);
    let scenario = match design.is_empty() {
        true => assemble(document),
        false => assemble(first).map(|first| assemble(document).unwrap_or(first)),
    };
    let scenario = scenario.map_err(|error| source.locate(error))?;
    Ok(Scenario { design: Arc::new(design), folder: folder.to_owned(), ..scenario })
}

/// The alternative to `key` that an earlier override set, if any.
fn displaced<'a>(
    key: &str,
    source: &ScenarioSource,
    alternatives: &[&[&'a str]],
) -> Option<&'a str> {
    let is_param = |key: &str, name: &str| key.split('.').take(2).eq(["params", name]);
    let group = alternatives.iter().find(|group| group.iter().any(|name| is_param(key, name)))?;
    let is_set = |name: &&str| source.overrides.iter().any(|(earlier, _)| is_param(earlier, name));
    group.iter().copied().filter(|name| !is_param(key, name)).find(is_set)
}

/// The mode that overriding `samples` or `replicate` asks for, unless `mode` is overridden too.
fn implied_mode(overrides: &[&Setting], schemas: &Schemas) -> Option<Setting> {
    let key_of = |setting: &&Setting| Some(find_key(&setting.name, schemas).ok()?.0);
    let sets = |wanted| overrides.iter().filter_map(key_of).any(|key| key == wanted);
    let implied =
        [("replicate", "run"), ("samples", "sample")].into_iter().find(|&(key, _)| sets(key));
    let (_, mode) = implied.filter(|_| !sets("mode"))?;
    Some(Setting { name: "scenario.mode".to_owned(), text: mode.into(), given: None })
}

fn find_model(
    registry: &Registry,
    document: &Fields,
    overrides: &[Setting],
    source: &mut ScenarioSource,
) -> Result<Arc<ModelEntry>, Error> {
    let mut name = document.get("model").and_then(Value::as_str);
    for setting in overrides.iter().filter(|setting| setting.name == "model") {
        name = setting.given.as_deref().and_then(Value::as_str).or(Some(&setting.text));
        source.overrides.push(("model".to_owned(), setting.clone()));
    }
    let Some(name) = name else {
        let top = top_level_schema();
        if let Some(stray) = document.keys().find(|key| {
            property(top, key).is_none() && strsim::damerau_levenshtein(key, "model") <= 2
        }) {
            return Err(unknown_key(stray, property_names(top)).about(stray));
        }
        return Err(Error::input(format!("`{}` does not name its model", source.origin()))
            .about("model")
            .help(format!(
                "start it with `model = \"NAME\"`, where NAME is {}",
                listed(registry.names(), "or")
            )));
    };
    registry.entry(name).cloned().map_err(|error| error.about("model"))
}

/// Checks a document whose overrides and paths are settled.
fn assemble(
    model: &Arc<ModelEntry>,
    Schemas { top, params: params_schema }: &Schemas,
    document: Fields,
    source: &ScenarioSource,
    inputs: &Inputs,
) -> Result<Scenario, Error> {
    let params = document.get("params").and_then(Value::as_object).cloned().unwrap_or_default();
    refuse_misplaced(document.keys(), top, params_schema, "", "move it below `[params]`")?;
    refuse_misplaced(params.keys(), params_schema, top, "params.", "move it above `[params]`")?;
    validate(&document.clone().into(), top, "")?;
    validate(&params.clone().into(), params_schema, "params")?;
    for group in model.alternatives {
        if let [first, second, ..] =
            params.keys().filter(|name| group.contains(&name.as_str())).collect::<Vec<_>>()[..]
        {
            return Err(Error::param(
                second,
                format!("`{first}` and `{second}` cannot both be set"),
            )
            .help("delete one of them"));
        }
    }
    if inputs.files().contains_key("-")
        && let Some((name, _)) =
            params.iter().find(|(_, value)| *value == "-" || value["path"] == "-")
    {
        return Err(Error::param(name, "standard input has already been read for the scenario")
            .help("put one of the two in a file"));
    }
    let expectations = Expectations::new(document.get("expect").unwrap_or(&Value::Null))?;
    let settings = Settings::read(&document, model)?;
    if settings.mode == Mode::Sample && settings.replicate > 0 {
        return Err(Error::input("`replicate` picks one run, but a sample runs them all")
            .about("replicate")
            .help("set `mode = \"run\"`"));
    }
    if settings.warm_up.is_some_and(|last| last >= settings.rounds) {
        inputs.notes.add("warning: `warm_up` takes all the `rounds`, and leaves none to average");
    }
    let mut spec = RunSpec {
        model: model.clone(),
        params,
        changes: Default::default(),
        inputs: inputs.clone(),
        mode: settings.mode,
        seed: settings.seed,
        replicate: settings.replicate,
        policy: settings.policy.clone(),
        warm_up: settings.warm_up,
        best_options: None,
        last_search: Default::default(),
        fastest_tier: Tier::Planes,
        backend: Backend::best(),
        timings_sink: None,
    };
    spec.changes = changes::read(&document, &settings, &spec)?;
    let source = source.clone();
    let document = Arc::new(document);
    let design = Arc::default();
    let folder = PathBuf::new();
    Ok(Scenario { spec, settings, expectations, source, document, design, folder })
}

/// Refuses a key that belongs in the other of the top level and `[params]`.
fn refuse_misplaced<'a>(
    mut names: impl Iterator<Item = &'a String>,
    here: &Value,
    other: &Value,
    prefix: &str,
    help: &str,
) -> Result<(), Error> {
    match names.find(|name| property(here, name).is_none() && property(other, name).is_some()) {
        Some(name) => Err(Error::input(format!("`{name}` does not belong here"))
            .about(format!("{prefix}{name}"))
            .help(help)),
        None => Ok(()),
    }
}
