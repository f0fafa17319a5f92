use std::path::Path;

use replay_runtime::evidence::Report;
use replay_runtime::flight::{Row, Summary};

#[test]
fn the_published_schemas_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/schemas");
    for (name, schema) in [
        ("report.v1.json", Report::json_schema()),
        ("flight.event.v1.json", Row::json_schema()),
        ("flight.report.v1.json", Summary::json_schema()),
    ] {
        let current = format!("{schema:#}\n");
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(folder.join(name), &current).unwrap();
        }
        let published = std::fs::read_to_string(folder.join(name)).unwrap();
        assert!(published == current, "{name} is stale: run this test with UPDATE_SCHEMAS=1");
    }
}
