use ml_assoc::{Baskets, ErrorKind, Kind, Miner, Rules, Side};
use ml_core::file;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::brute_force::{expected, frequent};
use crate::{ALGORITHMS, baskets, letters, random_baskets};

fn printed<T: std::fmt::Display>(rules: &Rules<T>) -> Vec<String> {
    rules.iter().map(|rule| rule.to_string()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rules_are_every_split_that_meets_the_thresholds(
        (seed, n, density) in (any::<u64>(), 1..40usize, 0.2..0.9),
        (min_count, confidence_tenths, lift_tenths) in (1..5usize, 0..11usize, 0..14usize),
        (kind, min_len) in (proptest::sample::select(&[Kind::Frequent, Kind::Closed, Kind::Maximal]), 1..4usize),
    ) {
        let lists = random_baskets(seed, n, 7, |_| density);
        let miner = Miner::new().min_count(min_count).kind(kind).min_len(min_len);
        let miner = miner.min_confidence(confidence_tenths as f64 / 10.0).min_lift(lift_tenths as f64 / 10.0);
        let counts = frequent(&lists, min_count);
        let mut truth = Vec::new();
        for (set, both) in expected(&counts, &miner) {
            for right in 1..(1 << set.len()) - 1 {
                let side = |bit| (0..set.len()).filter(|at| right >> at & 1 == bit).map(|at| set[at]).collect();
                let (left, right): (Vec<u32>, Vec<u32>) = (side(0), side(1));
                let (a, b) = (counts[&left], counts[&right]);
                if 10 * both >= confidence_tenths * a && 10 * both * n >= lift_tenths * a * b {
                    truth.push((left, right, both, a, b));
                }
            }
        }
        truth.sort();
        for algorithm in ALGORITHMS {
            let miner = miner.clone().algorithm(algorithm);
            let rules = miner.rules(&baskets(&lists)).unwrap();
            prop_assert!(rules.iter().map(|rule| (-rule.lift(), -rule.confidence())).is_sorted());
            let mut found: Vec<_> = (rules.iter().map(|rule| (rule.antecedent, rule.consequent, rule.count())))
                .map(|(a, b, both)| (a.items().copied().collect(), b.items().copied().collect(), both, a.count(), b.count()))
                .collect();
            found.sort();
            prop_assert_eq!(&found, &truth);
            let best = miner.top_k(5).rules(&baskets(&lists)).unwrap();
            prop_assert_eq!(printed(&best), &printed(&rules)[..rules.len().min(5)]);
        }
    }
}

#[test]
fn measures_follow_their_definitions() {
    let baskets = letters("abz abz abz az bz bz z z z z");
    let rules = Miner::new().min_count(1).rules(&baskets).unwrap();
    let rule = |text| rules.iter().find(|rule| rule.to_string() == text).unwrap();
    let ab = rule("a -> b");
    assert_eq!((ab.support(), ab.confidence(), ab.lift(), ab.leverage()), (0.3, 0.75, 1.5, 0.1));
    assert_eq!((ab.conviction(), rule("a -> z").conviction()), (Some(2.0), None));
    let sure = Miner::new().min_confidence(1.0).rules(&letters("ab b c")).unwrap();
    assert_eq!(sure.iter().next().unwrap().conviction(), Some(f64::INFINITY));

    let pairs = Miner::new().min_count(1).max_len(2);
    assert_eq!(
        printed(&pairs.clone().min_leverage(0.1).rules(&baskets).unwrap()),
        ["a -> b", "b -> a"]
    );
    assert_eq!(printed(&pairs.min_conviction(2.0).rules(&baskets).unwrap()), ["a -> b"]);
}

#[test]
fn filters_on_a_side_keep_exactly_the_rules_that_fit() {
    let baskets = baskets(&random_baskets(1, 60, 6, |_| 0.6));
    let miner = Miner::new().min_confidence(0.3);
    let all = miner.rules(&baskets).unwrap();
    type Test = fn(&[u32]) -> bool;
    let filters: [(Side, Test); 4] = [
        (Side::new().any_of([1, 2]), |side| side.contains(&1) || side.contains(&2)),
        (Side::new().only([0, 1, 2]), |side| side.iter().all(|&item| item < 3)),
        (Side::new().none_of([3]), |side| !side.contains(&3)),
        (Side::new().max_len(1), |side| side.len() == 1),
    ];
    for (left, left_fits) in &filters {
        for (right, right_fits) in &filters {
            let items =
                |side: ml_assoc::Itemset<'_, u32>| side.items().copied().collect::<Vec<_>>();
            let fitting = all.iter().filter(|rule| {
                left_fits(&items(rule.antecedent)) && right_fits(&items(rule.consequent))
            });
            let fitting: Vec<String> = fitting.map(|rule| rule.to_string()).collect();
            let filtered = miner.clone().antecedent(left.clone()).consequent(right.clone());
            assert!(!fitting.is_empty());
            assert_eq!(printed(&filtered.rules(&baskets).unwrap()), fitting);
        }
    }
    let error = miner.consequent(Side::new().only([9])).rules(&baskets).unwrap_err();
    assert_eq!(error.to_string(), "no basket holds \"9\"; check its spelling");
}

#[test]
fn the_best_of_many_rules_need_no_room_for_the_rest() {
    let baskets = baskets(&random_baskets(2, 200, 10, |_| 0.7));
    let miner = Miner::new().min_confidence(0.0).max_results(2000);
    let error = miner.rules(&baskets).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("min_confidence"),
        "{error}"
    );
    let all = miner.clone().max_results(100_000).rules(&baskets).unwrap();
    assert_eq!(printed(&miner.top_k(30).rules(&baskets).unwrap()), printed(&all)[..30]);
}

#[test]
fn recommendations_are_missing_items_by_their_most_confident_rule() {
    let rules = Miner::new().rules(&letters("abc abc ab ad ad ad bc e")).unwrap();
    let suggest = |basket: &[char]| -> Vec<String> {
        rules
            .recommend(basket)
            .iter()
            .map(|next| format!("{} by {}", next.item, next.rule))
            .collect()
    };
    assert_eq!(suggest(&['b', 'a', 'a', '?']), ["c by b -> c", "d by a -> d"]);
    assert_eq!(suggest(&['d']), ["a by d -> a"]);
    assert!(suggest(&['e']).is_empty() && suggest(&[]).is_empty());
}

#[test]
fn saved_rules_load_whole_and_damaged_ones_are_refused() {
    let lists = [["jam", "tea"], ["jam", "tea"], ["jam", "egg"]];
    let rules = Miner::new()
        .rules(&Baskets::new(lists.map(|list| list.map(String::from))).unwrap())
        .unwrap();
    let saved = file::to_bytes(&rules).unwrap();
    let loaded: Rules<String> = file::from_bytes(&saved).unwrap();
    assert_eq!(
        (printed(&loaded), loaded.recommend(["tea"])[0].item.as_str()),
        (printed(&rules), "jam")
    );

    let damages = [
        ("/items/0", "\"jam\""),
        ("/rules/n_baskets", "1"),
        ("/rules/side_items/0", "3"),
        ("/rules/side_ends/0", "0"),
        ("/rules/side_ends/1", "99"),
        ("/rules/side_counts", "[3]"),
        ("/rules/antecedents/0", "99"),
        ("/rules/consequents", "[]"),
        ("/rules/counts/0", "3"),
    ];
    for (place, value) in damages {
        let mut document: serde_json::Value = serde_json::from_slice(&saved).unwrap();
        *document["model"].pointer_mut(place).unwrap() = serde_json::from_str(value).unwrap();
        let error = file::from_bytes::<Rules<String>>(document.to_string().as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ModelFile, "{place}");
    }
}
