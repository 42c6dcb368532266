//! The words that set each cluster apart.

use std::collections::BTreeMap;

use ml_core::{Moments, Result};
use ml_data::Table;

use super::Typical;
use crate::{Legend, TableModel};

/// For each text column, the typical words of each group. `rows` holds each row's group and weight.
pub(super) fn typical(
    model: &TableModel,
    table: &Table,
    rows: &[(usize, f64)],
    n_groups: usize,
) -> Result<Vec<Vec<Option<Typical>>>> {
    if model.text().is_none() {
        return Ok(Vec::new());
    }
    let weights = rows.iter().map(|row| row.1).collect();
    let x = model.prepare(table)?.with_optional_weights(Some(weights));
    let overall = Moments::of_columns(x.view());
    let (mut sums, mut totals) = (vec![BTreeMap::new(); n_groups], vec![0.0; n_groups]);
    for (row, &(group, weight)) in rows.iter().enumerate() {
        totals[group] += weight;
        x.view().for_each_in_row(row, |col, value| {
            *sums[group].entry(col).or_insert(0.0) += weight * value;
        });
    }
    let (columns, features) = (model.schema().fields(), &model.features());
    let legend = Legend { columns, features, classes: &[], target_units: None, rule_depth: 0 };
    let of_group = |column: usize, group: usize| {
        let terms = sums[group].iter().filter(|&(&col, _)| features[col].column == column);
        // A word that is as common elsewhere must not get in by rounding.
        let excess = terms.map(|(&col, sum)| (col, sum / totals[group] - 1.01 * overall[col].mean));
        let words: Vec<String> = legend.heaviest(excess).into_iter().map(|word| word.0).collect();
        (!words.is_empty()).then_some(Typical::Text { words })
    };
    let texts = model.schema().matrix_fields().len()..columns.len();
    Ok(texts.map(|column| (0..n_groups).map(|group| of_group(column, group)).collect()).collect())
}
