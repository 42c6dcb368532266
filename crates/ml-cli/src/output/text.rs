//! Small pieces of text for people.

use std::fmt::Display;

use comfy_table::{CellAlignment, Table, presets};
pub(crate) use ml_pipeline::plot::words::count;

/// `text` with a space for each control character.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}

/// Aligned columns. `align` has an `l` or an `r` for each.
pub(crate) fn grid(
    align: &str,
    rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(printable).collect::<Vec<_>>()));
    for (column, side) in table.column_iter_mut().zip(align.chars()) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if side == 'r' {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt()
}

/// A [`grid`] under a header.
pub(crate) fn headed(
    align: &str,
    header: impl IntoIterator<Item: Display>,
    rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
) -> String {
    let rows = rows.into_iter().map(|row| Vec::from_iter(row.into_iter().map(printable)));
    grid(align, [Vec::from_iter(header.into_iter().map(printable))].into_iter().chain(rows))
}

/// The line to end a list that shows only some of its `total`.
pub(crate) fn hidden(total: usize, shown: usize, noun: &str) -> String {
    match total.saturating_sub(shown) {
        0 => String::new(),
        n_hidden => format!("\nand {} (--json lists all)", count(n_hidden, noun)),
    }
}

/// A bar for a share of 0 to 1, at most 24 characters long.
pub(crate) fn bar(share: f64) -> String {
    let eighths = (share.clamp(0.0, 1.0) * 24.0 * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// A time: `12 ms`, `3.4 s`.
pub(crate) fn duration(seconds: f64) -> String {
    if seconds < 0.9995 {
        format!("{:.0} ms", (seconds * 1e3).max(1.0))
    } else {
        format!("{seconds:.1} s")
    }
}
