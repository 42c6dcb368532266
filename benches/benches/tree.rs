//! The kernels of trees, each through the smallest fit or prediction that it dominates.
#![allow(missing_docs, reason = "criterion's macros write public items")]

use criterion::{Criterion, criterion_group, criterion_main};
use ml_core::file;
use ml_core::rand::RngExt;
use ml_tree::*;

fn rows(n_rows: usize) -> (Vec<[f32; 20]>, Vec<bool>) {
    let mut random = ml_core::seed::stream(0, 0);
    let x: Vec<[f32; 20]> = (0..n_rows).map(|_| random.random()).collect();
    let y = x.iter().map(|row| row[0] * row[1] + row[2] > random.random::<f32>() + 0.25).collect();
    (x, y)
}

fn growing(criterion: &mut Criterion) {
    let ((x, y), (few, few_y)) = (rows(50_000), rows(32));
    let mut group = criterion.benchmark_group("growing");
    let stump = TreeClassifier::new().max_depth(1);
    group.bench_function("rank and sorted search", |b| b.iter(|| stump.fit(&x, &y)));
    let shallow = ForestClassifier::new().n_estimators(50).max_depth(5);
    group.bench_function("histogram search", |b| b.iter(|| shallow.fit(&x, &y)));
    group.bench_function("all-pairs search", |b| {
        b.iter(|| ForestClassifier::new().fit(&few, &few_y))
    });
    let random = ExtraTreesClassifier::new().n_estimators(4);
    group.bench_function("random splits", |b| b.iter(|| random.fit(&x, &y)));
    let boosting = BoostingClassifier::new().n_estimators(20);
    group.bench_function("boosting histograms", |b| b.iter(|| boosting.fit(&x, &y)));
}

fn predicting(criterion: &mut Criterion) {
    let (x, y) = rows(20_000);
    let forest = ForestClassifier::new().fit(&x, &y).unwrap();
    let boosted = BoostingClassifier::new().fit(&x, &y).unwrap();
    let mut group = criterion.benchmark_group("predicting");
    group.bench_function("walk", |b| b.iter(|| forest.predict(&x)));
    group.bench_function("sweep", |b| b.iter(|| boosted.predict(&x)));
    let mut each_row = x.iter().cycle();
    group.bench_function("one row", |b| b.iter(|| forest.predict_row(each_row.next().unwrap())));
    group.bench_function("shapley values", |b| b.iter(|| boosted.explain(&x[..100])));
    let saved = file::to_bytes(&*forest).unwrap();
    group.bench_function("save", |b| b.iter(|| file::to_bytes(&*forest)));
    group.bench_function("load", |b| b.iter(|| file::from_bytes::<ForestClassifierModel>(&saved)));
}

criterion_group!(benches, growing, predicting);
criterion_main!(benches);
