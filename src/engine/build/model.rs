//! Models, and the registry that finds them by name.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::code::Code;
use super::parameters::ParameterValues;
use crate::base::{Error, did_you_mean};
use crate::engine::{Fields, Plan};

pub(crate) const DEFAULT_ROUNDS: u64 = 1_000_000;

/// A set of rules. The type itself holds the parameters, which a scenario's `[params]` fill.
///
/// Its doc comments become the help that `spinney models` and `spinney new` print, and its
/// `#[schemars(range(..))]` attributes are checked before [`build`](Self::build) is called.
///
/// ```
/// use spinney::prelude::*;
///
/// /// Waits for a six.
/// #[derive(serde::Deserialize, JsonSchema)]
/// struct Six {}
///
/// impl Model for Six {
///     const NAME: &'static str = "six";
///
///     fn build(&self, plan: &mut Plan) -> Result<(), Error> {
///         plan.finish_when(|chance: Res<Chance>| chance.shared("die").dice(1, 6) == 6);
///         Ok(())
///     }
/// }
///
/// let scenario = Scenario::open(&Registry::default().with::<Six>(), "six", &["mode=exact"])?;
/// let mean = spinney::run(&scenario)?.result["mean_rounds"].as_f64().unwrap();
/// assert!((mean - 6.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
pub trait Model: DeserializeOwned + JsonSchema + 'static {
    /// What scenarios call it.
    const NAME: &'static str;

    /// The round to stop after, where a scenario does not set `rounds`.
    const ROUNDS: u64 = DEFAULT_ROUNDS;

    /// Groups of parameters of which only one may be set. `--set` on one clears the others.
    const ALTERNATIVES: &'static [&'static [&'static str]] = &[];

    /// Scenarios to build into the binary, as names and TOML text. Unless one has the model's
    /// name, that name runs the model with its defaults.
    const SCENARIOS: &'static [(&'static str, &'static str)] = &[];

    /// Lays out the resources, systems and results of one run.
    fn build(&self, plan: &mut Plan) -> Result<(), Error>;
}

type Build = dyn Fn(&Fields, &mut Plan) -> Result<(), Error> + Send + Sync;

/// A model's own rules, or one extension of them, with the parameters that it takes.
#[derive(Clone)]
pub(crate) struct Part {
    describe: fn() -> Value,
    schema: OnceLock<Value>,
    build: Arc<Build>,
}

impl Part {
    fn new<P: DeserializeOwned + JsonSchema>(
        build: impl Fn(&P, &mut Plan) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        let build = move |params: &Fields, plan: &mut Plan| {
            let values = (std::any::type_name::<P>(), params.clone());
            plan.for_outputs::<ParameterValues>().0.push(values);
            let params = serde_path_to_error::deserialize(params).map_err(|error| {
                let name = error.path().to_string().replace('[', ".").replace(']', "");
                let problem = without_type_names(&error.inner().to_string());
                Error::param(&name, format!("`{name}` cannot be used: {problem}"))
            })?;
            build(&params, plan)
        };
        Self { describe: schema_of::<P>, schema: OnceLock::new(), build: Arc::new(build) }
    }

    fn with_schema(
        schema: Value,
        build: impl Fn(&Fields, &mut Plan) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self { describe: Value::default, schema: schema.into(), build: Arc::new(build) }
    }

    fn schema(&self) -> &Value {
        self.schema.get_or_init(self.describe)
    }

    pub fn build(&self, params: &Fields, plan: &mut Plan) -> Result<(), Error> {
        let taken = params.iter().filter(|(key, _)| self.schema()["properties"].get(key).is_some());
        (self.build)(&taken.map(|(key, value)| (key.clone(), value.clone())).collect(), plan)
    }
}

/// One of serde's complaints, in a scenario's terms where it names a Rust type.
fn without_type_names(problem: &str) -> String {
    if problem.starts_with("data did not match any variant") {
        return "it has none of the forms that this key takes".to_owned();
    }
    let Some((found, expected)) = problem.rsplit_once(", expected ") else {
        return problem.to_owned();
    };
    let (name, zero) =
        expected.strip_prefix("a nonzero ").map_or((expected, ""), |name| (name, ", but not 0"));
    let bits = |sign: char| match name.strip_prefix(sign)? {
        "size" => Some(usize::BITS),
        bits => bits.parse().ok().filter(|bits| (8..=128).contains(bits)),
    };
    let expected = match (bits('u'), bits('i'), name.split(' ').next()) {
        (Some(bits), ..) => format!("a whole number from 0 to {}{zero}", u128::MAX >> (128 - bits)),
        (_, Some(bits), _) => {
            let most = i128::MAX >> (128 - bits);
            format!("a whole number from {} to {most}{zero}", -most - 1)
        }
        (.., Some("f32" | "f64")) => "a number".to_owned(),
        (.., Some("struct" | "tuple" | "enum" | "unit")) => "another form".to_owned(),
        _ => expected.to_owned(),
    };
    format!("{found}, expected {expected}")
}

/// The JSON Schema of a type, with no references in it.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A registered model with its extensions.
#[derive(Clone)]
pub(crate) struct ModelEntry {
    pub name: &'static str,
    pub rounds: u64,
    pub alternatives: &'static [&'static [&'static str]],
    scenarios: &'static [(&'static str, &'static str)],
    pub(crate) parts: Vec<Part>,
    pub code: Code,
}

impl ModelEntry {
    /// The schema of one parameter, or null. Unlike [`schema`](Self::schema), it builds nothing.
    pub fn schema_of_parameter(&self, name: &str) -> &Value {
        let mut parts = self.parts.iter().rev();
        parts.find_map(|part| part.schema()["properties"].get(name)).unwrap_or(&Value::Null)
    }

    /// The JSON Schema of `[params]`, extensions' parameters included.
    pub fn schema(&self) -> Value {
        let mut properties = Fields::new();
        let mut required = Vec::new();
        for schema in self.parts.iter().map(Part::schema) {
            properties.extend(schema["properties"].as_object().cloned().unwrap_or_default());
            required.extend(schema["required"].as_array().cloned().unwrap_or_default());
        }
        json!({
            "description": self.parts[0].schema()["description"].as_str().unwrap_or_default(),
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }

    /// The names of the model's built-in scenarios, its own first.
    pub fn scenario_names(&self) -> impl Iterator<Item = &'static str> {
        let others = self.scenarios.iter().map(|&(name, _)| name);
        [self.name].into_iter().chain(others.filter(|&name| name != self.name))
    }

    /// The text of a built-in scenario.
    pub fn scenario(&self, name: &str) -> Option<String> {
        match self.scenarios.iter().find(|&&(known, _)| known == name) {
            Some(&(_, text)) => Some(text.to_owned()),
            None if name != self.name => None,
            None if self.rounds == DEFAULT_ROUNDS => Some(format!("model = {}\n", json!(name))),
            None => Some(format!("model = {}\nrounds = {}\n", json!(name), self.rounds)),
        }
    }
}

/// The models that scenarios may name. Start from `models::builtin()`.
///
/// A mistake, such as extending an unknown model, is reported when the registry is first used.
///
/// ```
/// use spinney::prelude::*;
///
/// let registry = models::builtin().extend("elves", |plan| {
///     plan.insert(Clash::Random);
/// });
/// let outcome = spinney::run(&Scenario::open(&registry, "elves", &["grid=##"])?)?;
/// assert!(outcome.finished);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    models: Vec<Arc<ModelEntry>>,
    mistake: Option<Error>,
}

impl Registry {
    /// Adds a model.
    #[must_use]
    pub fn with<M: Model>(self) -> Self {
        self.with_entry(ModelEntry {
            name: M::NAME,
            rounds: M::ROUNDS,
            alternatives: M::ALTERNATIVES,
            scenarios: M::SCENARIOS,
            parts: vec![Part::new(M::build)],
            code: Code::Program,
        })
    }

    /// Adds a model that is made at run time. `schema` is the JSON Schema of an object, with no
    /// references, and `build` gets those of its properties that the scenario sets.
    #[must_use]
    #[doc(hidden)]
    pub fn with_schema(
        self,
        name: &'static str,
        rounds: u64,
        schema: Value,
        build: impl Fn(&Fields, &mut Plan) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        let parts = vec![Part::with_schema(schema, build)];
        let code = Code::Program;
        self.with_entry(ModelEntry { name, rounds, alternatives: &[], scenarios: &[], parts, code })
    }

    /// Gives the models and extensions so far a fingerprint, which must change with any edit to them.
    ///
    /// Checkpoints and sweeps store it, and work that has another is run again before it counts.
    /// The default is a hash of the running program, so call this if the rules live elsewhere: in a
    /// shared library, or in a script.
    #[must_use]
    #[doc(hidden)]
    pub fn fingerprinted(mut self, fingerprint: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        let code = Code::Fingerprinted(Arc::new(fingerprint));
        for entry in self.models.iter_mut().filter(|entry| !matches!(entry.code, Code::BuiltIn)) {
            Arc::make_mut(entry).code = code.clone();
        }
        self
    }

    /// Marks the models so far as Spinney's own.
    pub(crate) fn built_in(mut self) -> Self {
        self.models.iter_mut().for_each(|entry| Arc::make_mut(entry).code = Code::BuiltIn);
        self
    }

    fn with_entry(mut self, entry: ModelEntry) -> Self {
        if self.models.iter().any(|model| model.name == entry.name) {
            self.mistake = Some(Error::run(format!("two models are named `{}`", entry.name)));
        }
        self.models.push(Arc::new(entry));
        self
    }

    /// Changes a model: `edit` gets its plan after the model has built it.
    #[must_use]
    pub fn extend(self, model: &str, edit: impl Fn(&mut Plan) + Send + Sync + 'static) -> Self {
        #[derive(serde::Deserialize, JsonSchema)]
        struct NoParams {}

        self.extend_with(model, move |_: &NoParams, plan| {
            edit(plan);
            Ok(())
        })
    }

    /// Changes a model, and adds the fields of `P` to its parameters.
    #[must_use]
    pub fn extend_with<P: DeserializeOwned + JsonSchema>(
        self,
        model: &str,
        edit: impl Fn(&P, &mut Plan) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.with_part(model, Part::new(edit))
    }

    /// Changes a model, and adds parameters that are given as in [`with_schema`](Self::with_schema).
    #[must_use]
    #[doc(hidden)]
    pub fn extend_with_schema(
        self,
        model: &str,
        schema: Value,
        edit: impl Fn(&Fields, &mut Plan) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.with_part(model, Part::with_schema(schema, edit))
    }

    fn with_part(mut self, model: &str, part: Part) -> Self {
        match self.models.iter_mut().find(|entry| entry.name == model) {
            Some(entry) => {
                let entry = Arc::make_mut(entry);
                entry.parts.push(part);
                entry.code = Code::Program;
            }
            None => {
                let error = Error::run(format!("there is no model `{model}` to extend"));
                self.mistake = Some(error.help(did_you_mean(model, self.names())));
            }
        }
        self
    }

    /// The names of the models.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.models.iter().map(|model| model.name)
    }

    pub(crate) fn entries(&self) -> Result<&[Arc<ModelEntry>], Error> {
        self.mistake.clone().map_or(Ok(&self.models), Err)
    }

    pub(crate) fn entry(&self, name: &str) -> Result<&Arc<ModelEntry>, Error> {
        self.entries()?.iter().find(|model| model.name == name).ok_or_else(|| {
            Error::input(format!("there is no model `{name}`"))
                .help(did_you_mean(name, self.names()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::without_type_names;

    #[test]
    fn complaints_lose_their_rust_types() {
        for (problem, plain) in [
            ("0, expected a nonzero i8", "0, expected a whole number from -128 to 127, but not 0"),
            ("1, expected struct Legend", "1, expected another form"),
            ("`ab`, expected a character", "`ab`, expected a character"),
        ] {
            assert_eq!(without_type_names(problem), plain);
        }
    }
}
