use ml_data::*;

use crate::read::{contents, error, read};

fn column(cells: &[&str]) -> String {
    format!("d,n\n{}", cells.iter().map(|cell| format!("\"{cell}\",1\n")).collect::<String>())
}

#[test]
fn every_spelling_of_a_day_gives_its_time() {
    for cell in [
        "2024-01-31",
        "2024/1/31",
        "2024.01.31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31.1.2024",
        "31-01-24",
        "1/31/24",
        "31 Jan 2024",
        "31-Jan-24",
        "31JAN2024",
        "January 31st, 2024",
        "Wed, 31 January 2024",
        "2024-01-31 00:00:00",
        "2024-01-31T00:00:00.000Z",
        "2024-01-31 01:30+01:30",
        "2024-01-30 19:00:00-0500",
        "1/31/2024 12:00 AM",
    ] {
        // As `date -u -d 2024-01-31 +%s` gives it.
        assert_eq!(
            read(column(&[cell])).columns()[0].as_dates(),
            Some(vec![1_706_659_200.0]),
            "{cell}"
        );
    }
    let table = read(column(&["3 Feb 1999 2:05:06.5 p.m.", "", "Sept 1969"]));
    assert_eq!(contents(&table)[0], "d <1999-02-03 14:05:06.5, ∅, 1969-09-01>");
}

#[test]
fn codes_that_look_a_little_like_dates_are_not() {
    for cells in [
        &["1.2.10", "1.3.11"][..],
        &["2010-11", "2011-12", "2012-13"],
        &["May", "June"],
        &["20240131", "20240201"],
        &["12:30", "45:10"],
        &["10.0.0.1"],
        &["1001-02-03"],
    ] {
        assert!(!read(column(cells)).columns()[0].is_dates(), "{cells:?}");
    }
}

#[test]
fn the_order_comes_from_the_column_its_neighbours_or_the_user() {
    let first = |table: Table| contents(&table).swap_remove(0);
    assert_eq!(first(read(column(&["01/02/2024", "13/02/2024"]))), "d <2024-02-01, 2024-02-13>");
    assert_eq!(first(read(column(&["01/02/2024", "02/13/2024"]))), "d <2024-01-02, 2024-02-13>");
    assert_eq!(first(read(column(&["01.02.2024"]))), "d <2024-02-01>");
    assert_eq!(first(read("a,b\n01/02/2024,02/13/2024\n")), "a <2024-01-02>");
    for unclear in [&["01/01/2024", "01/02/2024"][..], &["24-01-31", "24-02-15"]] {
        assert!(error(column(unclear)).contains("--dates day-first"), "{unclear:?}");
    }
    assert!(error(column(&["01/01/2024", "01/02/2024"])).contains("line 3, column \"d\""));
    let told = |order, cell| {
        first(Reader::new().dates(order).read_from(column(&[cell]).as_bytes(), "t").unwrap())
    };
    assert_eq!(told(DateOrder::DayFirst, "01/02/03"), "d <2003-02-01>");
    assert_eq!(told(DateOrder::MonthFirst, "01/02/03"), "d <2003-01-02>");
    assert_eq!(told(DateOrder::YearFirst, "01/02/03"), "d <2001-02-03>");
    assert_eq!(told(DateOrder::DayFirst, "2003-02-01"), "d <2003-02-01>");
}

#[test]
fn a_stray_among_dates_names_its_line() {
    for stray in ["soon", "31/02/2024", "02/14/2024", "31/12/9999"] {
        let message = error(column(&["13/02/2024", "14/02/2024", stray]));
        assert!(
            message.contains(&format!("line 4, column \"d\": \"{stray}\" is not a date")),
            "{message}"
        );
    }
}

#[test]
fn dates_stay_in_time_order_when_rows_are_selected_and_stacked() {
    let top = read(column(&["02/01/2024", "13/12/2023", ""]));
    assert_eq!(top.columns()[0].to_categories().levels(), ["13/12/2023", "02/01/2024"]);
    let bottom =
        Table::new([Column::dates("d", ["02/01/2024", "", "02/13/2024"]).unwrap()]).unwrap();
    let all = top.select_rows(&[2, 0]).unwrap().stack(&bottom, &["d"]).unwrap();
    assert_eq!(contents(&all), ["d <∅, 2024-01-02, 2024-02-01, ∅, 2024-02-13>"]);
}
