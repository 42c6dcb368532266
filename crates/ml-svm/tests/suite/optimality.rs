//! The Karush-Kuhn-Tucker conditions, checked from the fitted models' own predictions.

use ml_core::rand::RngExt;
use ml_core::{Features, Model, file, seed};
use ml_svm::{
    Expansion, HingeLoss, Kernel, LinearSvmClassifier, LinearSvmRegressor, OneClassSvm,
    SvmClassifier, SvmRegressor,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sparse;

struct Data {
    values: Vec<f64>,
    targets: Vec<f64>,
    labels: Vec<bool>,
    weights: Vec<f64>,
}

impl Data {
    /// Coarse values, so that there are copies of rows with different targets.
    fn new(n_rows: usize, n_cols: usize, task: u64) -> Self {
        let mut random = seed::stream(1, task);
        let values: Vec<f64> =
            (0..n_rows * n_cols).map(|_| f64::from(random.random_range(-8..8)) / 4.0).collect();
        let noisy =
            |row: &[f64]| row[0].sin() + row[n_cols - 1] / 2.0 + random.random_range(-0.5..0.5);
        let targets: Vec<f64> = values.chunks(n_cols).map(noisy).collect();
        let labels = targets
            .iter()
            .enumerate()
            .map(|(row, &t)| if row < 2 { row == 0 } else { t > 0.2 })
            .collect();
        let weights = (0..n_rows)
            .map(|row| f64::from(random.random_range(u8::from(row < 2)..4)) / 2.0)
            .collect();
        Self { values, targets, labels, weights }
    }

    fn x(&self) -> Features<'_> {
        let n_rows = self.targets.len();
        Features::row_major(&self.values, n_rows, self.values.len() / n_rows)
            .unwrap()
            .with_weights(&self.weights)
    }

    fn sign(&self, row: usize) -> f64 {
        if self.labels[row] { 1.0 } else { -1.0 }
    }
}

/// `residuals` is each target less its decision value.
fn assert_optimal(
    model: &Expansion,
    residuals: &[f64],
    bounds: impl Fn(usize) -> [f64; 2],
    epsilon: f64,
    sum: f64,
) {
    let (machine, mut betas) = (&model.machines()[0], vec![0.0; residuals.len()]);
    assert!(machine.converged);
    for (&vector, &beta) in machine.support.iter().zip(&machine.dual_coef) {
        betas[model.support_rows()[vector as usize]] = beta;
    }
    assert!((betas.iter().sum::<f64>() - sum).abs() < 1e-8);
    for (row, (&beta, &residual)) in betas.iter().zip(residuals).enumerate() {
        let ([lower, upper], tol) = (bounds(row), 1.001e-3);
        assert!(lower <= beta && beta <= upper);
        assert!(beta == upper || residual <= tol + if beta < 0.0 { -epsilon } else { epsilon });
        assert!(beta == lower || residual >= -tol + if beta > 0.0 { epsilon } else { -epsilon });
    }
}

fn check_kernel_machines(data: &Data, kernel: &Kernel, c: f64, cache_size: f64) {
    let (x, rows) = (data.x(), 0..data.targets.len());
    let svc = SvmClassifier::new().kernel(kernel.clone()).c(c).cache_size(cache_size);
    let svc = svc.fit(x, &data.labels).unwrap();
    let decisions = svc.decision_function(x).unwrap();
    let residuals: Vec<f64> = rows.clone().map(|row| data.sign(row) - decisions[row]).collect();
    let reach = |row: usize| c * data.weights[row];
    let one_side = |row| if data.labels[row] { [0.0, reach(row)] } else { [-reach(row), 0.0] };
    assert_optimal(&svc, &residuals, one_side, 0.0, 0.0);

    let svr = SvmRegressor::new().kernel(kernel.clone()).c(c).cache_size(cache_size);
    let svr = svr.fit(x, &data.targets).unwrap();
    let residuals: Vec<f64> =
        svr.predict(x).unwrap().iter().zip(&data.targets).map(|(p, y)| y - p).collect();
    assert_optimal(&svr, &residuals, |row| [-reach(row), reach(row)], 0.1, 0.0);

    let one =
        OneClassSvm::new().kernel(kernel.clone()).nu(0.2).cache_size(cache_size).fit(x).unwrap();
    let sum = 0.2 * data.weights.iter().sum::<f64>();
    assert_optimal(&one, &one.scores(x).unwrap(), |row| [0.0, data.weights[row]], 0.0, sum);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn kernel_machines_are_optimal(
        (n_rows, n_cols, task) in (2..400usize, 1..100usize, any::<u64>()),
        (kernel, c, cache_size) in (0..4usize, -2.0..1.0f64, prop::sample::select(vec![0.0, 0.1, 200.0])),
    ) {
        let kernel = &[Kernel::Rbf, Kernel::Linear, Kernel::Poly, Kernel::Sigmoid][kernel];
        check_kernel_machines(&Data::new(n_rows, n_cols, task), kernel, 10f64.powf(c), cache_size);
    }

    /// By duality, the least objective of a linear machine is minus that of the kernel machine's dual.
    #[test]
    fn linear_machines_reach_the_kernel_machines_objective(
        (n_rows, n_cols, task, c) in (2..120usize, 1..30usize, any::<u64>(), -5.0..0.5f64),
    ) {
        let (data, c) = (Data::new(n_rows, n_cols, task), 10f64.powf(c));
        let exact = SvmClassifier::new().kernel(Kernel::Linear).c(c).tol(1e-8).fit(data.x(), &data.labels).unwrap();
        let exact_values = SvmRegressor::new().kernel(Kernel::Linear).c(c).tol(1e-8).fit(data.x(), &data.targets).unwrap();
        let assert_least = |weights: &[f64], excess: &dyn Fn(usize) -> f64, dual: &Expansion| {
            let loss: f64 = (0..n_rows).map(|row| c * data.weights[row] * excess(row).max(0.0)).sum();
            let (reached, least) = (weights.iter().map(|w| w * w / 2.0).sum::<f64>() + loss, -dual.machines()[0].objective);
            assert!((reached - least).abs() <= 3e-4 * least + 1e-14, "{reached} is not {least}");
        };
        let stored = sparse(&data.values, n_cols);
        for x in [data.x(), stored.view().with_weights(&data.weights)] {
            let model = LinearSvmClassifier::new().loss(HingeLoss::Hinge).c(c).fit(x, &data.labels).unwrap();
            let margins = model.decision_function(x).unwrap();
            assert_least(model.coefficients().as_slice(), &|row| 1.0 - data.sign(row) * margins[row], &exact);
            let values = LinearSvmRegressor::new().epsilon(0.1).c(c).fit(x, &data.targets).unwrap();
            let predicted = values.predict(x).unwrap();
            assert_least(&values.coefficients(), &|row| (data.targets[row] - predicted[row]).abs() - 0.1, &exact_values);
            assert!(model.converged() && values.converged());
        }
    }
}

#[test]
fn problems_large_enough_to_shrink_are_optimal() {
    check_kernel_machines(&Data::new(4_000, 3, 0), &Kernel::Rbf, 1.0, 200.0);
    check_kernel_machines(&Data::new(3_000, 65, 0), &Kernel::Rbf, 1.0, 2.0);
}

#[test]
fn the_cache_changes_no_bit() {
    let data = Data::new(700, 70, 0);
    let saved = |cache_size: f64| {
        let model = SvmClassifier::new().c(5.0).cache_size(cache_size).fit(data.x(), &data.labels);
        file::to_bytes(&*model.unwrap()).unwrap()
    };
    assert!(saved(0.0) == saved(200.0) && saved(0.3) == saved(200.0));
}

#[test]
fn the_squared_hinge_has_no_slope_left_with_either_solver() {
    let data = Data::new(300, 4, 0);
    let stored = sparse(&data.values, 4);
    for x in [data.x(), stored.view().with_weights(&data.weights)] {
        let model = LinearSvmClassifier::new().tol(1e-12).fit(x, &data.labels).unwrap();
        let margins = model.decision_function(x).unwrap();
        let pull = |row: usize| {
            2.0 * data.weights[row]
                * data.sign(row)
                * (1.0 - data.sign(row) * margins[row]).max(0.0)
        };
        assert!((0..300).map(pull).sum::<f64>().abs() < 1e-3);
        for (col, weight) in model.coefficients().iter().enumerate() {
            assert!(
                ((0..300).map(|row| pull(row) * x.get(row, col)).sum::<f64>() - weight).abs()
                    < 1e-3
            );
        }
    }
}
