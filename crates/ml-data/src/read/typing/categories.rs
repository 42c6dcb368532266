//! A column of categories, in which one word spelled two ways is one category.

use foldhash::HashMap;
use rayon::prelude::*;

use super::survey::{Meaning, Survey};
use crate::spelling::{self, quoted};
use crate::{Categories, Column};

/// More spellings than this are codes or free text, in which letter case may matter.
const MAX_UNIFIED: usize = 1000;

impl Survey<'_> {
    /// The categories, and a note if they may not be what the user meant.
    pub(super) fn categories(&self) -> (Column, Option<String>) {
        let level = |text: &&str| (!spelling::is_missing(text)).then(|| spelling::composed(text));
        let mut levels: Vec<Option<String>> =
            self.spellings.par_iter().with_min_len(1 << 10).map(level).collect();
        let note = match self.is_declared {
            true => None,
            false => self.unify(&mut levels).or_else(|| self.mixture()),
        };
        (Column::categories(self.name.into(), Categories::new(self.codes.to_vec(), levels)), note)
    }

    fn unify(&self, levels: &mut [Option<String>]) -> Option<String> {
        let twins = unify(levels, &self.counts)?;
        let (name, this, that) = (quoted(self.name), quoted(&twins.rare), quoted(&twins.usual));
        Some(match twins.are_merged {
            true => format!(
                "in column {name}, {this} is read as {that} (--categorical keeps them apart)"
            ),
            false => format!("column {name} has both {that} and {this}, which count as different"),
        })
    }

    /// Says why a column that has many numbers is categories.
    fn mixture(&self) -> Option<String> {
        let (_, number_rows) = self.tally(|meaning| matches!(meaning, Meaning::Number(..)));
        let (_, word_rows) = self.tally(|meaning| matches!(meaning, Meaning::Word));
        let word = self.meanings.iter().position(|meaning| matches!(meaning, Meaning::Word));
        Some(format!(
            "column {} is read as categories, since its numbers are mixed with text such as {}",
            quoted(self.name),
            self.example(word.filter(|_| number_rows >= word_rows)?)
        ))
    }
}

/// Two spellings of what may be one word.
pub(crate) struct Twins {
    pub(crate) rare: String,
    pub(crate) usual: String,
    pub(crate) are_merged: bool,
}

/// Gives their commonest spelling to words that differ only in letter case or a full stop, and to
/// the words for yes and for no if there are no others. Returns the first pair. Codes such as `a` and
/// `A`, or `Aa` and `aa`, are too short for that to be safe.
pub(crate) fn unify(levels: &mut [Option<String>], counts: &[usize]) -> Option<Twins> {
    if levels.len() > MAX_UNIFIED {
        return None;
    }
    let are_truths = levels.iter().flatten().all(|level| spelling::truth(level).is_some());
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
    let (mut commonest, mut twins) = (HashMap::default(), None);
    for code in order {
        let Some(level) = &mut levels[code] else { continue };
        let key = match spelling::truth(level).filter(|_| are_truths) {
            Some(truth) => truth.to_string(),
            None => spelling::folded(level.trim_end_matches('.')),
        };
        let are_merged = key.chars().count() > 2 || key == "no";
        let usual = commonest.entry(key).or_insert_with(|| level.clone());
        if usual != level {
            twins.get_or_insert(Twins { rare: level.clone(), usual: usual.clone(), are_merged });
            if are_merged {
                level.clone_from(usual);
            }
        }
    }
    twins
}
