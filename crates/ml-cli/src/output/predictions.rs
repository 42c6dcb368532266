//! Predictions as CSV or JSON.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use ml_pipeline::data::{Categories, Column};
use ml_pipeline::ml_core::file;
use ml_pipeline::{Contributions, Predictions};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::records::inert;

/// Rows are formatted on all threads, this many to a piece and `BATCH` between writes.
const PIECE: usize = 2048;
const BATCH: usize = 32 * PIECE;

/// What to give beside the predictions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras<'a> {
    pub(crate) probabilities: bool,
    pub(crate) contributions: Option<&'a Contributions>,
    pub(crate) intervals: Option<&'a [[f64; 2]]>,
    pub(crate) label_sets: Option<&'a [Vec<&'a str>]>,
    /// Whether these rows follow others, and so need no header.
    pub(crate) continues: bool,
}

/// One column of output.
enum Cells<'a> {
    /// Each row's place among texts that are already safe for a spreadsheet.
    Text(&'a [u32], Vec<Cow<'a, str>>),
    /// Each row's labels, to be joined by bars.
    Sets(&'a [Vec<&'a str>]),
    /// A text for each row.
    Own(&'a [String]),
    /// Every `step`th number.
    Numbers(&'a [f64], usize),
    /// Whether each score is above a threshold.
    Above(&'a [f64], f64),
}

fn text<'a>(codes: &'a [u32], levels: &'a [String]) -> Cells<'a> {
    Cells::Text(codes, levels.iter().map(|level| inert(level)).collect())
}

fn strided(values: &[f64], names: Vec<String>) -> impl Iterator<Item = (String, Cells<'_>)> {
    let step = names.len();
    names
        .into_iter()
        .enumerate()
        .map(move |(col, name)| (name, Cells::Numbers(&values[col..], step)))
}

/// As [`write_csv`], to a file and without extras.
pub(crate) fn save(
    path: &Path,
    n_rows: usize,
    copied: &[Column],
    predictions: &Predictions<'_>,
) -> ml_pipeline::Result<()> {
    let copied = Vec::from_iter(copied);
    file::write(path, |out| write_csv(out, n_rows, &copied, predictions, Extras::default()))
}

/// Writes the `copied` columns and then the predictions of `n_rows` rows, at least one.
pub(crate) fn write_csv(
    out: &mut dyn Write,
    n_rows: usize,
    copied: &[&Column],
    predictions: &Predictions<'_>,
    extras: Extras<'_>,
) -> io::Result<()> {
    let copies: Vec<Cow<'_, Categories>> =
        copied.iter().map(|column| column.to_categories()).collect();
    let mut columns: Vec<(String, Cells<'_>)> = (copied.iter().zip(&copies))
        .map(|(column, copy)| (column.name().to_owned(), text(copy.codes(), copy.levels())))
        .collect();
    match predictions {
        Predictions::Classes(predicted) => {
            columns.push(("prediction".into(), text(&predicted.classes, predicted.labels)));
            if extras.probabilities {
                let names = predicted.labels.iter().map(|label| format!("proba_{label}")).collect();
                columns.extend(strided(&predicted.scores, names));
            }
        }
        Predictions::Values(values) | Predictions::Clusters(values) => {
            columns.push(("prediction".into(), Cells::Numbers(values, 1)))
        }
        Predictions::Texts(texts) => columns.push(("prediction".into(), Cells::Own(texts))),
        Predictions::Features { names, values } => columns.extend(strided(values, names.clone())),
        Predictions::Outliers { scores, threshold } => {
            columns.push(("score".into(), Cells::Numbers(scores, 1)));
            columns.push(("outlier".into(), Cells::Above(scores, *threshold)));
        }
    }
    if let Some(intervals) = extras.intervals {
        columns.extend(strided(intervals.as_flattened(), vec!["lower".into(), "upper".into()]));
    }
    columns.extend(extras.label_sets.map(|sets| ("labels".into(), Cells::Sets(sets))));
    if let Some(Contributions { columns: names, base, values, .. }) = extras.contributions {
        columns.push(("base".into(), Cells::Numbers(base, 1)));
        columns.extend(strided(values, names.iter().map(|name| format!("from_{name}")).collect()));
    }

    if !extras.continues {
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(columns.iter().map(|(name, _)| inert(name).into_owned()))?;
        out.write_all(&header.into_inner().map_err(csv::IntoInnerError::into_error)?)?;
    }
    for batch in (0..n_rows).step_by(BATCH) {
        let starts = (batch..n_rows.min(batch + BATCH)).into_par_iter().step_by(PIECE);
        let pieces = starts.map(|start| format_rows(&columns, start..n_rows.min(start + PIECE)));
        pieces
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .try_for_each(|piece| out.write_all(piece))?;
    }
    Ok(())
}

fn format_rows(
    columns: &[(String, Cells<'_>)],
    rows: std::ops::Range<usize>,
) -> io::Result<Vec<u8>> {
    let (mut writer, mut digits) = (csv::Writer::from_writer(Vec::new()), String::new());
    for row in rows {
        for (_, cells) in columns {
            writer.write_field(match cells {
                Cells::Text(codes, levels) => {
                    levels.get(codes[row] as usize).map_or("", |level| level)
                }
                Cells::Own(texts) => {
                    digits = inert(&texts[row]).into_owned();
                    &digits
                }
                Cells::Sets(sets) => {
                    digits = inert(&sets[row].join("|")).into_owned();
                    &digits
                }
                Cells::Above(scores, threshold) => {
                    if scores[row] > *threshold {
                        "true"
                    } else {
                        "false"
                    }
                }
                Cells::Numbers(values, step) => {
                    digits.clear();
                    // The shortest digits that read back exactly, with an exponent where that helps.
                    write!(digits, "{:?}", values[row * step]).map_err(io::Error::other)?;
                    digits.strip_suffix(".0").unwrap_or(&digits)
                }
            })?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub(crate) fn to_json(predictions: &Predictions<'_>, extras: Extras<'_>) -> Value {
    let rows = |values: &[f64], width: usize| json!(values.chunks(width).collect::<Vec<_>>());
    let mut object = match predictions {
        Predictions::Classes(predicted) => {
            let mut object =
                json!({ "predictions": predictions.labels(), "classes": predicted.labels });
            if extras.probabilities {
                object["probabilities"] = rows(&predicted.scores, predicted.labels.len());
            }
            object
        }
        Predictions::Values(values) => json!({ "predictions": values }),
        Predictions::Texts(texts) => json!({ "predictions": texts }),
        Predictions::Clusters(labels) => {
            json!({ "predictions": Vec::from_iter(labels.iter().map(|&label| label as i32)) })
        }
        Predictions::Features { names, values } => {
            json!({ "names": names, "predictions": rows(values, names.len()) })
        }
        Predictions::Outliers { scores, threshold } => {
            let n_outliers = scores.iter().filter(|&score| score > threshold).count();
            json!({ "scores": scores, "threshold": threshold, "n_outliers": n_outliers })
        }
    };
    extras.intervals.iter().for_each(|intervals| object["intervals"] = json!(intervals));
    extras.label_sets.iter().for_each(|sets| object["label_sets"] = json!(sets));
    if let Some(Contributions { columns, base, values, .. }) = extras.contributions {
        object["contributions"] =
            json!({ "columns": columns, "base": base, "values": rows(values, columns.len()) });
    }
    object
}

/// Adds the rows of one result of [`to_json`] to those of another.
pub(crate) fn extend_json(all: &mut Value, more: Value) {
    const NOT_BY_ROW: [&str; 4] = ["classes", "names", "columns", "threshold"];
    match (all, more) {
        (Value::Object(all), Value::Object(more)) => {
            for (key, more) in more.into_iter().filter(|(key, _)| !NOT_BY_ROW.contains(&&**key)) {
                extend_json(all.entry(key).or_insert(Value::Null), more);
            }
        }
        (Value::Array(all), Value::Array(more)) => all.extend(more),
        (Value::Number(all), Value::Number(more)) if all.is_u64() => {
            *all = (all.as_u64().unwrap_or(0) + more.as_u64().unwrap_or(0)).into();
        }
        (all, more) => *all = more,
    }
}
