//! Eclat (Zaki, "Scalable algorithms for association mining"): depth first, intersecting the sets
//! of baskets that hold each item.
//!
//! Those sets are lists while the data is sparse and bitsets once it is dense, and the commonest few
//! items are settled all at once in a `table`. A column is extended only by those before it. For closed
//! and maximal itemsets the later ones are carried along as witnesses, as in LCM, so that no result
//! is ever compared with another.

mod table;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ml_core::{Result, Stage};
use rayon::prelude::*;

use self::table::Table;
use crate::Kind;
use crate::budget::{MAX_DEPTH, too_deep};
use crate::data::{Bits, Column, Lists, Partners, Rows, intersect};
use crate::search::Search;
use crate::sink::Sink;

/// Fewer columns are not intersected often enough to repay packing them.
const MIN_PACKED_COLUMNS: usize = 10;
/// Below the first item, a dense node with this many branches is shared among threads.
const MIN_SHARED_BRANCHES: usize = 10;

pub(crate) fn mine(sink: Sink<'_>) -> Result<()> {
    let Search { baskets, min_count, context, .. } = *sink.search;
    let columns = baskets.frequent(min_count);
    let stage = context.stage("items", columns.len());
    let mut worker = Worker::new(sink, &stage);
    let place = Place { count: baskets.n_baskets, n_open: columns.len() };
    worker.search_rows(&baskets.entries, baskets.n_baskets as usize, &columns, place)?;
    worker.sink.flush()
}

/// The baskets that hold the prefix.
#[derive(Clone, Copy)]
enum Node<'n> {
    Sparse { entries: &'n [u32], lists: &'n Lists, columns: &'n [Column] },
    Dense(&'n Bits),
}

#[derive(Clone, Copy)]
struct Place {
    /// The number of baskets that hold the prefix.
    count: u32,
    /// The number of columns that may extend it. The rest are witnesses.
    n_open: usize,
}

/// One thread's search, with the buffers that it reuses.
struct Worker<'a> {
    sink: Sink<'a>,
    stage: &'a Stage<'a>,
    partners: Partners,
    table: Table,
    marks: Vec<u64>,
    spare_rows: Vec<(Rows, Vec<Column>)>,
    spare_lists: Vec<Lists>,
    spare_bits: Vec<Bits>,
}

impl<'a> Worker<'a> {
    fn new(sink: Sink<'a>, stage: &'a Stage<'a>) -> Self {
        let (partners, table, marks, spare_rows, spare_lists, spare_bits) = Default::default();
        Self { sink, stage, partners, table, marks, spare_rows, spare_lists, spare_bits }
    }

    fn search_rows(
        &mut self,
        entries: &[u32],
        n_rows: usize,
        columns: &[Column],
        place: Place,
    ) -> Result<()> {
        if bits_are_cheaper(n_rows, columns) {
            let mut bits = self.spare_bits.pop().unwrap_or_default();
            bits.fill(entries, n_rows, columns);
            self.search_bits(&mut bits, place)?;
            self.spare_bits.push(bits);
        } else {
            let mut lists = self.spare_lists.pop().unwrap_or_default();
            lists.fill(entries, columns);
            self.branches(
                Node::Sparse { entries, lists: &lists, columns },
                0..place.n_open,
                false,
            )?;
            self.spare_lists.push(lists);
        }
        Ok(())
    }

    fn search_bits(&mut self, bits: &mut Bits, Place { count, n_open }: Place) -> Result<()> {
        let search = self.sink.search;
        if search.kind == Kind::Maximal && n_open > 2 && self.jump_to_longest(bits, n_open)? {
            return Ok(());
        }
        if bits.columns.len() >= MIN_PACKED_COLUMNS && bits.stride > 4 {
            bits.pack(search.level, &mut self.marks);
        }
        // Branching on rare items first leaves the most perfect extensions.
        bits.columns[..n_open].sort_unstable_by_key(|column| Reverse(column.count));
        let n_tabled = table::worthwhile_columns(bits, count, &self.sink);
        if n_tabled > 0 {
            self.table.fill(search.level, bits, n_tabled, count, &mut self.marks);
            self.table.report(&bits.columns[..n_tabled], &mut self.sink)?;
            self.advance(n_tabled)?;
        }
        let is_heavy = n_tabled > 0 && n_open - n_tabled >= MIN_SHARED_BRANCHES;
        self.branches(Node::Dense(bits), n_tabled..n_open, is_heavy)
    }

    /// If all the open columns are frequent together, nothing shorter below is maximal.
    fn jump_to_longest(&mut self, bits: &Bits, n_open: usize) -> Result<bool> {
        let Search { min_count, level, .. } = *self.sink.search;
        let (open, witnesses) = bits.columns.split_at(n_open);
        self.marks.resize(2 * bits.stride, 0);
        let (mut all, mut next) = self.marks.split_at_mut(bits.stride);
        all.copy_from_slice(bits.words(&open[0]));
        let mut count = 0;
        for column in open[1..].iter().rev() {
            count = bits.n_full + intersect(level, all, bits.words(column), next);
            if count < min_count {
                return Ok(false);
            }
            std::mem::swap(&mut all, &mut next);
        }
        let extends =
            |column| bits.n_full + intersect(level, all, bits.words(column), next) >= min_count;
        if !witnesses.iter().any(extends) {
            self.sink.optional.extend(open.iter().map(|column| column.item));
            self.sink.report(count)?;
        }
        Ok(true)
    }

    fn advance(&self, n_items: usize) -> Result<()> {
        if self.sink.prefix.is_empty() { self.stage.advance(n_items) } else { Ok(()) }
    }

    fn branches(&mut self, node: Node<'_>, pivots: Range<usize>, is_heavy: bool) -> Result<()> {
        let depth = self.sink.prefix.len();
        if depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        if !(self.sink.search.parallel && (depth == 0 || (depth == 1 && is_heavy))) {
            return pivots.into_iter().try_for_each(|pivot| self.branch(node, pivot));
        }
        // Branches differ a thousandfold in size, so threads take them one at a time, late ones first.
        let n_taken = AtomicUsize::new(0);
        let (sink, stage) = (&self.sink, self.stage);
        (0..rayon::current_num_threads().min(pivots.len())).into_par_iter().try_for_each(|_| {
            let mut worker = Worker::new(sink.fork(), stage);
            while let Some(pivot) = pivots.clone().nth_back(n_taken.fetch_add(1, Relaxed)) {
                worker.branch(node, pivot).inspect_err(|_| n_taken.store(pivots.len(), Relaxed))?;
            }
            worker.sink.flush()
        })
    }

    /// Adds one column to the prefix, and reports everything below.
    fn branch(&mut self, node: Node<'_>, pivot: usize) -> Result<()> {
        let Search { kind, min_count, max_len, level, .. } = *self.sink.search;
        let columns = match node {
            Node::Sparse { columns, .. } => columns,
            Node::Dense(bits) => &bits.columns,
        };
        let among = if kind == Kind::Frequent { &columns[..pivot] } else { columns };
        let (column, n_optional) = (&columns[pivot], self.sink.optional.len());
        self.sink.prefix.push(column.item);
        match node {
            _ if kind == Kind::Frequent && (pivot == 0 || self.sink.prefix.len() == max_len) => {
                self.sink.report(column.count)?;
            }
            Node::Sparse { entries, lists, .. } => {
                let (mut rows, mut found) = self.spare_rows.pop().unwrap_or_default();
                let baskets = (entries, lists.of(pivot));
                self.partners.count(baskets, among, min_count, &mut found);
                let n_before = found.partition_point(|partner| (partner.at as usize) < pivot);
                if let Some(place) = self.arrive(column, &mut found, n_before)? {
                    self.partners.project(baskets, &mut found, &mut rows);
                    self.search_rows(rows.entries(), rows.n_rows, &found, place)?;
                }
                self.spare_rows.push((rows, found));
            }
            Node::Dense(bits) => {
                let mut child = self.spare_bits.pop().unwrap_or_default();
                let n_before = bits.restrict(level, pivot, among, min_count, &mut child);
                if let Some(place) = self.arrive(column, &mut child.columns, n_before)? {
                    self.search_bits(&mut child, place)?;
                }
                self.spare_bits.push(child);
            }
        }
        self.sink.prefix.pop();
        self.sink.optional.truncate(n_optional);
        self.advance(1)
    }

    /// Sorts out the frequent `partners` of the column just added, of which the first `n_before` are
    /// open, and reports the prefix. Says where to go on, if there is more below.
    fn arrive(
        &mut self,
        added: &Column,
        partners: &mut Vec<Column>,
        n_before: usize,
    ) -> Result<Option<Place>> {
        let Search { kind, max_len, .. } = *self.sink.search;
        let is_other = |partner: &Column| partner.item != added.item;
        let is_perfect = |partner: &&Column| partner.count == added.count && is_other(partner);
        let (open, witnesses) = partners.split_at(n_before);
        // Every closed itemset below holds that witness, and is found in its branch.
        if witnesses.iter().any(|witness| is_perfect(&witness)) {
            return self.sink.step().map(|()| None);
        }
        let n_optional = self.sink.optional.len();
        self.sink.optional.extend(open.iter().filter(is_perfect).map(|partner| partner.item));
        let n_open = n_before - (self.sink.optional.len() - n_optional);
        if n_open < partners.len() {
            partners.retain(|partner| partner.count != added.count && is_other(partner));
        }
        match kind {
            Kind::Maximal if !partners.is_empty() => self.sink.step()?,
            _ => self.sink.report(added.count)?,
        }
        if !self.sink.may_grow(n_open) {
            return Ok(None);
        }
        if kind == Kind::Frequent && (n_open == 1 || self.sink.prefix.len() + 1 == max_len) {
            for leaf in partners {
                self.sink.prefix.push(leaf.item);
                self.sink.report(leaf.count)?;
                self.sink.prefix.pop();
            }
            return Ok(None);
        }
        Ok(Some(Place { count: added.count, n_open }))
    }
}

/// Compares rough nanoseconds for intersecting every pair of columns in each form.
fn bits_are_cheaper(n_rows: usize, columns: &[Column]) -> bool {
    let n_entries: f64 = columns.iter().map(|column| f64::from(column.count)).sum();
    let (n_rows, n_columns) = (n_rows.max(1) as f64, columns.len() as f64);
    let with_lists = n_entries * (12.0 + n_entries / n_rows) + 100.0 * n_columns;
    n_columns * n_columns / 2.0 * (2.5 + n_rows / 800.0) <= with_lists
}
