use crate::Folder;

#[test]
fn every_command_takes_a_column_of_dates() {
    let folder = Folder::new();
    let row = |n: usize| {
        format!(
            "{}/{}/{},{},{},{}\n",
            1 + n % 28,
            1 + n % 12,
            2020 + n % 3,
            n % 5,
            n % 12,
            ["a", "b"][n % 2]
        )
    };
    folder.write(
        "t.csv",
        &format!("sold,size,price,kind\n{}", (0..300).map(row).collect::<String>()),
    );
    for command in [
        "train t.csv --target price --task regression --test t.csv --refit --out m.json",
        "predict m.json t.csv --explain --keep sold",
        "ols t.csv --target price",
        "describe m.json",
        "evaluate m.json t.csv --importance",
        "cluster t.csv",
        "reduce t.csv",
        "outliers t.csv",
    ] {
        assert!(folder.ml(command).contains("sold"), "{command}");
    }
}
