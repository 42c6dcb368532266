use serde_json::json;

use crate::Folder;

const BASKETS: &str = "bread,milk,jam\nbread,milk\nbread,jam\nmilk,=tea\nbread,milk,jam\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("baskets.csv", BASKETS);
    folder
}

#[test]
fn the_commands_in_the_manual_run() {
    let folder = folder();
    for command in include_str!("../../../../docs/rules.md")
        .lines()
        .filter_map(|line| line.strip_prefix("ml "))
    {
        assert!(folder.ml(command).lines().count() > 1, "{command}");
    }
}

#[test]
fn json_has_the_counts_and_the_rules_by_falling_lift() {
    for algorithm in ["eclat", "apriori"] {
        let found = folder().json(&format!(
            "rules baskets.csv --min-support 60% --min-lift 1.25 --algorithm {algorithm}"
        ));
        assert_eq!((&found["n_baskets"], &found["n_itemsets"]), (&json!(5), &json!(5)));
        let sure = json!({
            "antecedent": ["jam"], "consequent": ["bread"], "count": 3, "support": 0.6,
            "confidence": 1.0, "lift": 1.25, "leverage": 0.12, "conviction": null,
        });
        assert_eq!((&found["rules"][0], &found["rules"][1]["conviction"]), (&sure, &json!(1.6)));
        assert!(found["seconds"]["fit"].is_f64());
    }
    let itemsets = folder().json("rules baskets.csv --itemsets --maximal --min-count 2");
    assert_eq!(
        itemsets["itemsets"],
        json!([{ "items": ["bread", "jam", "milk"], "count": 2, "support": 0.4 }])
    );
    let recommended = folder().json("rules baskets.csv --recommend JAM --min-confidence 0.9");
    assert_eq!(recommended["recommendations"][0]["item"], "bread");
}

#[test]
fn csv_keeps_formulas_as_text_and_has_a_header_without_rules() {
    let header = "antecedent,consequent,count,support,confidence,lift,leverage,conviction\n";
    let csv = |flags| folder().ml(&format!("rules baskets.csv --csv {flags}"));
    assert_eq!(csv("--antecedent =tea"), format!("{header}'=tea,milk,1,0.2,1.0,1.25,0.04,inf\n"));
    assert_eq!(csv("--min-lift 9"), header);
    assert!(csv("--recommend jam").contains("\nbread,jam,bread,3,"));
}

#[test]
fn errors_name_the_flag_to_change() {
    let long: String = (0..40).map(|item| format!("item{item},")).collect();
    let (code, _, error) = folder().run("rules - --min-count 1", &long);
    assert!(
        code == 1 && error.contains("raise --min-support or --min-count, lower --max-len"),
        "{error}"
    );
    assert!(folder().run("rules - --count --max-len 2", &long).1.contains("820 itemsets"));
    let refusals = [
        ("--min-support 3", 2, "--min-support must be above 0 and at most 1, got 3"),
        ("--max-consequent 0", 2, "--max-consequent must be at least 1"),
        ("--consequent bre", 1, "no basket holds \"bre\"; there is \"bread\""),
    ];
    for (flags, expected, message) in refusals {
        let (code, _, error) = folder().run(&format!("rules baskets.csv {flags}"), "");
        assert!(code == expected && error.contains(message), "{error}");
    }
}
