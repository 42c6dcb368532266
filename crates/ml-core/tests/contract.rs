//! The contract on toy estimators: it passes a sound one and catches each planted fault.

use std::sync::atomic::{AtomicU32, Ordering};

use ml_core::contract::Contract;
use ml_core::{
    Accepts, ClassModel, Classes, Classifier, Context, ErrorKind, Estimator, Features, Fitted,
    Model, Moments, Predictor, Result, Saved, file, math,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Fault {
    None,
    IgnoresWeights,
    Allocates,
    AbsoluteEpsilon,
    TrustsItsFile,
    CountsThreads,
    ForgetsState,
}

/// Prefers the class whose mean is nearest, in units of each column's spread.
struct NearestMean(Fault);

#[derive(Serialize, Deserialize)]
struct Means {
    fault: Fault,
    means: Vec<f64>,
    #[serde(with = "file::exact")]
    spreads: Vec<f64>,
    #[serde(skip)]
    unsaved: f64,
}

const ACCEPTS: Accepts = Accepts { sparse: true, weights: true, ..Accepts::PLAIN };

impl NearestMean {
    ml_core::fit_methods!(classifier);
}

impl Estimator for NearestMean {
    type Target = Classes;
    type Model = Means;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Means> {
        let fault = self.0;
        let x = if fault == Fault::IgnoresWeights { x.with_optional_weights(None) } else { x };
        let stage = context.stage("classes", y.n_classes());
        let mut means = Vec::new();
        for class in 0..y.n_classes() as u32 {
            let weight = |row| if y.codes()[row] == class { x.weight(row) } else { 0.0 };
            let weights: Vec<f64> = (0..x.n_rows()).map(weight).collect();
            means.extend(Moments::of_columns(x.with_weights(&weights)).iter().map(|m| m.mean));
            stage.advance(1)?;
        }
        let floor = match fault {
            Fault::AbsoluteEpsilon => 1e-9,
            Fault::CountsThreads => rayon::current_num_threads() as f64 * 1e-15,
            _ => 0.0,
        };
        let spreads = Moments::of_columns(x).iter().map(|m| m.variance().sqrt() + floor).collect();
        Ok(Means { fault, means, spreads, unsaved: f64::from(fault == Fault::ForgetsState) })
    }
}

impl Model for Means {
    fn n_features(&self) -> usize {
        self.spreads.len()
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }
}

impl Predictor for Means {
    fn n_outputs(&self) -> usize {
        self.means.len().div_ceil(self.spreads.len())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        if self.fault == Fault::Allocates {
            std::hint::black_box(Box::new(AtomicU32::new(0))).store(1, Ordering::Relaxed);
        }
        for (row, out) in out.chunks_mut(self.n_outputs()).enumerate() {
            for (score, means) in out.iter_mut().zip(self.means.chunks(x.n_cols())) {
                let gap = |col: usize| ((x.get(row, col) - means[col]) / self.spreads[col]).abs();
                *score = -(0..x.n_cols()).map(|col| gap(col).min(9.0)).sum::<f64>();
            }
            out[0] += self.unsaved;
            math::softmax(out);
        }
    }
}

impl ClassModel for Means {}

impl Saved for Means {
    const KIND: &'static str = "nearest-mean";

    fn validate(&self) -> Result<()> {
        let (cells, width) = (self.means.len(), self.spreads.len());
        let whole = cells > 0 && width > 0 && cells % width == 0;
        ml_core::ensure!(whole || self.fault == Fault::TrustsItsFile, ModelFile, "ragged means");
        Ok(())
    }
}

#[test]
fn a_sound_estimator_passes() {
    Contract::classifier(NearestMean(Fault::None)).check();
}

#[test]
fn each_planted_fault_breaks_its_rule() {
    for (fault, rule) in [
        (Fault::IgnoresWeights, "Weights"),
        (Fault::Allocates, "Allocation"),
        (Fault::AbsoluteEpsilon, "Invariance"),
        (Fault::TrustsItsFile, "Damage"),
        (Fault::CountsThreads, "Threads"),
        (Fault::ForgetsState, "Saving"),
    ] {
        let panic = std::panic::catch_unwind(|| Contract::classifier(NearestMean(fault)).check());
        let message = *panic.expect_err(rule).downcast::<String>().unwrap();
        assert!(message.contains(&format!("the rule {rule}")), "{message}");
    }
}

#[test]
fn labels_saved_as_str_load_as_strings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pets.json.gz");
    let model =
        NearestMean(Fault::None).fit(&[[0.0], [9.0], [1.0]], &["dog", "cat", "dog"]).unwrap();
    assert_eq!(model.labels(), ["cat", "dog"]);
    model.save(&path).unwrap();
    assert_eq!(std::fs::read(&path).unwrap()[..2], [0x1f, 0x8b]);
    let loaded = Classifier::<Means>::load(&path).unwrap();
    assert_eq!(loaded.predict(&[[8.0f32], [2.0]]).unwrap(), ["cat", "dog"]);
}

#[test]
fn shape_errors_state_both_sizes() {
    let estimator = NearestMean(Fault::None);
    let message = |error: ml_core::Error| {
        assert_eq!(error.kind(), ErrorKind::Shape);
        error.to_string()
    };
    assert_eq!(
        message(Features::row_major(&[0.0; 5], 3, 2).unwrap_err()),
        "expected 6 values for 3 rows of 2 columns, got 5"
    );
    assert_eq!(
        message(estimator.fit(&[[0.0; 2]; 3], &[0, 1]).err().unwrap()),
        "expected 3 targets, one a row, got 2"
    );
    assert_eq!(
        message(estimator.fit(&[[0.0; 2]; 0], &[0; 0]).err().unwrap()),
        "expected at least 1 row to fit, got 0"
    );
    let model = estimator.fit(&[[0.0; 2]; 2], &[0, 1]).unwrap();
    assert_eq!(
        message(model.predict(&[[0.0; 3]]).unwrap_err()),
        "expected 2 columns, as fitted, got 3"
    );
}

#[test]
fn the_first_bad_value_is_named_however_many_blocks_there_are() {
    let mut rows = vec![[0.0, 1.0]; 200_000];
    let model = NearestMean(Fault::None).fit(&rows[..2], &[0, 1]).unwrap();
    (rows[70_001][1], rows[150_000][0]) = (f64::NAN, f64::INFINITY);
    let fitting = NearestMean(Fault::None).fit(&rows, &vec![0; rows.len()]).err().unwrap();
    for error in [fitting, model.predict(&rows).unwrap_err()] {
        assert!(error.to_string().starts_with("row 70001, column 1 is missing"), "{error}");
    }
}

/// Stands for a clustering such as DBSCAN, which describes its training rows and predicts nothing.
struct Signs;

#[derive(Serialize, Deserialize)]
struct Groups(Vec<bool>);

impl Signs {
    ml_core::fit_methods!(unsupervised);
}

impl Estimator for Signs {
    type Target = ();
    type Model = Groups;

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }

    fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<Groups> {
        Ok(Groups((0..x.n_rows()).map(|row| x.get(row, 0) > 0.0).collect()))
    }
}

impl Model for Groups {
    fn n_features(&self) -> usize {
        1
    }

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }
}

impl Saved for Groups {
    const KIND: &'static str = "groups";

    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_model_without_predict_fits_saves_and_is_told_from_other_kinds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("groups.json");
    Signs.fit(&[[-1.0], [2.0]]).unwrap().save(&path).unwrap();
    assert_eq!(Fitted::<Groups>::load(&path).unwrap().into_inner().0, [false, true]);
    let error = Classifier::<Means>::load(&path).err().unwrap().to_string();
    assert!(error.ends_with("expected a nearest-mean model, got a groups model"), "{error}");
}
