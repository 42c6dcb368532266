//! A stump must reach the lowest impurity of all possible splits.

use ml_core::Features;
use ml_core::rand::RngExt;
use ml_tree::{Criterion, ForestRegressor, TreeClassifier, TreeRegressor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Debug)]
struct Case {
    x: Vec<[f64; 1]>,
    y: Vec<u8>,
    weights: Vec<f64>,
    min_leaf: usize,
    categorical: bool,
}

impl Case {
    fn new(seed: u64, n_rows: usize, n_values: u32, n_classes: u8, categorical: bool) -> Self {
        let mut random = ml_core::seed::stream(seed, 0);
        let missing = if seed.is_multiple_of(2) { 0.2 } else { 0.0 };
        let cell = |_| {
            [if random.random_bool(missing) {
                f64::NAN
            } else {
                random.random_range(0..n_values).into()
            }]
        };
        let x = (0..n_rows).map(cell).collect();
        let y = (0..n_rows).map(|_| random.random_range(0..n_classes)).collect();
        let weights = (0..n_rows).map(|_| random.random_range(0.1..3.0)).collect();
        let min_leaf = if categorical { 1 } else { 1 + (seed % 3) as usize * n_rows / 9 };
        Self { x, y, weights, min_leaf, categorical }
    }

    fn features(&self) -> Features<'_> {
        let marks: &[usize] = if self.categorical { &[0] } else { &[] };
        Features::from(&self.x).with_weights(&self.weights).with_categorical(marks)
    }

    /// The weighted impurity of the rows that `side` admits; variance without a criterion.
    fn impurity(&self, criterion: Option<Criterion>, side: impl Fn(usize) -> bool) -> f64 {
        let mut totals = [0.0; 5];
        (0..self.y.len())
            .filter(|&row| side(row))
            .for_each(|row| totals[self.y[row] as usize] += self.weights[row]);
        let total: f64 = totals.iter().sum();
        let mean: f64 = (0..5).map(|class| class as f64 * totals[class] / total).sum();
        let term = |class: usize| match criterion {
            Some(Criterion::Gini) => 1.0 - totals[class] / total,
            Some(Criterion::Entropy) => -(totals[class] / total).log2(),
            None => (class as f64 - mean).powi(2),
        };
        (0..5).filter(|&class| totals[class] > 0.0).map(|class| totals[class] * term(class)).sum()
    }

    fn after(&self, criterion: Option<Criterion>, is_left: impl Fn(usize) -> bool) -> f64 {
        self.impurity(criterion, &is_left) + self.impurity(criterion, |row| !is_left(row))
    }

    fn lowest(&self, criterion: Option<Criterion>) -> f64 {
        let mut lowest = self.impurity(criterion, |_| true);
        let cuts: Vec<f64> = match self.categorical {
            true => (0..128).map(f64::from).collect(),
            false => self.x.iter().map(|row| row[0]).collect(),
        };
        for (cut, missing_left) in cuts.into_iter().flat_map(|cut| [(cut, false), (cut, true)]) {
            let is_left = |row: usize| match self.x[row][0] {
                value if value.is_nan() => missing_left,
                value if self.categorical => cut as u32 >> value as u32 & 1 == 1,
                value => value <= cut,
            };
            let n_left = (0..self.y.len()).filter(|&row| is_left(row)).count();
            if n_left.min(self.y.len() - n_left) >= self.min_leaf {
                lowest = lowest.min(self.after(criterion, is_left));
            }
        }
        lowest
    }

    fn reached(&self, criterion: Option<Criterion>) -> f64 {
        if let Some(criterion) = criterion {
            let stump = TreeClassifier::new()
                .max_depth(1)
                .min_samples_leaf(self.min_leaf)
                .criterion(criterion);
            let outputs =
                stump.fit(self.features(), &self.y).unwrap().predict_proba(&self.x).unwrap();
            return self.after(Some(criterion), |row| outputs.row(row) == outputs.row(0));
        }
        let y: Vec<f64> = self.y.iter().map(|&class| class.into()).collect();
        let stump = TreeRegressor::new().max_depth(1).min_samples_leaf(self.min_leaf);
        let outputs = stump.fit(self.features(), &y).unwrap().predict(&self.x).unwrap();
        self.after(None, |row| outputs[row] == outputs[0])
    }

    fn check(&self) {
        for criterion in [Some(Criterion::Gini), Some(Criterion::Entropy), None] {
            let (reached, lowest) = (self.reached(criterion), self.lowest(criterion));
            assert!((reached - lowest).abs() < 1e-9, "{criterion:?}: {reached}, not {lowest}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn numeric_stumps_are_optimal(
        seed: u64,
        n_rows in prop_oneof![2..40usize, 40..130usize, 300..700usize],
        n_values in prop_oneof![Just(2), 2..12u32, 12..300u32, Just(100_000)],
        n_classes in 2..6u8,
    ) {
        Case::new(seed, n_rows, n_values, n_classes, false).check();
    }

    #[test]
    fn categorical_stumps_are_optimal_for_two_classes(seed: u64, n_rows in 2..90usize, n_values in 2..8u32) {
        Case::new(seed, n_rows, n_values, 2, true).check();
    }
}

#[test]
fn a_stump_on_many_categories_is_the_best_cut_of_their_means() {
    for (n_values, min_leaf) in [(7, 900), (20, 1), (50, 1400), (700, 1), (700, 1450)] {
        let case = Case { min_leaf, ..Case::new(1, 3000, n_values, 4, true) };
        let mut sums = vec![[0.0; 2]; n_values as usize];
        for ((row, &y), weight) in case.x.iter().zip(&case.y).zip(&case.weights) {
            sums[row[0] as usize][0] += weight;
            sums[row[0] as usize][1] += weight * f64::from(y);
        }
        let mean = |row: &[f64; 1]| [sums[row[0] as usize][1] / sums[row[0] as usize][0]];
        let x = case.x.iter().map(mean).collect();
        let reached = case.reached(None);
        let lowest = Case { x, categorical: false, ..case }.lowest(None);
        assert!((reached - lowest).abs() < 1e-8, "{n_values}: {reached}, not {lowest}");
    }
}

#[test]
fn a_forest_s_grid_lands_exactly_on_a_step() {
    let x: Vec<[f64; 1]> = (0..100_000).map(|row| [f64::from(row)]).collect();
    let y: Vec<f64> = x.iter().map(|row| f64::from(row[0] > 61_803.0)).collect();
    let stump = ForestRegressor::new().n_estimators(1).bootstrap(false).max_depth(1);
    assert_eq!(stump.fit(&x, &y).unwrap().predict(&[[61_803.5], [61_803.51]]).unwrap(), [0.0, 1.0]);
}
