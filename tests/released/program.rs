//! The examples of earlier releases, as one program. `EXAMPLE` in the environment picks one.
//!
//! They stand for the code that users have written, so they must build and give the same bytes for
//! good. Each differs from its original only by the `pub` on its `main`, and by the changelog's steps.

mod bumping_dice;
mod life;
mod pig;
mod rumour;
mod schelling;
mod second;
mod tired_elves;
mod vowels_first;
mod walked;
mod wolf_sheep;

fn main() -> std::process::ExitCode {
    match std::env::var("EXAMPLE").unwrap_or_default().as_str() {
        "bumping_dice" => bumping_dice::main(),
        "life" => life::main(),
        "pig" => pig::main(),
        "rumour" => rumour::main(),
        "schelling" => schelling::main(),
        "second/epidemic" => second::epidemic::main(),
        "second/flocking" => second::flocking::main(),
        "second/sugarscape" => second::sugarscape::main(),
        "second/wolf_sheep" => second::wolf_sheep::main(),
        "tired_elves" => tired_elves::main(),
        "vowels_first" => vowels_first::main(),
        "walked" => walked::main(),
        "wolf_sheep" => wolf_sheep::main(),
        _ => spinney::cli::main(spinney::models::builtin()),
    }
}
