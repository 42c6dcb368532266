//! The tree against the scan as the columns grow, which is what `Algorithm::Auto` decides.

use criterion::{Criterion, criterion_group, criterion_main};
use ml_core::rand::RngExt;
use ml_core::{Features, seed};
use ml_neighbors::{Algorithm, NeighborSearch};

fn engines(criterion: &mut Criterion) {
    for n_cols in [3, 8, 10, 12] {
        let values: Vec<f64> = seed::stream(0, 0).random_iter().take(34_000 * n_cols).collect();
        let all = Features::row_major(&values, 34_000, n_cols).expect("a whole matrix");
        let (x, queries) = (all.rows(0..33_000), all.rows(33_000..34_000));
        for algorithm in [Algorithm::KdTree, Algorithm::Brute] {
            let index = NeighborSearch::new().algorithm(algorithm).fit(x).expect("an index");
            let name = |step| format!("{step}/{n_cols}/{algorithm:?}");
            criterion.bench_function(&name("batch"), |b| b.iter(|| index.nearest(queries, 5)));
            criterion
                .bench_function(&name("row"), |b| b.iter(|| index.nearest(queries.rows(0..1), 5)));
        }
    }
}

criterion_group!(all, engines);
criterion_main!(all);
