//! Baskets of items, for association rules: from one basket a line, a long table of order and item,
//! or a table of 0 and 1.

mod lines;
mod tables;
mod top;

use std::io::Read;
use std::path::Path;

use ml_core::{Result, ensure};

use self::top::Top;
use super::input::Input;
use super::typing::unify;
use super::{Reader, formats};
use crate::spelling::quoted;
use crate::{Categories, Column};

/// Baskets as places in a list of items. A basket may repeat an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BasketList {
    entries: Categories,
    ends: Vec<usize>,
    notes: Vec<String>,
}

impl BasketList {
    /// Reads a file of baskets in any [`Layout`], gzipped or not. [`BasketReader`] has the options.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        BasketReader::new().read(path)
    }

    /// The distinct items, in numeric order if all are numbers and otherwise sorted as text.
    pub fn items(&self) -> &[String] {
        self.entries.levels()
    }

    /// Each basket, as places in [`items`](Self::items).
    pub fn codes(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        let start = |basket: usize| basket.checked_sub(1).map_or(0, |before| self.ends[before]);
        (0..self.ends.len())
            .map(move |basket| &self.entries.codes()[start(basket)..self.ends[basket]])
    }

    /// What the reader skipped or decided, in sentences to pass on to the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Where each basket is one cell, as `"a,b"` or `['a', 'b']`, takes the items out of it.
    fn split_lists(self) -> Self {
        let has_lists = self.codes().all(|basket| basket.len() == 1)
            && self.items().iter().any(|item| item.contains(','));
        if !has_lists {
            return self;
        }
        let (mut items, mut ends) = (Vec::new(), Vec::new());
        for &code in self.entries.codes() {
            let list = self.items()[code as usize].trim_matches(['[', ']', '{', '}']).split(',');
            items.extend(
                list.map(|item| item.trim().trim_matches(['"', '\'']))
                    .filter(|item| !item.is_empty()),
            );
            ends.push(items.len());
        }
        let entries = Column::text("", items).to_categories().into_owned();
        let note = "each basket is one cell, which was split at its commas".into();
        Self { entries, ends, notes: [self.notes, vec![note]].concat() }
    }

    /// Merges items whose names differ only in letter case or a full stop.
    fn unify(mut self) -> Self {
        let mut names: Vec<_> = self.items().iter().cloned().map(Some).collect();
        let Some(twins) = unify(&mut names, &self.entries.counts()) else { return self };
        let (rare, usual) = (quoted(&twins.rare), quoted(&twins.usual));
        self.notes.push(match twins.are_merged {
            true => format!("{rare} is read as {usual} (--keep-spellings keeps them apart)"),
            false => format!("{usual} and {rare} count as different items"),
        });
        Self { entries: Categories::new(self.entries.codes().to_vec(), names), ..self }
    }
}

/// How a file holds its baskets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One basket a line, ragged or padded.
    Lines,
    /// A table with a row for each item of each order.
    Long {
        /// The name of the column that says which basket a row belongs to.
        order: String,
        /// The name of the column of items.
        item: String,
    },
    /// A table with a row for each basket and a column for each item, holding 0 or 1.
    Flags,
}

/// Reads files of baskets. [`BasketList::read`] uses one with nothing set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BasketReader {
    format: Reader,
    layout: Option<Layout>,
    skip_lines: Option<usize>,
    keep_spellings: bool,
}

impl BasketReader {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the ASCII character between items, in place of finding it among `,` `;` `|`, tab and space.
    pub fn separator(self, separator: impl Into<Option<u8>>) -> Self {
        Self { format: self.format.separator(separator), ..self }
    }

    /// Sets the encoding, as [`Reader::encoding`] does.
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Self {
        Self { format: self.format.encoding(label), ..self }
    }

    /// Sets the sheet to read from a workbook, as [`Reader::sheet`] does.
    pub fn sheet<'a>(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { format: self.format.sheet(name), ..self }
    }

    /// Sets the layout, in place of finding it.
    pub fn layout(self, layout: impl Into<Option<Layout>>) -> Self {
        Self { layout: layout.into(), ..self }
    }

    /// Skips exactly this many lines at the top, in place of looking for a title, a header or
    /// a first field that labels each basket.
    pub fn skip_lines(self, n_lines: impl Into<Option<usize>>) -> Self {
        Self { skip_lines: n_lines.into(), ..self }
    }

    /// Keeps apart the items whose names differ only in letter case or a full stop.
    pub fn keep_spellings(self, keep_spellings: bool) -> Self {
        Self { keep_spellings, ..self }
    }

    /// Reads a file, gzipped or not.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<BasketList> {
        let path = path.as_ref();
        self.parse(Input::at(path)?, &path.display().to_string())
    }

    /// Reads from anything, such as standard input or bytes; `name` stands for it in messages.
    pub fn read_from(&self, input: impl Read, name: &str) -> Result<BasketList> {
        self.parse(Input::Stream(Box::new(input)), name)
    }

    fn parse(&self, input: Input<'_>, name: &str) -> Result<BasketList> {
        let separator = self.format.separator;
        let is_ascii = separator.is_none_or(|separator| separator.is_ascii());
        ensure!(is_ascii, Setting, "the separator must be an ASCII character");
        let (mut text, notes) =
            formats::as_text(&self.format, input).map_err(|error| error.at(name))?;
        let is_fenced = text.starts_with(b"```");
        ensure!(
            !is_fenced,
            Data,
            "{name}: line 1 opens a Markdown code block; remove the lines of ```"
        );
        let skipped = text.split_mut(|&byte| byte == b'\n').take(self.skip_lines.unwrap_or(0));
        skipped.for_each(blank);
        let top = Top::new(&mut text, separator);
        let layout = match &self.layout {
            Some(layout) => layout.clone(),
            None => {
                let (layout, n_above) = top.layout().map_err(|error| error.at(name))?;
                blank(&mut text[..n_above]);
                layout
            }
        };
        let table = Reader::new().separator(separator.or(top.table_separator()));
        let (mut baskets, how) = match &layout {
            Layout::Lines => {
                let baskets = lines::read(text, &top, self.skip_lines.is_none());
                (baskets.map_err(|error| error.at(name))?, None)
            }
            Layout::Long { order, item } => {
                let table = Reader { only_named: true, ..table }.categorical([order, item]);
                let how = format!(
                    "read as orders in column {} and items in column {}",
                    quoted(order),
                    quoted(item)
                );
                (
                    BasketList::from_long(&table.table(Input::memory(text), name)?, order, item)?,
                    Some(how),
                )
            }
            Layout::Flags => {
                let how = "read as a table with a column for each item".into();
                (BasketList::from_flags(&table.table(Input::memory(text), name)?)?, Some(how))
            }
        };
        baskets.notes.splice(..0, notes);
        baskets.notes.extend(how.filter(|_| self.layout.is_none()));
        let baskets = if separator.is_none() { baskets.split_lists() } else { baskets };
        Ok(if self.keep_spellings { baskets } else { baskets.unify() })
    }
}

/// Skipped lines stay, empty, so that the others keep their numbers.
fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}
