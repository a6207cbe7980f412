//! Listens on loopback, and admits only the page that has the token.

use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use tiny_http::{Header, Method, Request, Response};

use super::session::{Command, Exchange};
use crate::base::Error;

/// A parameter's text can be a whole map.
const MOST_BYTES: usize = 1 << 24;

/// The server stops listening when it is dropped.
pub(super) struct Server {
    listener: Arc<tiny_http::Server>,
    url: String,
}

/// All that it takes to answer a request.
struct Site {
    port: u16,
    /// The only path, which has the token.
    path: String,
    page: String,
    session: Sender<Exchange>,
}

struct Reply {
    status: u16,
    content_type: &'static str,
    content: String,
}

fn refusal(status: u16, words: &str) -> Reply {
    Reply { status, content_type: "text/plain; charset=utf-8", content: words.to_owned() }
}

fn secret() -> Result<String, Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::run(format!("cannot draw a token: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Server {
    /// With port 0 the system picks one. `page` is given the nonce that its script must have.
    pub fn start(
        port: u16,
        page: impl FnOnce(&str) -> String,
        session: Sender<Exchange>,
    ) -> Result<Self, Error> {
        let listener = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Error::input(format!("cannot listen on port {port}: {error}"))
                .help("give another `--port`, or none for any that is free")
        })?;
        let port = listener.server_addr().to_ip().map_or(port, |address| address.port());
        let path = format!("/?token={}", secret()?);
        let page = page(&secret()?);
        let url = format!("http://127.0.0.1:{port}{path}");
        let listener = Arc::new(listener);
        let site = Arc::new(Site { port, path, page, session });
        let incoming = listener.clone();
        thread::spawn(move || {
            for request in incoming.incoming_requests() {
                // A client that stalls holds up nobody else.
                let site = site.clone();
                _ = thread::Builder::new().spawn(move || site.answer(request));
            }
        });
        Ok(Self { listener, url })
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

impl Site {
    fn answer(&self, mut request: Request) {
        let Reply { status, content_type, content } = self.reply(&mut request);
        let headers = [
            ("Content-Type", content_type),
            ("Cache-Control", "no-store"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ];
        let mut response = Response::from_string(content).with_status_code(status);
        for header in headers.iter().flat_map(|&(name, value)| Header::from_bytes(name, value)) {
            response.add_header(header);
        }
        _ = request.respond(response);
    }

    /// Refuses another site's page by its `Origin`, and DNS rebinding by its `Host`.
    fn is_from_the_page(&self, request: &Request) -> bool {
        let values = |name: &'static str| {
            let headers = request.headers().iter().filter(move |header| header.field.equiv(name));
            headers.map(|header| header.value.as_str())
        };
        let is_here = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        values("Host").count() == 1
            && values("Host").all(is_here)
            && values("Origin").all(|origin| origin.strip_prefix("http://").is_some_and(is_here))
    }

    /// Compares in constant time, so that timing does not give the token away.
    fn has_the_token(&self, path: &str) -> bool {
        let pairs = path.bytes().zip(self.path.bytes());
        path.len() == self.path.len() && pairs.fold(0, |all, (one, other)| all | one ^ other) == 0
    }

    fn reply(&self, request: &mut Request) -> Reply {
        if !self.is_from_the_page(request) || !self.has_the_token(request.url()) {
            return refusal(403, "Open the whole URL that `spinney watch` printed.");
        }
        match request.method() {
            Method::Get => Reply {
                status: 200,
                content_type: "text/html; charset=utf-8",
                content: self.page.clone(),
            },
            Method::Post => self.carry_out(request),
            _ => refusal(405, "Only GET and POST are served."),
        }
    }

    fn carry_out(&self, request: &mut Request) -> Reply {
        let body = std::io::BufReader::new(request.as_reader().take(MOST_BYTES as u64));
        let command: Command = match serde_json::from_reader(body) {
            Ok(command) => command,
            Err(error) => return refusal(400, &format!("That is no command: {error}")),
        };
        let (answerer, answer) = mpsc::channel();
        _ = self.session.send((command, answerer));
        match answer.recv() {
            Ok(view) => {
                Reply { status: 200, content_type: "application/json", content: view.to_string() }
            }
            Err(_) => refusal(503, "Spinney has stopped."),
        }
    }
}
