//! The scores of each class, as a table.

use std::fmt::{self, Display, Formatter};

use ml_core::math::rounded;

/// The scores of each class against the rest. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassReport<L = String> {
    /// A line for each class.
    pub classes: Vec<ClassLine<L>>,
}

/// The scores of one class. `None` means undefined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassLine<L = String> {
    /// The class.
    pub label: L,
    /// The share of its predictions that are right.
    pub precision: Option<f64>,
    /// The share of its rows that are found.
    pub recall: Option<f64>,
    /// The harmonic mean of the two.
    pub f1: Option<f64>,
    /// The weight of its rows; without weights, their number.
    pub support: f64,
}

impl<L: Display> Display for ClassReport<L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = |line: &ClassLine<L>| line.label.to_string().replace(char::is_control, " ");
        let width = self.classes.iter().map(|line| name(line).chars().count()).fold(5, usize::max);
        write!(f, "{:width$}  precision  recall     F1     rows", "class")?;
        for line in &self.classes {
            let [precision, recall, f1] = [line.precision, line.recall, line.f1]
                .map(|score| score.map_or("-".into(), |score| format!("{score:.3}")));
            let (name, rows) = (name(line), rounded(line.support, 4));
            write!(f, "\n{name:width$}  {precision:>9}  {recall:>6}  {f1:>5}  {rows:>7}")?;
        }
        Ok(())
    }
}
