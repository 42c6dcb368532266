//! Categories that count as missing because no training row had them.

use std::collections::BTreeMap;

use ml_core::Result;

use super::Schema;
use crate::Table;
use crate::spelling::quoted;

/// A count of the categories that a [`Schema`] does not know, over one table or many.
#[derive(Clone, Debug, Default)]
pub struct Unseen {
    n_rows: usize,
    /// By the place of a field: its name, the first such category, and the rows that have one.
    found: BTreeMap<usize, (String, String, usize)>,
}

impl Unseen {
    /// Counts the rows of `table`.
    pub fn add(&mut self, schema: &Schema, table: &Table) -> Result<()> {
        self.n_rows += table.n_rows();
        for (place, (field, column)) in schema.fields.iter().zip(schema.columns(table)?).enumerate()
        {
            let Some(levels) = field.levels.as_ref().filter(|_| !field.pooled) else { continue };
            let categories = column.to_categories();
            for (text, count) in categories.levels().iter().zip(categories.counts()) {
                if count > 0 && levels.code(text).is_none() {
                    self.found
                        .entry(place)
                        .or_insert_with(|| (quoted(&field.name), quoted(text), 0))
                        .2 += count;
                }
            }
        }
        Ok(())
    }

    /// One sentence for each column that has any.
    pub fn sentences(&self) -> Vec<String> {
        let describe = |(name, example, count): &(String, String, usize)| {
            format!(
                "in {count} of {} rows, column {name} has a category not seen in training, such as \
                 {example}; it counts as missing",
                self.n_rows
            )
        };
        self.found.values().map(describe).collect()
    }
}

impl Schema {
    /// The sentences of [`Unseen`] for one table.
    pub fn unseen(&self, table: &Table) -> Result<Vec<String>> {
        let mut unseen = Unseen::default();
        unseen.add(self, table)?;
        Ok(unseen.sentences())
    }
}
