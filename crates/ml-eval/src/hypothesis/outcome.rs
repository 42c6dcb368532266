//! What a test found.

use std::fmt;

use ml_core::distributions::format_p_value;
use ml_core::math::rounded;
use serde::Serialize;

use super::{Alternative, Test};

/// The size of what was tested.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// What it measures.
    pub name: &'static str,
    /// Its value in the data.
    pub value: f64,
    /// Its confidence interval, where there is one. A one-sided test leaves an end open.
    pub interval: Option<[f64; 2]>,
}

/// The result of a test. It prints as a few lines that end in the decision.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The name of the test.
    pub test: &'static str,
    /// The null hypothesis, in words.
    pub null_hypothesis: String,
    /// The direction that counted as evidence.
    pub alternative: Alternative,
    /// The test statistic.
    pub statistic: f64,
    /// The degrees of freedom: one for t and chi-squared, two for F, otherwise none.
    pub df: Vec<f64>,
    /// The chance of a statistic as extreme, if the null hypothesis holds.
    pub p: f64,
    /// The size of the effect.
    pub estimate: Option<Estimate>,
    /// The significance level.
    pub alpha: f64,
    /// Whether the null hypothesis is rejected: `p <= alpha`.
    pub rejects: bool,
    /// A reason to doubt the p-value.
    pub caution: Option<String>,
}

impl Test {
    pub(super) fn outcome(
        &self,
        test: &'static str,
        null: impl Into<String>,
        statistic: f64,
        p: f64,
    ) -> Outcome {
        let Self { alternative, alpha, .. } = *self;
        let (null_hypothesis, rejects) = (null.into(), p <= alpha);
        let (df, estimate, caution) = Default::default();
        Outcome {
            test,
            null_hypothesis,
            alternative,
            statistic,
            df,
            p,
            estimate,
            alpha,
            rejects,
            caution,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = match self.alternative {
            Alternative::TwoSided => "",
            Alternative::Less => " (one-sided: against less)",
            Alternative::Greater => " (one-sided: against greater)",
        };
        writeln!(f, "null hypothesis  {}{side}", self.null_hypothesis)?;
        write!(f, "statistic        {}", rounded(self.statistic, 5))?;
        if !self.df.is_empty() {
            let df: Vec<String> = self.df.iter().map(|&df| rounded(df, 4)).collect();
            write!(f, ", df {}", df.join(" and "))?;
        }
        writeln!(f, "\np                {}", format_p_value(self.p))?;
        if let Some(Estimate { name, value, interval }) = &self.estimate {
            write!(f, "estimate         {name} {}", rounded(*value, 5))?;
            if let Some([low, high]) = interval.map(|ends| ends.map(|end| rounded(end, 5))) {
                write!(
                    f,
                    ", {}% interval {low} to {high}",
                    (1e8 * (1.0 - self.alpha)).round() / 1e6
                )?;
            }
            writeln!(f)?;
        }
        self.caution.iter().try_for_each(|caution| writeln!(f, "caution          {caution}"))?;
        let (verb, rest) = if self.rejects {
            ("reject", "")
        } else {
            ("do not reject", ", which does not prove it")
        };
        write!(f, "decision         {verb} the null hypothesis at the {} level{rest}", self.alpha)
    }
}
