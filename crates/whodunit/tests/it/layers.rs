//! Which crate may use which.

use std::process::Command;

use serde_json::Value;

const MIDDLE: &[&str] = &["reports", "native", "source", "sandbox", "store"];

#[test]
fn dependencies_point_one_way() {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    for package in metadata["packages"].as_array().unwrap() {
        let user = package["name"].as_str().unwrap().trim_start_matches("whodunit-");
        let used = package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|dependency| dependency["name"].as_str()?.strip_prefix("whodunit-"));
        for used in used {
            let is_allowed = used == "case"
                || user == "engine" && MIDDLE.contains(&used)
                || user == "whodunit" && used == "engine";
            assert!(is_allowed, "{user} uses {used}");
        }
    }
}
