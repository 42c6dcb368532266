#![doc = include_str!("../README.md")]

mod clustering;
mod decision;
mod design;
mod evaluation;
mod insights;
mod inspection;
mod leaks;
mod models;
mod ols;
mod pipeline;
mod prepared;
mod report;
mod samples;
mod selection;
mod sequences;
mod summary;
mod table_model;
mod task;
mod text;

pub use clustering::{Agreement, ClusterScores, Clustering, Profile, Typical};
pub use decision::{Cutoff, MeanCosts};
pub use design::{Design, LeftOut};
pub use evaluation::{Class, ClassScores, Evaluation, ValueScores};
use insights::Legend;
pub use insights::{Coefficients, Components, Insights, LossCurves, MemberGroup};
pub use inspection::ColumnDependence;
pub use leaks::Leak;
pub use ml_core::math::rounded;
pub use ml_core::{self, Context, Error, ErrorKind, Precision, Result};
pub use ml_data::{Reader, Split, Table, Value};
pub use models::{
    AnyClassifier, AnyClassifierModel, AnyClusterer, AnyClustererModel, AnyDetector,
    AnyDetectorModel, AnyRegressor, AnyRegressorModel, AnyTransformer, AnyTransformerModel, Family,
    ModelInfo, change_setting,
};
pub use ols::{CompleteRows, OlsAnalysis};
pub use pipeline::Pipeline;
pub use prepared::{Needs, Prepared, PreparedModel, Scalable, Scale, Scaling, Steps, Units};
pub use report::{Played, Report};
pub use samples::{CrossTable, Sample};
pub use selection::{Comparison, Entry, Leaderboard, Skipped};
pub use sequences::{SequenceModel, SequencePipeline, SequenceScores, TextUnits};
pub use summary::{
    ColumnSummary, ColumnType, InputSummary, ModelSummary, Spread, TableSummary, as_typed,
};
pub use table_model::{
    ClassPredictions, Contributions, Learned, Prediction, Predictions, TableModel,
};
pub use task::Task;
pub use text::settings::TextInput;
pub use text::words::Words;
pub use text::{TextEncoder, TextFeatures};
pub use {
    ml_assoc as assoc, ml_bandit as bandit, ml_bayes as bayes, ml_cluster as cluster,
    ml_data as data, ml_ensemble as ensemble, ml_eval as eval, ml_linear as linear,
    ml_neighbors as neighbors, ml_nlp as nlp, ml_nn as nn, ml_plot as plot, ml_svm as svm,
    ml_tree as tree,
};

/// What most programs need, with the settings of every model: `use ml_pipeline::prelude::*`.
pub mod prelude {
    pub use ml_data::Column;
    pub use ml_nlp::{Vectorizer, Vocabulary};
    pub use ml_nn::Seq2Seq;

    pub use crate::models::settings::*;
    pub use crate::{
        Error, Evaluation, Pipeline, Prediction, Predictions, Reader, Report, Result, Scale, Split,
        Table, TableModel, Value,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/pipeline.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/choosing.md")]
struct Choosing;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reports.md")]
struct Reports;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/text-features.md")]
struct Text;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sequences.md")]
struct Sequences;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/names.md")]
struct Names;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
