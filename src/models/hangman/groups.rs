//! Each game's candidates, shared among the games that have one history.
//!
//! A group is a list of candidates. After a guess, its games are sorted by the letter that they
//! tried and where it showed, and each sort that occurs gets a new group. That goes by what each
//! game really did, so no added system can tell that the lists are shared. A game whose only
//! candidate is its own secret needs no list at all.
//!
//! With shortcuts off, each game is a group of its own.

use std::ops::Range;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use rayon::prelude::*;

use super::dictionary::WordId;
use super::rules::Games;
use super::{Dictionary, Game, Guess, Letter, Pruning, Strategies};
use crate::input::Error;

/// The most candidates that unshared games may start with, all told.
const MOST_UNSHARED: usize = 1 << 30;

/// Fewer words than this in all groups together are not worth waking a thread for.
const LITTLE_WORK: usize = 1 << 12;

/// Which words still fit a game: a group's, or only its secret.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Candidates(u32);

impl Candidates {
    /// The game is over.
    pub const RETIRED: Self = Self(u32::MAX);
    const ONLY_THE_SECRET: Self = Self(u32::MAX - 1);

    #[inline]
    pub fn is_running(self) -> bool {
        self != Self::RETIRED
    }

    #[inline]
    pub fn group(self) -> Option<usize> {
        (self.0 < Self::ONLY_THE_SECRET.0).then_some(self.0 as usize)
    }
}

#[derive(Resource, Default)]
pub(super) struct Groups {
    is_shared: bool,
    /// Many groups' words, end to end.
    lists: Vec<Vec<WordId>>,
    /// Each group's list, and its part of that.
    spans: Vec<(u32, Range<u32>)>,
    members: Vec<Member>,
}

/// One game's guess, filed under its group.
#[derive(Clone, Copy, Default)]
struct Member {
    positions: u64,
    letter: Option<Letter>,
    /// Its group after the split.
    next: Candidates,
}

impl Groups {
    pub fn new(is_shared: bool) -> Self {
        Self { is_shared, ..Self::default() }
    }

    pub fn words(&self, group: usize) -> &[WordId] {
        let (list, span) = &self.spans[group];
        &self.lists[*list as usize][span.start as usize..span.end as usize]
    }

    /// How many groups a thread should take at least.
    fn grain(&self) -> usize {
        if self.spans.len() + self.lists.iter().map(Vec::len).sum::<usize>() < LITTLE_WORK {
            usize::MAX
        } else {
            1
        }
    }

    /// What `choose` makes of one game and the candidates of each group that still has a game.
    pub fn map(
        &self,
        games: &Games,
        choose: impl Fn(&Game, &[WordId]) -> Option<Letter> + Sync,
    ) -> Result<Vec<Option<Letter>>> {
        let mut examples = vec![None; self.spans.len()];
        for (games, _, candidates) in games.contiguous_iter()? {
            games.iter().zip(candidates).for_each(|(game, candidates)| {
                _ = candidates.group().map(|group| examples[group] = Some(game))
            });
        }
        let examples = examples.par_iter().enumerate().with_min_len(self.grain());
        Ok(examples.map(|(group, &game)| choose(game?, self.words(group))).collect())
    }

    /// Gives each game the candidates that fit its checked guess.
    pub fn split(
        &mut self,
        games: &mut Games,
        dictionary: &Dictionary,
        pruning: Pruning,
    ) -> Result {
        let mut starts = vec![0u32; self.spans.len() + 1];
        for (_, _, candidates) in games.contiguous_iter()? {
            candidates
                .iter()
                .filter_map(|candidates| candidates.group())
                .for_each(|group| starts[group + 1] += 1);
        }
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);

        // Each game is filed under its group, and keeps its place in the file in place of the group.
        let (mut members, mut free) = (std::mem::take(&mut self.members), starts.clone());
        members.resize(starts[self.spans.len()] as usize, Member::default());
        for (_, guesses, mut candidates) in games.contiguous_iter_mut()? {
            for (guess, candidates) in guesses.iter().zip(candidates.bypass_change_detection()) {
                if let Some(group) = candidates.group() {
                    members[free[group] as usize] = Member {
                        positions: guess.positions,
                        letter: guess.letter,
                        next: Candidates(0),
                    };
                    *candidates = Candidates(free[group]);
                    free[group] += 1;
                }
            }
        }

        let mut rest = &mut members[..];
        let files = starts.windows(2).enumerate().filter(|(_, ends)| ends[1] > ends[0]);
        let files: Vec<_> = files
            .filter_map(|(group, ends)| {
                Some((group, rest.split_off_mut(..(ends[1] - ends[0]) as usize)?))
            })
            .collect();
        let split = |mut batch: Batch, (group, members): (usize, &mut [Member])| {
            batch.split(self.words(group), members, dictionary, pruning);
            batch
        };
        let batches: Vec<Batch> =
            files.into_par_iter().with_min_len(self.grain()).fold(Batch::default, split).collect();
        self.adopt(batches, &mut members);

        for (games, _, mut candidates) in games.contiguous_iter_mut()? {
            let rows = candidates
                .bypass_change_detection()
                .par_iter_mut()
                .zip(&games[..])
                .with_min_len(LITTLE_WORK);
            rows.for_each(|(candidates, game)| {
                let Some(place) = candidates.group() else { return };
                *candidates = members[place].next;
                if self.is_shared
                    && self.spans[candidates.0 as usize].1.len() == 1
                    && dictionary.knows(game.secret)
                {
                    *candidates = Candidates::ONLY_THE_SECRET;
                }
            });
        }
        self.members = members;
        Ok(())
    }

    /// Makes the batches' groups the current ones, numbered one batch after another.
    fn adopt(&mut self, batches: Vec<Batch>, mut members: &mut [Member]) {
        self.lists.clear();
        self.spans.clear();
        for batch in batches {
            let (list, first) = (self.lists.len() as u32, self.spans.len() as u32);
            members
                .split_off_mut(..batch.members)
                .into_iter()
                .flatten()
                .for_each(|member| member.next.0 += first);
            self.spans.extend(batch.spans.into_iter().map(|span| (list, span)));
            self.lists.push(batch.words);
        }
    }
}

/// The new groups from a run of old ones, and the buffers for making them.
#[derive(Default)]
struct Batch {
    words: Vec<WordId>,
    spans: Vec<Range<u32>>,
    /// How many members it has placed.
    members: usize,
    /// The new group for each set of positions at which the current letter showed.
    children: HashMap<u64, u32>,
    kept: Vec<(u32, WordId)>,
}

impl Batch {
    fn split(
        &mut self,
        words: &[WordId],
        members: &mut [Member],
        dictionary: &Dictionary,
        pruning: Pruning,
    ) {
        self.members += members.len();
        // The games of a group try one letter, unless an added system has changed some guesses.
        let mut letters = smallvec::SmallVec::<[Option<Letter>; 4]>::new();
        members.iter().for_each(|member| {
            letters.extend((!letters.contains(&member.letter)).then_some(member.letter))
        });
        for letter in letters {
            let first = self.spans.len();
            self.children.clear();
            for member in members.iter_mut().filter(|member| member.letter == letter) {
                member.next.0 = *self.children.entry(member.positions).or_insert_with(|| {
                    self.spans.push(0..0);
                    self.spans.len() as u32 - 1
                });
            }
            self.kept.clear();
            for &id in words {
                self.keep(
                    id,
                    letter.map_or(0, |letter| dictionary.word(id).positions(letter)),
                    pruning,
                );
            }
            let mut end = self.words.len() as u32;
            for span in &mut self.spans[first..] {
                (*span, end) = (end..end, end + span.end);
            }
            self.words.resize(end as usize, 0);
            for &(child, id) in &self.kept {
                let span = &mut self.spans[child as usize];
                self.words[span.end as usize] = id;
                span.end += 1;
            }
        }
    }

    /// Notes a word for each new group that it fits, given where it has the letter.
    #[inline]
    fn keep(&mut self, id: WordId, positions: u64, pruning: Pruning) {
        let Self { children, spans, kept, .. } = self;
        let mut keep_in = |&child: &u32| {
            spans[child as usize].end += 1;
            kept.push((child, id));
        };
        if pruning == Pruning::Exact || positions & positions.wrapping_sub(1) == 0 {
            children.get(&positions).map(keep_in);
        } else if positions.count_ones() > children.len().ilog2() {
            children
                .iter()
                .filter(|&(&shown, _)| shown != 0 && shown & !positions == 0)
                .for_each(|(_, child)| keep_in(child));
        } else {
            let subsets = std::iter::successors(Some(positions), |subset| {
                Some((subset - 1) & positions).filter(|&next| next != 0)
            });
            subsets.filter_map(|shown| children.get(&shown)).for_each(keep_in);
        }
    }
}

/// Works out every running game's candidates from its guesses so far.
pub(super) fn replay(
    mut games: Games,
    mut groups: ResMut<Groups>,
    strategies: Res<Strategies>,
    dictionary: Res<Dictionary>,
) -> Result {
    groups.lists = dictionary.by_length();
    let whole =
        |groups: &Groups, length: usize| (length as u32, 0..groups.lists[length].len() as u32);
    groups.spans = if groups.is_shared {
        (0..groups.lists.len()).map(|length| whole(&groups, length)).collect()
    } else {
        Vec::new()
    };
    let (mut rounds, letters) = (0, dictionary.letters().len());
    for (game, _, mut candidates) in &mut games {
        if !dictionary.has(game.secret)
            || game.guessed.iter().any(|letter| letter.index() >= letters)
        {
            return Err(Error::input("a saved game does not belong to this dictionary").into());
        }
        let length = game.secret(&dictionary).letters().len();
        *candidates = if !game.is_running() {
            Candidates::RETIRED
        } else if groups.is_shared {
            Candidates(length as u32)
        } else {
            let own = whole(&groups, length);
            groups.spans.push(own);
            Candidates(groups.spans.len() as u32 - 1)
        };
        rounds = rounds.max(if game.is_running() { game.guessed.len() } else { 0 });
    }
    if groups.spans.iter().map(|(_, span)| span.len()).sum::<usize>() > MOST_UNSHARED {
        return Err(Error::input("without shortcuts each game keeps its own candidates, and these would not fit in memory")
            .help("play fewer `games`, or leave shortcuts on")
            .into());
    }
    for round in 0..rounds {
        for (game, mut guess, _) in &mut games {
            let letter = game.guessed.get(round).copied();
            *guess = Guess {
                letter,
                positions: letter.map_or(0, |letter| game.secret(&dictionary).positions(letter)),
            };
        }
        groups.split(&mut games, &dictionary, strategies.chosen()?.pruning())?;
        games.iter_mut().for_each(|(_, mut guess, _)| *guess = Guess::default());
    }
    Ok(())
}
