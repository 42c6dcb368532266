//! Every engine against measuring all the pairs and sorting.

use ml_core::rand::RngExt;
use ml_core::{Context, FeatureMatrix, Features, seed};
use ml_neighbors::{Algorithm, Metric, NeighborSearch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const METRICS: [(Metric, f64); 7] = [
    (Metric::Euclidean, 2.0),
    (Metric::Manhattan, 2.0),
    (Metric::Chebyshev, 2.0),
    (Metric::Cosine, 2.0),
    (Metric::Minkowski, 2.0),
    (Metric::Minkowski, 1.5),
    (Metric::Minkowski, 3.0),
];

fn textbook(search: &NeighborSearch, a: &[f64], b: &[f64]) -> f64 {
    let gaps = || a.iter().zip(b).map(|(a, b)| (a - b).abs());
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    match search.metric {
        Metric::Manhattan => gaps().sum(),
        Metric::Chebyshev => gaps().fold(0.0, f64::max),
        Metric::Cosine => 1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE),
        _ => gaps().map(|gap| gap.powf(search.p)).sum::<f64>().powf(search.p.recip()),
    }
}

fn sparse(values: &[f64], n_cols: usize) -> FeatureMatrix {
    let (mut offsets, mut columns, mut stored) = (vec![0], Vec::new(), Vec::new());
    for row in values.chunks(n_cols) {
        let cells = row.iter().copied().enumerate().filter(|cell| cell.1 != 0.0);
        cells.for_each(|(col, value)| (columns.push(col), stored.push(value)).1);
        offsets.push(stored.len());
    }
    FeatureMatrix::sparse(n_cols, offsets, columns, stored).unwrap()
}

/// `rows` must hold values that survive single precision.
fn check(search: &NeighborSearch, rows: &[f64], queries: &[f64], n_cols: usize, k: usize) {
    let (n_rows, n_queries) = (rows.len() / n_cols, queries.len() / n_cols);
    let x = Features::row_major(rows, n_rows, n_cols).unwrap();
    let distance = search.distance(x).unwrap();
    let ranking = |query: &[f64]| {
        let mut all: Vec<_> =
            rows.chunks(n_cols).map(|row| distance.between(query, row)).zip(0..).collect();
        all.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let (last, row): (f64, usize) = all[k - 1];
        let plain = textbook(search, query, &rows[row * n_cols..][..n_cols]);
        assert!((last - plain).abs() <= 1e-12 * plain.max(1.0), "{last} is not {plain}");
        all
    };
    let expected: Vec<_> = queries.chunks(n_cols).map(ranking).collect();
    let radius = expected[0][k - 1].0;

    let single = FeatureMatrix::row_major(rows.iter().map(|&v| v as f32).collect(), n_rows, n_cols);
    let (single, stored, sparse_queries) =
        (single.unwrap(), sparse(rows, n_cols), sparse(queries, n_cols));
    let queries = Features::row_major(queries, n_queries, n_cols).unwrap();
    let mut runs = vec![
        (Algorithm::Brute, x, queries),
        (Algorithm::Brute, single.view(), sparse_queries.view()),
        (Algorithm::Auto, stored.view(), sparse_queries.view()),
        (Algorithm::Auto, stored.view(), queries),
    ];
    if search.metric != Metric::Cosine {
        runs.extend([(Algorithm::KdTree, x, queries), (Algorithm::KdTree, single.view(), queries)]);
    }
    let mut first = None;
    for (algorithm, x, queries) in runs {
        let index = search.clone().algorithm(algorithm).index(x).unwrap();
        let (nearest, within) =
            (index.nearest(queries, k).unwrap(), index.within(queries, radius).unwrap());
        for (query, all) in expected.iter().enumerate() {
            // Two sums may round to one root, so the order of those rows is left to the next assertion.
            assert!(nearest[query].iter().map(|n| n.distance).eq(all[..k].iter().map(|n| n.0)));
            assert!(nearest[query].iter().all(|n| all.contains(&(n.distance, n.row))));
            let inside = all.iter().copied().take_while(|found| found.0 <= radius);
            assert!(within[query].iter().map(|n| (n.distance, n.row)).eq(inside), "{algorithm:?}");
        }
        assert_eq!(first.get_or_insert(nearest.clone()), &nearest, "{algorithm:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_engine_agrees_with_brute_force(
        (n_rows, n_cols, n_queries, k) in (1..300usize, 1..20usize, 1..80usize, 1..12usize),
        (metric, kind, task) in (0..METRICS.len(), 0..5, any::<u64>()),
    ) {
        let mut random = seed::stream(0, task);
        let mut value = || match kind {
            0 => random.random_range(-1.0..1.0),
            1 => f64::from(random.random_range(0..3)),
            2 => 1e6 + f64::from(random.random_range(0..64)) / 8.0,
            3 => random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-20..20)),
            _ => random.random_range(0.0..1.0) * f64::from(random.random_bool(0.15)),
        };
        let rows: Vec<f64> = (0..n_rows * n_cols).map(|_| f64::from(value() as f32)).collect();
        let queries: Vec<f64> = (0..n_queries * n_cols).map(|_| value()).collect();
        let search = NeighborSearch::new().metric(METRICS[metric].0).p(METRICS[metric].1);
        check(&search, &rows, &queries, n_cols, k.min(n_rows));
    }
}

/// Near a plane the rows are projected; without one, and this many, they are sketched block by block.
#[test]
fn wide_rows_agree_with_brute_force() {
    let (n_rows, n_cols, mut random) = (8_200, 130, seed::stream(0, 0));
    for (noise, metric) in
        [(0.01, Metric::Euclidean), (0.01, Metric::Cosine), (30.0, Metric::Euclidean)]
    {
        let mut values = Vec::new();
        for _ in 0..n_rows + 10 {
            let [a, b]: [f32; 2] = random.random();
            let on_plane = |col: usize| 50.0 + a * (col % 7) as f32 - b * (col % 5) as f32;
            values.extend(
                (0..n_cols).map(|col| f64::from(on_plane(col) + noise * random.random::<f32>())),
            );
        }
        let (rows, queries) = values.split_at(n_rows * n_cols);
        check(&NeighborSearch::new().metric(metric), rows, queries, n_cols, 5);
    }
}

#[test]
fn a_row_is_not_its_own_neighbour_but_its_copy_is() {
    let index = NeighborSearch::new().fit(&[[0.0], [0.0], [0.0], [5.0]]).unwrap();
    let others = index.nearest_others(1, &Context::new()).unwrap();
    assert!(others.iter().map(|nearest| nearest[0].row).eq([1, 0, 0, 0]));
}

/// Enough leaves for a tree to be descended, and counts for one vector, a list of them, and a heap.
#[test]
fn deep_trees_and_long_lists_agree_with_brute_force() {
    let mut random = seed::stream(0, 0);
    for (n_cols, levels) in [(2, 1 << 20), (5, 4), (11, 3)] {
        let values: Vec<f64> =
            (0..2530 * n_cols).map(|_| random.random_range(0..levels).into()).collect();
        let (rows, queries) = values.split_at(2500 * n_cols);
        for k in [1, 8, 21, 64, 65] {
            check(&NeighborSearch::new(), rows, queries, n_cols, k);
        }
    }
}
