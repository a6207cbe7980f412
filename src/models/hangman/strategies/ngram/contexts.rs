//! How likely each letter is after the few before it: a Kneser-Ney model as a finite automaton.
//!
//! The constants were tuned on words held out of a training list.

use crate::models::hangman::Dictionary;

const LONGEST_CONTEXT: usize = 6;

/// A context must occur this often to be kept, or more often if the table would be too large.
const RAREST: f32 = 2.0;
const MOST_ARCS: usize = 1 << 24;

/// A letter seen `n` times after a context gives `DISCOUNT × n^POWER` of them to the next shorter
/// one, which also has the weight of `STRENGTH` more sightings.
const DISCOUNT: f32 = 0.85;
const POWER: f32 = 0.4;
const STRENGTH: f32 = 1.0;

const NONE: u32 = u32::MAX;

/// One symbol after one context.
#[derive(Clone, Copy, Default)]
pub(super) struct Arc {
    pub probability: f32,
    /// The longest context that is known once the symbol is added.
    pub next: u32,
}

/// A state is a context. State 0 is the empty one, and shorter contexts come first.
pub(super) struct Contexts {
    /// The letters, and then the boundary between words.
    symbols: usize,
    arcs: Vec<Arc>,
    /// Whether any word has each symbol.
    seen: Vec<bool>,
}

/// For each state and symbol, how often they occur together and which state they spell.
struct Counted {
    counts: Vec<f32>,
    longer: Vec<u32>,
    /// Each state without its first symbol.
    shorter: Vec<usize>,
}

fn count(text: &[u16], symbols: usize) -> Counted {
    let mut counts = vec![0.0; symbols];
    let mut longer = vec![NONE; symbols];
    let mut shorter = vec![0];
    // The context of the length in hand before each symbol, and the first state of that length.
    let mut states = vec![0; text.len()];
    let mut first = 0;
    let arc = |state: u32, symbol: u16| {
        (state != NONE).then(|| state as usize * symbols + usize::from(symbol))
    };
    for length in 0..=LONGEST_CONTEXT {
        states
            .iter()
            .zip(text)
            .filter_map(|(&state, &symbol)| arc(state, symbol))
            .for_each(|arc| counts[arc] += 1.0);
        if length == LONGEST_CONTEXT {
            break;
        }
        let arcs = first * symbols..counts.len();
        let mut rarest = RAREST;
        let room = (MOST_ARCS - counts.len()) / symbols;
        while counts[arcs.clone()].iter().filter(|&&count| count >= rarest).count() > room {
            rarest *= 2.0;
        }
        first = shorter.len();
        for (state, symbol) in
            arcs.filter(|&arc| counts[arc] >= rarest).map(|arc| (arc / symbols, arc % symbols))
        {
            let rest = if state == 0 { 0 } else { longer[shorter[state] * symbols + symbol] };
            // No context reaches back past the start of a word.
            if rest != NONE && (state == 0 || symbol + 1 < symbols) {
                longer[state * symbols + symbol] = shorter.len() as u32;
                shorter.push(rest as usize);
            }
        }
        counts.resize(shorter.len() * symbols, 0.0);
        longer.resize(shorter.len() * symbols, NONE);
        for at in (1..text.len()).rev() {
            states[at] = arc(states[at - 1], text[at - 1]).map_or(NONE, |arc| longer[arc]);
        }
        states[0] = NONE;
    }
    Counted { counts, longer, shorter }
}

impl Contexts {
    pub fn learn(dictionary: &Dictionary) -> Self {
        let boundary = dictionary.letters().len() as u16;
        let symbols = dictionary.letters().len() + 1;
        let words = dictionary
            .words()
            .flat_map(|word| word.letters().map(|letter| letter.index() as u16).chain([boundary]));
        let Counted { counts, longer, shorter } =
            count(&Vec::from_iter([boundary].into_iter().chain(words)), symbols);

        // A shorter context is asked only where longer ones have nothing to say, so it counts only
        // what they pass down to it.
        let passed = |count: f32| if count > 0.0 { libm::powf(count, POWER) } else { 0.0 };
        let mut adjusted = counts.clone();
        for arc in (symbols..counts.len()).rev().filter(|&arc| counts[arc] > 0.0) {
            let fewer = counts[arc] - passed(adjusted[arc]);
            let parent = &mut adjusted[shorter[arc / symbols] * symbols + arc % symbols];
            *parent = (*parent - fewer).max(1.0);
        }

        // A letter that only a secret has must not change the odds of the others.
        let seen: Vec<bool> = counts[..symbols].iter().map(|&count| count > 0.0).collect();
        let even =
            Arc { probability: 1.0 / seen.iter().filter(|&&seen| seen).count() as f32, next: 0 };
        let mut arcs: Vec<Arc> = Vec::with_capacity(adjusted.len());
        for (state, adjusted) in adjusted.chunks(symbols).enumerate() {
            let total = STRENGTH + adjusted.iter().sum::<f32>();
            let spare =
                STRENGTH + DISCOUNT * adjusted.iter().map(|&count| passed(count)).sum::<f32>();
            for (symbol, &count) in adjusted.iter().enumerate() {
                let back = if state == 0 { even } else { arcs[shorter[state] * symbols + symbol] };
                arcs.push(Arc {
                    probability: (count - DISCOUNT * passed(count) + spare * back.probability)
                        / total,
                    next: Some(longer[arcs.len()])
                        .filter(|&next| next != NONE)
                        .unwrap_or(back.next),
                });
            }
        }
        Self { symbols, arcs, seen }
    }

    /// The arc for each symbol from a state.
    #[inline]
    pub fn after(&self, state: u32) -> &[Arc] {
        &self.arcs[state as usize * self.symbols..][..self.symbols]
    }

    pub fn knows(&self, letter: usize) -> bool {
        self.seen[letter]
    }

    /// The symbol that starts and ends a word.
    #[inline]
    pub fn boundary(&self) -> usize {
        self.symbols - 1
    }

    /// The state of one symbol alone.
    #[inline]
    pub fn state_of(&self, symbol: usize) -> u32 {
        self.arcs[symbol].next
    }
}
