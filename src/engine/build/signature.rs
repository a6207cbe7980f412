//! What a system's type says about the state that it might keep to itself.
//!
//! Bevy's declared access covers only the world. A `Local`, a captured variable and a change
//! filter's last run all live in the system, so they are found from the names of its parameters.

use std::any::type_name;

/// Parameters that are known to carry nothing from one round to the next.
const STATELESS: [&str; 27] = [
    "Res",
    "ResMut",
    "Query",
    "Single",
    "Populated",
    "Commands",
    "World",
    "DeferredWorld",
    "Entities",
    "In",
    "MessageReader",
    "MessageMutator",
    "MessageWriter",
    "Agents",
    "Grid",
    "InTurn",
    "Windows",
    "Masks",
    "Layers",
    "GridView",
    "InParallel",
    "Parameters",
    "Roster",
    "Space",
    "SpaceView",
    "Network",
    "NetworkView",
];

/// Parameters that only hold others.
const WRAPPERS: [&str; 3] = ["Option", "If", "ParamSet"];

const CHANGE_FILTERS: [&str; 4] = ["::Changed<", "::Added<", "::Ref<", "::Spawned"];

/// The names of a system's type and of its parameters' types.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    function: &'static str,
    /// Bevy's marker type, which holds a `fn(..)` with the parameters of each function.
    marker: &'static str,
    captures: bool,
}

impl Signature {
    pub fn of<System, Marker>(_: &System) -> Self {
        let captures = size_of::<System>() > 0;
        Self { function: type_name::<System>(), marker: type_name::<Marker>(), captures }
    }

    /// Whether the system is Spinney's own. Tests hold those to keeping no state.
    pub fn is_built_in(self) -> bool {
        self.function.trim_start_matches('<').starts_with("spinney::")
    }

    pub fn is_closure(self) -> bool {
        self.function.contains("{{closure}}")
    }

    pub fn watches_changes(self) -> bool {
        !self.is_built_in() && CHANGE_FILTERS.iter().any(|filter| self.marker.contains(filter))
    }

    /// Whether the name of a type among its parameters starts like this.
    pub fn mentions(self, name: &str) -> bool {
        self.marker.contains(&format!("::{name}"))
    }

    /// Whether it remembers how many messages it has read.
    pub fn has_message_cursor(self) -> bool {
        self.marker.contains("MessageReader<") || self.marker.contains("MessageMutator<")
    }

    fn first_other_than(self, known: &[&str]) -> Option<&'static str> {
        let mut lists = self.marker.match_indices("fn(").map(|(at, _)| &self.marker[at + 3..]);
        lists.find_map(|list| first_other_than(known, list))
    }

    /// Whether each parameter is one of these types of Bevy's or Spinney's.
    pub fn takes_only(self, known: &[&str]) -> bool {
        self.marker.contains("fn(") && self.first_other_than(known).is_none()
    }

    /// Why it might keep state, as in "takes a `Local`". An unknown parameter might hold one.
    pub fn might_keep_state(self) -> Option<String> {
        if self.is_built_in() {
            return None;
        }
        if self.watches_changes() {
            return Some("has a change filter".to_owned());
        }
        let parameter = self.first_other_than(&STATELESS).map(|name| format!("takes a `{name}`"));
        parameter.or_else(|| self.captures.then(|| "captures variables".to_owned()))
    }
}

/// The first type that is not among `known`, in a list that ends at its closing bracket.
fn first_other_than<'a>(known: &[&str], list: &'a str) -> Option<&'a str> {
    // `arguments` is how deep the text is within the type arguments of a known parameter.
    let (mut depth, mut arguments) = (0, 0);
    for piece in list.split_inclusive(['<', '>', '(', ')', ',']) {
        let path = piece.trim_end_matches(['<', '>', '(', ')', ',']).trim();
        let name = path.rsplit("::").next().unwrap_or(path);
        let is_wrapper = name.is_empty() || name.starts_with('\'') || WRAPPERS.contains(&name);
        let is_library = path.contains("bevy_ecs::") || path.contains("spinney::");
        if arguments == 0 && !is_wrapper && !(is_library && known.contains(&name)) {
            return Some(name);
        }
        if piece.ends_with(['<', '(']) {
            depth += 1;
            arguments += i32::from(arguments > 0 || !is_wrapper);
        } else if piece.ends_with(['>', ')']) {
            if depth == 0 {
                break;
            }
            depth -= 1;
            arguments -= i32::from(arguments > 0);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use bevy_ecs::prelude::*;

    use super::*;
    use crate::engine::{AgentId, Round};

    fn reason<M>(system: impl IntoSystem<(), (), M>) -> Option<String> {
        Signature { function: "mine::rule", ..Signature::of::<_, M>(&system) }.might_keep_state()
    }

    #[test]
    fn state_is_found_wherever_it_is_among_the_parameters() {
        type Ids<'w, 's> = Query<'w, 's, (Entity, Option<&'static AgentId>), With<AgentId>>;
        assert_eq!(reason(|_: Ids, _: (Option<Res<Round>>, Commands)| ()), None);
        assert_eq!(reason(|_: &mut World| ()), None);
        assert_eq!(reason(|_: Ids, _: (Res<Round>, Local<u8>)| ()).unwrap(), "takes a `Local`");
        assert_eq!(reason(|_: Query<(), Changed<AgentId>>| ()).unwrap(), "has a change filter");
        let mut count = 0;
        assert_eq!(
            reason(move || count = std::hint::black_box(count) + 1).unwrap(),
            "captures variables"
        );
    }
}
