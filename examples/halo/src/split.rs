//! Which rank has which rows.

/// A grid's rows, dealt out in order and as evenly as can be. If they are fewer than the ranks, the last ranks get none.
#[derive(Clone, Copy)]
pub struct Split {
    pub row_words: usize,
    pub height: usize,
    pub ranks: usize,
}

impl Split {
    pub fn rows_of(self, rank: usize) -> usize {
        let has_one_more = rank < self.height % self.ranks;
        self.height / self.ranks + usize::from(has_one_more)
    }

    /// The rank that has the row above the first of `rank`.
    pub fn above(self, rank: usize) -> Option<usize> {
        rank.checked_sub(1).filter(|_| self.rows_of(rank) > 0)
    }

    /// The rank that has the row below the last of `rank`.
    pub fn below(self, rank: usize) -> Option<usize> {
        Some(rank + 1).filter(|&next| next < self.ranks.min(self.height))
    }
}
