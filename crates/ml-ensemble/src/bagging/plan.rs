//! Drawing and fitting the members.

use ml_core::rand::RngExt;
use ml_core::rand::seq::index;
use ml_core::sample::{Bag, Bootstrap};
use ml_core::settings::{self, IntoSetting};
use ml_core::tasks::in_parallel;
use ml_core::{Context, Estimator, Features, Predictor, Result, ensure, seed};
use serde::{Deserialize, Serialize};

use crate::committee::{Committee, Member};
use crate::sampled::{SampleFitter, Supervised};
use crate::settings::at_member;

/// A sample of less than one row in this many is cheaper to copy than to pass over.
const SPARSEST_IN_PLACE: usize = 8;

/// How many rows or columns to draw. A setter also takes a plain count or share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number to draw, or a share such as 0.5")]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This share of them, rounded down, and at least one.
    Share(f64),
}

impl IntoSetting<Amount> for usize {
    fn into_setting(self) -> Amount {
        Amount::Count(self)
    }
}

impl IntoSetting<Amount> for f64 {
    fn into_setting(self) -> Amount {
        Amount::Share(self)
    }
}

impl Amount {
    pub(super) fn check(self, name: &str) -> Result<()> {
        match self {
            Self::Count(count) => settings::at_least(name, count, 1),
            Self::Share(share) => settings::share(name, share),
        }
    }

    pub(super) fn of(self, total: usize, name: &str, things: &str) -> Result<usize> {
        let count = match self {
            Self::Count(count) => count,
            // 0.29 * 100 is a hair below 29, which must not round down to 28.
            Self::Share(share) => (share * total as f64 * (1.0 + 4.0 * f64::EPSILON)) as usize,
        };
        ensure!(count <= total, Setting, "{name} is {count}, but there are {total} {things}");
        Ok(count.max(1))
    }
}

/// The settings of either task, for given data.
pub(super) struct Plan {
    pub(super) n_members: usize,
    pub(super) n_rows: usize,
    pub(super) n_cols: usize,
    pub(super) replace_rows: bool,
    pub(super) replace_cols: bool,
    pub(super) keep_bags: bool,
    pub(super) seed: u64,
}

type Bagged<M> = (Committee<M>, Option<Vec<Bag>>);

impl Plan {
    pub(super) fn fit<E: Estimator<Target: Supervised, Model: Predictor> + Clone>(
        &self,
        estimator: &E,
        x: Features<'_>,
        y: &E::Target,
        context: &Context,
    ) -> Result<Bagged<E::Model>> {
        let draw = Draw::new(self, x);
        let in_place = !draw.chooses_columns() && self.n_rows * SPARSEST_IN_PLACE >= draw.n_counted;
        let fitter = SampleFitter::new(estimator, x, y, in_place, context)?;
        let stage = context.stage("members", self.n_members);
        let fitted = in_parallel(self.n_members, &|index| {
            let seed = seed::derive(self.seed, index as u64);
            let ((weights, bag), columns) = (draw.rows(seed), draw.columns(seed));
            let voice = fitter.fit(&weights, columns.as_deref(), seed).map_err(at_member(index))?;
            stage.advance(1)?;
            Ok((Member { columns, ..Member::new(voice, 1.0) }, bag))
        })?;
        let (members, bags): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
        Ok((Committee::new(x.n_cols(), y.n_outputs(), members)?, bags.into_iter().collect()))
    }
}

enum Rows {
    /// Drawn by their weights.
    Bagged(Bootstrap),
    /// Drawn evenly from those listed, and keeping their weights.
    Pasted(Vec<usize>),
}

struct Draw<'a> {
    plan: &'a Plan,
    x: Features<'a>,
    n_counted: usize,
    rows: Rows,
}

impl<'a> Draw<'a> {
    fn new(plan: &'a Plan, x: Features<'a>) -> Self {
        let counted = x.counted_rows();
        let n_counted = counted.len();
        let rows = match plan.replace_rows {
            true => Rows::Bagged(Bootstrap::new(x, plan.n_rows as f64 / n_counted as f64)),
            false => Rows::Pasted(counted),
        };
        Self { plan, x, n_counted, rows }
    }

    /// The weight of each row in one member's sample.
    fn rows(&self, seed: u64) -> (Vec<f64>, Option<Bag>) {
        let (counts, x) = match &self.rows {
            Rows::Bagged(bootstrap) => (bootstrap.draw(seed), self.x.with_optional_weights(None)),
            Rows::Pasted(rows) => {
                let mut counts = vec![0; self.x.n_rows()];
                let drawn = index::sample(&mut seed::stream(seed, 1), rows.len(), self.plan.n_rows);
                drawn.iter().for_each(|at| counts[rows[at]] = 1);
                (counts, self.x)
            }
        };
        let weights = counts.iter().enumerate().map(|(row, &n)| f64::from(n) * x.weight(row));
        (weights.collect(), self.plan.keep_bags.then(|| Bag::new(&counts)))
    }

    fn chooses_columns(&self) -> bool {
        self.plan.replace_cols || self.plan.n_cols < self.x.n_cols()
    }

    /// The rising columns of one member, if not all.
    fn columns(&self, seed: u64) -> Option<Vec<usize>> {
        let (mut random, total) = (seed::stream(seed, 2), self.x.n_cols());
        let mut columns = match self.plan.replace_cols {
            _ if !self.chooses_columns() => return None,
            true => (0..self.plan.n_cols).map(|_| random.random_range(0..total)).collect(),
            false => index::sample(&mut random, total, self.plan.n_cols).into_vec(),
        };
        columns.sort_unstable();
        columns.dedup();
        Some(columns)
    }
}
