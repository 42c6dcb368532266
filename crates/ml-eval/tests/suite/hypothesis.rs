use ml_core::ErrorKind;
use ml_eval::hypothesis::{Alternative, Outcome, Test};
use serde_json::{Value, from_value};

/// Pairs of which `wins` are true in the first alone, and `losses` in the second alone.
fn pairs(wins: usize, losses: usize) -> (Vec<bool>, Vec<bool>) {
    [vec![(true, false); wins], vec![(false, true); losses], vec![(true, true); 3]]
        .concat()
        .into_iter()
        .unzip()
}

fn interval(outcome: &Outcome) -> [f64; 2] {
    outcome.estimate.as_ref().unwrap().interval.unwrap()
}

#[test]
fn every_test_agrees_with_scipy_or_statsmodels() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../fixtures/hypothesis.json")).unwrap();
    for case in cases {
        let [a, b, c]: [Vec<f64>; 3] = from_value(case["samples"].clone()).unwrap();
        let table: [[f64; 3]; 2] = from_value(case["table"].clone()).unwrap();
        let alternative: Alternative = from_value(case["side"].clone()).unwrap();
        let (plain, sided) = (Test::new(), Test::new().alpha(0.1).alternative(alternative));
        let (first, second) = pairs(table[0][1] as usize, table[1][0] as usize);
        for (name, expected) in case["expected"].as_object().unwrap() {
            let outcome = match name.as_str() {
                "one_sample_t" => sided.one_sample_t(&a, 0.25),
                "paired_t" => sided.paired_t(&a, &b),
                "welch_t" => sided.welch_t(&a, &b[1..]),
                "mann_whitney" => sided.mann_whitney(&a, &b[1..]),
                "permutation" => sided.permutation(&a[..6], &b[..5]),
                "anova" => plain.anova(&[&a, &b[1..], &c]),
                "chi_squared" => plain.chi_squared(&table),
                "chi_squared_2x2" => plain.chi_squared(&[&table[0][..2], &table[1][..2]]),
                "chi_squared_fit" => plain.chi_squared_fit(&table[0], &[1.0, 2.0, 3.0]),
                _ => plain.mcnemar(&first, &second),
            };
            let Outcome { statistic, p, df, estimate, alpha, rejects, .. } = outcome.unwrap();
            let ends = estimate
                .and_then(|e| e.interval)
                .into_iter()
                .flatten()
                .filter(|end| end.is_finite());
            let actual: Vec<f64> = [statistic, p].into_iter().chain(df).chain(ends).collect();
            let expected: Vec<f64> = from_value(expected.clone()).unwrap();
            let near = |(at, e): (usize, &f64)| (actual[at] - e).abs() <= 1e-10 * e.abs();
            assert!(expected.iter().enumerate().all(near), "{name}: {actual:?}, not {expected:?}");
            assert_eq!(rejects, expected[1] <= alpha);
        }
    }
}

#[test]
fn the_shift_interval_holds_the_shifts_that_are_not_rejected() {
    for len in [6, 30] {
        let sample = |step: f64| (1..=len).map(|i| (f64::from(i) * step).sin()).collect::<Vec<_>>();
        let (a, b) = (sample(1.3), sample(2.9));
        let outcome = Test::new().mann_whitney(&a, &b).unwrap();
        let [low, high] = interval(&outcome);
        let rejects = |shift: f64| {
            let moved: Vec<f64> = a.iter().map(|value| value - shift).collect();
            Test::new().mann_whitney(&moved, &b).unwrap().rejects
        };
        assert_eq!(
            [low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9].map(rejects),
            [true, false, false, true]
        );
        let mut gaps: Vec<f64> = a.iter().flat_map(|a| b.iter().map(move |b| a - b)).collect();
        gaps.sort_by(f64::total_cmp);
        assert_eq!(
            outcome.estimate.unwrap().value,
            gaps[gaps.len() / 2 - 1].midpoint(gaps[gaps.len() / 2])
        );
    }
}

#[test]
fn mcnemar_gives_the_exact_interval_of_the_odds() {
    // With 6 wins and no losses, the lowest share s has s⁶ = 0.025.
    let (first, second) = pairs(6, 0);
    let ([low, high], share) =
        (interval(&Test::new().mcnemar(&first, &second).unwrap()), 0.025f64.powf(1.0 / 6.0));
    assert!((low - share / (1.0 - share)).abs() < 1e-12 && high.is_infinite());
    assert_eq!(Test::new().mcnemar(&first, &first).unwrap().p, 1.0);
}

#[test]
fn random_shuffles_approach_the_exact_p_value_and_never_give_zero() {
    let (a, b) =
        ([4.0, 7.0, 1.0, 9.0, 6.0, 8.0, 5.0, 9.0], [3.0, 5.0, 2.0, 6.0, 4.0, 7.0, 1.0, 5.0]);
    let exact = Test::new().n_resamples(20_000).permutation(&a, &b).unwrap();
    let drawn = Test::new().permutation(&a.map(|v| v + 1e9), &b.map(|v| v + 1e9)).unwrap();
    assert!(exact.test != drawn.test && (exact.p - drawn.p).abs() < 0.02);
    let apart = Test::new().n_resamples(99).permutation(&a.map(|v| v + 99.0), &b).unwrap();
    assert!(apart.p == 0.02 && apart.caution.is_some());
}

#[test]
fn what_cannot_be_tested_is_refused() {
    let test = Test::new();
    for (result, kind) in [
        (test.one_sample_t(&[0.1; 3], 0.0), ErrorKind::Data),
        (test.one_sample_t(&[1.0], 0.0), ErrorKind::Shape),
        (test.paired_t(&[1.1, 2.2, 3.3], &[1.0, 2.1, 3.2]), ErrorKind::Data),
        (test.welch_t(&[1.0, f64::NAN], &[1.0, 2.0]), ErrorKind::Data),
        (test.welch_t(&[1e300, -1e300], &[1.0, 2.0]), ErrorKind::Numerical),
        (test.anova(&[[1.0], [2.0]]), ErrorKind::Data),
        (test.mann_whitney(&[2.0], &[2.0, 2.0]), ErrorKind::Data),
        (test.chi_squared(&[[1.0, 0.0], [4.0, 0.0]]), ErrorKind::Data),
        (test.clone().alpha(5.0).welch_t(&[1.0, 2.0], &[1.0, 3.0]), ErrorKind::Setting),
        (test.clone().alternative(Alternative::Less).anova(&[[1.0, 2.0]; 2]), ErrorKind::Setting),
    ] {
        assert_eq!(result.unwrap_err().kind(), kind);
    }
}
