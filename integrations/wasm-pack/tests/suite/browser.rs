//! Serves a folder on loopback, and opens it in Chromium.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{fs, thread};

/// Only a page that never answers takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// Loads `index.html`, and returns the `ANSWER` of its first request for `/answer/ANSWER`.
pub fn answer_of_page(folder: &Path) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/index.html", listener.local_addr().unwrap());
    let (sender, answers) = mpsc::channel();
    let folder = folder.to_owned();
    thread::spawn(move || {
        // Chromium opens connections that it may never use.
        for stream in listener.incoming().flatten() {
            let (folder, sender) = (folder.clone(), sender.clone());
            thread::spawn(move || serve(stream, &folder, &sender));
        }
    });

    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("chromium")
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
        ])
        .args(["--disable-sync", "--no-proxy-server"])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .args(is_root(profile.path()).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(url)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("these tests need `chromium` on the PATH");
    let answer = answers.recv_timeout(PATIENCE);
    chromium.kill().unwrap();
    chromium.wait().unwrap();
    answer.expect("the page gave no answer")
}

fn serve(mut stream: TcpStream, folder: &Path, answers: &Sender<String>) -> Option<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.split(' ').nth(1)?.strip_prefix('/')?;
    if let Some(answer) = path.strip_prefix("answer/") {
        return answers.send(answer.to_owned()).ok();
    }
    let kind = match path.rsplit_once('.')?.1 {
        "wasm" => "application/wasm",
        "js" => "text/javascript",
        _ => "text/html",
    };
    let body = fs::read(folder.join(Path::new(path).file_name()?)).ok()?;
    let head = format!(
        "HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.into_bytes(), body].concat()).ok()
}

/// Chromium won't start its sandbox as root. `own` is a file that this process made.
#[cfg(unix)]
fn is_root(own: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(own).unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}
