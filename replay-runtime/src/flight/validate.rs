use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::row::{Kind, Row};

/// Far above any row that a recorder writes.
const MAX_ROW_BYTES: u64 = 16 << 20;

/// A log in which every whole row is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checked {
    /// How many whole rows it has.
    pub rows: u64,
    /// Whether it ends with `run_finished`. That of a killed run does not.
    pub is_whole: bool,
    /// The last line, if it was cut off in the middle of a row.
    pub torn_line: Option<u64>,
}

/// Checks each row's schema, sequence number and identity. An error names the first bad line.
pub fn validate(path: impl AsRef<Path>) -> Result<Checked, String> {
    let place = path.as_ref().display();
    let file = File::open(&path).map_err(|cause| format!("{place}: {cause}"))?;
    let (mut input, mut bytes, mut run_id) = (BufReader::new(file), Vec::new(), None);
    let mut checked = Checked { rows: 0, is_whole: false, torn_line: None };
    for line in 1.. {
        let refuse = |cause: &dyn std::fmt::Display| format!("{place}:{line}: {cause}");
        bytes.clear();
        let read = (&mut input).take(MAX_ROW_BYTES).read_until(b'\n', &mut bytes);
        match read.map_err(|cause| refuse(&cause))? as u64 {
            0 => break,
            MAX_ROW_BYTES => return Err(refuse(&"a row is at most 16 MiB")),
            _ => {}
        }
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        match serde_json::from_slice::<Row>(text) {
            _ if text.is_empty() => {}
            Ok(row) => {
                let run_id = run_id.get_or_insert_with(|| row.run_id.to_string());
                check(&row, &checked, run_id).map_err(|cause| refuse(&cause))?;
                (checked.rows, checked.is_whole) = (row.seq, row.kind == Kind::RunFinished);
            }
            Err(cause) if cause.is_eof() && !bytes.ends_with(b"\n") && !checked.is_whole => {
                checked.torn_line = Some(line);
            }
            Err(cause) => return Err(refuse(&cause.to_string().replace("at line 1 ", "at "))),
        }
    }
    match checked.rows {
        0 => Err(format!("{place}: holds no whole row")),
        _ => Ok(checked),
    }
}

fn check(row: &Row, before: &Checked, run_id: &str) -> Result<(), String> {
    let identity =
        [("run_id", &row.run_id), ("correlation_id", &row.correlation_id), ("agent", &row.agent)];
    Err(if row.schema != Row::SCHEMA {
        format!("`schema` is {:?}, and must be {:?}", row.schema, Row::SCHEMA)
    } else if let Some((field, _)) = identity.iter().find(|(_, text)| text.trim().is_empty()) {
        format!("`{field}` is empty")
    } else if row.run_id != run_id {
        format!("`run_id` is {:?}, and the log is of the run {run_id:?}", row.run_id)
    } else if row.seq != before.rows + 1 {
        format!("`seq` is {}, and must be {}", row.seq, before.rows + 1)
    } else if before.is_whole {
        "a row follows `run_finished`".to_owned()
    } else if row.duration_ms < 0.0 {
        "`duration_ms` is negative".to_owned()
    } else {
        return Ok(());
    })
}
