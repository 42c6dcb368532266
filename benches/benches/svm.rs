//! The tile, and the kernel sums and solver built on it.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ml_core::rand::RngExt;
use ml_core::tile::{self, Pairing, Panels};
use ml_core::{Features, seed};
use ml_svm::SvmRegressor;

fn uniform(len: usize) -> Vec<f32> {
    seed::stream(0, 0).random_iter().take(len).collect()
}

/// An element is one column of one pair: two operations in a product, three in a squared gap.
fn tiles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile");
    for n_cols in [8, 784] {
        let (left, right) = (uniform(480 * n_cols), Panels::pack(&uniform(128 * n_cols), n_cols));
        group.throughput(Throughput::Elements(480 * 128 * n_cols as u64));
        for pairing in [Pairing::Product, Pairing::SquaredGap] {
            group.bench_function(format!("{pairing:?}/{n_cols}"), |bencher| {
                bencher.iter(|| {
                    tile::sweep(pairing, &left, &right, |_, tile| _ = std::hint::black_box(tile))
                });
            });
        }
    }
}

fn machines(criterion: &mut Criterion) {
    let values = uniform(4000 * 8);
    let x = Features::row_major(&values, 4000, 8).expect("a whole matrix");
    let y: Vec<f64> = values.chunks(8).map(|row| f64::from(9.0 * row[0] * row[1]).sin()).collect();
    let fit = || SvmRegressor::new().fit(x, &y).expect("a fit");
    criterion.bench_function("svr/fit", |bencher| bencher.iter(fit));
    let model = fit();
    criterion.bench_function("svr/batch", |bencher| bencher.iter(|| model.predict(x)));
    criterion.bench_function("svr/row", |bencher| bencher.iter(|| model.predict_row(&values[..8])));
}

criterion_group!(all, tiles, machines);
criterion_main!(all);
