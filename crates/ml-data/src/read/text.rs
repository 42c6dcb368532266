//! Bytes turned into UTF-8, a window at a time.

use std::io::{BufRead, Read};

use encoding_rs::{Decoder, Encoding};
use ml_core::{Result, ensure, error, file};

use super::limits::{MAX_LINE_BYTES, too_long};

/// Enough work for many threads, and little enough to stay in the processor's cache.
pub(super) const WINDOW: usize = 8 << 20;

/// A stream of text in any encoding.
pub(super) struct Text<'a> {
    input: Box<dyn BufRead + 'a>,
    /// There is none for as long as the bytes are plain UTF-8.
    decoder: Option<Decoder>,
    /// The start of a character that the last window cut.
    held: Vec<u8>,
    is_first: bool,
    /// Whether lines end with a carriage return alone.
    has_bare_returns: bool,
    line_len: usize,
    pub(super) has_ended: bool,
    /// Says which code page was guessed, if one was.
    pub(super) note: Option<String>,
}

/// The encoding that a user named.
pub(super) fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes()).ok_or_else(
        || error!(Setting, "{label:?} is not an encoding; try utf-8, utf-16le or windows-1252"),
    )
}

impl<'a> Text<'a> {
    pub(super) fn new(input: Box<dyn BufRead + 'a>, encoding: Option<&'static Encoding>) -> Self {
        Self {
            input,
            decoder: encoding.map(Encoding::new_decoder),
            held: Vec::new(),
            is_first: true,
            has_bare_returns: false,
            line_len: 0,
            has_ended: false,
            note: None,
        }
    }

    /// All the text.
    pub(super) fn read_all(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while !self.has_ended {
            self.read(&mut text, WINDOW)?;
        }
        Ok(text)
    }

    /// Appends about `len` bytes to `text`: whole characters, with no byte-order mark, and with a
    /// line feed in each line end.
    pub(super) fn read(&mut self, text: &mut Vec<u8>, len: usize) -> Result<()> {
        let start = text.len();
        text.append(&mut self.held);
        self.input.by_ref().take(len as u64).read_to_end(text).map_err(file::failure)?;
        self.has_ended = self.input.fill_buf().map_err(file::failure)?.is_empty();
        self.decode(text, start);

        let new = &mut text[start..];
        if std::mem::take(&mut self.is_first) {
            ensure!(
                new.iter().take(200).filter(|&&byte| byte == 0).count() < 3,
                Data,
                "this is not text; if it is UTF-16 without a byte-order mark, give the encoding \
                 (--encoding utf-16le)"
            );
            self.has_bare_returns = !new.contains(&b'\n');
        }
        if self.has_bare_returns {
            new.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        self.line_len = match memchr::memrchr(b'\n', new) {
            Some(end) => new.len() - end,
            None => self.line_len + new.len(),
        };
        if self.line_len > MAX_LINE_BYTES { Err(too_long("a line")) } else { Ok(()) }
    }

    fn decode(&mut self, text: &mut Vec<u8>, start: usize) {
        if self.decoder.is_none() {
            let new = &text[start..];
            let last_start = new.iter().rposition(|byte| byte & 0xc0 != 0x80);
            let whole = last_start.filter(|_| !self.has_ended).unwrap_or(new.len());
            let found = csv_nose::detect_encoding(&new[..whole]);
            if found.is_utf8 && !found.has_bom {
                self.held = text.split_off(start + whole);
                return;
            }
            let encoding = Encoding::for_label(found.name.as_bytes()).unwrap_or(encoding_rs::UTF_8);
            self.decoder = Some(encoding.new_decoder());
            self.note = (!found.has_bom)
                .then(|| format!("read as {}, not UTF-8 (--encoding changes that)", found.name));
        }
        let Some(decoder) = &mut self.decoder else { return };
        let raw = text.split_off(start);
        text.resize(start + decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default(), 0);
        let (_, _, written, _) = decoder.decode_to_utf8(&raw, &mut text[start..], self.has_ended);
        text.truncate(start + written);
    }
}
