use crate::Folder;

#[test]
fn an_mlp_reports_its_losses_and_the_epoch_that_it_kept() {
    let folder = Folder::new();
    let train = "train penguins.csv --target species --model mlp";
    let fit = folder.json(&format!("{train} --set early_stopping=true --set hidden_layer_sizes=[16,16] --set learning_rate=0.01"));
    let losses: Vec<f64> = serde_json::from_value(fit["losses"]["validation"].clone()).unwrap();
    assert_eq!(fit["n_epochs"], losses.len());
    assert_eq!(fit["validation_loss"], losses.iter().copied().fold(f64::MAX, f64::min));
    assert!(fit["metrics"]["accuracy"].as_f64().unwrap() > 0.95);
    assert!(folder.run(&format!("{train} --set epochs=2"), "").2.contains("--set epochs=N"));
}

#[test]
fn divergence_fails_and_saves_nothing() {
    let folder = Folder::new();
    folder.write("huge.csv", "x,y\n1e150,1.5\n2e150,2\n3e150,3\n4e150,4\n");
    let settings = "--set solver=sgd --set learning_rate=10 --scale none --test-size 0";
    let (code, _, said) =
        folder.run(&format!("train huge.csv --target y --model mlp {settings} --out m.json"), "");
    assert!(code == 1 && said.contains("diverged") && !folder.path("m.json").exists(), "{said}");
}

#[test]
fn an_autoencoder_keeps_more_than_pca_and_codes_new_rows_alike() {
    let folder = Folder::new();
    let reduce = "reduce penguins.csv --set n_components=2";
    let pca = folder.json(reduce)["explained_variance_ratio"].clone();
    let found =
        folder.json(&format!("{reduce} --model autoencoder --scores codes.csv --out m.json"));
    let linear = pca[0].as_f64().unwrap() + pca[1].as_f64().unwrap();
    assert!(
        found["variance_explained"].as_f64().unwrap() > linear && found["components"].is_null()
    );
    assert_eq!(folder.ml("predict m.json penguins.csv"), folder.read("codes.csv"));
}
