//! Any bytes are a table or an error, and the same table a batch at a time.

#![no_main]

use ml_core::Precision;
use ml_data::{Reader, Schema};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(table) = Reader::new().read_from(file, "t") else { return };
    assert!(table.columns().iter().all(|column| column.n_rows() == table.n_rows()));
    let batches = Reader::new().batches_from(file, "t").expect("what opened once");
    let n_rows: usize = batches.map(|batch| batch.expect("what was read once").n_rows()).sum();
    assert_eq!(n_rows, table.n_rows());
    Schema::learn(table.columns()).encode(&table, Precision::F64).expect("its own columns");
});
