//! Reports as files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::report::{Report, RunStatus};

type Writer = fn(&Report, &mut dyn Write) -> io::Result<()>;

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn writer(path: &Path) -> io::Result<Writer> {
    match extension(path).as_str() {
        #[cfg(feature = "reports")]
        "html" | "htm" => Ok(super::html::write),
        #[cfg(feature = "reports")]
        "xml" => Ok(super::junit::write),
        #[cfg(not(feature = "reports"))]
        "html" | "htm" | "xml" => Err(io::Error::other(
            "HTML and JUnit need the feature `reports` of replay-runtime; turn it on, or write \
             .json and convert that with `replay report`",
        )),
        _ => Ok(|report, out| {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)
        }),
    }
}

/// Fails if this build cannot write the format that `path` names.
pub fn check_format(path: &Path) -> io::Result<()> {
    writer(path).map(drop)
}

/// Where the processes of a nextest run leave their shares of the report `path`.
pub fn parts_folder(path: &Path) -> PathBuf {
    path.with_added_extension("parts")
}

impl Report {
    /// Writes it as the extension says: `.html` for a page, `.xml` for JUnit, and else JSON.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let write = writer(path)?;
        let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
        write(self, &mut file)?;
        file.flush()
    }

    /// Reads a JSON report, and checks that it agrees with itself.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|cause| cause.to_string());
        let report = text.and_then(|text| parse(text.trim_start_matches('\u{feff}')));
        report.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    /// Reads a report, every `.json` under a folder, or what nextest wrote for the report `path`.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, String> {
        let parts = parts_folder(path);
        let root = if !path.exists() && parts.is_dir() { &parts } else { path };
        if !root.is_dir() {
            return Ok(vec![Self::read(root)?]);
        }
        let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            let refuse = |cause| format!("{}: {cause}", folder.display());
            for entry in fs::read_dir(&folder).map_err(refuse)? {
                let entry = entry.map_err(refuse)?;
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                } else if entry.file_type().map_err(refuse)?.is_dir() {
                    folders.push(entry.path());
                } else if extension(&entry.path()) == "json" {
                    files.push(entry.path());
                }
            }
        }
        if files.is_empty() {
            return Err(format!("{}: holds no report (*.json)", root.display()));
        }
        files.sort();
        files.iter().map(|file| Self::read(file)).collect()
    }
}

fn parse(text: &str) -> Result<Report, String> {
    #[derive(Deserialize)]
    struct Marked {
        schema: Option<String>,
    }

    match text.trim_start().chars().next() {
        None => return Err("is empty, as a run that was killed leaves its report".to_owned()),
        Some('<') => return Err("is HTML or XML; only a JSON report can be read".to_owned()),
        Some(_) => {}
    }
    let parsed = serde_json::from_str::<Report>(text);
    let schema = match &parsed {
        Ok(report) => Some(report.schema.clone()),
        Err(cause) => serde_json::from_str::<Marked>(text).map_err(|_| cause.to_string())?.schema,
    };
    if schema.as_deref() != Some(Report::SCHEMA) {
        let found = schema.map_or_else(|| "missing".to_owned(), |name| format!("{name:?}"));
        return Err(format!("is no report: `schema` is {found}, and must be {:?}", Report::SCHEMA));
    }
    let mut report = parsed.map_err(|cause| cause.to_string())?;
    report.entries.sort_by(|a, b| a.name.cmp(&b.name));
    check(&report).map(|()| report)
}

fn check(report: &Report) -> Result<(), String> {
    let mut named = report.findings.iter().flat_map(|finding| &finding.entries);
    let has_problem =
        report.totals.failed > 0 || report.error.is_some() || !report.planned.missing.is_empty();
    Err(if let Some(pair) = report.entries.windows(2).find(|pair| pair[0].name == pair[1].name) {
        format!("two entries are named {:?}", pair[0].name)
    } else if report.totals != report.count() {
        "`totals` does not count the entries that it has".to_owned()
    } else if report.status == RunStatus::Passed && has_problem {
        "`status` is passed, although it has an error, or entries failed or are missing".to_owned()
    } else if let Some(name) = named.find(|name| report.entry(name).is_none()) {
        format!("a finding names the entry {name:?}, which it does not have")
    } else {
        return Ok(());
    })
}
