//! Files longer than the window in which they are read.

use std::io::Read;

use ml_data::*;

use crate::read::{error, read};

const N_ROWS: usize = 70_000;

/// About 10 MB, with a character and a quoted line end at nearly every place.
fn long_file() -> String {
    let row = |n: usize| format!("{n},25;\"{}\n{}\"\r\n", "é€".repeat(24), n % 7);
    format!("a;b\r\n{}", (0..N_ROWS).map(row).collect::<String>())
}

fn check_rows(table: &Table, first: usize) {
    let texts = table.column("b").unwrap().to_categories();
    for (n, (a, b)) in (first..).zip(table.numbers("a").unwrap().iter().zip(texts.iter())) {
        assert_eq!(
            (*a, b.unwrap()),
            (n as f64 + 0.25, &*format!("{}\n{}", "é€".repeat(24), n % 7))
        );
    }
    assert_eq!(table.place(0, "a"), format!("t.csv: line {}, column \"a\"", 2 + 2 * first));
}

#[test]
fn batches_hold_the_rows_of_the_whole_file_in_any_encoding() {
    let sum = (0..N_ROWS).map(|n| n as f64 + 0.25).sum::<f64>();
    let text = format!("{}{sum};Total\r\n", long_file());
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [text.as_bytes(), &utf16] {
        let whole = read(file);
        assert_eq!(whole.n_rows(), N_ROWS);
        check_rows(&whole, 0);
        let (mut batches, mut n_rows) = (Reader::new().batches_from(file, "t.csv").unwrap(), 0);
        for batch in batches.by_ref().map(Result::unwrap) {
            assert!(batch.n_rows() <= 1 << 16);
            check_rows(&batch, n_rows);
            n_rows += batch.n_rows();
        }
        assert_eq!((n_rows, batches.notes()), (N_ROWS, whole.notes()));
    }
}

#[test]
fn a_late_fault_has_its_line_and_ends_the_batches() {
    let line = 2 * N_ROWS + 2;
    for (last, cause) in
        [("x;y\n", ", column \"a\""), ("1\n", ": expected 2"), ("1;\"y\n2;z\n", ": a field opens")]
    {
        let (file, expected) = (long_file() + last, format!("t.csv: line {line}{cause}"));
        assert!(error(&file).starts_with(&expected), "{}", error(&file));
        let batches = Reader::new().numeric(["a"]).batches_from(file.as_bytes(), "t.csv").unwrap();
        assert!(batches.last().unwrap().unwrap_err().to_string().starts_with(&expected));
    }
}

#[test]
fn a_field_may_be_longer_than_a_window() {
    let long = "a line\n".repeat(3 << 20) + "end";
    let table = read(format!("n,text\n1,short\n2,\"{long}\"\n3,last\n"));
    let texts = table.column("text").unwrap().to_categories();
    assert!(texts.iter().eq([Some("short"), Some(&*long), Some("last")]));
}

#[test]
fn a_json_key_may_first_appear_late() {
    let early = format!("{{\"a\": \"{}\"}}\n", "x".repeat(200)).repeat(45_000);
    let table = read(early + "{\"b\": 2.5}\n");
    let late = table.numbers("b").unwrap();
    assert!(late[..45_000].iter().all(|value| value.is_nan()) && late[45_000..] == [2.5]);
}

#[test]
fn an_endless_line_is_refused() {
    let endless = b"a,b\n".chain(std::io::repeat(b'x'));
    let refusal = Reader::new().batches_from(endless, "t").and_then(|mut all| all.next().unwrap());
    assert_eq!(refusal.unwrap_err().kind(), ml_core::ErrorKind::Limit);
}
