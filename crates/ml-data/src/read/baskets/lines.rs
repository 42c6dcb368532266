//! One basket a line. Chunks of lines are parsed in parallel, each with a dictionary of its own.

use foldhash::HashMap;
use ml_core::{Result, bail, ensure};
use rayon::prelude::*;

use super::top::Top;
use super::{BasketList, blank};
use crate::Categories;
use crate::read::formats::csv::n_lines;
use crate::read::formats::csv::quotes::{Cutter, Quoting};
use crate::read::formats::csv::rows::{Dialect, Rows};
use crate::spelling::trim;
use crate::spelling::{self, quoted};

const MIN_CHUNK_LEN: usize = 1 << 18;
/// In a file this long, a first basket that is like no other is worth a note.
const MANY_BASKETS: usize = 20;

#[derive(Default)]
struct Chunk {
    names: Vec<Option<String>>,
    codes: Vec<u32>,
    ends: Vec<usize>,
    /// The line of a quoted item that runs on into the next.
    open_quote: Option<u32>,
}

pub(super) fn read(mut text: Vec<u8>, top: &Top, finds_preamble: bool) -> Result<BasketList> {
    let mut notes = Vec::new();
    let preamble = if finds_preamble { top.preamble() } else { &[] };
    if let Some(last) = preamble.last() {
        blank(&mut text[..last.end]);
        notes.push(format!(
            "skipped a title or header, down to line {} (--skip-lines 0 keeps it)",
            last.line
        ));
    }
    let n_labels = usize::from(finds_preamble && top.has_labels(preamble));
    notes.extend((n_labels > 0).then(|| {
        "skipped the first field of each line, which labels its basket (--skip-lines keeps it)"
            .into()
    }));

    let chunk_len = (text.len() / (2 * rayon::current_num_threads())).max(MIN_CHUNK_LEN);
    let (separator, mut quoting) = (top.separator, Quoting::Unseen);
    let cutter =
        Cutter { separator, chunk_len, first_line: 1, waits_for_quotes: false, has_ended: true };
    let starts = cutter.cut(&mut text, &mut quoting)?;
    let dialect = Dialect { separator, quoting: quoting == Quoting::Used || separator == b' ' };
    let chunks: Vec<Chunk> = starts
        .par_windows(2)
        .map(|bounds| parse(&text[bounds[0]..bounds[1]], dialect, n_labels))
        .collect();

    let mut all = Chunk::default();
    for (chunk, &start) in chunks.into_iter().zip(&starts) {
        if let Some(line) = chunk.open_quote {
            let line = n_lines(&text[..start]) + line as usize;
            bail!(
                Data,
                "line {line}: an item opens with a quote that is not closed on that line; close it, and double any quote inside"
            );
        }
        all.ends.extend(chunk.ends.iter().map(|end| end + all.codes.len()));
        all.codes.extend(chunk.codes.iter().map(|code| code + all.names.len() as u32));
        all.names.extend(chunk.names);
    }
    ensure!(!all.ends.is_empty(), Data, "there are no baskets; expected one a line");
    let mut baskets =
        BasketList { entries: Categories::new(all.codes, all.names), ends: all.ends, notes };
    if finds_preamble {
        baskets.notes.extend(doubt_first(&baskets));
    }
    Ok(baskets)
}

fn parse(text: &[u8], dialect: Dialect, n_labels: usize) -> Chunk {
    let (mut rows, mut chunk) = (Rows::new(text, dialect), Chunk::default());
    // `None` is padding, such as R's NA.
    let mut known = HashMap::<Box<str>, Option<u32>>::default();
    while rows.advance() {
        for item in rows.record().iter().skip(n_labels).map(trim).filter(|item| !item.is_empty()) {
            let code = known.get(item).copied().unwrap_or_else(|| {
                if item.contains('\n') {
                    chunk.open_quote.get_or_insert(rows.line());
                }
                let code = (!spelling::is_missing(item)).then_some(chunk.names.len() as u32);
                chunk.names.extend(code.map(|_| Some(spelling::composed(item))));
                known.insert(item.into(), code);
                code
            });
            chunk.codes.extend(code);
        }
        if chunk.codes.len() > chunk.ends.last().copied().unwrap_or(0) {
            chunk.ends.push(chunk.codes.len());
        }
    }
    chunk
}

fn doubt_first(baskets: &BasketList) -> Option<String> {
    let (first, counts) = (baskets.codes().next()?, baskets.entries.counts());
    let is_odd =
        baskets.ends.len() >= MANY_BASKETS && first.iter().all(|&code| counts[code as usize] == 1);
    let item = quoted(&baskets.items()[first[0] as usize]);
    is_odd.then(|| format!("the first basket, with {item}, shares no item with another; if it is a title or header, give --skip-lines"))
}
