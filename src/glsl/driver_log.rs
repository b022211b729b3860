//! Maps a driver's info log for rewritten GLSL to diagnostics at the original source lines.

use std::sync::Arc;

use super::source_map::SourceMap;
use crate::diagnostic::{Diagnostic, Report, Sources, Span};
use crate::interface::names::RESERVED_PREFIX;
use crate::interface::names::front_end::ESCAPE_PREFIX;

/// The first line of a rewritten stage. It locates that stage within the text that the host generates around it.
pub(super) const START_MARKER: &str = "// User source.";

/// The original source span of each line of a rewritten stage.
#[derive(Debug)]
pub(crate) struct LineMap {
    pub(super) source_map: Arc<SourceMap>,
    pub(super) line_spans: Vec<Option<Span>>,
}

/// An error in a driver's info log.
#[derive(Debug, PartialEq, Eq)]
struct LogEntry<'a> {
    line_number: usize,
    message: &'a str,
}

/// Converts `log` to a report. For a compile error, `stage` is the text that the driver rejected and its line map;
/// for a link error it is `None`.
pub(crate) fn translate_driver_log(log: &str, stage: Option<(&str, &LineMap)>) -> Report {
    let log = log.replace(ESCAPE_PREFIX, "").replace(&format!("{RESERVED_PREFIX}gl_"), "gl_");
    let mut report = Report::default();
    if let Some((text, line_map)) = stage {
        let marker_line = text.lines().position(|line| line == START_MARKER).unwrap_or_default() + 1;
        let to_diagnostic = |entry: LogEntry| {
            let line_index = entry.line_number.checked_sub(marker_line)?;
            let span = line_map.line_spans.get(line_index).copied().flatten()?;
            Some(Diagnostic::error(entry.message.trim_end_matches("; candidates are:")).at(span))
        };
        // Further entries for the same line list overload candidates or are cascading errors.
        let mut entries: Vec<_> = log.lines().filter_map(parse_error_line).collect();
        entries.dedup_by_key(|entry| entry.line_number);
        report = line_map.source_map.create_report(entries.into_iter().filter_map(to_diagnostic));
    }
    if report.is_empty() {
        report.push(&Sources::default(), &Diagnostic::error(format!("the driver rejected the shader: {}", log.trim())));
    }
    report
}

/// Parses one `line` of an info log. Returns `None` unless it is an error with a line number.
fn parse_error_line(line: &str) -> Option<LogEntry<'_>> {
    // AMD, Intel and Apple: `ERROR: 0:12: message`.
    if let Some(remainder) = line.strip_prefix("ERROR: ") {
        let (_file_number, remainder) = remainder.split_once(':')?;
        let (line_number, mut message) = remainder.split_once(':')?;
        if let Some(remainder) = message.trim().strip_prefix("error(#")
            && let Some((_error_code, description)) = remainder.split_once(')')
        {
            message = description;
        }
        return Some(LogEntry { line_number: line_number.trim().parse().ok()?, message: message.trim() });
    }
    // Mesa: `0:12(5): error: message`. NVIDIA: `0(12) : error C1008: message`.
    let (location, remainder) = line.split_once("error").filter(|(location, _)| !location.contains("warning"))?;
    let line_number = location.split([':', '(', ')']).nth(1)?.parse().ok()?;
    let (_error_code, message) = remainder.split_once(':')?;
    Some(LogEntry { line_number, message: message.trim() })
}

#[cfg(test)]
mod tests {
    use super::{LogEntry, parse_error_line};

    #[test]
    fn parses_errors_of_each_vendor_and_ignores_warnings() {
        for line in [
            "0:12(5): error: no match: f(int)",
            "0(12) : error C1115: no match: f(int)",
            "ERROR: 0:12: no match: f(int)",
            "ERROR: 0:12: error(#202) no match: f(int)",
        ] {
            assert_eq!(
                parse_error_line(line),
                Some(LogEntry { line_number: 12, message: "no match: f(int)" }),
                "{line}"
            );
        }
        for line in [
            "0:3(1): warning: `x' unused",
            "0(3) : warning C7050: \"error\" is unused: remove it",
            "WARNING: 0:3: unused",
            "ERROR: 1 compilation errors.",
            "",
        ] {
            assert_eq!(parse_error_line(line), None, "{line}");
        }
    }
}
