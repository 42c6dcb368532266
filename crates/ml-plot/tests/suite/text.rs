use ml_plot::words::{count, listed, number, percent};
use ml_plot::*;

use crate::{every_picture, shown};

const MARKUP: &str = "<b x=\"$1$\">&\0\u{ffff}";

#[test]
fn labels_stay_text_in_every_picture() {
    let mut n_showing = 0;
    for picture in every_picture(MARKUP, &[1.0, 2.0], &[3.0, 5.0]) {
        assert!(!picture.svg().contains("<b"), "{}", picture.title());
        n_showing +=
            usize::from(shown(&picture).iter().any(|text| text.contains("<b x=\"$1$\">&")));
    }
    assert_eq!(n_showing, 19);
}

#[test]
fn text_stays_text_on_a_page() {
    let (mut page, mut table) = (Page::new(MARKUP), Table::new(MARKUP, &[MARKUP]));
    table.row([MARKUP]);
    page.topic(MARKUP);
    page.say(MARKUP);
    page.warn(MARKUP);
    page.tile(MARKUP, MARKUP, MARKUP);
    page.section(MARKUP);
    page.table(table, MARKUP);
    page.picture(qq(&[1.0]).titled(MARKUP), MARKUP);
    let html = page.html();
    assert_eq!(html.matches("&lt;b x=&quot;$1$&quot;&gt;&amp;").count(), 16);
    assert!(!html.contains("<b ") && !html.contains('\0') && !html.contains("http:"));
}

#[test]
fn a_long_label_keeps_both_ends() {
    let label = format!("start {} end", "長い".repeat(100_000));
    let texts = shown(&bars("", "", &[Bar::new(&label, 1.0)]));
    let kept = texts.iter().find(|text| text.starts_with("start")).unwrap();
    assert!(kept.ends_with("end") && kept.chars().count() < 45, "{kept}");
    assert!(
        every_picture(&label, &[1.0], &[1.0]).iter().all(|picture| picture.svg().len() < 30_000)
    );
}

#[test]
fn numbers_read_as_people_write_them() {
    assert_eq!(
        [1234567.8, -0.25, 0.0, f64::NAN].map(|value| number(value, 3)),
        ["1,234,568", "−0.250", "0", "–"]
    );
    let shares = [0.0, 0.00004, 0.8642, 0.9996, 0.99999, 1.0].map(percent);
    assert_eq!(shares, ["0%", "0.0040%", "86.4%", "99.96%", "99.999%", "100%"]);
    assert_eq!([count(1, "row"), count(2_000, "class")], ["1 row", "2,000 classes"]);
    assert_eq!(listed(["a", "b", "c", "d"].map(String::from), 2), "a, b and 2 more");
}
