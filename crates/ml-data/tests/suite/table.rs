use ml_core::Precision;
use ml_data::*;

#[test]
fn columns_must_agree_in_length_and_differ_in_name() {
    let message = |columns: [Column; 2]| Table::new(columns).unwrap_err().to_string();
    let a = || Column::numbers("a", [1.0, 2.0, 3.0]);
    assert_eq!(
        message([a(), Column::text("b", ["x", "y"])]),
        "expected 3 rows in column \"b\", got 2"
    );
    assert_eq!(message([a(), a()]), "two columns are named \"a\"; rename one");
    assert!(Table::new([a()]).unwrap().select_rows(&[3]).is_err());
}

#[test]
fn a_stratified_split_keeps_shares_and_line_numbers() {
    let (train, test) = penguins().split(Split::test(0.25).stratify("species").seed(3)).unwrap();
    let counts = |table: &Table| table.column("species").unwrap().to_categories().counts();
    assert_eq!((counts(&train), counts(&test)), (vec![114, 51, 93], vec![38, 17, 31]));
    let places =
        |table: &Table| (0..table.n_rows()).map(|row| table.place(row, "sex")).collect::<Vec<_>>();
    let (mut both, mut all) = ([places(&train), places(&test)].concat(), places(&penguins()));
    both.sort();
    all.sort();
    assert_eq!(both, all);
}

#[test]
fn a_split_in_place_gives_the_same_tables() {
    let how = || Split::test(0.3).stratify("island").seed(5);
    let (copied, in_place) = (penguins().split(how()), penguins().into_split(how()));
    assert_eq!(format!("{:?}", copied.unwrap()), format!("{:?}", in_place.unwrap()));
}

#[test]
fn a_schema_knows_only_training_categories_and_matches_loosely() {
    let all = Table::new([Column::text("zip", ["01", "Lyon", "Nice", ""])]).unwrap();
    let schema = Schema::learn(all.select_rows(&[0, 1]).unwrap().columns());
    let codes = |column| {
        let x = schema.encode(&Table::new([column]).unwrap(), Precision::F64).unwrap();
        format!("{:?}", x.to_vec())
    };
    assert_eq!(codes(Column::text("ZIP", ["LYON", "Nice", "01", ""])), "[1.0, NaN, 0.0, NaN]");
    assert_eq!(codes(Column::numbers("zip", [1.0, 2.0])), "[0.0, NaN]");
    assert!(schema.unseen(&all).unwrap()[0].starts_with("in 1 of 4 rows"));

    let twins = Levels::new(vec!["01".into(), "1".into(), "a".into(), "A".into()]);
    assert_eq!(
        ["1", "01", "1.0", "A"].map(|text| twins.code(text)),
        [Some(1), Some(0), None, Some(3)]
    );
}

#[test]
fn rare_levels_among_hundreds_are_pooled_with_unseen_ones() {
    let names = (0..400)
        .map(|row| if row < 100 { format!("common {}", row % 2) } else { format!("rare {row}") });
    let schema = Schema::learn(&[Column::text("name", names)]);
    assert_eq!(schema.features()[0].levels, ["common 0", "common 1", "(other)"]);
    let new = Table::new([Column::text("name", ["common 1", "rare 399", "new"])]).unwrap();
    assert_eq!(schema.encode(&new, Precision::F32).unwrap().to_vec(), [1.0, 2.0, 2.0]);
    let even =
        Schema::learn(&[Column::text("class", (0..900).map(|row| format!("c{}", row % 150)))]);
    assert_eq!(even.features()[0].levels.len(), 150);
}

#[test]
fn a_value_too_large_for_f32_is_named() {
    let table = Table::new([Column::numbers("a", [1.0, 1e300])]).unwrap();
    let error = Schema::learn(table.columns()).encode(&table, Precision::F32).unwrap_err();
    assert!(error.to_string().starts_with("row 1, column \"a\": the value is too large for f32"));
}
