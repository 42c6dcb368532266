use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ml_core::{Context, Fitted, Model, file};
use ml_nn::*;
use rayon::prelude::*;

use crate::feedforward::uniform;

pub(crate) fn on_threads<T: Send>(n_threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(work)
}

/// A line through standardised targets, fitted by a few naive lines of each solver.
#[test]
fn each_solver_and_schedule_takes_its_textbook_steps() {
    let (x, y) = ([[1.0], [4.0]], [-1.0, 1.0]);
    let (rate, alpha, decay, epochs) = (0.05, 0.2, 0.3, 6);
    for solver in [Solver::Sgd, Solver::Adam, Solver::AdamW] {
        for schedule in [Schedule::Constant, Schedule::Invscaling, Schedule::Cosine] {
            let [mut w, mut m, mut v] = [[0.0f64; 2]; 3];
            for t in 1..=epochs {
                let rate = rate
                    * match schedule {
                        Schedule::Invscaling => 1.0 / f64::from(t).sqrt(),
                        Schedule::Cosine => {
                            (std::f64::consts::PI * f64::from(t - 1) / 12.0).cos().powi(2)
                        }
                        _ => 1.0,
                    };
                let errors = [0, 1].map(|row| w[0] * x[row][0] + w[1] - y[row]);
                let mut g = [
                    (errors[0] + 4.0 * errors[1] + alpha * w[0]) / 2.0,
                    (errors[0] + errors[1]) / 2.0,
                ];
                match solver {
                    Solver::AdamW => w[0] *= 1.0 - rate * decay,
                    _ => g[0] += decay * w[0],
                }
                for i in 0..2 {
                    if solver == Solver::Sgd {
                        m[i] = 0.9 * m[i] + g[i];
                        w[i] -= rate * m[i];
                    } else {
                        (m[i], v[i]) =
                            (0.9 * m[i] + 0.1 * g[i], 0.999 * v[i] + 0.001 * g[i] * g[i]);
                        let spread = (v[i] / (1.0 - 0.999f64.powi(t))).sqrt() + 1e-8;
                        w[i] -= rate * m[i] / (1.0 - 0.9f64.powi(t)) / spread;
                    }
                }
            }
            let mlp =
                MlpRegressor::new().hidden_layer_sizes(vec![]).solver(solver).schedule(schedule);
            let mlp =
                mlp.learning_rate(rate).alpha(alpha).weight_decay(decay).epochs(epochs as usize);
            let got = mlp.fit(&x, &y).unwrap().predict(&[[0.0], [1.0]]).unwrap();
            let close = (got[0] - w[1]).abs() < 1e-5 && (got[1] - w[0] - w[1]).abs() < 1e-5;
            assert!(close, "{solver:?} {schedule:?}: {got:?} from {w:?}");
        }
    }
}

fn noisy(n_rows: usize) -> (Vec<[f64; 8]>, Vec<f64>) {
    let x = uniform::<8>(n_rows, 0);
    let y = x.iter().zip(uniform::<1>(n_rows, 1)).map(|(row, [noise])| row[0] + noise).collect();
    (x, y)
}

#[test]
fn a_row_a_batch_or_all_the_rows_can_make_a_step() {
    let x = uniform::<2>(100, 0);
    let y: Vec<f64> = x.iter().map(|row| row[0].abs() - row[1]).collect();
    for (batch_size, rate) in [(1, 0.002), (16, 0.02), (usize::MAX, 0.05)] {
        let mlp = MlpRegressor::new().hidden_layer_sizes(vec![16]).solver(Solver::Sgd).epochs(100);
        let model = mlp.batch_size(batch_size).learning_rate(rate).fit(&x, &y).unwrap();
        assert!(model.score(&x, &y).unwrap().unwrap() > 0.99, "{batch_size}");
    }
}

#[test]
fn early_stopping_restores_the_best_epoch() {
    let (x, y) = noisy(200);
    let mlp = MlpRegressor::new().early_stopping(true).schedule(Schedule::Constant);
    let model = mlp.fit(&x, &y).unwrap();
    let History { training_loss, validation_loss, best_epoch, .. } = model.history();
    let best = best_epoch.unwrap();
    assert!(model.converged() && best < training_loss.len() && training_loss.len() < 200);
    assert!(validation_loss.iter().all(|&loss| loss >= validation_loss[best - 1]));
    let cut_short = mlp.epochs(best).fit(&x, &y).unwrap();
    assert!(!cut_short.converged());
    assert_eq!(cut_short.predict(&x).unwrap(), model.predict(&x).unwrap());
}

#[test]
fn many_rows_stop_early_unless_told_not_to() {
    let (x, y) = noisy(2000);
    let stops_early = |mlp: MlpRegressor, n_rows: usize| {
        mlp.epochs(1).fit(&x[..n_rows], &y[..n_rows]).unwrap().history().best_epoch.is_some()
    };
    assert!(stops_early(MlpRegressor::new(), 2000) && !stops_early(MlpRegressor::new(), 1999));
    assert!(!stops_early(MlpRegressor::new().early_stopping(false), 2000));
}

#[test]
fn a_saved_fit_resumes_to_the_bits_of_a_longer_one() {
    let (x, y) = noisy(100);
    for solver in [Solver::Sgd, Solver::Adam] {
        let mlp = MlpRegressor::new().solver(solver).dropout(0.2).resumable(true).epochs(3);
        let mlp = mlp.schedule(Schedule::Constant).batch_size(16);
        let saved = file::to_bytes(&*mlp.fit(&x, &y).unwrap()).unwrap();
        let resumed =
            mlp.resume(&file::from_bytes(&saved).unwrap(), &x, &y, &Context::new()).unwrap();
        let longer = mlp.epochs(6).fit(&x, &y).unwrap();
        assert!(file::to_bytes(&*resumed).unwrap() == file::to_bytes(&*longer).unwrap());
    }
}

#[test]
fn progress_gives_each_epoch_and_its_loss() {
    let ((x, y), reports) = (noisy(50), Arc::new(Mutex::new(Vec::new())));
    let seen = reports.clone();
    let context = Context::new().on_progress(move |progress| {
        seen.lock().unwrap().push((progress.stage, progress.done, progress.loss.unwrap()));
        ControlFlow::Continue(())
    });
    let model = MlpRegressor::new().epochs(3).fit_with(&x, &y, &context).unwrap();
    let expected: Vec<_> =
        (1..).zip(&model.history().training_loss).map(|(at, &loss)| ("epochs", at, loss)).collect();
    assert_eq!(*reports.lock().unwrap(), expected);
}

#[test]
fn sharded_fits_keep_their_bits_on_any_threads_and_side_by_side() {
    let (x, y) = noisy(400);
    let mlp = MlpRegressor::new()
        .hidden_layer_sizes(vec![450, 450])
        .batch_size(200)
        .dropout(0.1)
        .epochs(2);
    let fit = |_| {
        let model: Fitted<_> = mlp.fit(&x, &y).unwrap();
        (model.predict(&x).unwrap(), model.history().clone())
    };
    let alone = on_threads(1, || fit(0));
    for n_threads in [1, 2, 7] {
        let together: Vec<_> = on_threads(n_threads, || (0..5).into_par_iter().map(fit).collect());
        assert!(together.iter().all(|other| *other == alone));
    }
}
