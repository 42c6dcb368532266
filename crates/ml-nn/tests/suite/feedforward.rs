use ml_core::rand::RngExt;
use ml_core::{ClassWeight, Context, ErrorKind, Features, OutlierModel, seed};
use ml_nn::*;

const CORNERS: [[f64; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];

pub(crate) fn uniform<const COLS: usize>(n_rows: usize, seed: u64) -> Vec<[f64; COLS]> {
    let mut random = seed::stream(seed, 9);
    (0..n_rows).map(|_| [0; COLS].map(|_| random.random_range(-1.5..1.5))).collect()
}

#[test]
fn a_perceptron_learns_and_but_not_xor_which_one_hidden_layer_can() {
    let (and, xor) = ([0, 0, 0, 1], [0, 1, 1, 0]);
    for seed in 0..20 {
        let perceptron = PerceptronClassifier::new().seed(seed);
        let model = perceptron.fit(&CORNERS, &and).unwrap();
        assert_eq!(model.predict(&CORNERS).unwrap(), and);
        assert_eq!(model.history().training_loss.last(), Some(&0.0));
        assert!(perceptron.fit(&CORNERS, &xor).unwrap().score(&CORNERS, &xor).unwrap() <= 0.75);
    }
    for activation in [Activation::Relu, Activation::Tanh, Activation::Sigmoid] {
        let mlp = MlpClassifier::new().hidden_layer_sizes(vec![16]).activation(activation);
        let model = mlp.learning_rate(0.05).fit(&CORNERS, &xor).unwrap();
        assert_eq!(model.predict(&CORNERS).unwrap(), xor, "{activation:?}");
    }
}

#[test]
fn a_mistake_adds_the_row_to_the_perceptron() {
    // The first row ties at 0 and is added; whichever it was, the second then ties too.
    let (x, y) = ([[1.0], [-1.0]], ["yes", "no"]);
    let model = PerceptronClassifier::new().learning_rate(0.5).fit(&x, &y).unwrap();
    assert_eq!((model.coefficients()[(1, 0)], model.intercepts()[1]), (1.0, 0.0));
    assert_eq!(model.history().training_loss, [1.0, 0.0]);
}

#[test]
fn averaging_steadies_a_perceptron_on_noisy_classes() {
    let x = uniform::<5>(2000, 0);
    let clean: Vec<u8> = x.iter().map(|row| ml_core::math::argmax(&row[..3]) as u8).collect();
    let noisy: Vec<u8> =
        (0..).zip(&clean).map(|(at, &y)| if at % 10 == 0 { (y + 1) % 3 } else { y }).collect();
    let score = |settings: PerceptronClassifier| {
        settings.fit(&x, &noisy).unwrap().score(&x, &clean).unwrap()
    };
    assert!(score(PerceptronClassifier::new()) > 0.93);
    assert!(score(PerceptronClassifier::new().early_stopping(true)) > 0.9);
    assert!(score(PerceptronClassifier::new().average(false)) < score(PerceptronClassifier::new()));
}

#[test]
fn the_regressor_learns_a_curve_in_any_units() {
    let (x, x_test) = (uniform::<2>(400, 0), uniform::<2>(200, 1));
    let curve =
        |x: &[[f64; 2]]| -> Vec<f64> { x.iter().map(|r| 3e7 + 1e5 * r[0] * r[1]).collect() };
    let model = MlpRegressor::new().batch_size(20).fit(&x, &curve(&x)).unwrap();
    assert!(model.score(&x_test, &curve(&x_test)).unwrap().unwrap() > 0.99);
    let tiny = MlpRegressor::new().fit(&CORNERS, &[1e-200, 2e-200, 3e-200, 4e-200]);
    assert_eq!(tiny.unwrap_err().kind(), ErrorKind::Numerical);
    let constant = MlpRegressor::new().fit(&CORNERS, &[0.1; 4]).unwrap();
    assert_eq!(constant.predict_row(&[7.0, -3.0]).unwrap(), 0.1);
}

#[test]
fn weights_shift_the_probabilities_even_row_by_row() {
    let (x, y) = ([[0.0]; 2], ["a", "b"]);
    let mlp = MlpClassifier::new().hidden_layer_sizes(vec![]).solver(Solver::Sgd).momentum(0.0);
    let mlp =
        mlp.learning_rate(0.1).batch_size(1).schedule(Schedule::Cosine).n_iter_no_change(None);
    let by_row = mlp.fit(Features::from(&x).with_weights(&[300.0, 100.0]), &y).unwrap();
    let by_class = mlp.class_weight(ClassWeight::by_label([("a", 3.0)])).fit(&x, &y).unwrap();
    for model in [by_row, by_class] {
        assert!((model.predict_proba(&x).unwrap()[(0, 0)] - 0.75).abs() < 0.01);
    }
}

#[test]
fn divergence_is_an_error_and_never_a_model() {
    let y = [1.0, 2.0, 3.0, 4.0];
    for size in [1.0, 1e30, 1e150] {
        for (early_stopping, epochs) in [(false, 200), (true, 200), (false, 3)] {
            let mlp = MlpRegressor::new().solver(Solver::Sgd).learning_rate(10.0).epochs(epochs);
            let error =
                mlp.early_stopping(early_stopping).fit(&y.map(|y| [y * size]), &y).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Numerical, "{size}");
            assert!(error.to_string().contains("diverged"), "{error}");
        }
    }
    // Adam's steps stay small, but the squares of its gradients overflow.
    let huge = MlpClassifier::new().fit(&y.map(|y| [y * 1e25]), &[0, 1, 0, 1]);
    assert_eq!(huge.unwrap_err().kind(), ErrorKind::Numerical);
}

#[test]
fn batches_that_lack_classes_keep_every_column() {
    let (mlp, context) =
        (MlpClassifier::new().epochs(1).learning_rate(0.01).resumable(true), Context::new());
    let (first, second) = ([[1.0, 0.0], [0.0, 1.0]], [[-1.0, -1.0]]);
    let mut model = mlp.fit_among(&["r", "q", "p"], &first, &["p", "q"], &context).unwrap();
    assert_eq!(model.predict_proba(&second).unwrap()[(0, 2)], 0.0);
    for _ in 0..20 {
        assert_eq!(model.predict_proba(&first).unwrap().ncols(), 3);
        model = mlp.resume(&model, &second, &["r"], &context).unwrap();
        assert_eq!(model.predict_proba(&first).unwrap().ncols(), 3);
        model = mlp.resume(&model, &first, &["p", "q"], &context).unwrap();
    }
    assert_eq!(model.predict(&[first[0], first[1], second[0]]).unwrap(), ["p", "q", "r"]);
    let error = mlp.resume(&model, &second, &["s"], &context).unwrap_err();
    assert_eq!(error.to_string(), "row 0 has the label s, which the model lacks");
    assert_eq!(
        mlp.resume(&model, &[[1.0]], &["r"], &context).unwrap_err().kind(),
        ErrorKind::Shape
    );
}

#[test]
fn of_many_classes_the_likeliest_is_predicted() {
    let (x, y) = (uniform::<4>(400, 0), Vec::from_iter((0..400).map(|row| row % 37)));
    let model = MlpClassifier::new().epochs(1).fit(&x, &y).unwrap();
    let likeliest = model.predict_proba(&x).unwrap().transpose();
    let likeliest = Vec::from_iter(likeliest.as_slice().chunks(37).map(ml_core::math::argmax));
    assert!(model.predict(&x).unwrap() == likeliest && likeliest.iter().any(|&class| class > 16));
}

#[test]
fn values_past_single_precision_still_give_probabilities() {
    let model = MlpClassifier::new().fit(&CORNERS, &[0, 0, 0, 1]).unwrap();
    let probabilities = model.predict_proba(&[[1e300, -1e300], [1e39, 1e39]]).unwrap();
    assert!(probabilities.row_iter().all(|row| row.sum() == 1.0));
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let fit = |sizes| MlpClassifier::new().hidden_layer_sizes(sizes).fit(&CORNERS, &[0, 0, 0, 1]);
    assert_eq!(fit(vec![0]).unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(fit(vec![usize::MAX]).unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(fit(vec![100_000, 100_000]).unwrap_err().kind(), ErrorKind::Limit);
}

/// Points along a curve in three dimensions, far from the origin.
fn curve(n_rows: usize) -> Vec<[f64; 3]> {
    uniform::<1>(n_rows, 2).into_iter().map(|[t]| [1e4 + t, t * t, (2.0 * t).sin()]).collect()
}

#[test]
fn an_autoencoder_unrolls_a_curve_into_one_column() {
    let x = curve(400);
    let model = Autoencoder::new().n_components(1).fit(&x).unwrap();
    assert_eq!(model.transform(&x).unwrap().n_cols(), 1);
    let rebuilt = model.reconstruct(&x).unwrap().to_vec();
    let squares: f64 = rebuilt.iter().zip(x.as_flattened()).map(|(a, b)| (a - b).powi(2)).sum();
    let total: f64 =
        ml_core::Moments::of_columns((&x).into()).iter().map(|column| column.squares).sum();
    assert!((model.variance_explained().unwrap() - 1.0 + squares / total).abs() < 1e-5);
    let mean_error = model.errors(&x).unwrap().iter().sum::<f64>() / 400.0;
    assert!(
        mean_error < 0.01 && (mean_error / (squares / total) - 1.0).abs() < 1e-3,
        "{mean_error}"
    );
}

#[test]
fn the_detector_marks_rows_off_the_curve() {
    let noisy = curve(1000).into_iter().zip(uniform::<3>(1000, 3));
    let mut x: Vec<_> =
        noisy.map(|(row, noise)| [0, 1, 2].map(|col| row[col] + 0.1 * noise[col])).collect();
    x.extend([[1e4 + 1.0, 0.0, -2.0], [1e4 + 9.0, 1.0, 0.0]]);
    let model = AutoencoderDetector::new().fit(&x).unwrap();
    let marked = model.outliers(&x).unwrap();
    let n_marked = marked.iter().filter(|&&is| is).count();
    assert!(marked[1000] && marked[1001] && n_marked < 30, "{n_marked}");
    let model = AutoencoderDetector::new().contamination(0.1).fit(&x).unwrap();
    assert_eq!(
        model.scores(&x).unwrap().iter().filter(|&&score| score > model.threshold()).count(),
        101
    );
}
