//! Writes a module or a report atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::input::has_text_extension;
use crate::{Failure, holds};

/// Where a module goes. Open it before the work, so that a wrong path fails at once.
#[derive(Debug)]
pub struct Output {
    name: String,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Stdout,
    /// A device or a pipe, which a rename would destroy.
    Stream(File),
    /// A regular file, present or not, behind any symlinks.
    File(PathBuf),
}

impl Output {
    /// `-` is stdout. Nothing is created or changed until [`Self::write`].
    pub fn new(path: &Path) -> Result<Self, Failure> {
        let name = path.display().to_string();
        if has_text_extension(path) {
            return Err(Failure::WrongCall(format!(
                "the output is binary, and {name} names a text file; end its name in .wasm"
            )));
        }
        let sink = Sink::open(path).map_err(|error| cannot_write(&name, &error))?;
        if let Sink::File(path) = &sink {
            // Check that the folder is writable, with an unnamed temporary file.
            tempfile::tempfile_in(folder_of(path)).map_err(|error| cannot_write(&name, &error))?;
        }
        let (name, is_terminal) = match &sink {
            Sink::Stdout => ("<stdout>".to_owned(), io::stdout().is_terminal()),
            Sink::Stream(stream) => (name, stream.is_terminal()),
            Sink::File(_) => (name, false),
        };
        if is_terminal {
            return Err(Failure::WrongCall(format!(
                "the output is binary, and {name} is a terminal; redirect it, or give `-o FILE`"
            )));
        }
        Ok(Self { name, sink })
    }

    /// Like [`Self::new`], for text, which may be written to a terminal.
    pub(crate) fn for_text(path: &Path) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let sink = Sink::open(path).map_err(|error| cannot_write(&name, &error))?;
        Ok(Self { name, sink })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a regular file, present or not, rather than a stream.
    pub(crate) fn is_file(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        let written = match &self.sink {
            Sink::Stdout => write_stream(io::stdout().lock(), bytes),
            Sink::Stream(stream) => write_stream(stream, bytes),
            Sink::File(path) => replace(path, bytes),
        };
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => cannot_write(&self.name, &error),
        })
    }

    /// Whether it is a regular file with just these bytes.
    pub(crate) fn holds(&self, bytes: &[u8]) -> bool {
        matches!(&self.sink, Sink::File(path) if holds(path, bytes))
    }

    /// What it holds now, if it is a regular file.
    pub(crate) fn earlier(&self) -> Option<Vec<u8>> {
        match &self.sink {
            Sink::File(path) => fs::read(path).ok(),
            _ => None,
        }
    }

    /// Writes files that belong together. None is replaced until all are on the disk.
    pub(crate) fn write_all(files: &[(&Self, &[u8])]) -> Result<(), Failure> {
        let [(first, bytes), others @ ..] = files else {
            return Ok(());
        };
        let Sink::File(path) = &first.sink else {
            return Self::write_all(others).and_then(|()| first.write(bytes));
        };
        let failed = |error| cannot_write(&first.name, &error);
        let temporary = stage(path, bytes).map_err(failed)?;
        Self::write_all(others)?;
        temporary.persist(path).map_err(|it| failed(it.error))?;
        Ok(())
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if is_stdout(path) {
            return Ok(Self::Stdout);
        }
        match fs::metadata(path) {
            Ok(found) if found.is_file() => Ok(Self::File(fs::canonicalize(path)?)),
            Ok(_) => Ok(Self::Stream(File::options().write(true).open(path)?)),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            // A link to a file that is yet to be made. A cycle of links fails above.
            Err(_) if path.is_symlink() => Self::open(&folder_of(path).join(fs::read_link(path)?)),
            Err(_) if folder_of(path).is_dir() => Ok(Self::File(path.to_owned())),
            Err(_) => Err(io::Error::other(format!(
                "the folder {} does not exist",
                folder_of(path).display()
            ))),
        }
    }
}

/// /dev/stdout counts too: resolving it would replace the file that the shell has open.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

fn write_stream(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

/// Renames a finished file over `path`, so that a failure leaves the earlier one as it was.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path)?;
    Ok(())
}

/// Writes `bytes` to a temporary file beside `path`, ready to be renamed.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    // Use the default permissions of a new file, not the private ones of a temporary file.
    let mut temporary = tempfile::Builder::new()
        .prefix(".inline-opt-")
        .make_in(folder_of(path), |path| File::create_new(path))?;
    let file = temporary.as_file_mut();
    if let Ok(earlier) = fs::metadata(path) {
        file.set_permissions(earlier.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    Ok(temporary)
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

fn cannot_write(name: &str, error: &io::Error) -> Failure {
    Failure::Job(format!("cannot write {name}: {error}"))
}
