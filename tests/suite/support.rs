//! What many tests share.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use spinney::prelude::{Error, JsonSchema, Model, Plan, Registry, Scenario, models, schemars};
use tempfile::TempDir;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(23), failure_persistence: None, ..Config::default() }
}

pub fn open_in(registry: &Registry, name: &str, overrides: &[&str]) -> Scenario {
    Scenario::open(registry, name, overrides).unwrap()
}

pub fn open(name: &str, overrides: &[&str]) -> Scenario {
    open_in(&models::builtin(), name, overrides)
}

/// A model with nothing in it, for an extension to fill.
#[derive(serde::Deserialize, JsonSchema)]
struct Blank {}

impl Model for Blank {
    const NAME: &'static str = "blank";
    const ROUNDS: u64 = 1;

    fn build(&self, _: &mut Plan) -> Result<(), Error> {
        Ok(())
    }
}

/// A scenario of the model that `build` lays out. It has one round, unless `overrides` give more.
pub fn sketch(build: impl Fn(&mut Plan) + Send + Sync + 'static, overrides: &[&str]) -> Scenario {
    open_in(&Registry::default().with::<Blank>().extend("blank", build), "blank", overrides)
}

#[track_caller]
pub fn assert_fails(scenario: &Scenario, phrases: &[&str]) {
    assert_mentions(&spinney::run(scenario).unwrap_err().to_string(), phrases);
}

pub fn result_of(name: &str, overrides: &[&str]) -> Value {
    spinney::run(&open(name, overrides)).unwrap().result.into()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

/// A text as editors, shells and web pages save it.
pub fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each_line = |before: &str, after: &str| {
        text.lines().map(|line| format!("{before}{line}{after}")).collect::<String>()
    };
    vec![
        ("CRLF", each_line("", "\r\n").into()),
        ("CR", each_line("", "\r").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
        ("gzip", gzip(text.as_bytes())),
        ("gzip of UTF-16", gzip(&utf16(&format!("\u{feff}{text}"), u16::to_le_bytes))),
        ("no final newline", text.trim_end().into()),
        ("blank lines around", format!("\n \n{text}\n\n").into()),
        ("trailing spaces", each_line("", " \t\n").into()),
        ("indent", each_line("    ", "\n").into()),
        ("fence", format!("```text\n{text}```\n").into()),
    ]
}

/// The folder that holds the binary.
pub fn built_folder() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_spinney")).parent().unwrap()
}

/// A working folder with a copy of a folder under `tests/`.
pub fn copy_of(name: &str) -> Folder {
    let (folder, source) =
        (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name));
    for file in files_in(&source) {
        folder.write(
            file.strip_prefix(&source).unwrap().to_str().unwrap(),
            std::fs::read(&file).unwrap(),
        );
    }
    folder
}

/// A file of `tests/cases`.
pub fn case(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)).unwrap()
}

/// An empty working folder for the binary.
pub struct Folder(TempDir, PathBuf, Option<String>);

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self::running(env!("CARGO_BIN_EXE_spinney").into())
    }

    pub fn running(program: PathBuf) -> Self {
        Self(TempDir::new().unwrap(), program, None)
    }

    /// A folder for an example, which `cargo test` builds unless it is told to build less.
    pub fn example(name: &str) -> Self {
        Self::new().for_example(name)
    }

    pub fn for_example(self, name: &str) -> Self {
        Self(self.0, built_folder().join("examples").join(name), None)
    }

    /// The program that wrote an example's stored checkpoint.
    pub fn for_example_as_released(self, name: &str) -> Self {
        if !Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/released/second/{name}.rs"))
            .exists()
        {
            return self.for_example(name);
        }
        let Self(folder, program, _) = self.for_example("released");
        Self(folder, program, Some(format!("second/{name}")))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path().join(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
    }

    /// The size of a file, or 0 if it is not there.
    pub fn size(&self, name: &str) -> u64 {
        self.path().join(name).metadata().map_or(0, |file| file.len())
    }

    /// The rows of a CSV file, each by its headings.
    pub fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        let mut reader = csv::Reader::from_path(self.path().join(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// Starts a command, and returns it once `is_ready` holds or it has ended.
    pub fn start_until(&self, arguments: &str, is_ready: impl Fn() -> bool) -> Child {
        let mut child = self.command(arguments).spawn().unwrap();
        while !is_ready() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        child
    }

    /// Runs a command under a shell's `ulimit`, such as `-f 8`.
    #[cfg(unix)]
    pub fn run_limited(&self, limit: &str, arguments: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit}; exec \"$0\" {arguments}")]).arg(&self.1);
        shell.envs(self.2.iter().map(|example| ("EXAMPLE", example)));
        shell.current_dir(self.path()).output().unwrap().into()
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.1);
        command.args(arguments.split_whitespace()).current_dir(self.path());
        command.envs(self.2.iter().map(|example| ("EXAMPLE", example)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Checks the exit code, and that the message has each of `phrases`.
    #[track_caller]
    pub fn fails(self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert_mentions(&self.stderr, phrases);
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

#[cfg(unix)]
pub fn send_signal(child: &Child, signal: &str) {
    let sent = Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status();
    assert!(sent.unwrap().success());
}

pub fn close(value: &Value, expected: f64, within: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() <= within
}

/// Every file under a folder.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
