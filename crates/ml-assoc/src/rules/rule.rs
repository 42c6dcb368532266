//! One rule and its measures. Each is one division of whole numbers, so that a rule whose true value
//! is a threshold meets it.

use std::fmt;

use crate::Itemset;

/// One rule. It prints as `bread, butter -> jam`.
#[derive(Debug)]
pub struct Rule<'a, T> {
    /// The items on the left.
    pub antecedent: Itemset<'a, T>,
    /// The items on the right.
    pub consequent: Itemset<'a, T>,
    pub(super) count: u32,
}

impl<T> Rule<'_, T> {
    fn counts(self) -> Counts {
        let Self { antecedent, consequent, count } = self;
        Counts {
            both: count,
            antecedent: antecedent.count,
            consequent: consequent.count,
            all: antecedent.n_baskets,
        }
    }

    /// The number of baskets that hold both sides.
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// The share of all baskets that hold both sides.
    pub fn support(self) -> f64 {
        f64::from(self.count) / f64::from(self.antecedent.n_baskets)
    }

    /// The share of the baskets with the antecedent that hold the consequent.
    pub fn confidence(self) -> f64 {
        self.counts().confidence()
    }

    /// The support, divided by what it would be if the sides were independent.
    pub fn lift(self) -> f64 {
        self.counts().lift()
    }

    /// The support, less what it would be if the sides were independent.
    pub fn leverage(self) -> f64 {
        self.counts().leverage()
    }

    /// How many times as often the rule would fail if the sides were independent. It is infinite for
    /// a rule that never fails, and undefined if every basket holds the consequent.
    pub fn conviction(self) -> Option<f64> {
        self.counts().conviction()
    }
}

impl<T> Clone for Rule<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Rule<'_, T> {}

impl<T: fmt::Display> fmt::Display for Rule<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {}", self.antecedent, self.consequent)
    }
}

/// The numbers of baskets behind a rule.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub(super) both: u32,
    pub(super) antecedent: u32,
    pub(super) consequent: u32,
    pub(super) all: u32,
}

fn product(a: u32, b: u32) -> f64 {
    f64::from(a) * f64::from(b)
}

impl Counts {
    pub(super) fn confidence(self) -> f64 {
        f64::from(self.both) / f64::from(self.antecedent)
    }

    pub(super) fn lift(self) -> f64 {
        product(self.both, self.all) / product(self.antecedent, self.consequent)
    }

    /// The inverse of [`lift`](Self::lift), whose rounding is far below one basket.
    pub(super) fn both_from_lift(self, lift: f64) -> u32 {
        (lift * product(self.antecedent, self.consequent) / f64::from(self.all) + 0.5) as u32
    }

    pub(super) fn leverage(self) -> f64 {
        (product(self.both, self.all) - product(self.antecedent, self.consequent))
            / product(self.all, self.all)
    }

    pub(super) fn conviction(self) -> Option<f64> {
        let expected_misses = product(self.antecedent, self.all - self.consequent);
        (self.consequent < self.all)
            .then(|| expected_misses / product(self.all, self.antecedent - self.both))
    }
}
