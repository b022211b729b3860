//! Runs a test with resource limits, and checks both sides of a limit.

use std::env;
use std::process::Command;

use ailurus::Result;

use crate::files::assert_error_contains;

/// Runs `test` in a child process that is limited to 2 GB of memory and 10 seconds, on a 1 MB stack, which is the default
/// on Windows. The limit is on CPU time, so that a busy machine does not cause a failure.
///
/// The closure must be defined directly in a test function, whose name is derived from the closure's type name.
#[track_caller]
pub fn run_with_resource_limits(test: impl FnOnce() + Send + 'static) {
    const CHILD_PROCESS_VARIABLE: &str = "AILURUS_TEST_CHILD_PROCESS";
    if env::var_os(CHILD_PROCESS_VARIABLE).is_some() {
        return std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
    }
    let (_, test_name) = std::any::type_name_of_val(&test).trim_end_matches("::{{closure}}").split_once("::").unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 1953125 && ulimit -t 10 && ulimit -c 0 && exec "$0" --exact --nocapture "$1""#]);
    // Each thread's stack counts toward the memory limit, and its busy-waiting toward the time limit.
    command.envs([(CHILD_PROCESS_VARIABLE, "1"), ("RAYON_NUM_THREADS", "2"), ("LP_NUM_THREADS", "2")]);
    let child_output = command.arg(env::current_exe().unwrap()).arg(test_name).output().unwrap();
    let [stdout, stderr] = [&child_output.stdout, &child_output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        child_output.status.success() && stdout.contains(" 1 passed"),
        "{}\n{stdout}{stderr:.4000}",
        child_output.status
    );
}

/// Checks that `try_count` succeeds with `limit`, and fails with `limit + 1` with an error containing `expected_message`.
#[track_caller]
pub fn assert_limit<T>(limit: usize, expected_message: &str, try_count: impl Fn(usize) -> Result<T>) {
    if let Err(error) = try_count(limit) {
        panic!("rejected at {limit}: {:.2000}", error.to_string());
    }
    assert_error_contains(try_count(limit + 1), expected_message);
}

/// Joins the lines that `format_line` returns for the indices below `count`.
pub fn generate_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| format_line(index) + "\n").collect()
}

/// Wraps `innermost` in `depth` pairs of `open` and `close`.
pub fn nest_text(depth: usize, open: &str, innermost: &str, close: &str) -> String {
    [&open.repeat(depth), innermost, &close.repeat(depth)].concat()
}
