//! The macro that declares state and kinds.

/// Defines components that last from round to round. Any model that uses one saves it, with no call
/// of [`Plan::state`](crate::Plan::state).
///
/// `#[resource]` makes a type a resource. `#[kind]` makes it a [kind](crate::Plan::kind) of agent,
/// which has a colour of its own on a grid and is the quickest to count there. The macro derives
/// `Component` or `Resource`, `Serialize` and `Deserialize`, and takes no generic types and no
/// field that serde skips.
///
/// ```
/// use spinney::prelude::*;
///
/// state! {
///     /// What an agent owns.
///     #[derive(Clone, Copy)]
///     struct Coins(u32);
///
///     #[kind]
///     struct Thief;
///
///     #[resource]
///     enum Season { Summer, Winter }
/// }
/// ```
#[macro_export]
macro_rules! state {
    ($($(#[$($about:tt)*])* $public:vis $keyword:ident $name:ident $body:tt $(;)?)*) => {$(
        $crate::state!(@mark Component false [] [$([$($about)*])*] $name [$public $keyword $name] $body);
    )*};
    (@is Resource) => { true };
    (@is Component) => { false };
    (@mark $derive:ident $is_kind:tt $done:tt [[kind] $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark $derive true $done [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt $done:tt [[resource] $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark Resource $is_kind $done [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt [$($done:tt)*] [$next:tt $($rest:tt)*] $($item:tt)*) => {
        $crate::state!(@mark $derive $is_kind [$($done)* #$next] [$($rest)*] $($item)*);
    };
    (@mark $derive:ident $is_kind:tt $done:tt [] $name:ident [$($head:tt)*] ($($fields:tt)*)) => {
        $crate::state!(@mark $derive $is_kind $done [] $name [$($head)* ($($fields)*)] ;);
    };
    (@mark $derive:ident $is_kind:tt [$($done:tt)*] [] $name:ident [$($head:tt)*] $end:tt) => {
        #[derive($crate::prelude::$derive, serde::Serialize, serde::Deserialize)]
        #[serde(crate = "serde")]
        $($done)*
        $($head)* $end

        const _: () = assert!(
            !$crate::skips_a_field(stringify!($($head)* $end)),
            "state is saved whole: move the field that serde skips to a `scratch` or `derived` type",
        );

        $crate::inventory::submit!($crate::Declaration::of::<$name>(file!(), $crate::state!(@is $derive), match $is_kind {
            true => Some($crate::grid::register_kind::<$name>),
            false => None,
        }));
    };
}
