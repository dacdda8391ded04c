use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
pub fn provide_tools() -> Result<()> { bail!("shim") }
pub struct Package;
impl Package {
    pub fn build(_: &Path) -> Result<Self> { bail!("shim") }
    pub fn pack(&self, _: &Path) -> Result<PathBuf> { bail!("shim") }
    pub fn build_playground(&self, _: &Path) -> Result<()> { bail!("shim") }
}
