//! Where Finder would put each item back, from the B-tree in the Trash's `.DS_Store`.

use std::collections::{HashMap, HashSet};

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<usize> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?) as usize)
    }

    fn text(&mut self) -> Option<String> {
        let units = self.number()?;
        Some(
            encoding_rs::UTF_16BE
                .decode_without_bom_handling(self.take(units.checked_mul(2)?)?)
                .0
                .into(),
        )
    }

    /// The item's name, the record's code, and its value if that is a text.
    fn record(&mut self) -> Option<(String, &'a [u8], Option<String>)> {
        let (name, code) = (self.text()?, self.take(4)?);
        let length = match self.take(4)? {
            b"ustr" => return Some((name, code, Some(self.text()?))),
            b"bool" => 1,
            b"long" | b"shor" | b"type" => 4,
            b"comp" | b"dutc" => 8,
            b"blob" => self.number()?,
            _ => return None,
        };
        self.take(length).map(|_| (name, code, None))
    }
}

/// By each item's present name, its old path from the top of its volume.
pub(super) fn origins(file: &[u8]) -> Option<HashMap<String, String>> {
    // Every offset leaves out the file's first four bytes.
    let body = file.get(4..)?;
    let mut root = Cursor(body.get(Cursor(body.strip_prefix(b"Bud1")?).number()?..)?);
    let count = root.number()?;
    root.number()?;
    let addresses = root.take(count.checked_next_multiple_of(256)?.checked_mul(4)?)?;
    let block = |id: usize| {
        Some(Cursor(body.get(
            Cursor(addresses.get(id.checked_mul(4)?..)?).number()? & !0x1f..,
        )?))
    };
    let mut nodes = Vec::new();
    for _ in 0..root.number()? {
        let length = root.take(1)?[0];
        let (name, id) = (root.take(length.into())?, root.number()?);
        nodes.extend((name == b"DSDB").then(|| block(id)?.number()).flatten());
    }
    let (mut folders, mut names, mut seen) = (HashMap::new(), HashMap::new(), HashSet::new());
    while let Some(id) = nodes.pop() {
        let mut node = block(id).filter(|_| seen.insert(id))?;
        let (last_child, records) = (node.number()?, node.number()?);
        nodes.extend((last_child != 0).then_some(last_child));
        for _ in 0..records {
            if last_child != 0 {
                nodes.push(node.number()?);
            }
            match node.record()? {
                (item, b"ptbL", Some(folder)) => drop(folders.insert(item, folder)),
                (item, b"ptbN", Some(name)) => drop(names.insert(item, name)),
                _ => {}
            }
        }
    }
    let paths = folders.into_iter().map(|(item, folder)| {
        let path = format!(
            "{}/{}",
            folder.trim_end_matches('/'),
            names.get(&item).unwrap_or(&item)
        );
        (item, path)
    });
    Some(paths.collect())
}
