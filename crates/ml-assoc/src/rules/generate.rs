//! Splits each itemset into rules. Moving an item to the right can only lower the confidence, so
//! the right side stops growing at the first failure.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ml_core::{Result, ensure};
use rayon::prelude::*;

use super::Found;
use super::index::Index;
use super::rule::Counts;
use super::side::{Filter, Mask};
use crate::budget::{Budget, RULES};
use crate::search::Search;
use crate::sets::Sets;
use crate::{Kind, Miner};

const ITEMSETS_PER_TASK: usize = 1 << 9;
/// How many candidates a thread tries before it tells the others.
const BATCH: u64 = 1 << 12;

/// `name` gives the item behind a code.
pub(crate) fn find(
    miner: &Miner,
    search: &Search<'_>,
    name: &dyn Fn(usize) -> String,
) -> Result<Found> {
    let n_items = search.baskets.codes.len();
    let filters =
        [miner.antecedent.resolve(n_items, name)?, miner.consequent.resolve(n_items, name)?];
    let frequent = Search { kind: Kind::Frequent, min_len: 1, ..*search }.list()?;
    ensure!(
        u32::try_from(frequent.len()).is_ok(),
        Limit,
        "rules are made from at most {} itemsets",
        u32::MAX
    );
    let chosen = (search.kind != Kind::Frequent).then(|| search.list()).transpose()?;
    let sources = chosen.as_ref().unwrap_or(&frequent);

    let max_found = if miner.top_k.is_some() { u64::MAX } else { miner.max_results as u64 };
    let budget = Budget::new(RULES, max_found, miner.max_results, search.context);
    let (index, all) = (Index::new(&frequent, n_items), search.baskets.n_baskets);
    let stage = search.context.stage("itemsets", sources.len());
    let next = AtomicUsize::new(0);
    let work = |_| {
        let (keys, n_found, n_steps) = Default::default();
        let mut splitter = Splitter {
            miner,
            index: &index,
            budget: &budget,
            all,
            keys,
            bar: u128::MAX,
            n_found,
            n_steps,
        };
        loop {
            let first = next.fetch_add(ITEMSETS_PER_TASK, Relaxed);
            let task = first..sources.len().min(first + ITEMSETS_PER_TASK);
            if task.is_empty() {
                return splitter.settle().map(|()| splitter.keys);
            }
            task.clone().try_for_each(|at| splitter.split(sources.get(at), &filters))?;
            stage.advance(task.len())?;
        }
    };
    let parts: Vec<Vec<u128>> =
        (0..rayon::current_num_threads()).into_par_iter().map(work).collect::<Result<_>>()?;
    drop(index);
    let join = |mut keys: Vec<u128>, more: Vec<u128>| {
        keys.extend(more);
        keys
    };
    let mut keys = parts.into_iter().reduce(join).unwrap_or_default();
    ml_core::tasks::sort(&mut keys, rayon::current_num_threads());
    keys.truncate(miner.top_k.unwrap_or(usize::MAX));
    let n_itemsets = sources.iter().filter(|(codes, _)| codes.len() >= search.min_len).count();
    Ok(gather(&keys, &frequent, all, n_itemsets))
}

/// A whole rule as an integer that sorts as rules do. Itemsets are numbered by falling count, so at
/// equal lift an earlier consequent means a higher confidence.
fn key(lift: f64, antecedent: u32, consequent: u32) -> u128 {
    u128::from(!lift.to_bits()) << 64 | u128::from(consequent) << 32 | u128::from(antecedent)
}

/// Unpacks the keys, and keeps only the itemsets that they use.
fn gather(keys: &[u128], frequent: &Sets, n_baskets: u32, n_itemsets: usize) -> Found {
    let mut found = Found { n_baskets, n_itemsets, ..Found::default() };
    let mut places = vec![0; frequent.len()];
    keys.iter()
        .flat_map(|&key| [key as u32, (key >> 32) as u32])
        .for_each(|at| places[at as usize] = 1);
    for (place, (codes, count)) in
        places.iter_mut().zip(frequent.iter()).filter(|(place, _)| **place == 1)
    {
        *place = found.side_counts.len() as u32;
        found.side_items.extend(codes);
        found.side_ends.push(found.side_items.len());
        found.side_counts.push(count);
    }
    let side = |shift: u32| -> Vec<u32> {
        keys.iter().map(|key| places[(key >> shift) as u32 as usize]).collect()
    };
    (found.antecedents, found.consequents) = rayon::join(|| side(0), || side(32));
    let both = |(at, &key): (usize, &u128)| {
        let [antecedent, consequent] = [&found.antecedents, &found.consequents]
            .map(|side| found.side_counts[side[at] as usize]);
        Counts { both: 0, antecedent, consequent, all: n_baskets }
            .both_from_lift(f64::from_bits(!(key >> 64) as u64))
    };
    found.counts = keys.par_iter().enumerate().with_min_len(1 << 12).map(both).collect();
    found
}

/// The itemset being split. All its subsets are stored, so it has fewer than 64 items.
struct Whole<'a> {
    codes: &'a [u32],
    count: u32,
    hash: u64,
    left: Mask,
    right: Mask,
}

struct Splitter<'a> {
    miner: &'a Miner,
    index: &'a Index,
    budget: &'a Budget<'a>,
    all: u32,
    keys: Vec<u128>,
    /// A rule from here on is not among the `top_k`.
    bar: u128,
    n_found: u64,
    n_steps: u64,
}

impl Splitter<'_> {
    fn split(&mut self, (codes, count): (&[u32], u32), [left, right]: &[Filter; 2]) -> Result<()> {
        if codes.len() < self.miner.min_len.max(2) {
            return Ok(());
        }
        let (left, right) = (left.within(codes), right.within(codes));
        self.grow(
            &Whole { codes, count, hash: self.index.hash(codes), left, right },
            0,
            0,
            right.allowed,
        )
    }

    /// Tries each item of `movable` on the right, beside `moved`, and goes on with those that pass.
    fn grow(&mut self, whole: &Whole<'_>, moved: u64, moved_hash: u64, movable: u64) -> Result<()> {
        let Self { miner, index, .. } = *self;
        let everything = (1 << whole.codes.len()) - 1;
        let can_grow =
            moved.count_ones() as usize + 1 < whole.right.max_len.min(whole.codes.len() - 1);
        let (mut untried, mut passed) = (movable, 0);
        self.n_steps += u64::from(movable.count_ones());
        while untried != 0 {
            let bit = untried.trailing_zeros();
            untried &= untried - 1;
            let (right, hash) =
                (moved | 1 << bit, moved_hash ^ index.words[whole.codes[bit as usize] as usize]);
            let (left_place, antecedent) = index.sets[&(whole.hash ^ hash)];
            let mut counts = Counts { both: whole.count, antecedent, consequent: 0, all: self.all };
            if counts.confidence() < miner.min_confidence {
                continue;
            }
            if whole.right.admits(right) && whole.left.admits(everything ^ right) {
                let right_place;
                (right_place, counts.consequent) = index.sets[&hash];
                self.offer(counts, key(counts.lift(), left_place, right_place));
            }
            if can_grow && passed != 0 {
                self.grow(whole, right, hash, passed)?;
            }
            passed |= 1 << bit;
        }
        if self.n_steps > BATCH { self.settle() } else { Ok(()) }
    }

    #[inline]
    fn offer(&mut self, counts: Counts, key: u128) {
        let Miner { min_lift, min_leverage, min_conviction, .. } = *self.miner;
        if key < self.bar
            && counts.lift() >= min_lift
            && min_leverage.is_none_or(|least| counts.leverage() >= least)
            && min_conviction.is_none_or(|least| counts.conviction() >= Some(least))
        {
            self.keys.push(key);
            self.n_found += 1;
        }
    }

    fn settle(&mut self) -> Result<()> {
        if let Some(k) = self.miner.top_k.filter(|&k| self.keys.len() / 2 > k) {
            self.bar = *self.keys.select_nth_unstable(k).1;
            self.keys.truncate(k);
        }
        self.budget.spend(std::mem::take(&mut self.n_found), std::mem::take(&mut self.n_steps))
    }
}
