//! One pass over the quotation marks, to find where text can be cut between rows.
//!
//! The CSV parser never fails: after a stray quote it would swallow rows in silence. So this pass
//! also checks that every quoted field ends properly.

use memchr::{memchr, memchr2, memrchr};
use ml_core::{Result, bail};

use crate::read::limits::too_long;

/// What `"` has meant in a file so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    Unseen,
    Used,
    /// Tab-separated files often have no quoting at all.
    Ordinary,
}

pub(crate) struct Cutter {
    pub(crate) separator: u8,
    pub(crate) chunk_len: usize,
    pub(crate) first_line: u32,
    /// Whether a quote that is still open may yet be closed.
    pub(crate) waits_for_quotes: bool,
    /// Whether the text is the end of the file, so that its last row is whole.
    pub(crate) has_ended: bool,
}

enum Closing {
    At(usize),
    Stray,
    NotYet,
}

impl Cutter {
    /// The starts of chunks of whole rows, about `chunk_len` bytes each, and the end of the last.
    pub(crate) fn cut(&self, text: &mut [u8], quoting: &mut Quoting) -> Result<Vec<usize>> {
        let whole_lines = memrchr(b'\n', text).map_or(0, |last| last + 1);
        let mut end = if self.has_ended { text.len() } else { whole_lines };
        let (mut bounds, mut from) = (vec![0], 0);
        // The last stretch outside quotes that has a line end.
        let mut row_break = 0..0;
        while *quoting != Quoting::Ordinary
            && let Some(quote) = memchr(b'"', &text[from..end]).map(|gap| from + gap)
        {
            self.cut_between(&mut bounds, text, from, quote);
            if self.waits_for_quotes && text[from..quote].iter().rev().any(|&byte| byte == b'\n') {
                row_break = from..quote;
            }
            from = quote + 1;
            let is_padding = |byte: &&u8| **byte == b' ' && self.separator != b' ';
            let open = quote - text[..quote].iter().rev().take_while(is_padding).count();
            if open > 0 && !self.ends_field(text[open - 1]) {
                continue;
            }
            match self.closing_quote(&text[..end], quote) {
                Closing::At(close) => {
                    (from, *quoting) = (close + 1, Quoting::Used);
                    // The parser sees a quote only as a field's first byte. Padding is trimmed
                    // inside it too.
                    text.swap(open, quote);
                }
                Closing::NotYet if self.waits_for_quotes => {
                    let last = memrchr(b'\n', &text[row_break.clone()]);
                    end = last.map_or(0, |last| row_break.start + last + 1);
                    from = end;
                }
                _ if self.separator == b'\t' => {
                    (bounds, from, *quoting) = (vec![0], 0, Quoting::Ordinary)
                }
                closing => {
                    let line = self.first_line as usize + super::n_lines(&text[..quote]);
                    if matches!(closing, Closing::NotYet) && !self.has_ended {
                        return Err(too_long(&format!("the quoted field from line {line}")));
                    }
                    bail!(
                        Data,
                        "line {line}: a field opens with a quote that is never closed; close it, \
                         and double any quote inside"
                    )
                }
            }
        }
        self.cut_between(&mut bounds, text, from, end);
        bounds.push(end);
        Ok(bounds)
    }

    /// Cuts at line ends in `from..to`, where no field is quoted.
    fn cut_between(&self, starts: &mut Vec<usize>, text: &[u8], from: usize, to: usize) {
        loop {
            let due = from.max(starts[starts.len() - 1] + self.chunk_len);
            let Some(end) = text.get(due..to).and_then(|rest| memchr(b'\n', rest)) else { break };
            starts.push(due + end + 1);
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    /// The quote that closes the one at `open`.
    fn closing_quote(&self, text: &[u8], open: usize) -> Closing {
        let next_quote = |from: usize| memchr(b'"', &text[from..]).map(|gap| from + gap);
        let mut close = next_quote(open + 1);
        while let Some(doubled) = close.filter(|&at| text.get(at + 1) == Some(&b'"')) {
            close = next_quote(doubled + 2);
        }
        let Some(close) = close else { return Closing::NotYet };
        let next = text[close + 1..].iter().find(|&&byte| byte != b' ' || byte == self.separator);
        let ends_well = next.is_none_or(|&byte| self.ends_field(byte));
        let inside = &text[open..close];
        let spans_lines = || memchr2(b'\n', b'\r', inside).is_some();
        let is_sound = match self.separator {
            b'\t' => ends_well && !(inside.contains(&b'\t') && spans_lines()),
            _ => ends_well || !spans_lines(),
        };
        if is_sound { Closing::At(close) } else { Closing::Stray }
    }
}
