//! The names that users know types and systems by. Checkpoints store them, so they are worked
//! out here, where no update of another crate can change them.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

/// A type's or function's name without its modules. A closure is named for the function around it.
pub(crate) fn short_name(path: &str) -> String {
    let (path, is_closure) = match path.split_once("::{{closure}}") {
        Some((function, _)) => (function, true),
        None => (path, false),
    };
    let mut short = String::new();
    for piece in path.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ' ', '&']) {
        short.push_str(piece.rsplit(':').next().unwrap_or(piece));
    }
    if is_closure {
        format!("closure in {}", short.rsplit('>').next().unwrap_or(&short))
    } else {
        short
    }
}

pub(crate) fn type_name(world: &World, id: ComponentId) -> String {
    world.components().get_name(id).map_or_else(String::new, |name| short_name(&name))
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn names_lose_their_modules() {
        assert_eq!(short_name("a::b::propose"), "propose");
        assert_eq!(short_name("a::Tally<b::c::Landings, u8>"), "Tally<Landings, u8>");
        assert_eq!(short_name("a::main::{{closure}}::{{closure}}"), "closure in main");
        assert_eq!(short_name("<a::Pig as b::Model>::build::{{closure}}"), "closure in build");
    }
}
