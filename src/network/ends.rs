//! One node's links, in the order of the slots at their other ends.
//!
//! Taking a link out of a long list would move all those after it. So it is left there as a hole,
//! whose weight is NaN, until half the list is holes.

/// A list up to so long has no holes.
const SHORT: usize = 64;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct End {
    pub slot: u32,
    pub weight: f64,
}

impl End {
    #[inline(always)]
    fn is_hole(self) -> bool {
        self.weight.is_nan()
    }
}

#[derive(Default)]
pub(super) struct Ends {
    /// The links and the holes. The last entry is never a hole.
    all: Vec<End>,
    holes: usize,
}

impl Ends {
    #[inline]
    pub fn len(&self) -> usize {
        self.all.len() - self.holes
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        Iter { all: self.all.iter(), holes: self.holes }
    }

    pub fn last(&self) -> Option<End> {
        self.all.last().copied()
    }

    fn search(&self, slot: u32) -> Result<usize, usize> {
        self.all.binary_search_by_key(&slot, |end| end.slot)
    }

    pub fn weight_to(&self, slot: u32) -> Option<f64> {
        Some(self.all[self.search(slot).ok()?].weight).filter(|weight| !weight.is_nan())
    }

    /// Adds a link or changes its weight, and says whether it is new.
    pub fn put(&mut self, end: End) -> bool {
        match self.search(end.slot) {
            Ok(place) => {
                let was_a_hole = std::mem::replace(&mut self.all[place], end).is_hole();
                self.holes -= usize::from(was_a_hole);
                was_a_hole
            }
            Err(place) => {
                self.all.insert(place, end);
                true
            }
        }
    }

    /// Removes the link to a slot, and says whether there was one.
    pub fn take(&mut self, slot: u32) -> bool {
        let Some(place) = self.search(slot).ok().filter(|&place| !self.all[place].is_hole()) else {
            return false;
        };
        self.all[place].weight = f64::NAN;
        self.holes += 1;
        while self.all.pop_if(|end| end.is_hole()).is_some() {
            self.holes -= 1;
        }
        if self.holes > 0 && (self.all.len() <= SHORT || self.holes > self.len()) {
            self.all.retain(|end| !end.is_hole());
            self.holes = 0;
        }
        true
    }

    pub fn reserve(&mut self, count: usize) {
        self.all.reserve_exact(count);
    }

    /// Adds a link in any order, so [`sort`](Self::sort) must follow.
    pub fn push(&mut self, end: End) {
        self.all.push(end);
    }

    /// Of a link that is there twice, the later weight holds. Returns how many weights were lost so.
    pub fn sort(&mut self) -> usize {
        let mut lost = 0;
        self.all.sort_by_key(|end| end.slot);
        self.all.dedup_by(|later, kept| {
            let is_same = later.slot == kept.slot;
            if is_same && { later.weight } != { kept.weight } {
                kept.weight = later.weight;
                lost += 1;
            }
            is_same
        });
        lost
    }
}

#[derive(Clone)]
pub(super) struct Iter<'a> {
    all: std::slice::Iter<'a, End>,
    /// How many of those are holes.
    holes: usize,
}

impl Iterator for Iter<'_> {
    type Item = End;

    #[inline(always)]
    fn next(&mut self) -> Option<End> {
        loop {
            let end = *self.all.next()?;
            if self.holes == 0 || !end.is_hole() {
                return Some(end);
            }
            self.holes -= 1;
        }
    }

    #[inline]
    fn nth(&mut self, nth: usize) -> Option<End> {
        if self.holes == 0 {
            return self.all.nth(nth).copied();
        }
        for _ in 0..nth {
            self.next()?;
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.all.len() - self.holes;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Iter<'_> {}
