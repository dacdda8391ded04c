//! What xtask can't install under `target`: the system's packages, which take root, and a conda client.

use std::env;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

#[derive(Clone, Copy)]
pub struct Package {
    /// Its name on Debian.
    name: &'static str,
    is_installed: fn() -> bool,
}

pub const BROWSERS: [Package; 5] = [
    Package::new("chromium", || is_on_path("chromium")),
    Package::new("chromium-driver", || is_on_path("chromedriver")),
    Package::new("firefox-esr", || is_on_path("firefox")),
    Package::new("webkit2gtk-driver", || is_on_path("WebKitWebDriver")),
    Package::new("xvfb", || is_on_path("Xvfb")),
];
pub const GIT: Package = Package::new("git", || is_on_path("git"));
pub const JSC: Package = Package::new("libjavascriptcoregtk-4.0-bin", || is_on_path("jsc"));
pub const PS: Package = Package::new("procps", || is_on_path("ps"));
pub const PIP: Package = Package::new("python3-pip", || {
    Shell::new().is_ok_and(|sh| cmd!(sh, "python3 -m pip --version").output().is_ok())
});

/// The installer of micromamba's makers. It puts the program in `~/.local/bin`.
const INSTALL_MICROMAMBA: &str = r#"bash -c "$(curl -fsSL https://micro.mamba.pm/install.sh)""#;

impl Package {
    const fn new(name: &'static str, is_installed: fn() -> bool) -> Self {
        Self { name, is_installed }
    }
}

/// The error names one command that installs all that is missing.
pub fn require(packages: &[Package], needs_conda: bool) -> Result<()> {
    let missing = packages.iter().filter(|package| !(package.is_installed)());
    let missing: Vec<_> = missing.map(|package| package.name).collect();
    let mut steps = Vec::new();
    if !missing.is_empty() {
        steps.push(format!("sudo apt-get install {}", missing.join(" ")));
    }
    if needs_conda {
        steps.push(INSTALL_MICROMAMBA.to_owned());
    }
    ensure!(
        steps.is_empty(),
        "this needs programs that xtask can't install. On Debian, run:\n\n    {}\n",
        steps.join(" && ")
    );
    Ok(())
}

fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|dir| dir.join(program).is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_command_installs_all_that_is_missing() {
        let present = Package::new("present", || true);
        assert!(require(&[present], false).is_ok());
        let all = [
            Package::new("a", || false),
            present,
            Package::new("b", || false),
        ];
        let error = require(&all, true).unwrap_err().to_string();
        let command = format!("sudo apt-get install a b && {INSTALL_MICROMAMBA}\n");
        assert!(error.ends_with(&command), "{error}");
    }
}
