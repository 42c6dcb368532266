//! Reading a file into a table.

use ml_data::{Column, Table};

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let output = |table: &Table| {
            let numbers = table.columns().iter().filter_map(Column::as_numbers).flatten();
            vec![table.n_rows() as f64 + numbers.filter(|value| !value.is_nan()).sum::<f64>()]
        };
        race.time_fit(|| Table::read(race.path("table")), output)
    })
}
