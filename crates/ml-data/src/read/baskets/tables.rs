//! Baskets from tables: long, or of 0 and 1.

use ml_core::{Result, ensure, error};

use super::BasketList;
use crate::spelling::{self, quoted};
use crate::{Categories, Column, Table};

impl BasketList {
    /// One basket for each value of the column `order`, with the `item` of each of its rows, which
    /// may lie anywhere in the table.
    pub fn from_long(table: &Table, order: &str, item: &str) -> Result<Self> {
        let (orders, items) = (table.column(order)?, table.column(item)?);
        ensure!(
            orders.name() != items.name(),
            Setting,
            "the orders and the items cannot both be column {}",
            quoted(order)
        );
        if let Some(row) = (0..table.n_rows()).find(|&row| orders.is_missing(row)) {
            return Err(error!(Data, "the order is missing; fill it in or remove the row")
                .at(table.place(row, orders.name())));
        }
        let (orders, items) = (orders.to_categories(), items.to_categories());
        let mut pairs: Vec<(u32, u32)> =
            orders.codes().iter().copied().zip(items.codes().iter().copied()).collect();
        pairs.retain(|&(_, item)| item != Categories::MISSING);
        if pairs.is_empty() {
            return Err(table.blame(error!(Data, "column {} has no items", quoted(item))));
        }
        pairs.sort_by_key(|&(order, _)| order);
        let baskets =
            pairs.chunk_by(|a, b| a.0 == b.0).map(|rows| rows.iter().map(|&(_, item)| item));
        let mut baskets = Self::gather(baskets, items.levels().to_vec(), table);
        let n_missing = table.n_rows() - baskets.entries.codes().len();
        baskets
            .notes
            .extend((n_missing > 0).then(|| format!("skipped rows without an item: {n_missing}")));
        Ok(baskets)
    }

    /// One basket for each row, with the names of the columns that hold 1, true, yes, x or a quantity.
    /// A first column that differs in every row names the rows, and is left out.
    pub fn from_flags(table: &Table) -> Result<Self> {
        let label = table.columns().first().filter(|&first| names_rows(first));
        let columns = &table.columns()[usize::from(label.is_some())..];
        let mut baskets = vec![Vec::new(); table.n_rows()];
        for (code, column) in (0..).zip(columns) {
            for (row, quantity) in quantities(column).into_iter().enumerate() {
                let Some(quantity) = quantity else {
                    let text = quoted(
                        column.to_categories().iter().nth(row).flatten().unwrap_or_default(),
                    );
                    return Err(error!(Data, "expected 0, 1 or a quantity, got {text}")
                        .at(table.place(row, column.name())));
                };
                baskets[row].extend((quantity > 0.0).then_some(code));
            }
        }
        let mut baskets = Self::gather(
            baskets,
            columns.iter().map(|column| column.name().into()).collect(),
            table,
        );
        baskets.notes.extend(label.map(|label| {
            format!("left out column {}, which names the rows", quoted(label.name()))
        }));
        Ok(baskets)
    }

    fn gather(
        baskets: impl IntoIterator<Item: IntoIterator<Item = u32>>,
        items: Vec<String>,
        table: &Table,
    ) -> Self {
        let (mut codes, mut ends) = (Vec::new(), Vec::new());
        for basket in baskets {
            codes.extend(basket);
            ends.push(codes.len());
        }
        let entries = Categories::new(codes, items.into_iter().map(Some).collect());
        Self { entries, ends, notes: table.notes().to_vec() }
    }
}

/// How many of an item a cell stands for.
pub(super) fn flag(cell: &str) -> Option<f64> {
    let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    match spelling::truth(cell) {
        Some(truth) => Some(truth.into()),
        _ if is(&["t", "x"]) => Some(1.0),
        _ if is(&["f"]) || spelling::is_missing_number(cell) => Some(0.0),
        _ => cell.replace(',', ".").parse().ok().filter(|&quantity: &f64| quantity >= 0.0),
    }
}

fn quantities(column: &Column) -> Vec<Option<f64>> {
    if let Some(numbers) = column.as_numbers() {
        return numbers
            .iter()
            .map(|&number| (number >= 0.0 || number.is_nan()).then_some(number))
            .collect();
    }
    let categories = column.to_categories();
    let levels: Vec<Option<f64>> = categories.levels().iter().map(|level| flag(level)).collect();
    categories
        .codes()
        .iter()
        .map(|&code| levels.get(code as usize).copied().unwrap_or(Some(0.0)))
        .collect()
}

fn names_rows(column: &Column) -> bool {
    let are_flags = quantities(column)
        .into_iter()
        .all(|quantity| quantity.is_some_and(|quantity| quantity <= 1.0));
    !are_flags && column.to_categories().levels().len() == column.n_rows()
}
