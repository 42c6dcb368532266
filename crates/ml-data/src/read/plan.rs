//! Which columns of a file to read, under what names, and with which types.

use foldhash::HashMap;
use ml_core::Result;

use super::Reader;
use super::formats::{Parsed, Wanted};
use super::typing::{Form, Kind};
use crate::spelling::{self, quoted};

/// What the user said of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Drop,
    Read(Kind),
    Optional,
}

pub(super) struct Planned {
    /// Its place in a row.
    pub(super) col: usize,
    pub(super) name: String,
    pub(super) is_unnamed: bool,
    pub(super) declared: Option<Kind>,
}

pub(super) struct Plan {
    pub(super) columns: Vec<Planned>,
    pub(super) note: Option<String>,
}

impl Plan {
    pub(super) fn new(reader: &Reader, written: &[String]) -> Result<Self> {
        let shared: Vec<String> = written.iter().enumerate().map(name).collect();
        let mut places: HashMap<&str, Vec<usize>> = HashMap::default();
        shared.iter().enumerate().for_each(|(col, name)| places.entry(name).or_default().push(col));
        // Neither of two columns keeps the name that they share, so no one gets the wrong one by it.
        let mut names = shared.clone();
        for cols in places.values().filter(|cols| cols.len() > 1) {
            (1..).zip(cols).for_each(|(n, &col)| names[col] = format!("{} ({n})", shared[col]));
        }
        let own: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();

        let mut rules = vec![(!reader.only_named).then_some(Rule::Optional); names.len()];
        for (name, rule) in &reader.rules {
            let find = || spelling::find_column(names.iter().map(String::as_str), name);
            let cols =
                match (places.get(&**name), own.get(&**name).map_or_else(find, |&col| Ok(col))) {
                    (Some(cols), _) if *rule == Rule::Drop => cols.clone(),
                    (_, Err(_)) if *rule == Rule::Optional => continue,
                    (_, col) => vec![col?],
                };
            for col in cols {
                // The first thing said of a column holds.
                if rules[col].is_none_or(|earlier| earlier == Rule::Optional) {
                    rules[col] = Some(*rule);
                }
            }
        }
        let planned = |(col, rule): (usize, Option<Rule>)| {
            let declared = match rule? {
                Rule::Drop => return None,
                Rule::Read(kind) => Some(kind),
                Rule::Optional => reader.as_written.then_some(Kind::Categories),
            };
            let (name, is_unnamed) = (names[col].clone(), written[col].is_empty());
            Some(Planned { col, name, is_unnamed, declared })
        };
        let columns: Vec<Planned> = rules.into_iter().enumerate().filter_map(planned).collect();
        let note = columns.iter().find(|column| column.name != shared[column.col]).map(|column| {
            let (shared, own) = (quoted(&shared[column.col]), quoted(&column.name));
            format!("several columns are named {shared}, so they are numbered, as {own}")
        });
        Ok(Self { columns, note })
    }

    /// The columns to parse next, given the rows `above`.
    pub(super) fn wanted(&self, above: &Parsed) -> Vec<Wanted> {
        let form = |slot: usize, column: &Planned| match column.declared {
            None | Some(Kind::Numbers) => {
                above.columns.get(slot).map_or(Form::Either, |c| c.form())
            }
            Some(_) => Form::Spelled,
        };
        self.columns
            .iter()
            .enumerate()
            .map(|(slot, column)| (column.col, form(slot, column)))
            .collect()
    }
}

/// A name on one line, with `unnamed 1` for a first column that has none.
fn name((col, written): (usize, &String)) -> String {
    match written.as_str() {
        "" => format!("unnamed {}", col + 1),
        wrapped if wrapped.contains(['\n', '\r']) => {
            wrapped.split_whitespace().collect::<Vec<_>>().join(" ")
        }
        plain => plain.into(),
    }
}
