use crate::support::Scratch;

#[test]
fn an_unknown_case_is_an_error_that_says_where_to_look() {
    let message = Scratch::new().error(&["forget", "abcd"]);
    assert_eq!(message, "error: there is no case `abcd`\nhint: `whodunit list` shows the cases\n");
}
