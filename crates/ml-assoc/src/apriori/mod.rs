//! Apriori (Agrawal and Srikant, "Fast algorithms for mining association rules"): all itemsets of
//! one length, then all of the next, counting only candidates whose every subset is frequent.
//!
//! Itemsets are kept in a tree for each rarest item. Candidates are counted on bitsets of that item's
//! baskets alone, and perfect extensions are stored but not extended.

mod grow;
mod report;

use std::borrow::Cow;
use std::ops::Range;

use ml_core::{Result, simd};
use rayon::prelude::*;

use self::grow::Grower;
use crate::Kind;
use crate::data::{Bits, Column, Lists, Partners, Rows, intersect};
use crate::search::Search;
use crate::sink::Sink;

/// Bitsets of up to this many items are kept between lengths: 8 bytes for each item in a basket.
const MAX_KEPT_COLUMNS: usize = 64;

/// The itemsets of one length in one tree, each as the item that it adds to its parent.
#[derive(Default)]
struct Level {
    /// Where the children of each node above start, and then where they all end.
    starts: Vec<u32>,
    /// Rising among siblings, and below the parent's.
    items: Vec<u32>,
    counts: Vec<u32>,
}

/// The frequent itemsets whose rarest item is the root.
struct Tree {
    levels: Vec<Level>,
    /// The root's baskets, if they are kept.
    bits: Option<Bits>,
}

impl Tree {
    /// The children of some neighbouring nodes at `depth`.
    fn below(&self, depth: usize, nodes: Range<usize>) -> Range<usize> {
        let Some(Level { starts, .. }) = self.levels.get(depth + 1) else { return 0..0 };
        starts[nodes.start] as usize..starts[nodes.end] as usize
    }

    fn children(&self, depth: usize, node: usize) -> Range<usize> {
        self.below(depth, node..node + 1)
    }
}

/// The baskets, ready to be cut down to those of one item.
struct Source<'a> {
    search: &'a Search<'a>,
    columns: Vec<Column>,
    lists: Lists,
}

impl Source<'_> {
    fn baskets(&self, root: usize) -> (&[u32], &[u32]) {
        (&self.search.baskets.entries, self.lists.of(root))
    }

    /// The root's partners among the first `n_items`.
    fn partners(&self, root: usize, n_items: usize, partners: &mut Partners) -> Vec<Column> {
        let mut found = Vec::new();
        partners.count(
            self.baskets(root),
            &self.columns[..n_items],
            self.search.min_count,
            &mut found,
        );
        found
    }

    fn bits(&self, root: usize, mut columns: Vec<Column>, partners: &mut Partners) -> Bits {
        let (mut rows, mut bits) = (Rows::default(), Bits::default());
        partners.project(self.baskets(root), &mut columns, &mut rows);
        bits.fill(rows.entries(), rows.n_rows, &columns);
        bits
    }

    /// The root's baskets, over the items of its children.
    fn bits_of<'t>(&self, tree: &'t Tree, partners: &mut Partners) -> Cow<'t, Bits> {
        tree.bits.as_ref().map(Cow::Borrowed).unwrap_or_else(|| {
            let pairs = tree.levels[1].items.iter().zip(&tree.levels[1].counts);
            let columns = pairs.map(|(&item, &count)| Column { item, count, at: item }).collect();
            Cow::Owned(self.bits(tree.levels[0].items[0] as usize, columns, partners))
        })
    }

    /// A tree of the root and its frequent pairs.
    fn plant(&self, root: usize, partners: &mut Partners) -> Tree {
        let level = |columns: &[Column]| Level {
            starts: vec![0, columns.len() as u32],
            items: columns.iter().map(|column| column.item).collect(),
            counts: columns.iter().map(|column| column.count).collect(),
        };
        let n_items = if self.search.max_len > 1 { root } else { 0 };
        let pairs = self.partners(root, n_items, partners);
        let levels = vec![level(&self.columns[root..=root]), level(&pairs)];
        let is_kept = self.search.max_len > 2 && (2..=MAX_KEPT_COLUMNS).contains(&pairs.len());
        Tree { levels, bits: is_kept.then(|| self.bits(root, pairs, partners)) }
    }
}

pub(crate) fn mine(sink: Sink<'_>) -> Result<()> {
    let search = sink.search;
    let mut source = Source {
        search,
        columns: search.baskets.frequent(search.min_count),
        lists: Lists::default(),
    };
    source.lists.fill(&search.baskets.entries, &source.columns);
    let trees = grow_trees(&source)?;
    let report = |roots: Range<usize>| {
        let mut sink = sink.fork();
        let mut partners = Partners::default();
        for root in roots {
            // Only a search for closed or maximal itemsets looks at the baskets again.
            let bits = (search.kind != Kind::Frequent).then(|| {
                let mut columns = source.partners(root, trees.len(), &mut partners);
                columns.retain(|column| column.item as usize != root);
                source.bits(root, columns, &mut partners)
            });
            report::report_tree(&mut sink, &trees[root], bits.as_ref())?;
        }
        sink.flush()
    };
    if !search.parallel {
        return report(0..trees.len());
    }
    let step = trees.len().div_ceil(256).max(1);
    (0..trees.len())
        .into_par_iter()
        .step_by(step)
        .try_for_each(|first| report(first..trees.len().min(first + step)))
}

fn grow_trees(source: &Source<'_>) -> Result<Vec<Tree>> {
    let (search, n_roots) = (source.search, source.columns.len());
    // Whatever becomes of the results, the trees are stored. Their nodes are numbered in 32 bits.
    let stored = search.budget((search.max_results as u64).min(u64::from(u32::MAX / 2)));
    let roots = || (0..n_roots).into_par_iter().with_max_len(n_roots / 256 + 1);
    let stage = search.context.stage("items", n_roots);
    let plant = |partners: &mut Partners, root| {
        let tree = source.plant(root, partners);
        stored.spend(1 + tree.levels[1].items.len() as u64, 0)?;
        stage.advance(1).map(|()| tree)
    };
    let mut trees: Vec<Tree> = roots().map_init(Partners::default, plant).collect::<Result<_>>()?;
    for len in 2..search.max_len {
        let stage = search.context.stage("items", n_roots);
        let grow = |partners: &mut Partners, root: usize| {
            let tree = &trees[root];
            let can_join = tree.levels.get(len - 1).is_some_and(|last| last.items.len() > 1);
            let grow = || {
                Grower::new(&trees, root, &source.bits_of(tree, partners), search, &stored)
                    .next_level()
            };
            let level = can_join.then(grow).transpose()?;
            stage.advance(1).map(|()| level.filter(|level| !level.items.is_empty()))
        };
        let levels: Vec<Option<Level>> =
            roots().map_init(Partners::default, grow).collect::<Result<_>>()?;
        if levels.iter().all(Option::is_none) {
            break;
        }
        trees.iter_mut().zip(levels).for_each(|(tree, level)| tree.levels.extend(level));
    }
    Ok(trees)
}

/// The baskets that hold each prefix of the path from a root.
struct Path<'a> {
    bits: &'a Bits,
    level: simd::Level,
    words: Vec<u64>,
}

impl<'a> Path<'a> {
    fn new(bits: &'a Bits, tree: &Tree, search: &Search<'_>) -> Self {
        Self { bits, level: search.level, words: vec![!0; (tree.levels.len() + 1) * bits.stride] }
    }

    fn column(&self, item: u32) -> &'a Column {
        &self.bits.columns[self.bits.columns.partition_point(|column| column.item < item)]
    }

    /// Makes `column` the node at `depth`, and counts its baskets; rightly from depth 2 on.
    #[inline]
    fn step(&mut self, depth: usize, column: &Column) -> u32 {
        let stride = self.bits.stride;
        let (above, here) = self.words[(depth - 1) * stride..][..2 * stride].split_at_mut(stride);
        intersect(self.level, above, self.bits.words(column), here)
    }
}
