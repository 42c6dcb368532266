use ml_nlp::Rules;

const RULES: &str = "\u{feff}# Support desk\r
password & !reset => account\r

refund*, Money  Back, \"AT&T\", c++ => billing
/order\\s*#?(\\d+)(\\/\\w+)?/ & late => Order {1}{2} costs $5 {soon}
退款 => 账单
* => other
";

#[test]
fn the_first_rule_that_fits_gives_its_outcome_and_line() {
    let rules: Rules = RULES.parse().unwrap();
    for (text, outcome, line) in [
        ("My PASSWORD, and a refund", "account", 2),
        ("reset my password; refunded?", "billing", 4),
        ("money\n back", "billing", 4),
        ("at&t", "billing", 4),
        ("I use C++.", "billing", 4),
        ("Order #77 is late", "Order 77 costs $5 {soon}", 5),
        ("late: order 8/b", "Order 8/b costs $5 {soon}", 5),
        ("我要退款了", "账单", 6),
        ("passwords are nonrefundable, order 9 later", "other", 7),
        ("passwordé", "other", 7),
        ("", "other", 7),
    ] {
        let fired = rules.apply(text).unwrap();
        assert_eq!((&*fired.outcome, fired.rule.line()), (outcome, line), "{text}");
    }
    let all: Vec<_> = rules.matches("password refund").map(|one| one.rule.condition()).collect();
    assert_eq!(all, ["password & !reset", "refund*, Money  Back, \"AT&T\", c++", "*"]);
}

#[test]
fn no_rule_may_fit_and_a_long_text_ends() {
    let rules: Rules = "/(a+)+b/ => slow\naa => word".parse().unwrap();
    assert!(rules.apply(&"a".repeat(200_000)).is_none());
}

#[test]
fn a_wrong_rule_is_refused_with_its_line() {
    for (rule, cause) in [
        ("refund -> billing", "no =>"),
        ("refund, => billing", "keyword is empty"),
        ("refund =>", "no label or reply"),
        ("/(a/ => b", "unclosed group"),
        ("/a => b", "no closing /"),
        ("\"a => b", "not closed"),
        ("/a/i => b", "expected a comma"),
        ("a|b => c", "with commas"),
        ("/(a)/, b => {1}", "needs a pattern"),
    ] {
        let message = format!("\n{rule}").parse::<Rules>().unwrap_err().to_string();
        assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
    }
    assert!("# nothing".parse::<Rules>().is_err());
}
