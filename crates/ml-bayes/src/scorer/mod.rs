//! Log-likelihoods from a tally, laid out for prediction. Each kind of column adds its own part.

mod counts;
mod gaussian;
mod table;

pub(crate) use counts::Counts;
pub(crate) use gaussian::Gaussians;
use ml_core::{Features, Real, Result, ensure, with_values};
pub(crate) use table::Table;

use crate::tally::{Role, Tally, columns};
use crate::{Likelihood, NaiveBayesClassifier};

#[derive(Clone, Debug)]
pub(crate) struct Scorer {
    pub(crate) prior: Vec<f64>,
    /// What is added to each class's log-likelihood before they are compared.
    pub(crate) log_prior: Vec<f64>,
    pub(crate) counts: Option<Counts>,
    pub(crate) gaussians: Gaussians,
    pub(crate) tables: Vec<Table>,
}

impl Scorer {
    pub(crate) fn new(settings: &NaiveBayesClassifier, tally: &Tally) -> Result<Self> {
        let (mut numbers, mut tables) = (Vec::new(), Vec::new());
        for (at, col) in columns(&tally.roles, &[Role::Number, Role::Flag]).into_iter().enumerate()
        {
            let moments = tally.classes.iter().map(move |class| class.moments(at));
            if tally.roles[col] == Role::Number {
                numbers.push((col, at));
            } else {
                let weights: Vec<[f64; 2]> =
                    moments.map(|m| [m.weight * (1.0 - m.mean), m.weight * m.mean]).collect();
                let by_class: Vec<&[f64]> = weights.iter().map(|pair| &pair[..]).collect();
                tables.push(Table::new(col, &by_class, settings.alpha));
            }
        }
        for (at, col) in columns(&tally.roles, &[Role::Category]).into_iter().enumerate() {
            let by_class: Vec<&[f64]> = tally.classes.iter().map(|c| c.categories(at)).collect();
            tables.push(Table::new(col, &by_class, settings.alpha));
        }
        let prior = prior(settings, tally)?;
        // The complement's weights are no likelihood, and Rennie et al. leave the prior out.
        let flat = settings.likelihood == Likelihood::Complement;
        let log = |&share: &f64| if flat && share > 0.0 { 0.0 } else { share.ln() };
        Ok(Self {
            log_prior: prior.iter().map(log).collect(),
            prior,
            counts: tally.roles.contains(&Role::Count).then(|| Counts::new(settings, tally)),
            gaussians: Gaussians::new(tally, &numbers, settings.var_smoothing)?,
            tables,
        })
    }

    /// Writes the log-likelihood of each row under each class.
    pub(crate) fn write(&self, x: Features<'_>, out: &mut [f64]) {
        match &self.counts {
            Some(counts) => counts.write(x, out),
            None => out.fill(0.0),
        }
        self.gaussians.add(x, out);
        if !self.tables.is_empty() {
            with_values!(x, |values| {
                for (row, out) in out.chunks_exact_mut(self.prior.len()).enumerate() {
                    for table in &self.tables {
                        table.add(values.get(row, table.col).to_f64(), out);
                    }
                }
            });
        }
    }
}

/// A class without rows has no likelihood, so its prior is zero whatever the settings.
fn prior(settings: &NaiveBayesClassifier, tally: &Tally) -> Result<Vec<f64>> {
    let n_classes = tally.classes.len();
    let mut prior = match &settings.class_prior {
        Some(given) => given.clone(),
        None if settings.fit_prior => tally.classes.iter().map(|class| class.weight).collect(),
        None => vec![1.0; n_classes],
    };
    ensure!(
        prior.len() == n_classes,
        Setting,
        "class_prior has {} entries, but there are {n_classes} classes",
        prior.len()
    );
    for (share, class) in prior.iter_mut().zip(&tally.classes) {
        *share *= f64::from(class.weight > 0.0);
    }
    let total: f64 = prior.iter().sum();
    ensure!(total > 0.0, Setting, "class_prior is zero for every class that has rows");
    Ok(prior.iter().map(|share| share / total).collect())
}
