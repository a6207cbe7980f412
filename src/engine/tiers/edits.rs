//! What extensions have done to a model.

use bevy_ecs::component::ComponentId;

/// What extensions have done to a model, other than add systems.
#[derive(Default)]
pub(crate) struct Edits {
    /// The types that the model itself registered. `None` until the first extension.
    pub model_types: Option<Vec<ComponentId>>,
    /// The first change to the model's own rules.
    pub alteration: Option<String>,
    /// The model's own resources that were replaced or edited.
    pub changed_types: Vec<ComponentId>,
}
