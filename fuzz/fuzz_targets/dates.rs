//! Any lines are dates or an error, and a date that is written reads back as itself.

#![no_main]

use ml_data::{Column, dates};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(column) = Column::dates("d", text.lines()) else { return };
    // An offset can move a time out of the years that are read.
    let is_usual = |time: &f64| time.abs() < 1e10;
    for time in column.as_dates().expect("dates").into_iter().filter(is_usual) {
        let again = Column::dates("d", [dates::written(time)]).expect("a written date");
        assert!((again.as_dates().expect("dates")[0] - time).abs() < 1e-3);
    }
});
