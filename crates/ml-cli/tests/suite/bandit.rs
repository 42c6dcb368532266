use std::ops::Range;

use serde_json::json;

use crate::Folder;

/// Green is clicked in every second round, and red in every fifth.
fn clicks(rounds: Range<u32>) -> String {
    let row = |round: u32| format!("{round},{},{}\n", u8::from(round.is_multiple_of(5)), round % 2);
    format!("round,red,green\n{}", rounds.map(row).collect::<String>())
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("clicks.csv", &clicks(0..400));
    let visit = |at: u32| {
        format!(
            "{},{},{}\n",
            ["a", "b"][at as usize % 2],
            at % 3,
            at % 2 == 1 && !at.is_multiple_of(3)
        )
    };
    folder.write(
        "visits.csv",
        &format!("shown,age,clicked\n{}", (0..600).map(visit).collect::<String>()),
    );
    folder
}

#[test]
fn the_commands_in_the_manual_run() {
    let folder = folder();
    for command in include_str!("../../../../docs/bandits.md")
        .lines()
        .filter_map(|line| line.strip_prefix("ml "))
    {
        assert!(folder.ml(command).contains("random"), "{command}");
    }
}

#[test]
fn json_has_the_first_policy_on_top_and_random_choice_beside_it() {
    let (_, out, _) = folder().run("bandit - --json", "a,b\n0,1\n0,1\n1,1\n");
    let small: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(
        (&small["total_reward"], &small["selections"], &small["best_arm"]),
        (&json!(2), &json!({ "a": 1, "b": 2 }), &json!("b"))
    );
    let found = folder().json("bandit clicks.csv --policy thompson,ucb --runs 20");
    let policies = found["policies"].as_array().unwrap();
    assert_eq!(
        policies.iter().map(|policy| &policy["policy"]).collect::<Vec<_>>(),
        ["thompson", "ucb", "random"]
    );
    assert!(
        found["best_arm"] == "green"
            && found["runs"]["mean_reward"].as_f64() > policies[2]["runs"]["mean_reward"].as_f64()
    );
    assert_eq!(folder().json("bandit visits.csv --arm shown --reward clicked")["best_arm"], "b");
}

#[test]
fn two_halves_with_a_save_between_equal_the_whole() {
    let folder = folder();
    folder.write("first.csv", &clicks(0..150));
    folder.write("second.csv", &clicks(150..400));
    folder.ml("bandit clicks.csv --policy thompson --seed 3 --out whole.json");
    folder.ml("bandit first.csv --policy thompson --seed 3 --out halves.json");
    folder.ml("bandit second.csv --resume halves.json --out halves.json");
    assert_eq!(folder.read("halves.json"), folder.read("whole.json"));
}

#[test]
fn errors_name_the_cell_or_the_setting() {
    let refusals = [
        (
            "--policy thompson",
            "a,b\n0,1\n1,2\n",
            1,
            "line 3, column \"b\": this policy takes rewards from 0.0 to 1.0",
        ),
        ("", "a,b\n0,1\n,1\n", 1, "line 3, column \"a\": the reward is missing"),
        ("", "arm,reward\nx,1\ny,0\nx,1\n", 1, "--arm and --reward"),
        ("--set k=1", "", 2, "the settings are \"c\""),
        ("--set c=-1", "", 2, "ucb: c must be"),
    ];
    for (flags, input, expected, message) in refusals {
        let (code, _, error) = folder().run(&format!("bandit - {flags}"), input);
        assert!(code == expected && error.contains(message), "{error}");
    }
}
