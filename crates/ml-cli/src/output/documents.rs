//! What `ml text` finds in each document.

use std::borrow::Borrow;
use std::io::{self, Write};

use ml_pipeline::nlp::Entity;
use serde::Serialize;
use serde_json::json;

use super::Output;
use super::records::{self, inert};
use super::text::printable;

/// Prints the pieces of each document with `separator` between them, or all of them as JSON.
pub(crate) fn print<T: Borrow<str> + Serialize>(
    output: &mut Output,
    documents: &[Vec<T>],
    separator: &str,
) -> io::Result<()> {
    if output.is_json() {
        return output.json_with_list(json!({}), "documents", documents.iter());
    }
    let out = output.raw();
    documents.iter().try_for_each(|pieces| {
        pieces.join(separator).split('\n').try_for_each(|line| write_line(out, line))
    })
}

/// Prints CSV with a row for each entity, or JSON.
pub(crate) fn print_entities(output: &mut Output, documents: &[Vec<Entity>]) -> io::Result<()> {
    if output.is_json() {
        return output.json_with_list(json!({}), "documents", documents.iter());
    }
    let cell = |text| inert(&printable(text)).into_owned();
    let rows = (1_usize..).zip(documents).flat_map(|(line, entities)| {
        entities.iter().map(move |one| (line, cell(one.label), cell(one.text), one.start, one.end))
    });
    records::write(output.raw(), &["line", "label", "text", "start", "end"], rows)
}

/// Writes a line that does nothing in a terminal, nor in a spreadsheet that cuts it into cells.
fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    for cell in printable(line).split_inclusive([',', ';']) {
        let bare = cell.trim_start_matches('"');
        out.write_all(&cell.as_bytes()[..cell.len() - bare.len()])?;
        out.write_all(inert(bare).as_bytes())?;
    }
    writeln!(out)
}
