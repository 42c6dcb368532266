//! The diagnostics in plain words.

use std::fmt;

use serde::Serialize;

use super::{Diagnostics, Statistic};
use crate::report::{number, p_value, row, table};

/// The usual rules of thumb.
const HIGH_VIF: f64 = 10.0;
const HIGH_CONDITION: f64 = 30.0;

/// One assumption of least squares, and what the data says about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Assumption {
    /// What is assumed.
    pub name: &'static str,
    /// False if the data speaks against it; `None` if it cannot be tested.
    pub holds: Option<bool>,
    /// A sentence on what was found and, if the assumption fails, what to do.
    pub verdict: String,
}

impl Assumption {
    fn new(name: &'static str, holds: Option<bool>, fine: &str, failing: &str) -> Self {
        let verdict =
            holds.map_or("Cannot be tested on this fit.", |ok| if ok { fine } else { failing });
        Self { name, holds, verdict: verdict.into() }
    }
}

impl Diagnostics {
    fn highest_vif(&self) -> Option<(&str, f64)> {
        let factors = self.vif.iter().filter_map(|term| Some((term.name.as_str(), term.vif?)));
        factors.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn verdicts(&self) -> Vec<Assumption> {
        let passes = |test: Option<Statistic>| test.map(|test| test.p >= self.alpha);
        let alike = self.durbin_watson.is_some_and(|test| test.statistic < 2.0);
        let (worst, vif) = self.highest_vif().unzip();
        let conditioned = self.condition_number.is_none_or(|number| number <= HIGH_CONDITION);
        vec![
            Assumption::new(
                "linearity",
                passes(self.reset),
                "No sign of a curve that the terms miss.",
                "The terms miss a curve. Try a higher degree, or transform a column or the target.",
            ),
            Assumption::new(
                "constant variance",
                passes(self.breusch_pagan),
                "No sign that the errors' spread changes with the terms.",
                "The errors' spread changes with the terms. Use robust (HC3) errors or weights.",
            ),
            Assumption::new(
                "normal errors",
                passes(self.shapiro_wilk.or(self.jarque_bera)),
                "The errors look normal.",
                "The errors are not normal. Doubt prediction intervals, and p-values if rows are few.",
            ),
            Assumption::new(
                "independent errors",
                passes(self.durbin_watson),
                "No sign that neighbouring rows' errors are related.",
                &format!(
                    "Neighbouring rows have {} errors. If their order means something (time, not \
                     sorting), the standard errors are wrong.",
                    if alike { "similar" } else { "opposite" }
                ),
            ),
            Assumption::new(
                "no multicollinearity",
                vif.map(|vif| vif <= HIGH_VIF && conditioned),
                "No term is close to a combination of the others.",
                &format!(
                    "{} is close to a combination of other terms. Their coefficients are unstable; \
                     predictions are not.",
                    worst.unwrap_or_default()
                ),
            ),
        ]
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let test =
            |name, test: Option<Statistic>| (name, test.map(|t| t.statistic), test.map(|t| t.p));
        let tests = [
            vec![test("RESET", self.reset)],
            vec![test("Breusch-Pagan", self.breusch_pagan)],
            vec![test("Shapiro-Wilk", self.shapiro_wilk), test("Jarque-Bera", self.jarque_bera)],
            vec![test("Durbin-Watson", self.durbin_watson)],
            vec![
                ("highest VIF", self.highest_vif().map(|highest| highest.1), None),
                ("condition number", self.condition_number, None),
            ],
        ];
        let mut rows =
            vec![row!["assumption", "test", "statistic", "p", format!("at {}", self.alpha)]];
        for (assumption, tests) in self.assumptions.iter().zip(tests) {
            let outcome =
                assumption.holds.map_or("untested", |holds| if holds { "ok" } else { "FAILS" });
            let mut labels = (assumption.name, outcome);
            for (test, statistic, p) in tests {
                let (name, outcome) = std::mem::take(&mut labels);
                rows.push(row![name, test, number(statistic, 4), p_value(p), outcome]);
            }
        }
        table(f, "<<>><", &rows)?;
        writeln!(f)?;
        for assumption in self.assumptions.iter().filter(|assumption| assumption.holds.is_some()) {
            writeln!(f, "{}", assumption.verdict)?;
        }
        Ok(())
    }
}
