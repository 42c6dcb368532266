use ml_eval::{adjusted_rand, normalized_mutual_info, purity};

#[test]
fn agreement_matches_scikit_learn() {
    let truth: Vec<char> = "aaaabbbccc".chars().collect();
    let clusters = [5, 5, 5, -1, -1, -1, 2, 2, 2, 7];
    let rand = adjusted_rand(&truth, &clusters).unwrap().unwrap();
    let information = normalized_mutual_info(&truth, &clusters).unwrap().unwrap();
    assert!((rand - 0.32098765432098764).abs() < 1e-12);
    assert!((information - 0.5884891726309148).abs() < 1e-12);
    assert_eq!(purity(&truth, &clusters).unwrap(), 0.8);
}

#[test]
fn many_rows_do_not_overflow() {
    let truth: Vec<bool> = (0..200_000).map(|row| row % 2 == 0).collect();
    let flipped: Vec<bool> = truth.iter().map(|class| !class).collect();
    assert_eq!(adjusted_rand(&truth, &flipped).unwrap(), Some(1.0));
}

#[test]
fn trivial_groupings_are_undefined_and_bad_lengths_are_errors() {
    assert_eq!(adjusted_rand(&[1, 1], &[2, 2]).unwrap(), None);
    assert_eq!(normalized_mutual_info(&[1, 1], &[2, 2]).unwrap(), None);
    assert_eq!(adjusted_rand(&[1, 1, 2], &[0, 0, 0]).unwrap(), Some(0.0));
    assert!(purity(&[1, 2], &[1]).is_err() && purity(&[0; 0], &[0; 0]).is_err());
}
