//! Words the errors of a system, and names the system in them.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParamValidationError;

use crate::base::{Error, ErrorKind};

/// Names the system and the round in an error. An error about input during set-up is left as it is.
pub(crate) fn name_the_system(error: Error, system: &str, round: u64) -> Error {
    match (error.kind(), round) {
        (ErrorKind::Input, 0) => error,
        (_, 0) => error.within(format!("{system} failed during set-up")),
        _ => error.within(format!("{system} failed in round {round}")),
    }
}

#[cold]
pub(super) fn explain(error: &BevyError) -> Error {
    if let Some(error) = error.downcast_ref::<Error>() {
        return error.clone();
    }
    match error.downcast_ref::<SystemParamValidationError>() {
        Some(invalid) => {
            let parameter = invalid.param.shortname();
            let reason = invalid.message.to_lowercase();
            let help = match parameter.to_string().starts_with("Message") {
                true => "declare the messages with `plan.messages`",
                false => {
                    "give a resource its first value with `plan.insert`, and a board with `plan.grid`"
                }
            };
            Error::run(format!("it takes `{parameter}`: {reason}")).help(help)
        }
        None => Error::run(error.to_string().trim_end()),
    }
}

/// Says what to do about two parameters that both take the board, or about one beside a loop.
pub(super) fn explain_conflict(error: Error, has_a_loop: bool) -> Error {
    if has_a_loop && error.message().contains("conflict") {
        return conflict_with_a_loop();
    }
    let names = ["Board", "CellIndex"];
    if !error.message().contains("conflict")
        || !names.iter().any(|name| error.message().contains(name))
    {
        return error;
    }
    Error::run("two of its parameters take the board, and one of them can change it").help(
        "keep one: `Grid` has all the methods of `Res<Board>` and `GridView`, and `Masks` has `board()`",
    )
}

pub(crate) fn conflict_with_a_loop() -> Error {
    Error::run("its `Each` and another of its parameters take the same thing, and one can change it").help(
        "keep one `Each`, and ask `me` for the board, places and other agents; name what is read of \
         others as in `Each<&mut Wolf, (), &Sheep>`, or make it two systems",
    )
}
