//! Records as CSV that a spreadsheet takes for text and numbers alone.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

/// Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let could_run =
        text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number;
    if could_run { format!("'{text}").into() } else { text.into() }
}

/// Writes the header and the rows, whose text must be [`inert`] already.
pub(crate) fn write(
    out: &mut dyn Write,
    header: &[&str],
    mut rows: impl Iterator<Item: Serialize>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let written =
        writer.write_record(header).and_then(|()| rows.try_for_each(|row| writer.serialize(row)));
    // Unwrapped, so that a closed pipe is known for one.
    match written.map_err(csv::Error::into_kind) {
        Ok(()) => writer.flush(),
        Err(csv::ErrorKind::Io(cause)) => Err(cause),
        Err(other) => Err(io::Error::other(format!("{other:?}"))),
    }
}
