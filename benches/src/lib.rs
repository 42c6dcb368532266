//! Our side of `cargo xtask bench`; `benches/README.md` shows how to add a row.
//!
//! A family's binary serves one row. It reads `fit` or `predict` from standard input, does it, and
//! answers with the seconds taken; at the end of the input it writes the output whose quality is
//! judged. The peers are served the same way, so repeats, memory and quality are measured once.

mod data;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

pub use anyhow::Result;
use anyhow::{Context as _, anyhow};
pub use data::Data;
use ml_core::{
    ClassModel, Classes, Classifier, Context, Estimator, OutlierModel, Predictor, ValueModel,
    bytemuck,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// What the harness asks of a contender.
#[derive(Deserialize)]
struct Request {
    contender: String,
    job: String,
    settings: serde_json::Value,
    input: PathBuf,
    warm_up: Option<PathBuf>,
    output: PathBuf,
}

/// One row of the benchmark. It dereferences to its [`Data`].
pub struct Race<'a> {
    request: &'a Request,
    data: Data,
    warming_up: bool,
}

/// The `main` of a family. `serve` is called on a few rows, to warm up, and then on the input.
pub fn run(serve: impl Fn(&Race) -> Result<()>) -> Result<()> {
    let request = std::env::args().nth(1).context("run this through `cargo xtask bench`")?;
    let request: &Request = &serde_json::from_str(&request)?;
    if let Some(folder) = &request.warm_up {
        // The settings may not suit so few rows, which does no harm.
        let _ = serve(&Race { request, data: Data::read(folder)?, warming_up: true });
    }
    serve(&Race { request, data: Data::read(&request.input)?, warming_up: false })
}

impl Race<'_> {
    /// The name of what the row asks for.
    pub fn job(&self) -> &str {
        &self.request.job
    }

    /// `ml`, or the name of a peer that this binary serves.
    pub fn contender(&self) -> &str {
        &self.request.contender
    }

    /// The error for a job that the family does not know.
    pub fn unknown(&self) -> Result<()> {
        Err(anyhow!("this family has no job {:?}", self.job()))
    }

    /// The row's settings.
    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        Ok(S::deserialize(&self.request.settings)?)
    }

    /// Times a classifier with the row's settings. Its output is the label of each test row.
    pub fn classifier<E>(&self) -> Result<()>
    where
        E: Estimator<Target = Classes, Model: ClassModel> + DeserializeOwned,
    {
        self.classify::<E>(self.settings()?)
    }

    /// As [`classifier`](Self::classifier), with other settings.
    pub fn classify<E: Estimator<Target = Classes, Model: ClassModel>>(
        &self,
        estimator: E,
    ) -> Result<()> {
        let y = self.labels();
        let fit = || {
            let (classes, labels) = Classes::encode(&y);
            Classifier::new(estimator.train(self.x(), &classes, &Context::new())?, labels)
        };
        let output = |_: &_, labels: Vec<i32>| labels.into_iter().map(f64::from).collect();
        self.time(fit, |model| model.predict(self.x_test()), output)
    }

    /// Times a regressor with the row's settings. Its output is the value of each test row.
    pub fn regressor<E>(&self) -> Result<()>
    where
        E: Estimator<Target = [f64], Model: ValueModel> + DeserializeOwned,
    {
        self.regress::<E>(self.settings()?)
    }

    /// As [`regressor`](Self::regressor), with other settings.
    pub fn regress<E: Estimator<Target = [f64], Model: ValueModel>>(
        &self,
        estimator: E,
    ) -> Result<()> {
        let fit = || estimator.train(self.x(), self.y(), &Context::new());
        self.time(fit, |model| model.outputs(self.x_test()), |_, values| values)
    }

    /// Times an outlier detector with the row's settings. Its output is the score of each test row.
    pub fn detector<E>(&self) -> Result<()>
    where
        E: Estimator<Target = (), Model: OutlierModel> + DeserializeOwned,
    {
        let estimator: E = self.settings()?;
        let fit = || estimator.train(self.x(), &(), &Context::new());
        self.time(fit, |model| model.outputs(self.x_test()), |_, scores| scores)
    }

    /// Times `fit` and `predict`. `output` is not timed: it gives the numbers to be judged.
    pub fn time<M, P>(
        &self,
        fit: impl Fn() -> ml_core::Result<M>,
        predict: impl Fn(&M) -> ml_core::Result<P>,
        output: impl FnOnce(&M, P) -> Vec<f64>,
    ) -> Result<()> {
        self.time_any(|| Ok(fit()?), |model| Ok(predict(model)?), output)
    }

    /// As [`time`](Self::time), for work that fails with any kind of error.
    pub fn time_any<M, P>(
        &self,
        fit: impl Fn() -> Result<M>,
        predict: impl Fn(&M) -> Result<P>,
        output: impl FnOnce(&M, P) -> Vec<f64>,
    ) -> Result<()> {
        if self.warming_up {
            return predict(&fit()?).map(drop);
        }
        let (mut model, mut predicted) = (None, None);
        println!("ready");
        for step in std::io::stdin().lines() {
            match step?.as_str() {
                "fit" => timed(&mut model, &fit)?,
                _ => {
                    let model = model.as_ref().context("nothing is fitted")?;
                    timed(&mut predicted, || predict(model))?
                }
            }
        }
        let model = model.context("nothing is fitted")?;
        let predicted = predicted.map_or_else(|| predict(&model), Ok)?;
        Ok(std::fs::write(&self.request.output, bytemuck::cast_slice(&output(&model, predicted)))?)
    }

    /// As [`time`](Self::time), for a row with `predicts=False`.
    pub fn time_fit<M>(
        &self,
        fit: impl Fn() -> ml_core::Result<M>,
        output: impl FnOnce(&M) -> Vec<f64>,
    ) -> Result<()> {
        self.time(fit, |_| Ok(()), |model, ()| output(model))
    }
}

impl std::ops::Deref for Race<'_> {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.data
    }
}

/// Replaces `result`, whose old value is freed before the clock starts, and prints the seconds.
fn timed<T>(result: &mut Option<T>, step: impl Fn() -> Result<T>) -> Result<()> {
    *result = None;
    let start = Instant::now();
    *result = Some(black_box(step()?));
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
