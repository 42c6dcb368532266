//! Which columns of a table are features.

use std::collections::HashSet;
use std::fmt;

use ml_core::{Result, ensure, error};
use ml_data::spelling::quoted;
use ml_data::{Column, Table};

use crate::{Pipeline, TextInput};

const ROW_NUMBERS: &[&str] = &[
    "",
    "index",
    "indexlevel0",
    "idx",
    "level0",
    "no",
    "nr",
    "row",
    "rowindex",
    "rowname",
    "rownames",
    "rowno",
    "rownum",
    "rownumber",
    "serialno",
    "slno",
    "sno",
    "srno",
];
/// Endings of ordinary words, whose `id` is not that of `userid`.
const NOT_IDS: &[&str] =
    &["paid", "acid", "bid", "covid", "fluid", "grid", "humid", "lipid", "quid", "olid", "valid"];

/// A column that a pipeline left out by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// It is text that differs in every row, or numbers that nearly do and are named like an id, an
    /// index or a row number.
    Identifier(String),
    /// It has no values.
    Empty(String),
    /// The model reads only text.
    NotText(String),
}

impl LeftOut {
    /// The column's name.
    pub fn name(&self) -> &str {
        let (Self::Identifier(name) | Self::Empty(name) | Self::NotText(name)) = self;
        name
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self {
            Self::Identifier(_) => "looks like an identifier (--keep uses it)",
            Self::Empty(_) => "is empty",
            Self::NotText(_) => "is not --text, the only kind that this model reads",
        };
        write!(f, "left out column {}, which {reason}", quoted(self.name()))
    }
}

/// The columns of a table, by their part in a pipeline.
#[derive(Default)]
pub(crate) struct Chosen<'a> {
    /// Those of numbers and categories.
    pub(crate) features: Vec<&'a Column>,
    pub(crate) texts: Vec<&'a Column>,
    pub(crate) left_out: Vec<LeftOut>,
}

pub(crate) fn choose<'a>(pipeline: &Pipeline, table: &'a Table) -> Result<Chosen<'a>> {
    let resolve = |name: &str| table.column(name).map(Column::name);
    let others = pipeline
        .dropped
        .iter()
        .chain(&pipeline.weight)
        .map(String::as_str)
        .chain(pipeline.target());
    let others: HashSet<&str> = others.map(resolve).collect::<Result<_>>()?;
    let kept: HashSet<&str> =
        pipeline.kept.iter().map(|name| resolve(name)).collect::<Result<_>>()?;
    let texts: Vec<&str> =
        pipeline.text.columns.iter().map(|name| resolve(name)).collect::<Result<_>>()?;
    for name in &texts {
        ensure!(
            !others.contains(name),
            Setting,
            "column {} is named as text, but is the target or the weight, or is dropped",
            quoted(name)
        );
    }
    let mut chosen = Chosen::default();
    for column in table.columns().iter().filter(|column| !others.contains(column.name())) {
        let name = column.name();
        if (0..column.n_rows()).all(|row| column.is_missing(row)) {
            chosen.left_out.push(LeftOut::Empty(name.into()));
        } else if texts.contains(&name) {
            chosen.texts.push(column);
        } else if pipeline.text.input == TextInput::Tokens {
            chosen.left_out.push(LeftOut::NotText(name.into()));
        } else if !kept.contains(name) && is_identifier(column) {
            chosen.left_out.push(LeftOut::Identifier(name.into()));
        } else {
            chosen.features.push(column);
        }
    }
    if chosen.features.is_empty() && chosen.texts.is_empty() {
        let reason = pipeline.unnamed_text(table).into_iter().next();
        let reason = reason.or_else(|| chosen.left_out.first().map(ToString::to_string));
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        return Err(table.blame(error!(Data, "no column is left to learn from{reason}")));
    }
    Ok(chosen)
}

fn is_identifier(column: &Column) -> bool {
    let n_rows = column.n_rows();
    n_rows > 1
        && !column.is_dates()
        && match column.as_numbers() {
            Some(values) if is_named_like_an_id(column.name()) => {
                let mut sorted = values.to_vec();
                sorted.sort_unstable_by(f64::total_cmp);
                // A few repeats, as in merged files, do not make it a measurement.
                sorted.dedup();
                5 * sorted.len() > 4 * n_rows && sorted.iter().all(|value| value.fract() == 0.0)
            }
            Some(_) => false,
            None => {
                column.to_categories().counts().iter().filter(|&&count| count == 1).count()
                    == n_rows
            }
        }
}

fn is_named_like_an_id(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let last = words.last().copied().unwrap_or_default();
    let has_camel_id =
        (name.ends_with("Id") || name.ends_with("ID")) && name != name.to_uppercase();
    ROW_NUMBERS.contains(&words.concat().as_str())
        || words.iter().any(|word| ["id", "uid", "unnamed"].contains(word))
        || has_camel_id
        || (last.len() > 3
            && last.ends_with("id")
            && !NOT_IDS.iter().any(|end| last.ends_with(end)))
}
