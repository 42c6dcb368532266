//! Files of one token a line, with an empty line after each sentence: CoNLL and CoNLL-U.
//!
//! ```
//! use ml_nlp::conll::{Column, parse};
//!
//! let examples = parse("Ada NNP B-PER\nwrote VBD O\n", Column::Entities)?;
//! assert_eq!(examples[0].words, ["Ada", "wrote"]);
//! assert_eq!(examples[0].labels, ["B-PER", "O"]);
//! # Ok::<(), ml_core::Error>(())
//! ```

use foldhash::HashMap;
use ml_core::{Result, bail, ensure};

use crate::Example;
use crate::entities::labels::{OUTSIDE, is_label};

/// Which column holds the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Column {
    /// CoNLL-U's UPOS, or else the column after the words.
    Tags,
    /// The column of `O`, `B-KIND` and `I-KIND`, or such a value under `NER=` in CoNLL-U's MISC.
    /// A kind alone, such as `PERSON`, is read as `I-PERSON`.
    /// Of several columns it is the last, as in CoNLL-2003, or the first if the tokens are numbered.
    Entities,
    /// This column, counted from 1.
    Number(usize),
}

struct Row<'a> {
    line: usize,
    fields: Vec<&'a str>,
}

/// The sentences of a file. Columns are parted by tabs or by spaces, and the words are in the first
/// or, if that numbers the tokens, in the second. A tag `_` is unknown.
pub fn parse(text: &str, column: Column) -> Result<Vec<Example>> {
    let file = File::new(sentences(text.trim_start_matches('\u{feff}')))?;
    let word = usize::from(file.is_numbered);
    let at = match column {
        Column::Number(number) => {
            let width = file.width;
            ensure!(
                (1..=width).contains(&number),
                Setting,
                "there is no column {number} of {width}"
            );
            ensure!(number != word + 1, Setting, "column {number} holds the words, not labels");
            number - 1
        }
        Column::Tags if file.is_numbered && file.width >= 8 => 3,
        Column::Tags => {
            let is_wrong = file.has_bare_kinds(word + 1)
                || file.has_entities(word + 1) && file.stray_label(word + 1).is_none();
            ensure!(
                !is_wrong,
                Data,
                "column {} holds entity labels, not parts of speech",
                word + 2
            );
            word + 1
        }
        Column::Entities => file.entity_column()?,
    };
    let has_bare_kinds = column != Column::Tags && file.has_bare_kinds(at);
    let label = |field: &str| match field {
        _ if has_bare_kinds && field != OUTSIDE => format!("I-{field}"),
        _ if column == Column::Entities => entity_label(field).to_owned(),
        "_" => String::new(),
        _ => field.to_owned(),
    };
    let example = |rows: &Vec<Row>| {
        // CoNLL-U's ranges and decimals are not words of their own.
        let rows =
            rows.iter().filter(|row| !file.is_numbered || !row.fields[0].contains(['-', '.']));
        rows.map(|row| (row.fields[word], label(row.fields[at]).replace(' ', "_"))).collect()
    };
    let mut examples: Vec<Example> = file.sentences.iter().map(example).collect();
    if column == Column::Entities {
        unify_kinds(&mut examples);
    }
    Ok(examples)
}

/// Writes each kind of entity in the letter case that it first has.
fn unify_kinds(examples: &mut [Example]) {
    let mut spellings = HashMap::<String, String>::default();
    let labels = examples.iter_mut().flat_map(|example| &mut example.labels);
    for label in labels.filter(|label| label.len() > 2) {
        let kind = label.split_off(2);
        *label += spellings.entry(kind.to_lowercase()).or_insert(kind);
    }
}

/// Rows of one width.
struct File<'a> {
    sentences: Vec<Vec<Row<'a>>>,
    width: usize,
    is_numbered: bool,
}

impl<'a> File<'a> {
    fn new(sentences: Vec<Vec<Row<'a>>>) -> Result<Self> {
        let rows = || sentences.iter().flatten();
        let Some(first) = rows().next() else { bail!(Data, "there are no tokens") };
        let (width, top) = (first.fields.len(), first.line);
        if let Some(Row { line, fields }) = rows().find(|row| row.fields.len() != width) {
            bail!(
                Data,
                "lines {top} and {line} differ in their columns: {width} and {}",
                fields.len()
            );
        }
        ensure!(width > 1, Data, "line {top} needs a tab or a space between word and label");
        let is_numbered = width > 2 && rows().all(|row| is_id(row.fields[0]));
        Ok(Self { sentences, width, is_numbered })
    }

    fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.sentences.iter().flatten()
    }

    fn entity_column(&self) -> Result<usize> {
        let labels = usize::from(self.is_numbered) + 1..self.width;
        // CoNLL-U's lemmas and tags can look like labels, as `e-mail` does.
        let skipped = if self.is_numbered && self.width >= 10 { 7 } else { 0 };
        let mut columns =
            labels.skip(skipped).filter(|&at| self.has_entities(at) || self.has_bare_kinds(at));
        let found = if self.is_numbered { columns.next() } else { columns.next_back() };
        let Some(at) = found else { bail!(Data, "no column has labels such as B-PER or I-PER") };
        if let Some(Row { line, fields }) = self.stray_label(at).filter(|_| self.has_entities(at)) {
            let label = fields[at];
            bail!(Data, "line {line}: {label:?} is no entity label; write O, B-KIND or I-KIND");
        }
        Ok(at)
    }

    fn has_entities(&self, at: usize) -> bool {
        self.rows()
            .map(|row| entity_label(row.fields[at]))
            .any(|label| label.len() > 2 && is_label(label))
    }

    fn stray_label(&self, at: usize) -> Option<&Row<'a>> {
        self.rows().find(|row| !is_label(entity_label(row.fields[at])))
    }

    /// Whether a column is mostly `O`, and else kinds without `B-` or `I-`.
    fn has_bare_kinds(&self, at: usize) -> bool {
        let n_outside = self.rows().filter(|row| row.fields[at] == OUTSIDE).count();
        3 * n_outside > self.rows().count()
            && self.stray_label(at).is_some()
            && !self.has_entities(at)
    }
}

fn is_id(field: &str) -> bool {
    field.split(['-', '.']).all(|part| part.parse::<u32>().is_ok())
}

/// The field itself or, if it is a list of `KEY=VALUE`, the entity label in it.
fn entity_label(field: &str) -> &str {
    if field != "_" && !field.contains('=') {
        return field;
    }
    let mut pairs = field.split('|').filter_map(|pair| pair.split_once('='));
    let is_key =
        |key: &str| ["NER", "NE", "name"].iter().any(|known| key.eq_ignore_ascii_case(known));
    pairs.find(|(key, _)| is_key(key)).map_or(OUTSIDE, |(_, label)| label)
}

/// The rows of each sentence, without comments, document marks and a header.
fn sentences(text: &str) -> Vec<Vec<Row<'_>>> {
    let is_plain =
        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("-DOCSTART-");
    let sample = text.lines().map(str::trim).find(is_plain).unwrap_or_default();
    let (has_tabs, width) = (sample.contains('\t'), fields(sample).len());
    let mut sentences = vec![Vec::new()];
    for (line, content) in (1..).zip(text.lines()) {
        let fields = fields(content);
        // `#` and `#tag` can be tokens too.
        let is_comment = content.trim_start().starts_with('#')
            && (fields.len() != width
                || has_tabs && !content.contains('\t')
                || content.contains(" = "));
        if fields.first().is_none_or(|&first| first == "-DOCSTART-") {
            sentences.push(Vec::new());
        } else if !(is_comment || content.trim() == sample && is_header(&fields)) {
            sentences.last_mut().expect("it starts with one").push(Row { line, fields });
        }
    }
    sentences.retain(|rows| !rows.is_empty());
    sentences
}

fn fields(line: &str) -> Vec<&str> {
    let line = line.trim_ascii();
    match line.contains('\t') {
        true => line.split('\t').map(str::trim_ascii).filter(|field| !field.is_empty()).collect(),
        false => line.split_ascii_whitespace().collect(),
    }
}

fn is_header(fields: &[&str]) -> bool {
    let has = |names| fields.iter().any(|field| crate::tokens::is_among(field, names));
    has("word words token tokens form") && has("tag tags pos upos label labels ner ner_tags entity")
}
