//! Holds reports to the checked-in schema.

use std::sync::LazyLock;

use serde_json::Value;

const SCHEMA: &str = include_str!("../../../../docs/report.schema.json");

/// The schema lets a reader meet unknown fields, but each one that we write must be described.
static STRICT: LazyLock<(boon::Schemas, boon::SchemaIndex)> = LazyLock::new(|| {
    let mut schema: Value = serde_json::from_str(SCHEMA).unwrap();
    schema["additionalProperties"] = false.into();
    for definition in schema["$defs"].as_object_mut().unwrap().values_mut() {
        definition["additionalProperties"] = false.into();
    }
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:report", schema).unwrap();
    let index = compiler.compile("urn:report", &mut schemas).unwrap();
    (schemas, index)
});

pub fn validate(report: &Value) -> Result<(), String> {
    let (schemas, index) = &*STRICT;
    let result = schemas.validate(report, *index);
    result.map_err(|error| format!("{error:#}"))
}
