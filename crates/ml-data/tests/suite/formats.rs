use ml_data::baskets::BasketReader;
use ml_data::*;

use crate::read::{contents, error, read};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/files/{name}")).unwrap()
}

const RENTS: &str = "city,rent,new,from\nOrléans,1200.5,true,2024-01-02\n\"a, b\",,false,1969-12-31\n\
                     Orléans,-30,true,\nNice,7,true,2024-02-29\n";

const RENTS_AS_JSON: &str = r#"{"city": "Orl\u00e9ans", "rent": 1200.5, "new": true, "from": "2024-01-02"}
{"from": "1969-12-31", "new": false, "city": "a, b"}

{"city": "Orléans", "rent": -30, "new": true, "from": null}
{"city": "Nice", "rent": "7", "new": true, "from": "2024-02-29T00:00:00"}"#;

#[test]
fn every_format_reads_as_the_csv_file_does() {
    let expected = contents(&read(RENTS));
    assert_eq!(contents(&read(RENTS_AS_JSON)), expected);
    assert_eq!(contents(&read(file("rents.xlsx"))), expected);
    for codec in ["snappy", "zstd", "gzip", "lz4"] {
        assert_eq!(contents(&read(file(&format!("rents-{codec}.parquet")))), expected, "{codec}");
    }
    let batches = Reader::new().batches("tests/files/rents-zstd.parquet").unwrap();
    let rents = batches.map(|batch| contents(&batch.unwrap()).swap_remove(1));
    assert_eq!(rents.collect::<Vec<_>>(), ["rent [1200.5, NaN, -30.0]", "rent [7.0]"]);
}

#[test]
fn parquet_types_keep_their_meaning() {
    let reader = Reader::new().drop(["tags"]).categorical(["id"]);
    assert_eq!(
        contents(&reader.read("tests/files/types.parquet").unwrap()),
        [
            "small [-3.0, 4.0]",
            "unsigned [4294967295.0, 0.0]",
            r#"id ["9007199254740993", "18446744073709551615"]"#,
            "single [0.5, NaN]",
            "money [-12.34, NaN]",
            "nanos <2024-01-02 03:04:05.25, ∅>",
            "millis <2024-01-02 03:04:05.25, ∅>",
            "clock <1970-01-01 09:30:00, 1970-01-01>",
            "home.zip [7.0, NaN]",
        ]
    );
    assert!(error(file("types.parquet")).contains("column \"tags\" holds lists"));
}

#[test]
fn a_workbook_names_its_sheets_and_rows() {
    assert!(
        read(file("rents.xlsx")).notes().iter().any(|note| note.contains("read sheet \"Rents\""))
    );
    let sheet =
        |name| Reader::new().sheet(name).missing(["#div/0!"]).read("tests/files/rents.xlsx");
    assert_eq!(contents(&sheet("faults").unwrap())[0], "Price in EUR [1.234, 2.0, 3.0, NaN]");
    assert_eq!(sheet("Far").unwrap_err().kind(), ml_core::ErrorKind::Limit);
    assert!(
        sheet("Costs").unwrap_err().to_string().contains("the sheets are \"Cover\", \"Rents\"")
    );
    let strict = Reader::new().sheet("Faults").read("tests/files/rents.xlsx").unwrap_err();
    assert!(
        strict.to_string().contains("line 5, column \"Price in EUR\": \"#DIV/0!\""),
        "{strict}"
    );
}

#[test]
fn a_cut_or_damaged_file_is_an_error_or_a_table() {
    for name in ["rents-snappy.parquet", "rents.xlsx"] {
        let whole = file(name);
        for at in (8..whole.len()).step_by(whole.len() / 60) {
            assert!(Reader::new().read_from(&whole[..at], name).is_err(), "{name} cut at {at}");
            let mut damaged = whole.clone();
            damaged[at] ^= 0x55;
            if let Ok(table) = Reader::new().read_from(&*damaged, name) {
                assert!(table.columns().iter().all(|column| column.n_rows() == table.n_rows()));
            }
        }
    }
}

#[test]
fn json_nests_by_name_and_its_faults_have_a_line() {
    let table = read("{\"a\": {\"b\": 1.234}, \"c\": [1, 2]}\r\n{}\r\n");
    assert_eq!(contents(&table), ["a.b [1.234, NaN]", r#"c ["[1,2]", "∅"]"#]);
    assert!(error("{\"a\": 1}\n\n{\"a\": }\n").contains("line 3: expected one JSON object"));
    let table = read("// by Python\n{\"a\": NaN, \"b\": \"\\\" NaN\"}\n");
    assert_eq!(contents(&table), ["a [NaN]", r#"b ["\" NaN"]"#]);
    assert!(error("{\"a\": 1}\n7\n").contains("line 2: expected one JSON object"));
    assert!(error("[\n {\"a\": 1}]").contains("save it as JSON Lines"));
    let scattered: String = (0..9000).map(|n| format!("{{\"k{n}\": 1}}\n")).collect();
    assert!(error(scattered).contains("scattered"));
}

#[test]
fn baskets_come_from_json_too() {
    let baskets = |text: &str| {
        let list = BasketReader::new().read_from(text.as_bytes(), "t").unwrap();
        (list.items().to_vec(), list.codes().map(<[u32]>::to_vec).collect::<Vec<_>>())
    };
    let expected = baskets("tea,green beans\ntea\nmilk,tea\n");
    assert_eq!(baskets("[\"tea\", \"green beans\"]\n[\"tea\"]\n[\"milk\", \"tea\"]\n"), expected);
    let long = [(1, "tea"), (1, "green beans"), (2, "tea"), (3, "milk"), (3, "tea")];
    let long = long.map(|(order, item)| format!("{{\"order\": {order}, \"item\": \"{item}\"}}\n"));
    assert_eq!(baskets(&long.concat()), expected);
}
