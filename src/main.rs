//! The `spinney` binary: the command line over the built-in models.

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spinney::cli::main(spinney::models::builtin())
}
