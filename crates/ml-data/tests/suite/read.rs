use ml_data::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn read(file: impl AsRef<[u8]>) -> Table {
    Reader::new().read_from(file.as_ref(), "t.csv").unwrap()
}

pub(crate) fn error(file: impl AsRef<[u8]>) -> String {
    Reader::new().read_from(file.as_ref(), "t.csv").unwrap_err().to_string()
}

/// Each column's name, type and values.
pub(crate) fn contents(table: &Table) -> Vec<String> {
    let describe = |column: &Column| match column.as_numbers() {
        Some(values) => format!("{} {values:?}", column.name()),
        None if column.is_dates() => {
            let times = column.as_dates().unwrap().into_iter();
            let dates =
                times.map(|time| if time.is_nan() { "∅".into() } else { dates::written(time) });
            format!("{} <{}>", column.name(), dates.collect::<Vec<String>>().join(", "))
        }
        None => format!(
            "{} {:?}",
            column.name(),
            column.to_categories().iter().map(|text| text.unwrap_or("∅")).collect::<Vec<_>>()
        ),
    };
    table.columns().iter().map(describe).collect()
}

const CLEAN: &str =
    "city,rent,new\nOrléans,1200.5,true\n\"a, b\",,false\nOrléans,-30,true\nNice,7,true\n";

#[test]
fn every_ordinary_form_reads_as_the_clean_file() {
    let expected = [
        r#"city ["Orléans", "a, b", "Orléans", "Nice"]"#,
        "rent [1200.5, NaN, -30.0, 7.0]",
        r#"new ["true", "false", "true", "true"]"#,
    ];
    let with = |from: &str, to: &str| CLEAN.replace(from, to);
    let separated = |by: &str| with(",", by).replace(&format!("a{by} b"), "a, b");
    let texts = [
        CLEAN.into(),
        format!("\u{feff}{}", with("\n", "\r\n")),
        with("\n", "\r"),
        with("\n", "\n\n  \n"),
        with("\n", ",\n"),
        with("e\n", "e,\n"),
        with("\n\"a", "\n  \"a").replace(",t", ", t").replace("rent", " rent "),
        separated("\t"),
        separated("|"),
        separated(";").replace("1200.5", "1.200,5"),
        format!("sep=;\n{}", separated(";").replace("1200.5", "1\u{a0}200,50 €")),
        format!("Rents, by city\n\n{}", separated(";")),
        format!("Rents in 2024,,\n,,\n{CLEAN},,\n"),
        format!("# made by a script\nExported:,2024-01-02\n\n{CLEAN}"),
        format!("{CLEAN}Total,1177.5,\n"),
        with("Nice", "city,rent,new\nNice"),
        with("new\n", "new\n,-,\n"),
        with("1200.5", "\"$1,200.50\"").replace("-30", "(30)"),
        with("-30", "−30").replace(",7,", ",７,"),
        with("-30", "30-").replace(",7,", ",700%,"),
        with(",,", ",n/A,"),
        with("7,true", "7,TRUE"),
        with("7,true", "7,Yes"),
        format!("```csv\n{CLEAN}```\n"),
        with("1200.5", "CHF 1'200.50").replace("-30", "-CHF 30"),
        format!("{CLEAN}\nSource: the town halls\n\"Rents, by month\"\n"),
        format!("{CLEAN},,\nSource: the town halls,,\n"),
        with("Orléans,-", "Orle\u{301}ans,-"),
    ];
    for text in texts {
        assert_eq!(contents(&read(&text)), expected, "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(contents(&read(utf16)), expected);
    assert_eq!(contents(&read(CLEAN.chars().map(|c| c as u8).collect::<Vec<_>>())), expected);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv.gz");
    ml_core::file::write(&path, |out| out.write_all(CLEAN.as_bytes())).unwrap();
    assert_eq!(contents(&Table::read(path).unwrap()), expected);
}

#[test]
fn a_marked_file_with_quoted_commas_reads_and_its_short_row_is_named() {
    let file = "\u{feff}t,note,y\r\n09:30,\"a,b\",1\r\n";
    assert_eq!(contents(&read(file)), ["t <1970-01-01 09:30:00>", r#"note ["a,b"]"#, "y [1.0]"]);
    let message = error(format!("{file}10:00,2\r\n"));
    assert!(
        message.starts_with("t.csv: line 3: expected 3 fields, as in the header, got 2"),
        "{message}"
    );
}

#[test]
fn bad_files_name_their_cause() {
    for (file, cause) in [
        ("", "the file is empty"),
        ("\n \n", "the file is empty"),
        ("a,b\n", "no rows below"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: expected 2 fields"),
        ("a,b\n1,2\n\n3,4\n5,x\n", "line 5, column \"b\": \"x\" is not a number"),
        ("a,b\n1,2\n3,4\n5,inf\n", "line 4, column \"b\": \"inf\" is infinite"),
        ("a,b\n1,\"x\n2,y\n3,z\n", "line 2: a field opens with a quote"),
        ("a,b\n1,\"x\n2,\"y\"\n3,z\n", "line 2: a field opens with a quote"),
        ("price\n1,5\n2,5\n", "line 2: expected 1 fields"),
        ("5.1,3.5,0\n4.9,3.0,1\n", "add a row of names"),
        ("a;b\n1.234;1\n2;2\n", "\"1.234\" could have a decimal mark or grouped thousands"),
        ("a;b\n1,5;1\n2,5;2\n3.5;3\n", "line 4, column \"a\": \"3.5\" has another decimal mark"),
        ("PK\u{3}\u{4}", "not a workbook that can be read"),
        ("a\0,\0b\0\n\0", "--encoding utf-16le"),
        ("a,b,c\n1,2,3\n4\n", "line 3: expected 3 fields"),
    ] {
        assert!(error(file).contains(cause), "{file:?}: {}", error(file));
    }
}

#[test]
fn other_columns_or_the_user_settle_the_decimal_mark() {
    assert_eq!(read("a;b\n1.234;0,5\n").numbers("a").unwrap()[0], 1234.0);
    assert_eq!(read("a;b\n1.234;0.5\n").numbers("a").unwrap()[0], 1.234);
    assert_eq!(read("a,b\n\"1,234\",1\n").numbers("a").unwrap()[0], 1234.0);
    let told = Reader::new().decimal(DecimalMark::Comma).read_from(&b"a;b\n1,234;1\n"[..], "t");
    assert_eq!(told.unwrap().numbers("a").unwrap()[0], 1.234);
    let long: String = (100..400).map(|n| format!("1.{n};0,5\n")).collect();
    assert_eq!(read(format!("a;b\n{long}")).numbers("a").unwrap()[299], 1399.0);
    let commas: String = (0..300).map(|n| format!("{n},25;1,{}\n", 100 + n)).collect();
    let table = read(format!("a;b\n{commas}NA;2\n"));
    assert_eq!(
        [table.numbers("a").unwrap()[299], table.numbers("b").unwrap()[299]],
        [299.25, 1.399]
    );
    assert_eq!(read(format!("a;b\n{commas}1.000;2\n")).numbers("a").unwrap()[300], 1000.0);
    assert!(error(format!("a;b\n{commas}1.5;2\n")).contains("line 302, column \"a\""));
}

#[test]
fn stray_quotes_in_a_tab_separated_file_are_ordinary_characters() {
    let table = read("review\tliked\n\"Great, he said\t1\nA 12\" pizza\t0\nIt was \"fine\"\t1\n");
    assert_eq!(
        contents(&table)[0],
        r#"review ["\"Great, he said", "A 12\" pizza", "It was \"fine\""]"#
    );
    assert_eq!(read("a\tb\n\"x\t1\ny\"\t0\n").n_rows(), 2);
    assert_eq!(read("a\tb\n\"x\ny\"\t0\n").n_rows(), 1);
}

#[test]
fn grades_with_a_word_are_categories_with_a_note() {
    let table = read(format!("children,x\n{}", "0,1\n1,1\n2,1\n3+,1\n".repeat(5)));
    assert_eq!(table.columns()[0].to_categories().levels(), ["0", "1", "2", "3+"]);
    assert!(table.notes()[0].contains("\"3+\" on line 5"));
}

#[test]
fn words_take_their_commonest_spelling_but_short_codes_stay_apart() {
    let file = "plan,gene\nPlus,Aa\nplus,aa\nplus.,AA\nplus,aa\n";
    assert_eq!(
        contents(&read(file)),
        [r#"plan ["plus", "plus", "plus", "plus"]"#, r#"gene ["Aa", "aa", "AA", "aa"]"#]
    );
    assert_eq!(read(file).notes().len(), 2);
    let declared = Reader::new().categorical(["plan"]).read_from(file.as_bytes(), "t").unwrap();
    assert_eq!(declared.columns()[0].to_categories().levels().len(), 3);
}

#[test]
fn labels_keep_their_spelling_and_declared_types_hold() {
    let file = "zip,y,junk\n01,1.0,1\n10,0.0,2\n02,1.0,x\n";
    let table =
        Reader::new().drop(["junk"]).categorical(["ZIP"]).read_from(file.as_bytes(), "t").unwrap();
    assert_eq!(contents(&table), [r#"zip ["01", "10", "02"]"#, "y [1.0, 0.0, 1.0]"]);
    assert_eq!(table.column("y").unwrap().to_categories().levels(), ["0.0", "1.0"]);
    let again =
        Reader::new().schema(&Schema::learn(table.columns())).read_from(&b"y,zip\nno,1\n"[..], "t");
    assert!(again.unwrap_err().to_string().contains("line 2, column \"y\""));
}

#[test]
fn unnamed_and_list_columns_read() {
    assert_eq!(contents(&read(",a\n0,5\n1,6\n")), ["unnamed 1 [0.0, 1.0]", "a [5.0, 6.0]"]);
    assert_eq!(contents(&read("id,tags\n1,a|b|c|d\n2,e|f|g|h\n"))[0], "id [1.0, 2.0]");
    assert_eq!(contents(&read("x\n1.5\n\n\"\"\n2\n")), ["x [1.5, NaN, 2.0]"]);
}

#[test]
fn r_row_names_become_an_unnamed_column() {
    let expected = ["unnamed 1 [1.0, 2.0, 3.0]", "a [5.0, 6.0, 7.0]", r#"b ["x", "y y", "∅"]"#];
    let file = "\"a\" \"b\"\n\"1\" 5 \"x\"\n\"2\" 6 \"y y\"\n\"3\" 7 NA\n";
    assert_eq!(contents(&read(file)), expected);
    assert_eq!(contents(&read("a,b\n1,5,x\n2,6,y y\n3,7,NA\n")), expected);
}

#[test]
fn columns_of_one_name_are_numbered_and_that_name_finds_neither() {
    let file = "a,b,a\n1,2,3\n";
    assert_eq!(contents(&read(file)), ["a (1) [1.0]", "b [2.0]", "a (2) [3.0]"]);
    assert!(read(file).notes()[0].contains("several columns are named \"a\""));
    assert!(read(file).column("a").is_err());
    let without =
        |name| contents(&Reader::new().drop([name]).read_from(file.as_bytes(), "t").unwrap());
    assert_eq!(without("a"), ["b [2.0]"]);
    assert_eq!(without("a (2)"), ["a (1) [1.0]", "b [2.0]"]);
}

#[test]
fn the_user_can_name_missing_words_and_the_encoding() {
    let reader = Reader::new().missing(["Unknown"]).encoding("windows-1250");
    let table = reader.read_from(&b"n,w\n1,\xb3\nunknown,unknown\n2,x\n"[..], "t").unwrap();
    assert_eq!(contents(&table), ["n [1.0, NaN, 2.0]", r#"w ["ł", "∅", "x"]"#]);
    assert!(Reader::new().missing(["-999"]).read_from(&b"n\n1\n"[..], "t").is_err());
    assert!(read(b"w\ncaf\xe9 cr\xe8me\n").notes()[0].contains("windows-1252"));
}

#[test]
fn mixed_units_are_pointed_out() {
    assert!(read("p,q\n$5,1\n€6,1\n").notes()[0].contains("\"$5\" on line 2 and \"€6\" on line 3"));
    assert!(read("p,q\n5%,1\n15,1\n").notes()[0].contains("1% is read as 0.01"));
    assert!(read("p,q\n5%,$1\n0,2\n").notes().is_empty());
}

#[test]
fn totals_are_found_though_their_label_is_dropped() {
    let file = "who,n\na,1\nb,2\nc,4\nTotal,7\n";
    assert_eq!(Reader::new().drop(["who"]).read_from(file.as_bytes(), "t").unwrap().n_rows(), 3);
}

#[test]
fn rows_and_line_numbers_hold_across_chunks() {
    let row = |n: usize| format!("{n}.25,\"line\r\n{}, \"\"q\"\"\",{}\r\n", n % 7, n / 30_000);
    let file = format!("a,b,c\r\n{}", (0..60_000).map(row).collect::<String>());
    let table = read(&file);
    assert!(table.numbers("a").unwrap().iter().enumerate().all(|(n, &a)| a == n as f64 + 0.25));
    let texts = table.column("b").unwrap().to_categories();
    assert!(
        texts
            .iter()
            .enumerate()
            .all(|(n, text)| text.unwrap() == format!("line\r\n{}, \"q\"", n % 7))
    );
    assert_eq!(table.place(59_999, "c"), "t.csv: line 120000, column \"c\"");
    assert!(error(format!("{file}about 3,x,1\r\n")).contains("line 120002, column \"a\""));
    assert!(error(format!("{file}\r\n1,x\r\n")).contains("line 120003: expected 3"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics(file in "[ab1-3é\",;\t.\r\n %()-]{0,60}") {
        if let Ok(table) = Reader::new().read_from(file.as_bytes(), "t") {
            prop_assert!(table.columns().iter().all(|column| column.n_rows() == table.n_rows()));
        }
    }

    #[test]
    fn written_cells_come_back(rows in prop::collection::vec(("x[a\",;|\t\n ]{0,6}x", -1e9..1e9f64), 1..40)) {
        let line = |(text, number): &(String, f64)| format!("\"{}\",{number}\n", text.replace('"', "\"\""));
        let table = read(format!("text,number\n{}", rows.iter().map(line).collect::<String>()));
        let (texts, numbers): (Vec<String>, Vec<f64>) = rows.into_iter().unzip();
        let expected = Table::new([Column::text("text", texts), Column::numbers("number", numbers)]).unwrap();
        prop_assert_eq!(contents(&table), contents(&expected));
    }
}

#[test]
fn every_cell_of_a_long_file_is_read_as_it_would_be_alone() {
    let number = |row: usize| match (row * 7919 % 10_007) as f64 / 7.0 - 700.0 {
        _ if row.is_multiple_of(97) => "NA".into(),
        value if row.is_multiple_of(89) => format!(" {value:e} "),
        value if (row / 1000).is_multiple_of(3) => value.to_string(),
        value => format!("{value:.*}", row % 9),
    };
    let word = |row: usize| format!("é{}{}", "w".repeat(row * 31 % 41), row % 3);
    let line = |row: usize| format!("{},\"{}\",{}\n", number(row), word(row), row % 200);
    // Several windows, so that each column's form is settled in one and used in the next.
    let n_rows = 300_000;
    let text = format!("number,word,code\n{}", String::from_iter((0..n_rows).map(line)));
    let table = Reader::new().read_from(text.as_bytes(), "long.csv").unwrap();
    let (numbers, codes) = (table.numbers("number").unwrap(), table.numbers("code").unwrap());
    let words = table.column("word").unwrap().to_categories();
    assert_eq!(table.n_rows(), n_rows);
    for (row, found) in words.iter().enumerate() {
        let expected: f64 = number(row).trim().parse().unwrap_or(f64::NAN);
        assert_eq!(numbers[row].to_bits(), expected.to_bits(), "{}", number(row));
        assert_eq!((found, codes[row]), (Some(&*word(row)), (row % 200) as f64));
    }
}
