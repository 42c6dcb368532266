//! A last row that is called a total and holds the sum of the numbers above it.

use crate::Column;

/// Each column's sum so far, and how many terms other than zero it has.
#[derive(Default)]
pub(super) struct Totals(Vec<(f64, usize)>);

/// Whether a cell calls its row a total.
pub(super) fn is_label(text: &str) -> bool {
    let says_so = |text: String| text.contains("total") || text.starts_with("sum");
    text.len() <= 40 && says_so(text.to_lowercase())
}

impl Totals {
    /// Takes in some rows, and says whether they end the file with a row of totals.
    pub(super) fn end(&mut self, columns: &[Column], is_last: bool, is_labelled: bool) -> bool {
        if is_last && !is_labelled {
            return false;
        }
        self.0.resize(columns.len(), (0.0, 0));
        let mut holds_a_sum = false;
        for (column, (sum, n_terms)) in columns.iter().zip(&mut self.0) {
            let values = column.as_numbers().unwrap_or_default();
            let (above, last) = values.split_at(values.len().saturating_sub(usize::from(is_last)));
            for &value in above.iter().filter(|value| value.abs() > 0.0) {
                (*sum, *n_terms) = (*sum + value, *n_terms + 1);
            }
            holds_a_sum |=
                *n_terms >= 3 && last.iter().any(|v| (v - *sum).abs() < 1e-4 * sum.abs());
        }
        holds_a_sum
    }
}
