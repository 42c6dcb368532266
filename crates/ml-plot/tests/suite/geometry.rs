use ml_plot::*;

use crate::{circles, plain, shown, texts};

#[test]
fn a_point_lies_at_the_ticks_of_its_values() {
    let picture = plain(&[0.0, 40.0, 100.0], &[-3.0, 2.0, 3.0]);
    let place = |label: &str| texts(&picture).into_iter().find(|text| text.0 == label).unwrap().1;
    let [x, y] = circles(&picture)[1];
    // A text's place is its baseline, a little below its middle.
    assert_eq!((x, (y + 4.2).round()), (place("40")[0], place("2")[1].round()));
    assert!(place("2")[1] < place("−2")[1]);
}

#[test]
fn ticks_are_round_and_share_one_form() {
    let ticks = |low: f64, high: f64| {
        let picture = plain(&[0.0; 2], &[low, high]);
        let left =
            texts(&picture).into_iter().filter(|text| !text.0.is_empty() && text.1[1] < 290.0);
        left.map(|text| text.0).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(ticks(0.0, 0.3), "0 0.05 0.10 0.15 0.20 0.25 0.30");
    assert_eq!(ticks(2007.0, 2012.0), "2007 2008 2009 2010 2011 2012");
    assert_eq!(ticks(0.0, 150_000.0), "0 50k 100k 150k");
    assert_eq!(ticks(1e9, 1e9 + 15.0), "1,000,000,000 1,000,000,005 1,000,000,010 1,000,000,015");
    assert_eq!(ticks(1e-12, 2.5e-12), "1.0e−12 1.5e−12 2.0e−12 2.5e−12");
}

#[test]
fn the_cut_lies_between_the_merges_within_and_between_clusters() {
    let linkage = [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 2.0, 2.0], [4.0, 5.0, 9.0, 4.0]];
    assert!(shown(&dendrogram(&linkage, &[0, 0, 1, 1]).unwrap()).contains(&"cut at 5.50".into()));
    assert!(!dendrogram(&linkage, &[0; 4]).unwrap().svg().contains("cut at"));
}

#[test]
fn a_confusion_matrix_has_the_true_classes_down_the_side() {
    let labels = ["cat", "dog"].map(String::from);
    let all = texts(&confusion_matrix(&labels, &[vec![11.0, 12.0], vec![21.0, 22.0]]).unwrap());
    let place = |label: &str| all.iter().find(|text| text.0 == label).unwrap().1;
    assert!((place("12")[1] - place("cat")[1]).abs() < 2.0 && place("12")[0] > place("11")[0]);
    assert!(place("Actual")[0] < place("cat")[0] && place("Predicted")[1] > place("22")[1]);
}

#[test]
fn regions_are_painted_on_the_side_of_their_class() {
    let (labels, x) = (["low", "high"].map(String::from), [0.0, 10.0]);
    let training = Labelled { x: &x, y: &x, classes: &[0, 1] };
    let regions = Regions { labels: &labels, training, ..Regions::default() };
    let picture = regions.draw(|x, _| Ok(x.iter().map(|&x| u32::from(x > 2.0)).collect())).unwrap();
    let svg = picture.svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let is_second = |node: &roxmltree::Node<'_, '_>| {
        node.has_tag_name("path") && node.attribute("fill") == Some("#e69f00")
    };
    let outline = document.descendants().find(is_second).unwrap().attribute("d").unwrap();
    let left: f64 = outline[1..].split(' ').next().unwrap().parse().unwrap();
    let tick = texts(&picture).into_iter().rfind(|text| text.0 == "2").unwrap().1[0];
    assert!((left - tick).abs() < 2.0, "{left} and {tick}");
}
