//! Groups of flags that subcommands share.

use std::path::Path;

use clap::{Args, ValueEnum};
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{Pipeline, Precision, Reader, Result, Scale, Table, change_setting};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use crate::format::FormatArgs;

/// Which columns to use, and how to read them.
#[derive(Args, Default)]
#[command(next_help_heading = "Columns")]
pub(crate) struct ColumnArgs {
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) drop: Vec<String>,
    /// Use these columns even if they look like identifiers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) keep: Vec<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    pub(crate) weight: Option<String>,
    /// Read these columns as categories, even if they look like numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) categorical: Vec<String>,
    /// Learn from the words of these columns; `ml models tfidf` lists what --set text.KEY changes
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) text: Vec<String>,
    #[command(flatten)]
    pub(crate) format: FormatArgs,
}

/// The model's settings and preprocessing.
#[derive(Args, Default)]
#[command(next_help_heading = "Fitting")]
pub(crate) struct FitArgs {
    /// Change a setting of the model; `ml models NAME` lists them
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    pub(crate) set: Vec<(String, String)>,
    /// Whether to standardise numeric columns; auto does for the models that need it
    #[arg(long, value_name = "HOW", default_value = "auto")]
    scale: ScaleArg,
    /// The precision of the features
    #[arg(long, value_name = "TYPE", default_value = "f64")]
    dtype: Dtype,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ScaleArg {
    #[default]
    Auto,
    Standard,
    None,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Dtype {
    #[default]
    F64,
    F32,
}

pub(crate) fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, as max_depth=5")?;
    Ok((key.into(), value.into()))
}

/// `settings` after the `changes` of `--set`. `name` stands for them in errors.
pub(crate) fn changed<S: Serialize + DeserializeOwned>(
    settings: S,
    name: &str,
    changes: &[(String, String)],
) -> Result<S> {
    changes
        .iter()
        .try_fold(settings, |so_far, (key, text)| change_setting(&so_far, name, key, text))
}

impl ColumnArgs {
    /// Reads the columns that are not dropped, of which the weights and `numeric` must hold numbers.
    pub(crate) fn read(&self, path: &Path, numeric: Option<&str>) -> Result<Table> {
        self.format.read(path, self.reader(numeric, |_| false))
    }

    /// The reader for that, which also takes each dropped column that `is_needed`.
    pub(crate) fn reader(&self, numeric: Option<&str>, is_needed: impl Fn(&str) -> bool) -> Reader {
        let reader = Reader::new().drop(self.drop.iter().filter(|name| !is_needed(name)));
        let reader = reader.numeric(numeric).numeric(&self.weight);
        reader.categorical(&self.categorical).categorical(&self.text)
    }

    /// Refuses a target that another flag names too.
    pub(crate) fn check_target(&self, target: &str) -> Result<()> {
        let is_weight = self.weight.as_deref() == Some(target);
        ensure!(!is_weight, Setting, "--weight and --target name the same column");
        self.check_not_dropped("--target", target)
    }

    /// Refuses to drop a column that `flag` names.
    fn check_not_dropped(&self, flag: &str, column: &str) -> Result<()> {
        let is_dropped = self.drop.iter().any(|name| name == column);
        ensure!(!is_dropped, Setting, "{column:?} is named by both {flag} and --drop; remove one");
        Ok(())
    }
}

impl FitArgs {
    /// Applies these flags, `--keep`, `--text` and `--weight` to a pipeline, and checks its settings.
    pub(crate) fn configure(&self, pipeline: Pipeline, columns: &ColumnArgs) -> Result<Pipeline> {
        let pipeline = self.apply(pipeline, columns, &self.set)?;
        pipeline.check_settings().map(|()| pipeline)
    }

    /// As [`configure`](Self::configure), with `changes` in place of `--set`, and without the check.
    pub(crate) fn apply(
        &self,
        pipeline: Pipeline,
        columns: &ColumnArgs,
        changes: &[(String, String)],
    ) -> Result<Pipeline> {
        let scale = match self.scale {
            ScaleArg::Auto => Scale::Auto,
            ScaleArg::Standard => Scale::Standard,
            ScaleArg::None => Scale::None,
        };
        let precision = match self.dtype {
            Dtype::F64 => Precision::F64,
            Dtype::F32 => Precision::F32,
        };
        let mut pipeline =
            pipeline.seed(self.seed).scale(scale).precision(precision).keep(&columns.keep);
        columns.text.iter().try_for_each(|text| columns.check_not_dropped("--text", text))?;
        pipeline = pipeline.text(&columns.text);
        if let Some(weight) = &columns.weight {
            columns.check_not_dropped("--weight", weight)?;
            pipeline = pipeline.weight(weight);
        }
        let mut has_own_seed = false;
        for (key, value) in changes {
            pipeline = pipeline.set(key, value)?;
            has_own_seed |= key.to_lowercase().ends_with("seed") || value.contains("\"seed\"");
            // The setting may have brought new members into an ensemble.
            if !has_own_seed {
                pipeline = pipeline.seed(self.seed);
            }
        }
        Ok(pipeline)
    }
}
