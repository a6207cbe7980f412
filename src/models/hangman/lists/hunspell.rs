//! What a Hunspell `.aff` says of its `.dic`: the encoding, the language, and which entries are no words.

use encoding_rs::{Encoding, WINDOWS_1252};

/// The keys of the flags that mark an entry as forbidden, or as not standing alone.
const BARRING: [&str; 4] = ["FORBIDDENWORD", "NEEDAFFIX", "PSEUDOROOT", "ONLYINCOMPOUND"];

#[derive(Default)]
pub(super) struct Affixes {
    pub encoding: Option<String>,
    pub language: Option<String>,
    /// How flags are written: `long`, `num`, or else a character each.
    form: String,
    barred: Vec<String>,
    /// The sets of flags that numbers stand for, after their count.
    aliases: Vec<String>,
}

fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = String> {
    let words = text
        .split(['\n', '\r'])
        .map(|line| line.trim_start_matches('\u{feff}').split_ascii_whitespace());
    words.filter_map(move |mut words| {
        words.next().filter(|&first| first == key).and(words.next()).map(str::to_owned)
    })
}

impl Affixes {
    pub fn read(bytes: &[u8]) -> Self {
        // Two of Hunspell's names are no labels of the WHATWG's.
        let label = |name: String| name.replace("microsoft-", "").replace("TIS620-2533", "tis-620");
        let encoding = values(&WINDOWS_1252.decode(bytes).0, "SET").next().map(label);
        let known = encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
        let text = known.unwrap_or(WINDOWS_1252).decode(bytes).0;
        Self {
            encoding,
            language: values(&text, "LANG").next(),
            form: values(&text, "FLAG").next().unwrap_or_default(),
            barred: BARRING.iter().flat_map(|key| values(&text, key)).collect(),
            aliases: values(&text, "AF").collect(),
        }
    }

    /// Whether a line of the `.dic` has a flag that keeps it from being a word.
    pub fn bar(&self, line: &str) -> bool {
        let Some((_, rest)) = line.split_once('/').filter(|_| !self.barred.is_empty()) else {
            return false;
        };
        let flags = rest.split_whitespace().next().unwrap_or_default();
        let flags = flags
            .parse()
            .ok()
            .and_then(|alias: usize| self.aliases.get(alias))
            .map_or(flags, String::as_str);
        self.barred.iter().any(|flag| match self.form.as_str() {
            "num" => flags.split(',').any(|own| own == flag),
            "long" => {
                flags.char_indices().step_by(2).any(|(start, _)| flags[start..].starts_with(flag))
            }
            _ => flags.contains(flag),
        })
    }
}
