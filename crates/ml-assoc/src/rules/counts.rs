//! The measures of a rule. Each is one division of whole numbers, so that a rule whose true value is
//! a threshold meets it.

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
