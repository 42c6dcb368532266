//! The flags that ask more of a model than its predictions: what it does with each column, a
//! threshold set by costs, and a promise of coverage.

use clap::Args;
use ml_pipeline::eval::{Costs, CrossValidation, Metric, PartialDependence, Permutation};
use ml_pipeline::{Cutoff, Pipeline, Predictions, Result, Table, TableModel};

use crate::output::judged::Judged;
use crate::output::{Output, progress};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Inspecting")]
pub(crate) struct InspectArgs {
    /// Show how much worse the score gets when each column is shuffled
    #[arg(long)]
    importance: bool,
    /// The score for --importance, as for `ml compare` [default: accuracy or r2]
    #[arg(long, value_name = "NAME", requires = "importance")]
    metric: Option<Metric>,
    /// Show how the mean prediction follows each of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    dependence: Vec<String>,
    /// The class that costs and a metric of one class are about [default: the later of two]
    #[arg(long, value_name = "LABEL")]
    pub(crate) positive: Option<String>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Deciding")]
pub(crate) struct DecisionArgs {
    /// What a false alarm costs; the model then decides by the cheapest threshold [default: 1]
    #[arg(long, value_name = "COST")]
    false_positive_cost: Option<f64>,
    /// What a missed positive row costs [default: 1]
    #[arg(long, value_name = "COST")]
    false_negative_cost: Option<f64>,
    /// Also predict an interval, or a set of labels, that holds the truth this often, as 0.9
    #[arg(long, value_name = "SHARE", conflicts_with = "refit")]
    coverage: Option<f64>,
}

impl InspectArgs {
    /// Measures what was asked for, and what the model promises, on rows that it has predicted.
    pub(crate) fn judge(
        &self,
        model: &TableModel,
        (table, predictions): (&Table, &Predictions<'_>),
        seed: u64,
        output: &mut Output,
    ) -> Result<Judged> {
        let mut how = Permutation::new().metric(self.metric).seed(seed);
        if let Some(label) = &self.positive {
            how = how.positive(label);
        }
        let shuffle = |context: &_| model.permutation_importance(table, &how.context(context));
        let importances = self
            .importance
            .then(|| output.time("inspect", || progress::show("shuffling", shuffle)));
        let vary = |name: &String| {
            let vary =
                |_: &_| model.partial_dependence(table, name, &PartialDependence::new().seed(seed));
            output.time("inspect", || progress::show("varying", vary))
        };
        Ok(Judged {
            dependences: self.dependence.iter().map(vary).collect::<Result<_>>()?,
            importances: importances.transpose()?,
            costs: model.cutoff().cloned().zip(model.mean_costs(table, predictions)?),
            coverage: model.conformal().copied().zip(model.coverage(table, predictions)?),
        })
    }
}

impl DecisionArgs {
    /// The share of `n_rows` training rows to keep from the fit, to calibrate the coverage.
    pub(crate) fn calibration_share(&self, n_rows: usize) -> Result<Option<f64>> {
        self.coverage.map(|coverage| TableModel::calibration_share(coverage, n_rows)).transpose()
    }

    /// The cutoff for the costs, if any were given, chosen on the training rows alone.
    pub(crate) fn cutoff(
        &self,
        (pipeline, train): (&Pipeline, &Table),
        positive: Option<&String>,
        seed: u64,
        output: &mut Output,
    ) -> Result<Option<Cutoff>> {
        if self.false_positive_cost.or(self.false_negative_cost).is_none() {
            return Ok(None);
        }
        let [false_positive, false_negative] =
            [self.false_positive_cost, self.false_negative_cost].map(|cost| cost.unwrap_or(1.0));
        let mut how = CrossValidation::new().seed(seed);
        how.positive = positive.cloned();
        let choose = |context: &_| {
            pipeline.cutoff(train, Costs { false_positive, false_negative }, &how.context(context))
        };
        output.time("validate", || progress::show("choosing a threshold", choose)).map(Some)
    }

    /// The model with its cutoff, and calibrated on any rows that were kept for that.
    pub(crate) fn equip(
        &self,
        model: TableModel,
        cutoff: Option<&Cutoff>,
        unseen: Option<&Table>,
    ) -> Result<TableModel> {
        let model = cutoff.cloned().into_iter().try_fold(model, TableModel::with_cutoff)?;
        match unseen.zip(self.coverage) {
            Some((table, coverage)) => model.with_coverage(table, coverage),
            None => Ok(model),
        }
    }
}
