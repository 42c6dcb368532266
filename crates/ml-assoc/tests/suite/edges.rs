use std::ops::ControlFlow;

use ml_assoc::{Baskets, Context, ErrorKind, Kind, Miner};

use crate::{ALGORITHMS, baskets, letters, plain, random_baskets};

fn one_basket(n_items: usize) -> Baskets<usize> {
    Baskets::new(std::iter::once(0..n_items)).unwrap()
}

#[test]
fn maximal_itemsets_have_their_own_support() {
    for algorithm in ALGORITHMS {
        let miner = Miner::new().min_count(1).kind(Kind::Maximal).algorithm(algorithm);
        let found = miner.itemsets(&letters("pq pq pr r")).unwrap();
        let found: Vec<_> = found.iter().map(|set| (set.to_string(), set.support())).collect();
        assert_eq!(found, [("p, q".into(), 0.5), ("p, r".into(), 0.25)]);
    }
}

#[test]
fn no_rule_surviving_is_an_empty_result() {
    for algorithm in ALGORITHMS {
        let miner = Miner::new().min_support(0.25).min_confidence(0.9).algorithm(algorithm);
        let rules = miner.rules(&letters("abc ab ac bc")).unwrap();
        assert_eq!((rules.n_itemsets(), rules.len()), (7, 0));
        assert!(miner.clone().min_count(usize::MAX).rules(&letters("ab")).unwrap().is_empty());
        assert!(miner.top_k(3).itemsets(&letters(" ")).unwrap().is_empty());
    }
}

#[test]
fn one_long_basket_meets_the_budget_and_not_the_memory() {
    for (algorithm, n_items) in
        ALGORITHMS.into_iter().flat_map(|algorithm| [(algorithm, 40), (algorithm, 300)])
    {
        let baskets = one_basket(n_items);
        let miner = Miner::new().min_count(1).algorithm(algorithm);
        let errors = [
            miner.itemsets(&baskets).unwrap_err(),
            miner.rules(&baskets).unwrap_err(),
            miner.count(&baskets).unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(
                error.to_string().ends_with(
                    "raise min_support or min_count, lower max_len, or raise max_results"
                )
            );
        }
        let n_short = n_items * (n_items + 1) / 2;
        assert_eq!(miner.clone().max_len(2).itemsets(&baskets).unwrap().len(), n_short);
        assert_eq!(miner.clone().kind(Kind::Closed).count(&baskets).unwrap(), 1);
        let first = plain(&miner.top_k(n_items + 1).itemsets(&baskets).unwrap());
        assert_eq!(first[n_items - 1..], [(vec![n_items - 1], 1), (vec![0, 1], 1)]);
    }
    let roomy = Miner::new().max_results(usize::MAX);
    assert_eq!(roomy.count(&one_basket(40)).unwrap(), (1 << 40) - 1);
    assert!(roomy.count(&one_basket(70)).is_err());
}

#[test]
fn the_budget_is_inclusive() {
    for algorithm in ALGORITHMS {
        let miner = Miner::new().algorithm(algorithm);
        assert_eq!(miner.clone().max_results(7).itemsets(&letters("abc ab")).unwrap().len(), 7);
        assert!(miner.max_results(6).itemsets(&letters("abc ab")).is_err());
    }
}

#[test]
fn baskets_that_each_lack_one_item_end_in_an_error() {
    let baskets =
        Baskets::new((0..200).map(|absent| (0..200).filter(move |&item| item != absent))).unwrap();
    for (algorithm, kind) in ALGORITHMS.into_iter().zip([Kind::Closed, Kind::Frequent]) {
        let miner = Miner::new().min_count(1).max_results(50_000).algorithm(algorithm).kind(kind);
        assert_eq!(miner.itemsets(&baskets).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_stream_has_no_budget_and_stops_when_told() {
    let mut n_seen = 0;
    let outcome = Miner::new().max_results(10).stream(&one_basket(40), |_| {
        n_seen += 1;
        if n_seen < 5000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert!(outcome.is_ok() && n_seen == 5000);
}

#[test]
fn support_is_inclusive_whatever_the_rounding() {
    for n_baskets in [100, 300, 7500] {
        for percent in 1..=100 {
            let miner = Miner::new().min_support(percent as f64 / 100.0);
            assert_eq!(miner.threshold(n_baskets), percent * n_baskets / 100);
        }
    }
    assert_eq!(Miner::new().min_support(0.003).threshold(7501), 23);
    assert_eq!(Miner::new().min_support(0.5).min_count(7).threshold(10), 7);
}

#[test]
fn repeated_items_count_once_and_empty_baskets_count() {
    let found = Miner::new().itemsets(&letters("aaba  a b")).unwrap();
    assert_eq!(plain(&found), [(vec!['a'], 2), (vec!['b'], 2), (vec!['a', 'b'], 1)]);
    assert_eq!(found.iter().next().unwrap().support(), 0.5);
}

#[test]
fn codes_keep_the_order_of_their_items() {
    let baskets = Baskets::from_codes(vec!["9", "10", "unsold"], [vec![1, 0, 1], vec![1]]).unwrap();
    assert_eq!(baskets.item_counts().collect::<Vec<_>>(), [(&"10", 2), (&"9", 1), (&"unsold", 0)]);
    assert_eq!(plain(&Miner::new().min_len(2).itemsets(&baskets).unwrap()), [(vec!["9", "10"], 1)]);
}

#[test]
fn bad_input_names_its_cause() {
    let message =
        |items, lists: &[&[u32]]| Baskets::from_codes(items, lists).unwrap_err().to_string();
    assert_eq!(message(vec!["a"], &[]), "there are no baskets");
    assert_eq!(message(vec!["a"], &[&[0], &[1]]), "basket 1: expected a code below 1, got 1");
    assert_eq!(message(vec!["a", "a"], &[&[0]]), "items 0 and 1 are the same; list each item once");
    let settings = [
        ("min_support", Miner::new().min_support(3.0)),
        ("min_support", Miner::new().min_support(f64::NAN)),
        ("min_count", Miner::new().min_count(0)),
        ("max_len", Miner::new().min_len(3).max_len(2)),
        ("min_confidence", Miner::new().min_confidence(20.0)),
        ("min_lift", Miner::new().min_lift(-1.0)),
        ("top_k", Miner::new().top_k(0)),
    ];
    for (name, miner) in settings {
        assert!(miner.rules(&letters("ab")).unwrap_err().to_string().starts_with(name));
    }
}

#[test]
fn cancelling_stops_a_search() {
    let baskets = baskets(&random_baskets(1, 300, 40, |_| 0.3));
    for algorithm in ALGORITHMS {
        let context = Context::new().on_progress(|_| ControlFlow::Break(()));
        let outcome = Miner::new().algorithm(algorithm).rules_with(&baskets, &context);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
