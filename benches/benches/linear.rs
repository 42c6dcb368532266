//! The kernels of the linear models: products, cross products, and the fits that they dominate.
#![allow(missing_docs, reason = "criterion's macros write public items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ml_core::linalg::{Gram, add_product};
use ml_core::rand::RngExt;
use ml_core::{Context, Dense, Features, Real};
use ml_linear::{LogisticClassifier, OlsRegressor};

fn cells<T: Real>(len: usize) -> Vec<T> {
    let mut random = ml_core::seed::stream(0, len as u64);
    (0..len).map(|_| T::from_f64(random.random())).collect()
}

/// An element is a floating-point operation. The product stays in the cache, so its rate is close
/// to the limit of one core.
fn kernels<T: Real>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("{:?}", T::PRECISION));
    let (left, right) = (cells::<T>(64 * 256), cells::<T>(256 * 48));
    let (left, right) = (Dense::from_rows(&left, 64, 256), Dense::from_rows(&right, 256, 48));
    let mut out = vec![T::ZERO; 64 * 48];
    group.throughput(Throughput::Elements(2 * 64 * 256 * 48));
    group.bench_function("product", |b| b.iter(|| add_product(&mut out, left, right)));
    for (n_rows, width) in [(50_000, 100), (10_000, 784)] {
        let values = cells::<T>(n_rows * width);
        let fill = |rows: std::ops::Range<usize>, out: &mut [T], stride: usize| {
            for (row, out) in values[rows.start * width..].chunks(width).zip(out.chunks_mut(stride))
            {
                out[..width].copy_from_slice(row);
            }
        };
        let source = ml_core::bytemuck::cast_slice(&values);
        let gram = Gram { n_rows, width, known: 0, fill: &fill, source };
        group.throughput(Throughput::Elements((n_rows * width * (width + 1)) as u64));
        group.bench_function(format!("gram {width}"), |b| b.iter(|| gram.compute(&Context::new())));
    }
}

fn fits(criterion: &mut Criterion) {
    let (values, y) = (cells::<f64>(20_000 * 50), cells::<f64>(20_000));
    let x = Features::row_major(&values, 20_000, 50).expect("the shape is right");
    let exact: Vec<f64> = values.iter().step_by(50).copied().collect();
    let classes: Vec<bool> = y.iter().zip(&exact).map(|(a, b)| a < b).collect();
    let (ols, mut group) = (OlsRegressor::new(), criterion.benchmark_group("fits"));
    group.bench_function("least squares in one pass", |b| b.iter(|| ols.fit(x, &y)));
    group.bench_function("least squares in 106 bits", |b| b.iter(|| ols.fit(x, &exact)));
    group.bench_function("logistic", |b| b.iter(|| LogisticClassifier::new().fit(x, &classes)));
    let model = ols.fit(x, &y).expect("a fit");
    group.bench_function("predict", |b| b.iter(|| model.predict(x)));
}

criterion_group!(benches, kernels::<f32>, kernels::<f64>, fits);
criterion_main!(benches);
