//! The rules of the contract, one function each.

use std::borrow::Borrow;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rand::RngExt;

use super::Contract;
use super::data::{Data, N_COLS};
use crate::{Context, ErrorKind, Estimator, Features, Model, Predictor, Result, Saved, file, seed};

const N_ROWS: usize = 60;
/// What single precision leaves of a result after a few hundred operations.
const F32_TOLERANCE: f64 = 1e-4;

impl<E: Estimator<Model: Predictor + Saved>> Contract<E> {
    pub(super) fn layouts_agree(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let model = self.fit(&train);
        let expected = self.outputs(&model, test.x());
        let mut layouts = vec![
            ("column-major", train.column_major(), test.column_major(), 0.0),
            ("f32", train.single_precision(), test.single_precision(), F32_TOLERANCE),
        ];
        if self.estimator.accepts().sparse {
            layouts.push(("sparse", train.sparse(), test.sparse(), 0.0));
        } else {
            assert_refused(self.try_fit(train.sparse().view(), &train), "sparse input");
        }
        for (name, x, x_test, floor) in layouts {
            let refitted = self.try_fit(x.view(), &train).expect(name);
            self.assert_close(name, &self.outputs(&refitted, x_test.view()), &expected, floor);
            if !x_test.view().is_sparse() || model.accepts().sparse {
                self.assert_close(name, &self.outputs(&model, x_test.view()), &expected, floor);
            }
        }
    }

    pub(super) fn rows_and_batches_agree(&self, seed: u64) {
        let model = self.fit(&self.data(seed).0);
        let test = self.generate(seed, 2_500);
        let (batch, width) = (self.outputs(&model, test.x()), model.n_outputs());
        let mut classes = vec![0; test.rows.len()];
        if let Some(write_classes) = self.kind.classes {
            write_classes(&model, test.x(), &mut classes).expect("classes");
        }
        let (mut singly, mut together) = (Vec::new(), Vec::new());
        for (row, outputs) in batch.chunks(width.max(1)).enumerate().step_by(23) {
            singly.extend(model.outputs(test.x().rows(row..row + 1)).expect("one row"));
            together.extend(outputs);
            if self.kind.classes.is_some() {
                let chosen = outputs[classes[row] as usize];
                assert!(outputs.iter().all(|&other| other <= chosen), "class of {outputs:?}");
            }
            if (self.kind.has_probabilities)(&model) {
                assert!(outputs.iter().all(|p| (0.0..=1.0).contains(p)), "{outputs:?}");
                assert!((outputs.iter().sum::<f64>() - 1.0).abs() < 1e-9, "sum of {outputs:?}");
            }
        }
        self.assert_close("one row", &singly, &together, 0.0);
    }

    pub(super) fn saving_keeps_the_bits(&self, seed: u64) {
        let (train, test) = self.data(seed);
        self.assert_reloads(&self.fit(&train), test.x());
    }

    pub(super) fn threads_keep_the_bits(&self, seed: u64) {
        let data = self.generate(seed, 3_000);
        let run = |n_threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build();
            pool.expect("a thread pool").install(|| {
                let model = self.fit(&data);
                (file::to_bytes(&model).expect("saving"), bits(&self.outputs(&model, data.x())))
            })
        };
        let alone = run(1);
        assert!(run(2) == alone && run(7) == alone, "the result depends on the thread count");
    }

    pub(super) fn weights_are_copies(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let mut random = seed::stream(seed, 0);
        let copies: Vec<usize> = (0..N_ROWS).map(|_| random.random_range(0..4)).collect();
        let weighted = train.changed(|data| {
            data.weights = Some(copies.iter().map(|&count| count as f64).collect());
        });
        if !self.estimator.accepts().weights {
            return assert_refused(self.try_fit(weighted.x(), &weighted), "weights");
        }
        let predict = |data: &Data| self.outputs(&self.fit(data), test.x());
        let expected = predict(&weighted);
        let present = weighted.select(&weighted.x().counted_rows());
        self.assert_close("weight 0", &predict(&present), &expected, 0.0);
        if !self.samples {
            let rows: Vec<usize> = (0..N_ROWS).flat_map(|row| vec![row; copies[row]]).collect();
            self.assert_close("weight k", &predict(&train.select(&rows)), &expected, 0.0);
        }
    }

    pub(super) fn units_do_not_matter(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let expected = self.outputs(&self.fit(&train), test.x());
        // Powers of two near 1e-12 and 1e12, so that the data itself changes without rounding.
        // A double holds 1e9 to within 1e-7, which bounds what survives that offset.
        for (scale, offset, floor) in
            [(0.5f64.powi(40), 0.0, 0.0), (2f64.powi(40), 0.0, 0.0), (1.0, 1e9, 1e-5)]
        {
            let map = |value: f64| value * scale + offset;
            if if offset == 0.0 { self.column_scales } else { self.column_offsets } {
                let model = self.fit(&train.map_column(0, map));
                let outputs = self.outputs(&model, test.map_column(0, map).x());
                let name = format!("a column times {scale:e} plus {offset:e}");
                self.assert_close(&name, &outputs, &expected, floor);
            }
            if self.kind.follows_target {
                let moved = train.changed(|data| data.values.iter_mut().for_each(|y| *y = map(*y)));
                let outputs = self.outputs(&self.fit(&moved), test.x());
                let back: Vec<f64> = outputs.iter().map(|y| (y - offset) / scale).collect();
                let name = format!("the target times {scale:e} plus {offset:e}");
                self.assert_close(&name, &back, &expected, floor);
            }
        }
    }

    pub(super) fn edges_are_handled(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let degenerate = [
            train.select(&[0]),
            train.select(&[0, 1]),
            train.select(&[0; 20]),
            train.select(&[0, 1, 2].repeat(10)),
            train.map_column(0, |_| 0.1),
            train.map_column(0, |_| f64::NAN),
            train.map_column(0, |value| value * 1e300),
            train.map_column(0, |value| value * 1e-300),
            train.changed(|data| data.rows.fill([0.0; N_COLS])),
            train.changed(|data| (data.codes.fill(0), data.values.fill(0.1), data.n_classes = 1).2),
            train.changed(|data| data.n_classes += 1),
            train.changed(|data| data.values.iter_mut().for_each(|y| *y *= 1e300)),
        ];
        for (case, data) in degenerate.iter().enumerate() {
            let Ok(model) = self.try_fit(data.x(), data) else { continue };
            let outputs = self.outputs(&model, data.x());
            let may_be_missing = data.rows.as_flattened().iter().any(|value| value.is_nan())
                && self.kind.classes.is_none()
                && !self.kind.follows_target;
            assert!(may_be_missing || !outputs.iter().any(|v| v.is_nan()), "NaN in case {case}");
            if self.kind.classes.is_some() {
                assert_eq!(model.n_outputs(), data.n_classes, "a class lost its column");
            }
            self.assert_reloads(&model, test.x());
        }

        let infinite = train.changed(|data| data.rows[5][1] = f64::INFINITY);
        assert_refused(self.try_fit(infinite.x(), &infinite), "an infinite value");
        assert_refused(self.try_fit(train.select(&[]).x(), &train.select(&[])), "no rows");
        let model = self.fit(&train);
        assert_refused(model.outputs(infinite.x()), "an infinite value");
        assert_refused(model.outputs(Features::one_row(&[1.0; N_COLS + 1])), "a wider row");
        assert!(self.outputs(&model, test.x().rows(0..0)).is_empty());
    }

    pub(super) fn one_row_allocates_nothing(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let model = self.fit(&train);
        let mut out = vec![0.0; model.n_outputs()];
        // Enough calls that rayon's queue would have to grow.
        let mut predict = || {
            for row in (0..test.rows.len()).cycle().take(200) {
                let row = test.x().rows(row..row + 1);
                model.outputs_into(row, &mut out).expect("one row");
                if let Some(write_classes) = self.kind.classes {
                    write_classes(&model, row, &mut [0]).expect("one row");
                }
            }
        };
        predict();
        assert_eq!(allocation_counter::measure(predict).count_total, 0, "allocations");
    }

    pub(super) fn cancelling_stops_the_fit(&self, seed: u64) {
        let data = self.data(seed).0;
        let y = (self.kind.target)(&data);
        let fit = |context: &Context| self.estimator.train(data.x(), y.borrow(), context);
        let reported = Arc::new(AtomicBool::new(false));
        let seen = reported.clone();
        let context = Context::new().on_progress(move |_| {
            seen.store(true, Relaxed);
            ControlFlow::Break(())
        });
        let cancelled = |fit: Result<_>| fit.is_err_and(|e| e.kind() == ErrorKind::Cancelled);
        assert_eq!(cancelled(fit(&context)), reported.load(Relaxed), "cancelling on the way");
        context.cancel();
        assert!(cancelled(fit(&context)), "cancelling beforehand");
    }

    pub(super) fn data(&self, seed: u64) -> (Data, Data) {
        (self.generate(seed, N_ROWS), self.generate(seed, N_ROWS / 2))
    }

    fn generate(&self, seed: u64, n_rows: usize) -> Data {
        Data::generate(seed, n_rows, self.estimator.accepts(), self.counts)
    }

    fn try_fit(&self, x: Features<'_>, data: &Data) -> Result<E::Model> {
        self.estimator.train(x, (self.kind.target)(data).borrow(), &Context::new())
    }

    pub(super) fn fit(&self, data: &Data) -> E::Model {
        self.try_fit(data.x(), data).expect("fitting")
    }

    fn outputs(&self, model: &E::Model, x: Features<'_>) -> Vec<f64> {
        (self.kind.outputs)(model, x).expect("predicting")
    }

    fn assert_reloads(&self, model: &E::Model, x: Features<'_>) {
        let saved = file::to_bytes(model).expect("saving");
        let loaded: E::Model = file::from_bytes(&saved).expect("loading");
        assert!(file::to_bytes(&loaded).expect("saving") == saved, "the file changed");
        assert_eq!(bits(&self.outputs(&loaded, x)), bits(&self.outputs(model, x)));
    }

    /// `floor` raises the tolerance where the input itself has lost digits.
    fn assert_close(&self, name: &str, actual: &[f64], expected: &[f64], floor: f64) {
        assert_eq!(actual.len(), expected.len(), "{name}: the number of outputs");
        let finite = expected.iter().filter(|value| value.is_finite());
        let allowed = self.tolerance.max(floor) * finite.fold(0.0, |top, v| v.abs().max(top));
        for (at, (a, e)) in actual.iter().zip(expected).enumerate() {
            let close = a == e || (a - e).abs() <= allowed || (a.is_nan() && e.is_nan());
            assert!(close, "{name}: output {at} is {a}, not {e}");
        }
    }
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn assert_refused<T>(result: Result<T>, input: &str) {
    assert!(result.is_err(), "{input} must be refused");
}
