//! What `tar`, `unzip` and the compressors write. Only an archive's own list of names says so.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::argument::{Argument, Certainty};
use super::effect::Harm;
use super::files::on_disk;
use super::operands::Sorted;
use super::walk::Walk;

/// Listing a compressed archive means unpacking it, so a larger one is not listed.
const MOST_UNPACKED: u64 = 128 << 20;
const MOST_NAMES: usize = 20_000;

fn names_in_tar(stream: impl Read) -> io::Result<Vec<String>> {
    let mut archive = tar::Archive::new(stream.take(MOST_UNPACKED));
    let mut names = Vec::new();
    for entry in archive.entries()?.take(MOST_NAMES + 1) {
        names.push(String::from_utf8_lossy(&entry?.path_bytes()).into());
    }
    match archive.into_inner().limit() {
        0 => Err(io::ErrorKind::FileTooLarge.into()),
        _ => Ok(names),
    }
}

/// The names in an archive. A folder's ends in "/". `None` if it is too large, or packed in a way that is not read here.
fn names_in(archive: &Path) -> Option<Vec<String>> {
    // Opening a pipe could wait for ever.
    archive.is_file().then_some(())?;
    let kind = infer::get_from_path(archive).ok()??;
    let file = BufReader::new(File::open(archive).ok()?);
    let names = match kind.extension() {
        "tar" => names_in_tar(file).ok()?,
        "gz" => names_in_tar(flate2::bufread::MultiGzDecoder::new(file)).ok()?,
        "zst" => names_in_tar(zstd::Decoder::with_buffer(file).ok()?).ok()?,
        "zip" => {
            let archive = zip::ZipArchive::new(file).ok()?;
            let names = archive.file_names().flatten();
            names.take(MOST_NAMES + 1).map(String::from).collect()
        }
        _ => return None,
    };
    (names.len() <= MOST_NAMES).then_some(names)
}

impl Walk<'_> {
    pub fn unzip(&mut self, arguments: &[Argument]) {
        self.may_write();
        let sorted = Sorted::new(arguments, "-d");
        if sorted.has_any("-o") {
            let is_flat = sorted.has_any("-j");
            let archive = sorted.operands.first().filter(|_| !is_flat);
            self.unpack(archive, sorted.values_of("-d").next(), 0);
        }
    }

    pub fn tar(&mut self, arguments: &[Argument]) {
        self.may_write();
        let mut arguments = arguments.to_vec();
        if let Some(first) = arguments
            .first_mut()
            .filter(|first| !first.text.starts_with('-'))
        {
            first.text.insert(0, '-');
        }
        let valued = "-f --file -C --directory --exclude --strip-components";
        let sorted = Sorted::new(&arguments, valued);
        let archive = sorted.values_of("-f --file").find(|file| file.text != "-");
        if sorted.has_any("-c --create") {
            if let Some(archive) = archive {
                self.affect(archive, Harm::Overwrites, false);
            }
            if sorted.has_any("--remove-files") {
                for operand in self.globbed(&sorted.operands) {
                    self.affect(&operand, Harm::Moves, true);
                }
            }
        } else if sorted.has_any("-x --extract") {
            let stripped = sorted.values_of("--strip-components").next();
            let stripped = stripped.and_then(|count| count.text.parse().ok());
            let renames = sorted.has_any("--transform --xform --one-top-level");
            let folder = sorted.values_of("-C --directory").next();
            self.unpack(archive.filter(|_| !renames), folder, stripped.unwrap_or(0));
        }
    }

    /// Each file becomes one with `ending` added to its name, or taken off it.
    pub fn compressor(&mut self, ending: &str, arguments: &[Argument]) {
        let sorted = Sorted::new(arguments, "");
        if sorted.has_any("-c -l -t --stdout") {
            return;
        }
        for file in self.globbed(&sorted.operands) {
            let unpacked = file.text.strip_suffix(ending).map(String::from);
            let name = unpacked.unwrap_or_else(|| format!("{}{ending}", file.text));
            self.affect(&file.with_text(name), Harm::Changes, false);
        }
    }

    /// `stripped` is how many leading folders are taken off each name.
    fn unpack(&mut self, archive: Option<&Argument>, folder: Option<&Argument>, stripped: usize) {
        let here = Argument::plain(".");
        let folder = folder.unwrap_or(&here);
        let can_look = self.surroundings.is_some_and(|system| !system.is_late());
        // One that the command itself makes first is not there yet, or not as it will be.
        let is_made = |path: &String| {
            self.effects
                .on_paths
                .iter()
                .any(|effect| effect.path == *path)
        };
        let archive = archive.and_then(|archive| self.path_of(archive));
        let archive = archive.filter(|path| can_look && !is_made(path));
        let Some(names) = archive.and_then(|path| names_in(&on_disk(&path))) else {
            let unknown = folder.clone().at_best(Certainty::Beneath);
            self.affect(&unknown, Harm::Overwrites, true);
            return;
        };
        for name in names {
            if let Some(name) = name.splitn(stripped + 1, '/').nth(stripped) {
                let file = folder.with_text(format!("{}/{name}", folder.text));
                let is_there = |path: String| on_disk(&path).exists();
                // A folder that is there gets the archive's mode. A new one goes with its files.
                if !name.ends_with('/') || self.path_of(&file).is_some_and(is_there) {
                    self.affect(&file.at_best(Certainty::Possible), Harm::Overwrites, false);
                }
            }
        }
    }
}
