//! Any bytes are baskets of known items or an error.

#![no_main]

use ml_data::baskets::BasketReader;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(baskets) = BasketReader::new().read_from(file, "t") else { return };
    assert!(baskets.codes().flatten().all(|&item| (item as usize) < baskets.items().len()));
});
