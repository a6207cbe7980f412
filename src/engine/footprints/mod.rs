//! What each system can do. Tiers, reuse, remembering, exact mode and `resume` all go by it.
//!
//! | File | Its job |
//! |---|---|
//! | `system.rs` | `Footprint`, the one value for a system. Start here. |
//! | `plan.rs` | `Footprints`, the one value for a plan |
//! | `outline.rs` | What the types of a system's parameters say |
//! | `declared.rs` | What Spinney's own parameters say as they are initialized |
//! | `stand_ins.rs` | Those of Bevy's parameters that the prelude wraps, so that they say it too |
//! | `loops.rs` | What the engine and a rule for one agent tell each other |
//! | `peeks.rs` | What no type shows, and is noted when a system does it |

pub(super) mod declared;
pub(super) mod loops;
pub(super) mod outline;
pub(super) mod peeks;
pub(super) mod plan;
pub(super) mod stand_ins;
pub(super) mod system;
