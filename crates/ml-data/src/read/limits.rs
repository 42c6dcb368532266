//! How large a table may be.

use ml_core::{Error, Result, ensure, error};

/// The most columns that a file may have.
pub const MAX_COLUMNS: usize = 1_000_000;
/// The most rows times columns that are held at once.
const MAX_CELLS: usize = 2_000_000_000;
/// The longest line, and the longest quoted field.
pub(super) const MAX_LINE_BYTES: usize = 256 << 20;

pub(super) fn too_long(what: &str) -> Error {
    error!(Limit, "{what} is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
}

pub(super) fn check_columns(n_cols: usize) -> Result<()> {
    ensure!(n_cols <= MAX_COLUMNS, Limit, "there are more than the limit of {MAX_COLUMNS} columns");
    Ok(())
}

pub(super) fn check_cells(n_rows: usize, n_cols: usize) -> Result<()> {
    ensure!(
        n_rows.saturating_mul(n_cols.max(1)) <= MAX_CELLS,
        Limit,
        "{n_rows} rows of {n_cols} columns are past the limit of {MAX_CELLS} cells; drop columns \
         or use a sample"
    );
    Ok(())
}

/// Refuses values so scattered that the table around them would be far larger than their file.
pub(super) fn check_density(n_rows: usize, n_cols: usize, n_values: usize) -> Result<()> {
    ensure!(
        n_rows.saturating_mul(n_cols) <= 50_000_000 + n_values.saturating_mul(100),
        Limit,
        "{n_values} values are scattered over {n_rows} rows and {n_cols} columns, past the limit \
         of 100 cells a value"
    );
    Ok(())
}

/// The number of the line `n_lines` below `line`.
pub(super) fn line_below(line: u32, n_lines: usize) -> Result<u32> {
    u32::try_from(line as usize + n_lines)
        .map_err(|_| error!(Limit, "there are more than the limit of {} lines", u32::MAX))
}
