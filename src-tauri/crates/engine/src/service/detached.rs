//! Starting a program that outlives this one, and that nobody should have to wait for.

use std::io;
use std::process::Command;

/// Starts `command` with none of this process's streams, and returns what waits for its end.
#[cfg(unix)]
pub fn start_detached(command: &mut Command) -> io::Result<impl FnOnce() + Send + use<>> {
    let null = std::process::Stdio::null;
    let mut child = command
        .stdin(null())
        .stdout(null())
        .stderr(null())
        .spawn()?;
    Ok(move || drop(child.wait()))
}

/// Starts `command` with none of this process's streams, and returns what waits for its end. If it has any variables,
/// they are its whole environment.
///
/// `Command::spawn` hands on every handle that this process inherited, whatever the child's own streams are. Whoever reads
/// our output, such as an agent, would then wait until the child had ended too.
#[cfg(windows)]
pub fn start_detached(command: &mut Command) -> io::Result<impl FnOnce() + Send + use<>> {
    let program = command.get_program().to_string_lossy();
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = Vec::from_iter(words.map(|word| quoted(&word.to_string_lossy()))).join(" ");
    let variables = command.get_envs();
    let variables = variables.filter_map(|(name, value)| Some((name.to_str()?, value?.to_str()?)));
    // Its three streams are null. Without the flag, they could still be copies of ours.
    let mut startup = winsafe::STARTUPINFO::default();
    startup.dwFlags = winsafe::co::STARTF::USESTDHANDLES;
    let process = winsafe::CreateProcess(
        Some(&program),
        Some(&line),
        None,
        None,
        false,
        winsafe::co::CREATE::NO_WINDOW,
        &Vec::from_iter(variables),
        command.get_current_dir().and_then(|folder| folder.to_str()),
        &mut startup,
    )
    .map_err(|error| io::Error::from_raw_os_error(error.raw().cast_signed()))?;
    Ok(move || _ = process.hProcess.WaitForSingleObject(None))
}

/// One word of a Windows command line. Backslashes are special only before a quote.
#[cfg(any(windows, test))]
fn quoted(word: &str) -> String {
    let parts = word.split('"').map(|part| {
        let last_backslashes = &part[part.trim_end_matches('\\').len()..];
        format!("{part}{last_backslashes}")
    });
    format!("\"{}\"", Vec::from_iter(parts).join("\\\""))
}

#[test]
fn a_word_keeps_its_spaces_backslashes_and_quotes_on_windows() {
    assert_eq!(
        [r"C:\my shop", r"D:\", r#"a\"b"#, ""].map(quoted),
        [r#""C:\my shop""#, r#""D:\\""#, r#""a\\\"b""#, r#""""#]
    );
}
