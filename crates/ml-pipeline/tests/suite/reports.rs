use ml_pipeline::bandit::{AnyPolicy, Bandit};
use ml_pipeline::plot::Picture;
use ml_pipeline::prelude::*;
use ml_pipeline::{Played, assoc, data};

fn numbers(name: &str, n_rows: u32, value: impl Fn(u32) -> u32) -> Column {
    Column::numbers(name, Vec::from_iter((0..n_rows).map(|row| f64::from(value(row)))))
}

/// The finding of a model that answers `x`, on rows with these counts of each `x` and true `y`.
fn finding(counts: [[usize; 2]; 2]) -> String {
    let table = |counts: [[usize; 2]; 2]| {
        let rows = (0..4).flat_map(|cell| {
            vec![((cell / 2) as f64, ["no", "yes"][cell % 2]); counts[cell / 2][cell % 2]]
        });
        let (x, y): (Vec<f64>, Vec<&str>) = rows.unzip();
        Table::new([Column::numbers("x", x), Column::text("y", y)]).unwrap()
    };
    let train = table([[5, 0], [0, 5]]);
    let model = Pipeline::classify("y", TreeClassifier::new()).fit(&train).unwrap();
    Report::of_model(&model, &train, Some(&table(counts))).unwrap().page().finding()
}

#[test]
fn a_classifier_is_set_against_the_commonest_class() {
    let expected = "“y” is predicted correctly in 85.0% of rows
The tree model is right for 85.0% of 100 test rows that it had not seen. Always answering “no” would be \
right for 60.0%. It finds 75.0% of the rows that are “yes”, and when it answers “yes” it is right 85.7% of \
the time.";
    assert_eq!(finding([[55, 10], [5, 30]]), expected);
}

#[test]
fn a_headline_claims_no_more_than_the_rows_show() {
    let headline = |counts| finding(counts).lines().next().unwrap().to_owned();
    assert_eq!(headline([[25, 25], [25, 25]]), "“y” is predicted no better than by guessing");
    assert!(headline([[27, 23], [23, 27]]).ends_with("54.0% of rows, which may be luck"));
    assert!(headline([[2, 0], [0, 2]]).ends_with("100% of rows, but on only 4 rows"));
    assert!(headline([[950, 50], [0, 0]]).ends_with("no better than by guessing"));
    assert!(
        headline([[850, 10], [100, 40]]).starts_with("The model finds 80.0% of the rows in which")
    );
}

#[test]
fn a_regressor_is_set_against_the_mean_of_its_training_rows() {
    let table = |shift| {
        Table::new([numbers("x", 40, |row| row % 2), numbers("y", 40, |row| row % 2 * 10 + shift)])
            .unwrap()
    };
    let (train, test) = (table(0), table(1));
    let model = Pipeline::regress("y", TreeRegressor::new()).fit(&train).unwrap();
    let finding = |test| Report::of_model(&model, &train, test).unwrap().page().finding();
    let expected = "off by 1 on average. Always guessing the mean, 5, would be off by 5. The model accounts for 96.0%";
    assert!(finding(Some(&test)).contains(expected), "{}", finding(Some(&test)));
    assert!(finding(None).contains("has not been tested") && finding(None).contains("flatter"));
}

#[test]
fn clusters_are_set_against_rows_without_groups() {
    let headline = |gap: u32| {
        let table = Table::new([numbers("x", 600, |row| row + row / 300 * gap)]).unwrap();
        let pipeline = Pipeline::cluster(KMeans::new().n_clusters(2));
        let design = pipeline.prepare(&table).unwrap();
        let found = design.clusters(&Default::default()).unwrap();
        Report::of_clusters(&found, &design, &table).unwrap().page().finding()
    };
    // An even line, cut in two, has a silhouette of over 0.6.
    assert!(headline(0).contains("with no clear gaps between them"), "{}", headline(0));
    assert!(headline(900).contains("which stand well apart"));
}

#[test]
fn a_rule_is_set_against_all_baskets() {
    let lists = [vec![vec!["a", "b"]; 30], vec![vec!["a"]; 10], vec![vec!["c"]; 60]].concat();
    let baskets = assoc::Baskets::new(lists).unwrap();
    let miner = assoc::Miner::new().min_confidence(0.8);
    let rules = miner.rules(&baskets).unwrap();
    let finding = Report::of_rules(&rules, &baskets, &miner).unwrap().page().finding();
    assert!(
        finding.starts_with("Baskets with “b” are 2.5 times as likely to hold “a”"),
        "{finding}"
    );
    assert!(finding.contains("100% also hold “a”, against 40.0% of all baskets"));
}

#[test]
fn a_bandit_is_set_against_chance_and_the_best_option() {
    let finding = |rewards: &Vec<[f64; 2]>| {
        let mut bandit = Bandit::new(AnyPolicy::named("ucb").unwrap(), ["red", "green"]).unwrap();
        let replay = bandit.replay(rewards.as_slice()).unwrap();
        let games = [Played { bandit: &bandit, replay: &replay, runs: None }];
        Report::of_bandits(rewards.as_slice(), &games).unwrap().page().finding()
    };
    let clear = finding(&vec![[0.0, 1.0]; 200]);
    assert!(
        clear.starts_with("“green” is the best of 2") && clear.contains("at random earns 100 "),
        "{clear}"
    );
    assert!(finding(&vec![[0.0, 0.0]; 200]).starts_with("None of the 2 options"));
    assert!(finding(&vec![[1.0, 2.5]]).starts_with("The policy favours “red”, but another"));
    assert!(finding(&vec![[2.5, 1.0]]).starts_with("None of the 2 options"));
}

#[test]
fn a_hundred_long_labels_with_markup_give_a_small_page_of_text() {
    let label = |row: u32| format!("<script>{} {}</script>", "long & ".repeat(300), row % 100);
    let columns = [
        numbers("<i>\"x\"", 2_000, |row| row % 100 + row % 7),
        numbers("</svg>", 2_000, |row| row % 13),
        Column::text("<img>", (0..2_000).map(label)),
    ];
    let (train, test) = Table::new(columns).unwrap().split(Split::test(0.5)).unwrap();
    let model = Pipeline::classify("<img>", TreeClassifier::new()).fit(&train).unwrap();
    let html = Report::of_model(&model, &train, Some(&test)).unwrap().source("<u>").page().html();
    assert!(html.len() < 300_000 && html.contains("&lt;script&gt;long &amp;"), "{}", html.len());
    assert!(!["<script", "<i>", "<img", "<u>"].iter().any(|tag| html.contains(tag)));
    assert_eq!(html.matches("<svg").count(), html.matches("</svg>").count());
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let (train, test) = data::penguins().split(Split::test(0.2).stratify("species")).unwrap();
    let unused = ["island", "bill_depth_mm", "body_mass_g", "sex", "year"];
    let model =
        Pipeline::classify("species", LogisticClassifier::new()).drop(unused).fit(&train).unwrap();
    let report = Report::of_model(&model, &train, Some(&test)).unwrap();
    let titled = |title| report.page().pictures().find(|picture| picture.title() == title).unwrap();
    let picture = Picture::row(["Decision regions", "Confusion matrix"].map(titled));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/penguins.svg");
    if std::env::var_os("ML_REDRAW").is_some() {
        picture.save(path).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().trim_end() == picture.svg().trim_end();
    assert!(is_current, "docs/penguins.svg is out of date; run this test with ML_REDRAW=1");
}
