//! The `spinney` binary: the command line over the built-in models.

fn main() -> std::process::ExitCode {
    spinney::cli::main(spinney::models::builtin())
}
