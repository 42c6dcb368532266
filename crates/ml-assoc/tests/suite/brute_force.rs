use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use ml_assoc::{Kind, Miner};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{ALGORITHMS, baskets, plain, random_baskets};

const KINDS: [Kind; 3] = [Kind::Frequent, Kind::Closed, Kind::Maximal];

/// Every frequent itemset, by filtering the baskets item after item.
pub(crate) fn frequent(lists: &[Vec<u32>], min_count: usize) -> BTreeMap<Vec<u32>, usize> {
    fn extend(
        set: &[u32],
        holders: &[&Vec<u32>],
        min_count: usize,
        all: &mut BTreeMap<Vec<u32>, usize>,
    ) {
        let mut by_item = BTreeMap::<u32, Vec<&Vec<u32>>>::new();
        for &basket in holders {
            let later = basket.iter().filter(|&item| Some(item) > set.last());
            later.for_each(|&item| by_item.entry(item).or_default().push(basket));
        }
        for (item, holders) in by_item.into_iter().filter(|(_, holders)| holders.len() >= min_count)
        {
            let set = [set, &[item]].concat();
            extend(&set, &holders, min_count, all);
            all.insert(set, holders.len());
        }
    }
    let mut all = BTreeMap::new();
    extend(&[], &lists.iter().collect::<Vec<_>>(), min_count, &mut all);
    all
}

pub(crate) fn expected(
    frequent: &BTreeMap<Vec<u32>, usize>,
    miner: &Miner,
) -> Vec<(Vec<u32>, usize)> {
    let mut kept = frequent.clone();
    for (set, count) in
        frequent.iter().filter(|(set, _)| set.len() > 1 && miner.kind != Kind::Frequent)
    {
        for at in 0..set.len() {
            let subset = [&set[..at], &set[at + 1..]].concat();
            if miner.kind == Kind::Maximal || frequent[&subset] == *count {
                kept.remove(&subset);
            }
        }
    }
    let lengths = miner.min_len..=miner.max_len.unwrap_or(usize::MAX);
    let mut kept: Vec<_> =
        kept.into_iter().filter(|(set, _)| lengths.contains(&set.len())).collect();
    kept.sort_by_key(|(set, count)| (Reverse(*count), set.len()));
    kept.truncate(miner.top_k.unwrap_or(usize::MAX));
    kept
}

fn check(lists: &[Vec<u32>], miner: &Miner) -> usize {
    let (frequent, baskets) = (frequent(lists, miner.min_count.unwrap()), baskets(lists));
    for kind in KINDS {
        let mut expected = expected(&frequent, &miner.clone().kind(kind));
        for algorithm in ALGORITHMS {
            let miner = miner.clone().kind(kind).algorithm(algorithm);
            assert!(plain(&miner.itemsets(&baskets).unwrap()) == expected, "{miner:?}");
            assert_eq!(miner.count(&baskets).unwrap(), expected.len() as u64, "{miner:?}");
        }
        expected.sort();
        for algorithm in ALGORITHMS {
            let mut streamed: Vec<(Vec<u32>, usize)> = Vec::new();
            let miner = miner.clone().kind(kind).algorithm(algorithm);
            let outcome = miner.stream(&baskets, |set| {
                streamed.push((set.items().copied().collect(), set.count()));
                ControlFlow::Continue(())
            });
            outcome.unwrap();
            streamed.sort();
            assert!(streamed == expected, "{miner:?}");
        }
    }
    frequent.len()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn small_inputs_agree_under_any_settings(
        (seed, n_baskets, n_items, density) in (any::<u64>(), 1..150usize, 1..11u32, 0.05..1.0),
        (support, min_len, more_len) in (0.0..0.5, 1..4usize, proptest::option::of(0..5usize)),
        top_k in proptest::option::weighted(0.3, 1..60usize),
    ) {
        let lists = random_baskets(seed, n_baskets, n_items, |_| density);
        let miner = Miner::new().min_count(1 + (support * n_baskets as f64) as usize);
        check(&lists, &miner.min_len(min_len).max_len(more_len.map(|more| min_len + more)).top_k(top_k));
    }
}

#[test]
fn sparse_baskets_agree() {
    let lists = random_baskets(1, 3000, 900, |item| 0.6 / (f64::from(item) + 2.0).powf(0.85));
    assert!(check(&lists, &Miner::new().min_count(4)) > 5000);
    check(&lists, &Miner::new().min_count(2).max_len(2));
}

#[test]
fn baskets_that_stay_sparse_below_a_common_item_agree() {
    let mut lists = random_baskets(2, 1500, 1200, |_| 0.002);
    lists.iter_mut().enumerate().for_each(|(at, list)| list.extend((at % 3 > 0).then_some(2000)));
    lists.extend((0..1200).flat_map(|item| vec![vec![item]; if item % 2 == 0 { 0 } else { 3 }]));
    assert!(check(&lists, &Miner::new().min_count(2)) > 1500);
}

#[test]
fn dense_baskets_agree() {
    let lists = random_baskets(3, 700, 24, |item| 0.97 - 0.025 * f64::from(item));
    assert!(check(&lists, &Miner::new().min_count(260)) > 3000);
    check(&lists, &Miner::new().min_count(300).min_len(3).max_len(6));
}

#[test]
fn baskets_that_thin_out_quickly_agree() {
    let lists = random_baskets(4, 2500, 26, |item| if item < 3 { 0.99 } else { 0.2 });
    assert!(check(&lists, &Miner::new().min_count(25)) > 3000);
}

#[test]
fn any_number_of_threads_gives_the_same_results_in_the_same_order() {
    let baskets = baskets(&random_baskets(5, 500, 30, |item| 0.9 - 0.015 * f64::from(item)));
    for algorithm in ALGORITHMS {
        let miner = Miner::new().min_support(0.33).min_confidence(0.9).algorithm(algorithm);
        let run = || {
            let mut streamed = Vec::new();
            let outcome = miner.stream(&baskets, |set| {
                streamed.push(set.to_string());
                ControlFlow::Continue(())
            });
            outcome.unwrap();
            let rules = ml_core::file::to_bytes(&miner.rules(&baskets).unwrap()).unwrap();
            (plain(&miner.itemsets(&baskets).unwrap()), streamed, rules)
        };
        let pool = |n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap();
        let [one, two, seven] = [1, 2, 7].map(|n_threads| pool(n_threads).install(run));
        assert!(one.0.len() > 2000 && one == two && one == seven);
    }
}
