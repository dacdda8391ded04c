//! Releases a workspace of two empty crates, in a temporary repository.

use anyhow::bail;
use tempfile::TempDir;

use super::*;

const MANIFEST: &str = r#"[workspace]
resolver = "3"
members = ["app", "base"]

[workspace.package]
version = "0.2.0" # Of every crate.
rust-version = "1.80"

[workspace.dependencies]
base = { path = "base", version = "=0.2.0" }
foreign = { version = "0.2.0" }
"#;

struct Repository {
    sh: Shell,
    _folder: TempDir,
}

impl Repository {
    fn new() -> Self {
        let (sh, folder) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        sh.change_dir(folder.path());
        sh.set_var("GIT_CONFIG_GLOBAL", folder.path().join("absent"));
        sh.write_file("Cargo.toml", MANIFEST).unwrap();
        for (name, dependencies) in [("app", "base.workspace = true"), ("base", "")] {
            let manifest = format!(
                "[package]\nname = '{name}'\nversion.workspace = true\n[dependencies]\n{dependencies}"
            );
            sh.write_file(format!("{name}/Cargo.toml"), manifest)
                .unwrap();
            sh.write_file(format!("{name}/src/lib.rs"), "").unwrap();
        }
        cmd!(sh, "cargo generate-lockfile --offline --quiet")
            .run()
            .unwrap();
        let repository = Self {
            sh,
            _folder: folder,
        };
        repository.git("init --quiet");
        repository.git("config user.name test");
        repository.git("config user.email test@example.com");
        repository.git("add --all");
        repository.git("commit --message Start");
        repository
    }

    fn git(&self, args: &str) -> String {
        self.sh.cmd("git").args(args.split(' ')).read().unwrap()
    }

    fn release(
        &self,
        version: &str,
        dry_run: bool,
        checks: fn(&Shell) -> Result<()>,
    ) -> Result<()> {
        Release::new(&self.sh, &version.parse()?)?.prepare(dry_run, || checks(&self.sh))
    }

    #[track_caller]
    fn assert_refuses(&self, version: &str, words: &str) {
        let error = self.release(version, false, |_| panic!("the checks ran"));
        let error = error.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.git("status --porcelain"), "");
        assert_eq!(self.git("log --all --format=%s"), "Start");
        assert_eq!(self.git("tag"), "");
    }
}

#[test]
#[ignore = "needs git"]
fn every_version_is_set_committed_and_tagged() {
    let repository = Repository::new();
    repository.release("1.0.0-rc.1", false, |_| Ok(())).unwrap();
    assert_eq!(repository.git("status --porcelain"), "");
    assert_eq!(repository.git("describe"), "v1.0.0-rc.1");
    assert_eq!(
        repository.git("show HEAD:Cargo.toml"),
        MANIFEST.replacen("0.2.0", "1.0.0-rc.1", 2).trim_end()
    );
    assert!(!repository.git("show HEAD:Cargo.lock").contains("0.2.0"));
    repository.assert_refuses("1.0.0-rc.1", "exists");
}

#[test]
#[ignore = "needs git"]
fn the_present_version_can_be_released_and_is_then_ready_to_publish() {
    let repository = Repository::new();
    let version = Version::new(0, 2, 0);
    let release = Release::new(&repository.sh, &version).unwrap();
    assert!(!release.is_tagged_at_head());
    release.prepare(false, || Ok(())).unwrap();
    assert!(release.is_tagged_at_head());
    repository.git("commit --allow-empty --message Later");
    assert!(!release.is_tagged_at_head());
}

#[test]
#[ignore = "needs git"]
fn a_dry_run_checks_the_new_version_and_changes_nothing() {
    let repository = Repository::new();
    let checks = |sh: &Shell| {
        ensure!(sh.read_file("Cargo.lock")?.contains("0.3.0"));
        Ok(())
    };
    repository.release("0.3.0", true, checks).unwrap();
    repository.assert_untouched();
}

#[test]
#[ignore = "needs git"]
fn a_failed_check_changes_nothing() {
    let repository = Repository::new();
    for dry_run in [false, true] {
        let outcome = repository.release("0.3.0", dry_run, |_| bail!("a test failed"));
        assert_eq!(outcome.unwrap_err().to_string(), "a test failed");
        repository.assert_untouched();
    }
}

#[test]
#[ignore = "needs git"]
fn a_wrong_tree_or_version_is_refused() {
    let repository = Repository::new();
    repository.assert_refuses("0.1.9", "at 0.2.0 already");
    repository.assert_refuses("0.3.0+local", "npm drops");
    repository.git("switch --quiet --detach");
    repository.assert_refuses("0.3.0", "no branch");
    repository.git("switch --quiet -");

    let edited = MANIFEST.replace("1.80", "1.81");
    repository.sh.write_file("Cargo.toml", &edited).unwrap();
    repository.assert_refuses("0.3.0", "M Cargo.toml");
    assert_eq!(repository.sh.read_file("Cargo.toml").unwrap(), edited);
}

#[test]
#[ignore = "needs git"]
fn publishing_stops_at_a_failure_and_lists_what_is_left() {
    let repository = Repository::new();
    let steps = ["git tag done", "git tag done HEAD", "git tag left"];
    let steps = steps.map(|step| step.split(' ').map(str::to_owned).collect());
    let error = publish::run(&repository.sh, &steps)
        .unwrap_err()
        .to_string();
    assert!(
        error.ends_with(":\n  git tag done HEAD\n  git tag left"),
        "{error}"
    );
    assert_eq!(repository.git("tag"), "done");
}
