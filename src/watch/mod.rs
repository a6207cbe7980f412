//! A page that shows a run as it goes, and lets its reader steer it.
//!
//! `server.rs` admits the page's requests and hands them to `session.rs`, which has the run. `controls.rs`
//! and `view.rs` write what the page shows, and `page.js` puts that in place.

mod controls;
mod server;
mod session;
mod view;

use std::sync::mpsc;

use self::server::Server;
use self::session::Session;
use crate::base::Error;
use crate::drive::Control;
use crate::engine::Registry;
use crate::scenario::Scenario;

/// Serves the page until `control` says to stop. `announce` gets its URL. Rounds run on this thread.
pub(crate) fn watch(
    registry: &Registry,
    scenario: Scenario,
    port: u16,
    control: &Control,
    announce: impl FnOnce(&str),
) -> Result<(), Error> {
    let mut session = Session::new(registry, scenario, control)?;
    let (asker, requests) = mpsc::channel();
    let server = Server::start(port, |nonce| session.page(nonce), asker)?;
    announce(server.url());
    session.serve(&requests);
    Ok(())
}
