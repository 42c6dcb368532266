//! The kernel rows used most recently, within a budget of memory. What it holds changes the time of a
//! fit and never its result.

use super::gram::STRIP;

const NO_SLOT: u32 = u32::MAX;

/// Where a kernel row is, in one round.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Kept(usize),
    /// To be computed, and kept in this slot if there is room.
    New(Option<usize>),
}

pub(crate) struct Cache<T> {
    /// The bytes that this one may take: a share of `whole_budget`, if several work side by side.
    pub(super) budget: usize,
    pub(super) whole_budget: usize,
    /// For each strip, its part of each slot, so that strips can be filled in parallel.
    pub(super) stores: Vec<Vec<T>>,
    capacity: usize,
    slot_of: Vec<u32>,
    /// For each slot, the round of its last use and the row in it.
    slots: Vec<(usize, usize)>,
    round: usize,
}

impl<T> Cache<T> {
    pub(crate) fn new(whole_budget: usize, n_sharers: usize) -> Self {
        let (stores, slot_of, slots) = Default::default();
        Self {
            budget: whole_budget / n_sharers,
            whole_budget,
            stores,
            capacity: 0,
            slot_of,
            slots,
            round: 0,
        }
    }

    /// Forgets all rows, and makes room for those of another problem in at most `bytes`.
    pub(super) fn reset(&mut self, n_rows: usize, n_strips: usize, bytes: usize) {
        self.capacity = (bytes.min(self.budget) / (n_strips * STRIP * size_of::<T>())).min(n_rows);
        self.stores.resize_with(n_strips, Vec::new);
        for store in &mut self.stores {
            store.clear();
            store.shrink_to(self.capacity * STRIP);
            // Memory that is reserved but not yet written is not yet taken from the system.
            store.reserve_exact(self.capacity * STRIP);
        }
        self.slots.clear();
        self.slot_of.clear();
        self.slot_of.resize(n_rows, NO_SLOT);
    }

    pub(super) fn holds(&self, n_rows: usize) -> bool {
        n_rows <= self.capacity
    }

    pub(super) fn slot(&self, row: usize) -> Option<usize> {
        Some(self.slot_of[row]).filter(|&slot| slot != NO_SLOT).map(|slot| slot as usize)
    }

    /// The place of each row. Slots that are new are handed out in rising order.
    pub(super) fn places(&mut self, rows: impl Iterator<Item = usize> + Clone) -> Vec<Place> {
        self.round += 1;
        let mut n_new = 0;
        for row in rows.clone() {
            match self.slot(row) {
                Some(slot) => self.slots[slot].0 = self.round,
                None => n_new += 1,
            }
        }
        let mut stale = Vec::new();
        if self.slots.len() + n_new > self.capacity {
            stale.extend((0..self.slots.len()).filter(|&slot| self.slots[slot].0 < self.round));
            stale.sort_unstable_by_key(|&slot| std::cmp::Reverse(self.slots[slot].0));
        }
        rows.map(|row| match self.slot(row) {
            Some(slot) => Place::Kept(slot),
            None => Place::New(self.claim(row, &mut stale)),
        })
        .collect()
    }

    fn claim(&mut self, row: usize, stale: &mut Vec<usize>) -> Option<usize> {
        let slot = if self.slots.len() < self.capacity {
            self.slots.push((0, row));
            self.slots.len() - 1
        } else {
            stale.pop()?
        };
        self.slot_of[self.slots[slot].1] = NO_SLOT;
        (self.slots[slot], self.slot_of[row]) = ((self.round, row), slot as u32);
        Some(slot)
    }
}
