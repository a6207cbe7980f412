//! `spinney watch`, as its page sees it. `tests/integration/live.py` has the page itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::support::{Folder, assert_mentions};

struct Served {
    child: Child,
    host: String,
    path: String,
}

impl Served {
    fn start(folder: &Folder, arguments: &str) -> Self {
        let mut child = folder.command(&format!("watch {arguments} --no-open")).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let (host, path) = url.trim().strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { child, host: host.to_owned(), path: format!("/{path}") }
    }

    /// The status and the content of the response.
    fn request(&self, path: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let (method, length) = (if body.is_empty() { "GET" } else { "POST" }, body.len());
        write!(
            stream,
            "{method} {path} HTTP/1.0\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn send(&self, command: Value) -> Value {
        let host = format!("Host: {}\r\n", self.host);
        serde_json::from_str(&self.request(&self.path, &host, &command.to_string()).1).unwrap()
    }

    fn press(&self, button: &str) -> Value {
        self.send(json!({ "do": button }))
    }

    fn set(&self, key: &str, text: &str) -> Value {
        self.send(json!({ "do": "set", "key": key, "text": text }))
    }

    fn play_to(&self, round: u64) -> Value {
        self.set("scenario.rounds", &round.to_string());
        self.send(json!({ "do": "speed", "rounds": null }));
        let mut view = self.press("play");
        while view["playing"] == true {
            view = self.press("look");
        }
        view
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn panel<'a>(view: &'a Value, name: &str) -> &'a str {
    view["panels"][name].as_str().unwrap()
}

#[test]
fn only_the_page_with_the_token_is_answered() {
    let folder = Folder::new();
    let (served, other) = (Served::start(&folder, "dice"), Served::start(&folder, "dice"));
    let Served { host, path, .. } = &served;
    assert!(host.starts_with("127.0.0.1:"));
    let (port, own) = (&host[10..], format!("Host: {host}\r\n"));
    let step = r#"{"do": "step"}"#;
    for (path, headers) in [
        ("/", own.clone()),
        (&other.path, own.clone()),
        (&path[..path.len() - 1], own.clone()),
        (&format!("/../Cargo.toml{}", &path[1..]), own.clone()),
        (path, String::new()),
        (path, format!("Host: example.test:{port}\r\n")),
        (path, format!("Host: 127.0.0.1.example.test:{port}\r\n")),
        (path, format!("{own}Origin: null\r\n")),
        (path, format!("{own}Origin: http://{}\r\n", other.host)),
    ] {
        assert_eq!(
            [served.request(path, &headers, "").0, served.request(path, &headers, step).0],
            [403; 2]
        );
    }
    assert_eq!(served.request(path, &own, r#"{"do": "read"}"#).0, 400);
    assert_eq!(served.press("look")["round"], 0);
    let local = format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}\r\n");
    assert_eq!(served.request(path, &local, step).0, 200);
    folder.run(&format!("watch dice --no-open --port {port}")).fails(2, &["cannot listen"]);
}

#[test]
fn the_page_cannot_set_a_path() {
    let folder = Folder::new();
    folder.write("words.txt", "secret\n");
    let served = Served::start(&folder, "hangman --set length=3");
    for (key, text, reason) in [
        ("params.dictionary", "words.txt", "cannot set a path"),
        ("params.dictionary.path", "words.txt", "no control"),
        ("params.secrets", "words.txt", "cannot set a path"),
        ("params.alphabet", "words.txt", "cannot set a path"),
        ("scenario.design", "words.txt", "no control"),
        ("params.pattern", "../words.txt", "cannot set a path"),
    ] {
        assert_mentions(served.set(key, text)["error"].as_str().unwrap(), &[reason]);
    }
    let saved = served.press("reset")["saved"].is_null().then(|| served.press("save"));
    assert!(!saved.unwrap()["saved"].as_str().unwrap().contains("words.txt"));
}

#[test]
fn the_saved_scenario_replays_what_was_shown() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("room.txt", "##########\n#........#\nE........#\n#........#\n##########");
    let start =
        "evacuation --set map=room.txt --set crowd=9 --set change=[{after=9,sensitivity=2}]";
    let served = Served::start(&folder, start);
    served.press("step");
    assert_eq!(
        served.set("params.crowd", "20")["values"]["params.crowd"]["remark"],
        "waits for a reset"
    );
    served.set("scenario.seed", "7");
    assert_eq!(served.press("reset")["round"], 0);
    served.play_to(4);
    assert_mentions(served.set("params.friction", "3")["error"].as_str().unwrap(), &["0 to 1"]);
    assert_mentions(panel(&served.set("params.friction", "0.5"), "changes"), &["round 4"]);
    served.set("params.crowd", "1");
    let shown = served.play_to(20);
    assert_eq!(shown["values"]["params.sensitivity"]["text"], "2");

    elsewhere.write("s.toml", served.press("save")["saved"].as_str().unwrap());
    let changes = "change=[{after=4,friction=0.5},{after=9,sensitivity=2}]";
    let typed = format!("run {start} --set crowd=20 --set seed=7 --set rounds=20 --set {changes}");
    assert_eq!(elsewhere.run("run s.toml").ok(), folder.run(&typed).ok());
    let again = Served::start(&elsewhere, "s.toml").play_to(20);
    for name in ["world", "result", "charts"] {
        assert_eq!(panel(&again, name), panel(&shown, name));
    }
    folder.write("room.txt", "EP");
    assert_mentions(served.press("save")["error"].as_str().unwrap(), &["room.txt"]);
}

#[test]
fn of_two_alternatives_the_last_one_set_holds_and_is_shown() {
    let served = Served::start(&Folder::new(), "ladders");
    served.set("params.sides", "4");
    served.set("params.faces", "[1]");
    served.set("params.squares", "0");
    let values = &served.press("reset")["values"];
    assert_eq!([&values["params.faces"]["text"], &values["params.sides"]["text"]], ["[1]", ""]);
    assert_eq!(values["params.squares"]["remark"], "`squares` cannot be 0");
}

#[test]
fn a_sweep_is_shown_at_its_first_point() {
    let folder = Folder::new();
    folder.write("s.toml", "model = 'dice'\nsweep.starts = [[3, 4], [5, 6]]");
    assert_eq!(
        Served::start(&folder, "s.toml").press("step")["values"]["params.starts"]["text"],
        "[3, 4]"
    );
}

#[test]
fn a_reset_that_fails_leaves_the_run() {
    let served = Served::start(&Folder::new(), "evacuation");
    served.press("step");
    served.set("params.crowd", "99999");
    let view = served.press("reset");
    assert_mentions(view["error"].as_str().unwrap(), &["more than the floor holds"]);
    assert_eq!((&view["round"], &served.press("step")["round"]), (&json!(1), &json!(2)));
}

#[test]
fn a_click_on_its_ring_finds_an_agent_in_any_space() {
    for (example, size) in [
        ("schelling", "--set side=9 --set agents=30"),
        ("flocking", ""),
        ("epidemic", ""),
        ("cities", ""),
    ] {
        let served = Served::start(&Folder::example(example), &format!("{example} {size}"));
        served.press("step");
        let view = served.send(json!({ "do": "follow", "id": 2 }));
        assert_mentions(panel(&view, "agent"), &["Agent 2"]);
        let share = |side: &str| {
            let (_, rest) = panel(&view, "world").split_once(side).unwrap();
            rest.split_once('%').unwrap().0.parse::<f64>().unwrap() / 100.0
        };
        served.send(json!({ "do": "follow", "id": null }));
        let click = json!({ "do": "pick", "x": share("left:"), "y": share("top:") });
        assert_eq!(served.send(click)["followed"], 2, "{example}");
    }
}
