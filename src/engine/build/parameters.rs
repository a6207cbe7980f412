//! A model's parameters: declared with their defaults, and read by its systems.

use std::any::type_name;
use std::ops::Deref;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use serde::de::DeserializeOwned;

use crate::base::Error;
use crate::engine::{Buffer, Fields, fail, short_name};

/// Declares a struct of parameters, each with its default. Doc comments become their help.
///
/// ```
/// use spinney::prelude::*;
///
/// parameters! {
///     /// Waits for the highest face.
///     struct Wait {
///         /// The die's faces.
///         #[schemars(range(min = 1))]
///         sides: u32 = 6,
///     }
/// }
///
/// fn is_highest(wait: Parameters<Wait>, chance: Res<Chance>) -> bool {
///     chance.shared("die").range(1..=wait.sides) == wait.sides
/// }
///
/// impl Model for Wait {
///     const NAME: &'static str = "wait";
///
///     fn build(&self, plan: &mut Plan) -> Result<(), Error> {
///         plan.finish_when(is_highest);
///         Ok(())
///     }
/// }
///
/// let scenario = Scenario::open(&Registry::default().with::<Wait>(), "wait", &["sides=1"])?;
/// assert_eq!(spinney::run(&scenario)?.rounds, 1);
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! parameters {
    ($(#[$about:meta])* $public:vis struct $name:ident {
        $($(#[$help:meta])* $open:vis $field:ident: $kind:ty = $default:expr),* $(,)?
    }) => {
        #[derive(serde::Deserialize, $crate::prelude::JsonSchema)]
        #[serde(default, crate = "serde")]
        $(#[$about])*
        $public struct $name {
            $($(#[$help])* $open $field: $kind),*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }
    };
}

/// The values of the model's parameters and of each extension's, by the name of their type.
#[derive(Resource, Default)]
pub(super) struct ParameterValues(pub Vec<(&'static str, Fields)>);

/// A system parameter that derefs to the [`Model`](crate::Model) `P`, or to an extension's
/// parameters. See [`parameters!`](crate::parameters).
#[derive(SystemParam)]
pub struct Parameters<'s, P: DeserializeOwned + Send + 'static> {
    copy: Buffer<'s, OwnCopy<P>>,
}

pub struct OwnCopy<P>(P);

impl<P: DeserializeOwned> FromWorld for OwnCopy<P> {
    fn from_world(world: &mut World) -> Self {
        let mut all = world.resource::<ParameterValues>().0.iter();
        let values = all.find(|(name, _)| *name == type_name::<P>());
        values.and_then(|(_, values)| P::deserialize(values).ok()).map(Self).unwrap_or_else(|| {
            let name = short_name(type_name::<P>());
            fail(Error::run(format!("`{name}` is neither the model nor an extension's parameters")))
        })
    }
}

impl<P: DeserializeOwned + Send> Deref for Parameters<'_, P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        &self.copy.0
    }
}
