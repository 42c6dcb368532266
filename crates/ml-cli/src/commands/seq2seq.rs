//! `ml seq2seq`: learn to write one column's text from another's.

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ml_pipeline::nn::Seq2Seq;
use ml_pipeline::{
    Reader, Report, Result, SequenceModel, SequencePipeline, SequenceScores, Split, Table,
    TextUnits, rounded,
};
use serde_json::{Value, json};

use crate::args::{self, FormatArgs};
use crate::files;
use crate::holdout::{self, HoldoutArgs};
use crate::output::text::{count, duration, grid, headed};
use crate::output::{Output, progress};
use crate::report::ReportArgs;
use crate::target::with_target;

const EXAMPLES: &str = "Examples:
  ml seq2seq words.csv --target phonemes --test-size 0.05 --out say.json
  ml predict say.json new.csv --keep word";

const N_SHOWN: usize = 8;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sequences {
    /// A table of pairs of texts; - is standard input
    data: PathBuf,
    /// The column to write
    #[arg(long, value_name = "COL")]
    target: String,
    /// The column to read [default: the only other one]
    #[arg(long, visible_alias = "text", value_name = "COL")]
    source: Option<String>,
    /// The tokens of the source [default: words if rows have several that recur]
    #[arg(long, value_name = "UNITS")]
    source_units: Option<Units>,
    /// The same for the target
    #[arg(long, value_name = "UNITS")]
    target_units: Option<Units>,
    #[command(flatten)]
    holdout: HoldoutArgs,
    /// Leave out rows whose target is missing
    #[arg(long)]
    skip_missing_target: bool,
    /// Change a setting of the network; `ml models seq2seq` lists them
    #[arg(long, value_name = "KEY=VALUE", value_parser = args::setting)]
    set: Vec<(String, String)>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Save the model, for `ml predict`; a name that ends in .gz compresses it
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Units {
    #[value(alias = "chars")]
    Characters,
    Words,
}

/// A model with its scores.
struct Trained {
    model: SequenceModel,
    n_train: usize,
    n_test: Option<usize>,
    scores: SequenceScores,
    /// The source, the truth and the prediction of a few scored rows.
    shown: Vec<[String; 3]>,
}

impl Sequences {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let trained = self.train(output)?;
        Ok(if output.is_json() {
            output.json(json(&trained))
        } else {
            self.print(&trained, output)
        }?)
    }

    fn pipeline(&self) -> Result<SequencePipeline> {
        let inputs = [&self.data].into_iter().chain(&self.holdout.test);
        files::check_inputs("DATA and --test", inputs.clone())?;
        self.report.check(&[("--out", &self.out)], inputs)?;
        let network = args::changed(Seq2Seq::new().seed(self.seed), "seq2seq", &self.set)?;
        network.check_settings()?;
        let [source, target] = [self.source_units, self.target_units].map(|units| {
            units.map(|units| match units {
                Units::Characters => TextUnits::Characters,
                Units::Words => TextUnits::Words,
            })
        });
        let pipeline = SequencePipeline::new(&self.target, network).units(source, target);
        Ok(self.source.iter().fold(pipeline, SequencePipeline::source))
    }

    fn read(&self, path: &Path, pipeline: &SequencePipeline) -> Result<Table> {
        let mut table = self.format.read(path, Reader::new().as_written())?;
        if self.skip_missing_target {
            table = with_target(&table, &self.target)?;
        }
        pipeline.check(&table).map(|()| table)
    }

    fn train(&self, output: &mut Output) -> Result<Trained> {
        let pipeline = self.pipeline()?;
        let table = output.time("read", || self.read(&self.data, &pipeline))?;
        let (train, test) = match (&self.holdout.test, self.holdout.share()) {
            (Some(path), _) => (table, Some(output.time("read", || self.read(path, &pipeline))?)),
            (None, None) => (table, None),
            (None, Some(share)) => {
                let (train, test) = table.split(Split::test(share).seed(self.seed))?;
                (train, Some(test))
            }
        };
        let fit = || progress::show("fitting", |context| pipeline.fit_with(&train, context));
        let model = output.time("fit", fit)?;
        // A long fit is kept even if a test row turns out to be too long.
        if let Some(path) = &self.out {
            output.save(|| model.save(path))?;
        }
        let scored = test.as_ref().unwrap_or(&train);
        let predict = || progress::show("scoring", |context| model.predict_with(scored, context));
        let predicted = output.time("predict", predict)?;
        let scores = model.evaluate_predictions(scored, &predicted)?;
        let shown = model.examples(scored, &predicted, N_SHOWN)?;
        let page = || Report::of_sequences(&model, scored, &predicted, test.is_some());
        self.report.write(output, &self.data, page)?;
        let (n_train, n_test) = (train.n_rows(), test.as_ref().map(Table::n_rows));
        Ok(Trained { model, n_train, n_test, scores, shown })
    }

    fn print(&self, trained: &Trained, output: &mut Output) -> io::Result<()> {
        let Trained { model, n_train, n_test, scores, shown } = trained;
        let rows = files::rows_of(*n_train, &self.data);
        let facts = [["rows".into(), rows]].into_iter().chain(facts(model));
        let took = duration(output.seconds("fit"));
        output.section(format!("Trained seq2seq in {took}"), grid("ll", facts))?;
        output.section(holdout::title(*n_test), scores)?;
        let header = model.columns().into_iter().chain(["prediction"]);
        output.section("Some of those rows", headed("lll", header, shown))?;
        output.saved(self.out.as_deref(), "")
    }
}

/// What a model reads and writes, and how its training went.
pub(super) fn facts(model: &SequenceModel) -> [[String; 2]; 3] {
    let side = |at: usize| {
        let (name, units) = (model.columns()[at], model.units()[at]);
        format!("{name}, as {units}: {}", count(model.vocabularies()[at].tokens().len(), "kind"))
    };
    let losses = &model.network().history().training_loss;
    let last = losses.last().map_or("undefined".into(), |&loss| rounded(loss, 3));
    [
        ["source".into(), side(0)],
        ["target".into(), side(1)],
        ["seq2seq".into(), format!("{}, last training loss {last}", count(losses.len(), "epoch"))],
    ]
}

/// The same as JSON.
pub(super) fn describe(model: &SequenceModel) -> Value {
    let side = |at: usize| {
        let n_tokens = model.vocabularies()[at].tokens().len();
        json!({ "column": model.columns()[at], "units": model.units()[at], "n_tokens": n_tokens })
    };
    json!({
        "model": "seq2seq",
        "settings": model.settings(),
        "source": side(0),
        "target": side(1),
        "history": model.network().history(),
    })
}

fn json(Trained { model, n_train, n_test, scores, .. }: &Trained) -> Value {
    let mut object = describe(model);
    object["rows"] = holdout::rows_json(*n_train, *n_test);
    object["metrics"] = json!(scores);
    object
}
