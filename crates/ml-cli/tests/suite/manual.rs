use crate::Folder;

#[test]
fn the_commands_in_the_manual_run() {
    let folder = Folder::new();
    folder.write_baskets_and_clicks();
    folder.write("spam.rules", include_str!("../../../ml-pipeline/examples/spam.rules"));
    let pages = [
        include_str!("../../../../docs/cli.md"),
        include_str!("../../../../docs/choosing.md"),
        include_str!("../../../../docs/ensembles.md"),
        include_str!("../../../../docs/linear.md"),
        include_str!("../../../../docs/decomposition.md"),
        include_str!("../../../../docs/hypothesis-tests.md"),
        include_str!("../../../../docs/k-means.md"),
        include_str!("../../../../docs/networks.md"),
        include_str!("../../../../docs/guide.md"),
        include_str!("../../../../docs/reports.md"),
        include_str!("../../../../docs/text-features.md"),
        include_str!("../../../../docs/text-rules.md"),
        include_str!("../../../../docs/sequences.md"),
        include_str!("../../README.md"),
        include_str!("../../../../README.md"),
    ];
    let commands: Vec<&str> = pages
        .iter()
        .flat_map(|page| page.lines())
        .filter_map(|line| line.strip_prefix("ml "))
        .collect();
    assert!(commands.len() > 5);
    for command in commands {
        assert!(!folder.ml(command).is_empty(), "{command}");
    }
}

#[test]
fn the_demo_credits_its_data_and_leaves_only_its_page() {
    let folder = Folder::new();
    assert!(folder.ml("demo").contains("Kristen Gorman"));
    assert!(folder.json("demo")["metrics"]["accuracy"].as_f64().unwrap() > 0.9);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 4);
}

#[test]
fn models_are_listed_with_defaults_and_docs() {
    let listed = Folder::new().json("models forest");
    let forest = &listed["models"][1];
    assert_eq!((&forest["name"], &forest["task"]), (&"forest".into(), &"regression".into()));
    let trees = forest["settings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|setting| setting["name"] == "n_estimators")
        .unwrap();
    assert_eq!(trees["default"], 100);
    assert!(trees["doc"].as_str().unwrap().starts_with("The"));
}
