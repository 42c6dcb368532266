//! What naive Bayes keeps of its rows: sums by class, which merge across blocks and batches.

mod count;
mod pass;

pub(crate) use count::Count;
use ml_core::math::all_finite;
use ml_core::{MAX_CATEGORIES, Moments, Result, ensure, file};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Which sums are kept of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// Its moments.
    Number,
    /// Its moments, while it has held only 0 and 1.
    Flag,
    /// Its total.
    Count,
    /// The weight of each value.
    Category,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) roles: Vec<Role>,
    pub(crate) classes: Vec<ClassTally>,
}

/// A list that nothing has been added to may be short or empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassTally {
    pub(crate) weight: f64,
    /// For each column that is a number or a flag: the weight, mean and sum of squares.
    moments: Vec<[f64; 3]>,
    /// For each column: its total or, under the Bernoulli likelihood, the weight where present.
    pub(crate) totals: Vec<f64>,
    /// For each column, under the Bernoulli likelihood: the weight where missing.
    pub(crate) missing: Vec<f64>,
    /// For each categorical column: the weight of each category.
    categories: Vec<Vec<f64>>,
}

/// An entry of a list that leaves out its last zeros.
pub(crate) fn entry(list: &[f64], at: usize) -> f64 {
    list.get(at).copied().unwrap_or(0.0)
}

fn merge_lists<T>(left: &mut Vec<T>, mut right: Vec<T>, merge: impl Fn(&mut T, T)) {
    let rest = right.split_off(left.len().min(right.len()));
    left.iter_mut().zip(right).for_each(|(left, right)| merge(left, right));
    left.extend(rest);
}

impl ClassTally {
    /// Of the `at`th column that is a number or a flag.
    pub(crate) fn moments(&self, at: usize) -> Moments {
        self.moments.get(at).copied().map(unpack).unwrap_or_default()
    }

    /// Of the `at`th categorical column.
    pub(crate) fn categories(&self, at: usize) -> &[f64] {
        self.categories.get(at).map_or(&[], Vec::as_slice)
    }

    fn merge(&mut self, other: Self) {
        let add = |sum: &mut f64, value| *sum += value;
        self.weight += other.weight;
        merge_lists(&mut self.moments, other.moments, |a, b| {
            *a = pack(unpack(*a).merge(unpack(b)))
        });
        merge_lists(&mut self.totals, other.totals, add);
        merge_lists(&mut self.missing, other.missing, add);
        merge_lists(&mut self.categories, other.categories, |a, b| merge_lists(a, b, add));
    }
}

fn pack(Moments { weight, mean, squares }: Moments) -> [f64; 3] {
    [weight, mean, squares]
}

fn unpack([weight, mean, squares]: [f64; 3]) -> Moments {
    Moments { weight, mean, squares }
}

impl Tally {
    /// Adds the tally of earlier rows, whose classes now have the numbers in `places`.
    pub(crate) fn add_earlier(&mut self, earlier: &Self, places: impl Iterator<Item = usize>) {
        for (class, place) in earlier.classes.iter().zip(places) {
            self.classes[place].merge(class.clone());
        }
        for (role, &earlier) in self.roles.iter_mut().zip(&earlier.roles) {
            if earlier == Role::Number {
                *role = earlier;
            }
        }
    }

    /// Refuses what no rows can have given, overflow included.
    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.roles.is_empty(), ModelFile, "it has no columns");
        ensure!(self.classes.iter().any(|c| c.weight > 0.0), ModelFile, "it has no rows");
        let per_task = (1 << 15) / self.roles.len();
        self.classes.par_iter().with_min_len(per_task).try_for_each(|class| {
            if !class.totals.is_empty() {
                file::check_len("totals", class.totals.len(), self.roles.len())?;
            }
            ensure!(
                all_finite(class.moments.as_flattened()) && all_finite(&class.totals),
                Numerical,
                "the sums of a column overflow; rescale it"
            );
            Ok(())
        })
    }
}

/// The columns that play any of the parts `wanted`.
pub(crate) fn columns(roles: &[Role], wanted: &[Role]) -> Vec<usize> {
    (0..roles.len()).filter(|&col| wanted.contains(&roles[col])).collect()
}

/// The category that a value names, if any.
#[inline]
pub(crate) fn category(value: f64) -> Option<usize> {
    let code = value as u32;
    (f64::from(code) == value && (code as usize) < MAX_CATEGORIES).then_some(code as usize)
}
