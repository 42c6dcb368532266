//! Tests on counts: Pearson's chi-squared, and McNemar's test of paired outcomes.

use ml_core::distributions::{beta_below, chi_squared_above};
use ml_core::{Result, ensure};

use super::{Estimate, Outcome, Test, check_paired, least_where};

fn check_counts(name: &str, counts: &[f64]) -> Result<f64> {
    let sound = counts.iter().all(|count| (0.0..1e100).contains(count));
    ensure!(sound, Data, "{name} must be finite and 0 or more");
    Ok(counts.iter().sum())
}

impl Test {
    /// Whether the rows and columns of a table of counts are independent. Empty ones do not count.
    pub fn chi_squared(&self, table: &[impl AsRef<[f64]>]) -> Result<Outcome> {
        self.check_undirected("chi-squared")?;
        let mut columns = vec![0.0; table.first().map_or(0, |row| row.as_ref().len())];
        let mut rows = Vec::new();
        for row in table.iter().map(AsRef::as_ref) {
            let (expected, got) = (columns.len(), row.len());
            ensure!(got == expected, Shape, "expected {expected} counts in each row, got {got}");
            rows.push(check_counts("counts", row)?);
            columns.iter_mut().zip(row).for_each(|(total, count)| *total += count);
        }
        let [tall, wide] =
            [&rows, &columns].map(|totals| totals.iter().filter(|&&t| t > 0.0).count());
        ensure!(
            tall > 1 && wide > 1,
            Data,
            "expected at least 2 rows and 2 columns with counts, got {tall} and {wide}"
        );
        let total: f64 = rows.iter().sum();
        let expected =
            rows.iter().flat_map(|row| columns.iter().map(move |column| row * column / total));
        let cells: Vec<_> = table
            .iter()
            .flat_map(AsRef::as_ref)
            .copied()
            .zip(expected)
            .filter(|c| c.1 > 0.0)
            .collect();
        let df = (tall - 1) * (wide - 1);
        let (test, slack) = match self.correction && df == 1 {
            true => ("chi-squared test, with Yates's correction", 0.5),
            false => ("chi-squared test", 0.0),
        };
        let value = (pearson(&cells, 0.0) / total / (tall.min(wide) - 1) as f64).sqrt();
        let outcome =
            self.on_cells(test, "the rows and columns are independent", &cells, slack, df);
        Ok(Outcome {
            estimate: Some(Estimate { name: "Cramér's V", value, interval: None }),
            ..outcome
        })
    }

    /// Whether `counts` come from categories whose chances are in proportion to `shares`.
    pub fn chi_squared_fit(&self, counts: &[f64], shares: &[f64]) -> Result<Outcome> {
        self.check_undirected("chi-squared")?;
        let (expected, got) = (counts.len(), shares.len());
        ensure!(got == expected, Shape, "expected {expected} shares, one a category, got {got}");
        let (total, whole) = (check_counts("counts", counts)?, check_counts("shares", shares)?);
        ensure!(got > 1 && total > 0.0, Data, "expected counts for at least 2 categories");
        ensure!(!shares.contains(&0.0), Data, "every share must be above 0");
        let cells: Vec<_> = counts
            .iter()
            .zip(shares)
            .map(|(&count, share)| (count, total * share / whole))
            .collect();
        Ok(self.on_cells(
            "chi-squared test of fit",
            "the categories have the given shares",
            &cells,
            0.0,
            got - 1,
        ))
    }

    fn on_cells(
        &self,
        test: &'static str,
        null: &str,
        cells: &[(f64, f64)],
        slack: f64,
        df: usize,
    ) -> Outcome {
        let statistic = pearson(cells, slack);
        // Cochran's rule.
        let few = cells.iter().filter(|cell| cell.1 < 5.0).count();
        let doubtful = 5 * few > cells.len() || cells.iter().any(|cell| cell.1 < 1.0);
        let caution =
            format!("{few} of {} cells expect fewer than 5, so the p-value is rough", cells.len());
        let outcome = self.outcome(test, null, statistic, chi_squared_above(statistic, df as f64));
        Outcome { df: vec![df as f64], caution: doubtful.then_some(caution), ..outcome }
    }

    /// Whether two paired yes-or-no outcomes, such as two classifiers being right, have equal rates.
    /// It is exact. The statistic is the smaller count of pairs that disagree.
    pub fn mcnemar(&self, first: &[bool], second: &[bool]) -> Result<Outcome> {
        check_paired(first, second)?;
        ensure!(!first.is_empty(), Shape, "expected at least 1 pair, got 0");
        self.check()?;
        let only =
            |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|&(&a, &b)| a && !b).count() as f64;
        let (wins, losses) = (only(first, second), only(second, first));
        // The chance of at least `wins` among the pairs that disagree, at these odds.
        let at_least = |wins: f64, losses: f64, odds: f64| match wins {
            0.0 => 1.0,
            _ => beta_below(odds / (1.0 + odds), wins, losses + 1.0),
        };
        let lowest = |wins, losses| {
            least_where(0.0, 1e300, |odds| at_least(wins, losses, odds) >= self.tail())
        };
        let ends = [lowest(wins, losses), 1.0 / lowest(losses, wins)];
        let estimate =
            (wins + losses > 0.0).then(|| self.estimate("odds ratio", wins / losses, ends, 0.0));
        let p = self.p(at_least(losses, wins, 1.0), at_least(wins, losses, 1.0));
        Ok(Outcome {
            estimate,
            ..self.outcome("McNemar's exact test", "the rates are equal", wins.min(losses), p)
        })
    }
}

/// The statistic of observed and expected counts, with each gap made smaller by `slack`.
fn pearson(cells: &[(f64, f64)], slack: f64) -> f64 {
    cells
        .iter()
        .map(|(seen, expected)| ((seen - expected).abs() - slack).max(0.0).powi(2) / expected)
        .sum()
}
