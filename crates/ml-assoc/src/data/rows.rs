//! Sparse baskets as rows of rising column numbers, with a list of rows for each column.
//!
//! One scan of a column's rows intersects its list with all the others at once, and touches only
//! pairs that occur: the "occurrence deliver" of Uno, Kiyomi and Arimura's LCM.

use super::{Column, END};

/// Some baskets, cut down to some columns. Those left with one item or none are dropped.
#[derive(Default)]
pub(crate) struct Rows {
    buffer: Vec<u32>,
    len: usize,
    pub(crate) n_rows: usize,
}

impl Rows {
    pub(crate) fn entries(&self) -> &[u32] {
        &self.buffer[..self.len]
    }
}

/// For each column, where the rows that hold it start.
#[derive(Default)]
pub(crate) struct Lists {
    spans: Vec<(u32, u32)>,
    starts: Vec<u32>,
}

impl Lists {
    pub(crate) fn fill(&mut self, entries: &[u32], columns: &[Column]) {
        let mut total = 0;
        self.spans.clear();
        for column in columns {
            self.spans.push((total, total));
            total += column.count;
        }
        if self.starts.len() < total as usize {
            self.starts = vec![0; total as usize];
        }
        let mut start = 0;
        for (next, &entry) in (1..).zip(entries) {
            if let Some((_, end)) = self.spans.get_mut(entry as usize) {
                self.starts[*end as usize] = start;
                *end += 1;
            } else if entry == END {
                start = next;
            }
        }
    }

    pub(crate) fn of(&self, column: usize) -> &[u32] {
        let (from, to) = self.spans[column];
        &self.starts[from as usize..to as usize]
    }
}

/// Finds the columns that often share a row with one column, and copies those rows out.
#[derive(Default)]
pub(crate) struct Partners {
    /// All zero between calls.
    tally: Vec<u32>,
    /// All [`END`] between calls.
    places: Vec<u32>,
}

impl Partners {
    /// Finds the columns of `among` that are in `min_count` of the rows at `starts`, in order.
    pub(crate) fn count(
        &mut self,
        (entries, starts): (&[u32], &[u32]),
        among: &[Column],
        min_count: u32,
        found: &mut Vec<Column>,
    ) {
        let tally = grown(&mut self.tally, among.len(), 0);
        found.clear();
        for &start in starts {
            for &at in &entries[start as usize..] {
                let Some(count) = tally.get_mut(at as usize) else { break };
                *count += 1;
                if *count == min_count {
                    found.push(Column { at, ..among[at as usize] });
                }
            }
        }
        found.sort_unstable_by_key(|column| column.at);
        found.iter_mut().for_each(|column| column.count = tally[column.at as usize]);
        // Wiping it all for each of a million rare items would take quadratic time.
        if tally.len() <= 512 * starts.len() {
            return tally.fill(0);
        }
        for &start in starts {
            let row =
                entries[start as usize..].iter().take_while(|&&at| (at as usize) < among.len());
            row.for_each(|&at| tally[at as usize] = 0);
        }
    }

    /// Copies the rows at `starts` with only the `kept` columns, and renumbers those from zero.
    pub(crate) fn project(
        &mut self,
        (entries, starts): (&[u32], &[u32]),
        kept: &mut [Column],
        rows: &mut Rows,
    ) {
        let places =
            grown(&mut self.places, kept.last().map_or(0, |last| last.at as usize + 1), END);
        (0..).zip(&*kept).for_each(|(place, column)| places[column.at as usize] = place);
        let most = starts.len() + kept.iter().map(|column| column.count as usize).sum::<usize>();
        let out = grown(&mut rows.buffer, most, 0);
        let (mut len, mut n_rows) = (0, 0);
        for &start in starts {
            let mut end = len;
            for &at in &entries[start as usize..] {
                let Some(&place) = places.get(at as usize) else { break };
                out[end] = place;
                end += usize::from(place != END);
            }
            out[end] = END;
            let has_pair = end >= len + 2;
            len = std::hint::select_unpredictable(has_pair, end + 1, len);
            n_rows += usize::from(has_pair);
        }
        (rows.len, rows.n_rows) = (len, n_rows);
        for (place, column) in (0..).zip(kept) {
            places[column.at as usize] = END;
            column.at = place;
        }
    }
}

fn grown(buffer: &mut Vec<u32>, len: usize, filler: u32) -> &mut [u32] {
    if buffer.len() < len {
        buffer.resize(len, filler);
    }
    &mut buffer[..len]
}
