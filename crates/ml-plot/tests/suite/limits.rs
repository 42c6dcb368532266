use ml_plot::ml_core::ErrorKind;
use ml_plot::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{circles, every_picture, plain, shown};

fn awkward_number() -> impl Strategy<Value = f64> {
    let edges = [
        0.0,
        1.0,
        1.0 + 1e-15,
        -1.0,
        5e-324,
        1e-300,
        1e9,
        f64::MAX,
        f64::MIN,
        f64::NAN,
        f64::INFINITY,
    ];
    prop_oneof![prop::sample::select(edges.to_vec()), -3.0..3.0, any::<f64>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_numbers_give_a_valid_picture(points in prop::collection::vec((awkward_number(), awkward_number()), 1..5)) {
        let (x, y): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        for picture in every_picture("a", &x, &y) {
            let svg = picture.svg();
            prop_assert!(roxmltree::Document::parse(&svg).is_ok());
            prop_assert!(!svg.contains("NaN") && !svg.contains("inf"), "{}", picture.title());
        }
    }
}

#[test]
fn many_rows_give_small_pictures() {
    let wave = |step: f64| Vec::from_iter((0..50_000).map(|row| (f64::from(row) * step).sin()));
    for picture in every_picture("a", &wave(0.7), &wave(1.9)) {
        assert!(picture.svg().len() < 300_000, "{}: {}", picture.title(), picture.svg().len());
    }
}

#[test]
fn thinning_keeps_a_lone_row_and_says_that_it_thinned() {
    let mut x = Vec::from_iter((0..100_000).map(|row| f64::from(row % 100)));
    x[54_321] = 1_000.0;
    let picture = plain(&x, &x);
    assert_eq!(circles(&picture).iter().filter(|[x, _]| *x > 400.0).count(), 1);
    assert!(picture.svg().contains("A sample of the 100,000 points"));
}

#[test]
fn many_classes_are_pooled_around_the_most_confused() {
    let labels = Vec::from_iter((0..100).map(|class| format!("c{class}")));
    let mut counts = vec![vec![0.0; 100]; 100];
    (0..100).for_each(|class| counts[class][class] = 2.0);
    counts[77][91] = 9.0;
    let texts = shown(&confusion_matrix(&labels, &counts).unwrap());
    for expected in ["c77", "c91", "9", "(86 others)", "172"] {
        assert!(texts.contains(&expected.into()), "{expected} in {texts:?}");
    }
}

#[test]
fn lists_that_do_not_fit_each_other_are_refused() {
    let kind = |picture: Result<Picture>| picture.unwrap_err().kind();
    assert_eq!(kind(residuals("y", &[1.0], &[1.0, 2.0])), ErrorKind::Shape);
    assert_eq!(kind(silhouettes(&[0.5], &[])), ErrorKind::Shape);
    assert_eq!(kind(confusion_matrix(&["a".into()], &[vec![]])), ErrorKind::Shape);
    assert_eq!(kind(dendrogram(&[[0.0, 0.0, 1.0, 2.0]], &[0, 1])), ErrorKind::Data);
    assert_eq!(kind(dendrogram(&[[0.0, 2.0, 1.0, 2.0]], &[0, 1])), ErrorKind::Data);
}

#[test]
fn nothing_to_draw_is_an_empty_picture() {
    let empty =
        [plain(&[], &[]), qq(&[]), scree(&[]), bars("", "", &[]), histogram("", "", &[], None)];
    let fallible =
        [confusion_matrix(&[], &[]), silhouettes(&[], &[]), rules(&[], &[], &[]), tree(&[])];
    for picture in empty.into_iter().chain(fallible.map(Result::unwrap)) {
        assert!(circles(&picture).is_empty() && !picture.svg().contains("NaN"));
    }
}
