use serde_json::json;

use crate::Folder;

const SHOPS: &str = "id,note,size,sales,kind,truth\n1,=a,10,1000,x,s\n2,b,12,1100,x,s\n3,c,11,,x,s\n\
                     4,d,50,9000,y,l\n5,e,52,9100,y,\n6,f,54,9200,x,l\n";

#[test]
fn profiles_are_in_the_original_units_and_known_labels_are_no_feature() {
    let folder = Folder::new();
    folder.write("shops.csv", SHOPS);
    let found = folder.json("cluster shops.csv --truth truth --drop note --set n_clusters=2");
    assert_eq!(found["features"], json!(["size", "sales", "kind"]));
    assert_eq!((&found["scaled"], &found["left_out"]), (&json!(true), &json!(["id"])));
    let small = &found["profiles"][found["labels"][0].as_u64().unwrap() as usize];
    assert_eq!(small["size"], 3);
    assert_eq!(small["values"][1], json!({"mean": 1050.0, "std": 50.0}));
    assert_eq!(small["values"][2], json!({"level": "x", "share": 1.0}));
    assert_eq!(found["agreement"]["n_rows"], 5);
    assert_eq!(found["agreement"]["adjusted_rand"], 1.0);
}

#[test]
fn columns_of_like_spread_keep_their_units() {
    let folder = Folder::new();
    folder.write("points.csv", "x,y\n0,0\n0,2\n10,4\n10,6\n");
    let found = folder.json("cluster points.csv --set n_clusters=2");
    assert_eq!((&found["scaled"], &found["inertia"]), (&json!(false), &json!(4.0)));
}

#[test]
fn written_rows_and_a_saved_model_give_the_same_labels() {
    let folder = Folder::new();
    folder.write("shops.csv", SHOPS);
    let found = folder.json("cluster shops.csv --drop note,truth --labels rows.csv --out m.json");
    assert!(found["choice"].is_string() && found["elbow"][1]["silhouette"].is_f64());
    assert_eq!(folder.json("predict m.json shops.csv")["predictions"], found["labels"]);
    let first = &found["labels"][0];
    let start = format!("id,note,size,sales,kind,truth,cluster\n1,'=a,10,1000,x,s,{first}\n");
    assert!(folder.read("rows.csv").starts_with(&start), "{}", folder.read("rows.csv"));
    assert!(folder.ml("predict m.json shops.csv").starts_with(&format!("prediction\n{first}\n")));
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.write("few.csv", "x\n1\n1\n1\n5\n5\n");
    for (flags, code, words) in [
        ("--set n_clusters=3", 1, "the data has 2"),
        ("--set k=3", 2, "n_clusters"),
        ("--model ward", 2, "kmeans"),
        ("--truth y", 1, "\"y\""),
        ("--labels few.csv", 2, "is an input"),
    ] {
        let (status, _, error) = folder.run(&format!("cluster few.csv {flags}"), "");
        assert!(status == code && error.contains(words), "{flags}: {status} {error}");
    }
}

/// The spread of `y` is far below that of `x`, so it counts only if the columns are scaled.
const STRIPES: &str = "x,y\n0,0\n100,0\n200,0\n0,1\n100,1\n200,1\n";

#[test]
fn a_given_distance_is_in_the_files_own_units() {
    let folder = Folder::new();
    folder.write("a.csv", STRIPES);
    for model in ["dbscan --set eps=2 --set min_samples=2", "divisive --set distance_threshold=2"] {
        let found = folder.json(&format!("cluster a.csv --model {model}"));
        assert_eq!(found["labels"], json!([0, 1, 2, 0, 1, 2]), "{model}");
        assert_eq!((&found["scaled"], &found["choice"]), (&json!(false), &json!(null)));
    }
    assert_eq!(folder.json("cluster a.csv --model dbscan")["scaled"], true);
}

#[test]
fn a_hierarchy_gives_its_heights_and_says_where_it_was_cut() {
    let folder = Folder::new();
    folder.write("a.csv", STRIPES);
    let command = "cluster a.csv --model agglomerative --set linkage=single --scale none";
    assert_eq!(folder.json(command)["heights"], json!([1.0, 1.0, 1.0, 100.0, 100.0]));
    assert!(folder.ml(command).contains("gives 3 clusters (from 1 to 100)"));
    let (code, _, said) = folder.run(&format!("{command} --out m.json"), "");
    assert!(code != 0 && said.contains("cannot assign new rows"), "{said}");
}

#[test]
fn gower_takes_categories_and_gaps_as_they_are() {
    let folder = Folder::new();
    folder.write("shops.csv", SHOPS);
    let settings = "--model agglomerative --set linkage=average --set metric=gower";
    let found = folder.json(&format!("cluster shops.csv --drop note,truth {settings}"));
    assert_eq!(found["labels"], json!([0, 0, 0, 1, 1, 1]));
    assert!(found["scores"]["silhouette"].is_null());
}
