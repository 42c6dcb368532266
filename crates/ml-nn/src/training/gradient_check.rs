//! Holds a network's backward pass to central differences of its loss, on every instruction set.

use ml_core::rand::RngExt;
use ml_core::{seed, simd};

use super::descent::prepare_backward;
use super::{Forward, Network};
use crate::layers::Noise;
use crate::vectors::TESTED_LEVEL;

/// Moves each parameter in turn along a few random directions, with the same dropout each time.
pub(crate) fn check<N: Network>(mut network: N, forward: &Forward<'_, N>, n_rows: usize) {
    let rows: Vec<usize> = (0..n_rows).collect();
    let loss = |network: &N, trace: &mut N::Trace| {
        let mut noise = Noise { random: seed::stream(1, 1), dropout: 0.25 };
        forward(network, &rows, Some(&mut noise), trace).sum
    };
    let mut random = seed::stream(0, 0);
    // Zero biases would hide their own faults, and put units on the kink of the ReLU.
    for (parameter, _) in network.parameters() {
        let n_cols = parameter.n_cols();
        for row in 0..parameter.n_rows() {
            for value in &mut parameter.values.row_mut(row)[..n_cols] {
                *value += random.random_range(-0.3..0.3);
            }
        }
    }
    network.parameters().iter_mut().for_each(prepare_backward);
    for level in simd::levels() {
        TESTED_LEVEL.set(level);
        let (mut trace, mut spare) = (N::Trace::default(), N::Trace::default());
        loss(&network, &mut trace);
        network.backward(&mut trace);
        let gradients = N::gradients(&trace);
        assert_eq!(gradients.len(), network.parameters().len());
        for (at, gradient) in gradients.iter().enumerate() {
            let values = network.parameters()[at].0.values.clone();
            let mut slopes = vec![0.0; values.values().len()];
            gradient.add_to(0..values.n_rows(), &mut slopes);
            let length = slopes.iter().map(|&slope| f64::from(slope).powi(2)).sum::<f64>().sqrt();
            assert!(length > 1e-2, "parameter {at} has no gradient to check");
            let is_real = |place: usize| place % values.width() < values.n_cols();
            assert!(
                slopes.iter().enumerate().all(|(place, &slope)| is_real(place) || slope == 0.0)
            );

            let reach = 0.005 / (slopes.len() as f32).sqrt();
            let mut errors = [0.0; 15].map(|_| {
                let mut draw =
                    |place| f32::from(is_real(place)) * random.random_range(-reach..reach);
                let step: Vec<f32> = (0..slopes.len()).map(&mut draw).collect();
                let [up, down] = [1.0, -1.0].map(|sign| {
                    let mut moved = network.clone();
                    let mut parameters = moved.parameters();
                    let values = parameters[at].0.values.values_mut();
                    values.iter_mut().zip(&step).for_each(|(value, step)| *value += sign * step);
                    loss(&moved, &mut spare)
                });
                let expected: f64 = slopes.iter().zip(&step).map(|(a, b)| f64::from(a * b)).sum();
                ((up - down) / 2.0 - expected).abs() / (length * f64::from(reach))
            });
            // Some directions cross a kink. A wrong gradient is wrong in all of them.
            errors.sort_by(f64::total_cmp);
            assert!(errors[5] < 0.005, "parameter {at} at {level:?} is off by {errors:?}");
        }
    }
}
