//! One pass over the quotation marks, to find where a file can be cut between rows.
//!
//! The CSV parser never fails: after a stray quote it would swallow rows in silence. So this pass
//! also checks that every quoted field ends properly.

use memchr::{memchr, memchr2};
use ml_core::{Result, bail};

/// Where chunks start, and whether `"` quotes fields in them.
pub(super) struct Cuts {
    pub(super) starts: Vec<usize>,
    pub(super) quoting: bool,
}

/// Cuts `text` into chunks of whole rows, about `chunk_len` bytes each.
pub(super) fn cut(text: &mut [u8], separator: u8, chunk_len: usize) -> Result<Cuts> {
    let mut starts = vec![0];
    // Cuts at line ends in `from..to`, where no field is quoted.
    let cut_between = |starts: &mut Vec<usize>, text: &[u8], from: usize, to: usize| loop {
        let due = from.max(starts[starts.len() - 1] + chunk_len);
        let Some(end) = text.get(due..to).and_then(|rest| memchr(b'\n', rest)) else { break };
        starts.push(due + end + 1);
    };
    let (mut from, mut quoting) = (0, false);
    while let Some(quote) = memchr(b'"', &text[from..]).map(|gap| from + gap) {
        cut_between(&mut starts, text, from, quote);
        from = quote + 1;
        let open = quote - text[..quote].iter().rev().take_while(|&&byte| byte == b' ').count();
        if open > 0 && !ends_field(text[open - 1], separator) {
            continue;
        }
        match closing_quote(text, quote, separator) {
            Some(close) => (from, quoting) = (close + 1, true),
            // Tab-separated files often have no quoting at all.
            None if separator == b'\t' => {
                starts.truncate(1);
                cut_between(&mut starts, text, 0, text.len());
                return Ok(Cuts { starts, quoting: false });
            }
            None => bail!(
                Data,
                "line {}: a field opens with a quote that is never closed; close it, and double \
                 any quote inside",
                super::line_at(text, quote)
            ),
        }
        // The parser sees a quote only as a field's first byte. Padding is trimmed inside it too.
        text.swap(open, quote);
    }
    cut_between(&mut starts, text, from, text.len());
    Ok(Cuts { starts, quoting })
}

fn ends_field(byte: u8, separator: u8) -> bool {
    byte == separator || byte == b'\n' || byte == b'\r'
}

/// The quote that closes the one at `open`, unless that one is a stray.
fn closing_quote(text: &[u8], open: usize, separator: u8) -> Option<usize> {
    let mut close = open + 1 + memchr(b'"', &text[open + 1..])?;
    while text.get(close + 1) == Some(&b'"') {
        close += 2 + memchr(b'"', &text[close + 2..])?;
    }
    let next = text[close + 1..].iter().find(|&&byte| byte != b' ');
    let ends_well = next.is_none_or(|&byte| ends_field(byte, separator));
    let inside = &text[open..close];
    let spans_lines = || memchr2(b'\n', b'\r', inside).is_some();
    let sound = match separator {
        b'\t' => ends_well && !(inside.contains(&b'\t') && spans_lines()),
        _ => ends_well || !spans_lines(),
    };
    sound.then_some(close)
}
