//! The pruned iterations against plain Lloyd.

use ml_cluster::{Init, KMeans};
use ml_core::Real;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{assert_close, blobs, dense, sparse};

fn square(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The labels and inertia after `rounds`, with centres rounded to `T`; `None` if a cluster empties.
fn plain<T: Real>(rows: &[&[f64]], start: &[Vec<f64>], rounds: usize) -> Option<(Vec<i32>, f64)> {
    let mut centres = start.to_vec();
    let nearest = |centres: &[Vec<f64>]| -> Vec<(usize, f64)> {
        let squares = |row| centres.iter().map(move |centre| square(row, centre)).enumerate();
        rows.iter().map(|row| squares(row).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()).collect()
    };
    for _ in 0..rounds {
        let found = nearest(&centres);
        for (label, centre) in centres.iter_mut().enumerate() {
            let members: Vec<_> = rows.iter().zip(&found).filter(|m| m.1.0 == label).collect();
            members.first()?;
            for (col, value) in centre.iter_mut().enumerate() {
                let mean = members.iter().map(|m| m.0[col]).sum::<f64>() / members.len() as f64;
                *value = T::from_f64(mean).to_f64();
            }
        }
    }
    let found = nearest(&centres);
    Some((found.iter().map(|f| f.0 as i32).collect(), found.iter().map(|f| f.1).sum()))
}

proptest! {
    #![proptest_config(Config {
        cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn pruning_changes_no_label(
        n_cols in prop::sample::select(vec![1, 2, 7, 31, 32, 45, 150]),
        k in prop::sample::select(vec![1, 2, 9, 17, 70]),
        side in prop::sample::select(vec![0.0, 3.0, 20.0]),
        rounds in 1..25usize,
        seed: u64,
    ) {
        let narrow: Vec<f32> = blobs(1100, n_cols, 6, side, seed).iter().map(|&v| v as f32).collect();
        let values: Vec<f64> = narrow.iter().map(|&value| value.into()).collect();
        let rows: Vec<&[f64]> = values.chunks(n_cols).collect();
        let start: Vec<Vec<f64>> = rows[..k].iter().map(|row| row.to_vec()).collect();
        let (double, single) = (plain::<f64>(&rows, &start, rounds), plain::<f32>(&rows, &start, rounds));
        let settings = KMeans::new().init(Init::Centres(start)).max_iter(rounds).tol(0.0);
        for (x, expected) in [
            (dense(&values, n_cols), double.clone()),
            (sparse(&values, n_cols), double),
            (dense(&narrow, n_cols), single),
        ] {
            let Some((labels, inertia)) = expected else { continue };
            let model = settings.fit(&x).unwrap();
            prop_assert!(model.labels() == labels && model.predict(&x).unwrap() == labels);
            assert_close(model.inertia(), inertia, 1e-7);
        }
    }
}

#[test]
fn a_weight_is_copies_of_its_row() {
    let x = dense(&blobs(300, 3, 4, 3.0, 0), 3);
    let weights: Vec<f64> = (0..300).map(|row| f64::from(row % 4)).collect();
    let copies: Vec<usize> = (0..300).flat_map(|row| vec![row; row % 4]).collect();
    let start = vec![vec![0.0; 3], vec![1.0; 3], vec![2.0; 3]];
    let settings = KMeans::new().init(Init::Centres(start));
    let weighted = settings.fit(x.view().with_weights(&weights)).unwrap();
    let repeated = settings.fit(&x.view().select_rows(&copies)).unwrap();
    assert_close(weighted.inertia(), repeated.inertia(), 1e-12);
    assert_eq!(weighted.labels(), repeated.predict(&x).unwrap());
}
