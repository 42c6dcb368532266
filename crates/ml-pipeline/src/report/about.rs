//! The last section of a page: what went into the fit.

use ml_core::Result;
use ml_data::{Column, Table};
use ml_plot::words::{listed, shortened};
use ml_plot::{self as plot, Page};
use serde_json::Value;

use super::{amount, capitalised};
use crate::{Insights, LossCurves, TableModel};

/// The columns of `table` that the model reads.
pub(super) fn used_columns<'a>(model: &TableModel, table: &'a Table) -> Result<Vec<&'a Column>> {
    model.schema().column_names().into_iter().map(|name| table.column(name)).collect()
}

pub(super) fn warn_unless_converged(page: &mut Page, model: &TableModel) {
    if !model.converged() {
        page.warn("The fit stopped at its iteration limit, so more iterations may change it.");
    }
}

/// The loss during training, if the model keeps it.
pub(super) fn losses(page: &mut Page, insights: &Insights) -> Result<()> {
    insights.losses.iter().try_for_each(|losses| loss_curves(page, losses))
}

pub(super) fn loss_curves(page: &mut Page, losses: &LossCurves) -> Result<()> {
    let caption = match losses.validation.is_empty() {
        true => {
            "Of the training rows alone, on which it can go on falling after the model stops improving."
        }
        false => {
            "The validation rows were set aside from the training rows, to decide when to stop."
        }
    };
    let step = capitalised(losses.step);
    page.picture(plot::losses(&step, &losses.training, &losses.validation, losses.kept)?, caption);
    Ok(())
}

/// `rows` says how many rows were used, and for what.
pub(super) fn add(page: &mut Page, model: &TableModel, table: &Table, rows: &str) -> Result<()> {
    let columns = used_columns(model, table)?;
    let used: Vec<&str> = columns.iter().map(|column| column.name()).collect();
    let known: std::collections::HashSet<&str> =
        used.iter().copied().chain(model.target()).chain(model.weight.as_deref()).collect();
    let unused = table.columns().iter().map(Column::name).filter(|name| !known.contains(name));
    let names = |names: Vec<&str>| listed(names.into_iter().map(|name| shortened(name, 28)), 14);
    // Filling in is worth a word only if something was missing.
    let has_gaps = |column: &&Column| (0..column.n_rows()).any(|row| column.is_missing(row));
    let is_complete = !columns.iter().any(has_gaps);
    let steps = match model.steps().to_string() {
        _ if model.schema().matrix_fields().is_empty() => String::new(),
        _ if !model.insights_to_depth(0).members.is_empty() => "as each member needs".into(),
        steps if is_complete => {
            Vec::from_iter(steps.split(", ").filter(|step| !step.contains("missing"))).join(", ")
        }
        steps => steps,
    };
    let texts = model.schema().text_fields().iter().map(|field| field.name.as_str());
    let facts = [
        ("Rows", rows.to_owned()),
        ("Target", model.target().unwrap_or_default().into()),
        ("Columns used", names(used)),
        ("As free text", names(texts.collect())),
        ("Read, not used", names(unused.collect())),
        ("Weights", model.weight.clone().unwrap_or_default()),
        ("Preparation", steps),
    ];
    page.section("How it was made");
    page.table(fact_table("The data", facts), "");
    settings(page, model.name(), model.settings());
    Ok(())
}

fn is_unset(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_unset),
        other => other.is_null(),
    }
}

/// The settings that have a value.
pub(super) fn settings(page: &mut Page, name: &str, settings: &Value) {
    let shown = |value: &Value| match value {
        _ if is_unset(value) => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.to_string().len() > 8 => amount(number.as_f64()),
        other => other.to_string(),
    };
    let all = settings.as_object().into_iter().flatten();
    let facts = Vec::from_iter(all.map(|(key, value)| (key.as_str(), shown(value))));
    if facts.iter().any(|(_, value)| !value.is_empty()) {
        page.table(fact_table(&format!("The settings of {name}"), facts), "");
    }
}

/// The facts that are not empty.
pub(super) fn fact_table<'a>(
    title: &str,
    facts: impl IntoIterator<Item = (&'a str, String)>,
) -> plot::Table {
    let mut table = plot::Table::new(title, &[""; 0]);
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known.for_each(|(name, value)| table.row([name, &value]));
    table
}
