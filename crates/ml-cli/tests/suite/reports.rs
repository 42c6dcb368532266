use crate::Folder;

impl Folder {
    pub(crate) fn write_baskets_and_clicks(&self) {
        self.write("baskets.csv", &"bread,jam\nbread,jam,tea\ntea\nmilk,tea\nbread\n".repeat(10));
        self.write("clicks.csv", &format!("red,green\n{}", "0,1\n0,1\n1,0\n0,1\n".repeat(50)));
    }
}

#[test]
fn every_command_that_fits_writes_a_page_beside_its_json() {
    let folder = Folder::new();
    folder.write_baskets_and_clicks();
    folder.write("log.csv", &format!("shown,paid\n{}", "a,0\nb,1\na,1\nb,1\n".repeat(40)));
    let day = |at: u32| {
        format!("2024-{:02}-{:02},{},{}\n", at / 28 + 1, at % 28 + 1, at % 5, at + at % 7)
    };
    folder
        .write("days.csv", &format!("day,price,units\n{}", (0..120).map(day).collect::<String>()));
    let runs = [
        ("train days.csv --target units", "follows “day”"),
        ("cluster days.csv", "days since"),
        ("train customers.csv --target plan --model tree", "The tree"),
        ("train customers.csv --target age --model boosting", "Loss during training"),
        ("train messages.csv --target label --text text --model logistic", "Words that speak for"),
        ("compare customers.csv --target plan --models tree,knn", "The leaderboard"),
        ("validate customers.csv --target plan --model tree --learning-curve", "Learning curve"),
        ("tune customers.csv --target plan --model tree --try max_depth=1,2", "max_depth=1"),
        ("ols penguins.csv --target body_mass_g", "Normal Q-Q plot"),
        ("cluster penguins.csv --truth species", "Elbow"),
        ("cluster penguins.csv --model agglomerative", "Dendrogram"),
        ("cluster penguins.csv --model dbscan", "k-distance"),
        ("reduce penguins.csv", "Scree plot"),
        ("reduce customers.csv --model autoencoder", "of the variance in"),
        ("outliers penguins.csv", "The rows of highest score"),
        ("rules baskets.csv", "Rules by support"),
        ("rules baskets.csv --itemsets", "The commonest combinations"),
        ("bandit clicks.csv --runs 3", "Regret"),
        ("bandit log.csv --arm shown --reward paid", "Selections"),
    ];
    for (command, expected) in runs {
        assert!(
            folder.json(&format!("{command} --report page.html"))["seconds"]["report"].is_f64()
        );
        let page = folder.read("page.html");
        assert!(
            page.contains(expected) && page.contains(command.split(' ').nth(1).unwrap()),
            "{command}"
        );
        assert!(
            !["<script", "http:", "https:", "src=", "url(", "NaN"]
                .iter()
                .any(|text| page.contains(text)),
            "{command}"
        );
    }
}

#[test]
fn a_page_replaces_no_other_file_of_the_command_and_survives_a_failure() {
    let folder = Folder::new();
    folder.write("data.html", &folder.read("customers.csv"));
    folder.write("old.html", "old");
    let refusals = [
        ("train customers.csv --target plan --report penguins.csv", 2, "must end in .html"),
        ("train data.html --target plan --report ./data.html", 2, "would replace"),
        ("cluster customers.csv --labels new.html --report ./new.html", 2, "would replace"),
        ("reduce customers.csv --report absent/new.html", 1, "folder does not exist"),
        ("train customers.csv --target absent --report old.html", 1, "absent"),
    ];
    for (command, expected, message) in refusals {
        let (code, _, err) = folder.run(command, "");
        assert!(code == expected && err.contains(message), "{command}: {err}");
    }
    assert_eq!(
        (folder.read("old.html"), folder.read("data.html")),
        ("old".into(), folder.read("customers.csv"))
    );
}

#[test]
fn the_demo_says_where_its_page_is_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.write("ml-demo.html", "mine");
    for _ in 0..2 {
        assert!(folder.ml("demo").contains("ml-demo-2.html"));
    }
    assert_eq!(folder.read("ml-demo.html"), "mine");
    assert!(folder.read("ml-demo-2.html").contains("Confusion matrix"));
}
