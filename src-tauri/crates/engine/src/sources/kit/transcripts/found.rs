//! Values and texts in a record, each with the way back to it.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use serde_json::Value;

use crate::model::{
    AbsPath, Content, Dropped, Edit, EditForm, FileFact, Hop, Method, Page, Shape, Spot, Text,
    Within,
};
use crate::sources::spots::{read_file, unnumbered};
use crate::text::json;

/// A JSON value.
#[derive(Clone)]
pub(crate) struct Found<'a> {
    spot: Spot,
    pub value: Cow<'a, Value>,
}

/// A string, or a part of one.
#[derive(Clone)]
pub(crate) struct Piece<'a> {
    spot: Spot,
    pub text: Cow<'a, str>,
}

fn then(spot: &Spot, hop: Hop) -> Spot {
    let mut spot = spot.clone();
    match (spot.way.last_mut(), hop) {
        (Some(Hop::To(pointer)), Hop::To(more)) => *pointer += &more,
        (_, hop) => spot.way.push(hop),
    }
    spot
}

fn text_at(spot: Spot, bytes: &[u8], dropped: Dropped, method: Method) -> Text {
    Text {
        spot,
        content: Content::of(bytes),
        shape: Shape::of(bytes),
        dropped,
        method,
    }
}

/// A copy that a tool keeps as a file of its own, with its bytes.
pub(crate) fn copy_at(file: AbsPath, method: Method) -> Option<(Text, Vec<u8>)> {
    let bytes = read_file(&file).ok()?;
    let spot = Spot {
        file,
        within: Within::Bytes,
        way: Vec::new(),
    };
    Some((text_at(spot, &bytes, Dropped::Nothing, method), bytes))
}

impl Found<'static> {
    /// `value` is what lies at the JSON pointer `at`, which is "" for a whole row.
    pub fn new(file: &AbsPath, within: Within, at: &str, value: Value) -> Self {
        let way = Vec::from_iter((!at.is_empty()).then(|| Hop::To(at.into())));
        Self {
            spot: Spot {
                file: file.clone(),
                within,
                way,
            },
            value: Cow::Owned(value),
        }
    }

    pub fn document(file: &AbsPath) -> std::io::Result<Self> {
        Ok(Self::new(
            file,
            Within::Document,
            "",
            json::parse(&read_file(file)?)?,
        ))
    }
}

impl Found<'_> {
    /// Null if nothing lies at this JSON pointer.
    pub fn at(&self, pointer: &str) -> Found<'_> {
        Found {
            spot: then(&self.spot, Hop::To(pointer.into())),
            value: Cow::Borrowed(self.value.pointer(pointer).unwrap_or(&Value::Null)),
        }
    }

    pub fn field(&self, name: &str) -> Found<'_> {
        self.at(&format!("/{}", name.replace('~', "~0").replace('/', "~1")))
    }

    pub fn items(&self, pointer: &str) -> Vec<Found<'_>> {
        let count = self
            .value
            .pointer(pointer)
            .and_then(Value::as_array)
            .map_or(0, Vec::len);
        (0..count)
            .map(|place| self.at(&format!("{pointer}/{place}")))
            .collect()
    }

    pub fn str(&self, pointer: &str) -> Option<&str> {
        self.value.pointer(pointer)?.as_str()
    }

    pub fn count(&self, pointer: &str) -> Option<usize> {
        self.value.pointer(pointer)?.as_u64()?.try_into().ok()
    }

    pub fn piece(&self, pointer: &str) -> Option<Piece<'_>> {
        let text = self.str(pointer)?.into();
        Some(Piece {
            spot: then(&self.spot, Hop::To(pointer.into())),
            text,
        })
    }

    pub fn edit(&self, form: EditForm) -> Edit {
        Edit {
            spot: self.spot.clone(),
            form,
        }
    }

    pub fn into_owned(self) -> Found<'static> {
        Found {
            spot: self.spot,
            value: Cow::Owned(self.value.into_owned()),
        }
    }
}

impl Piece<'_> {
    pub fn cut(&self, range: Range<usize>) -> Option<Piece<'_>> {
        let spot = then(&self.spot, Hop::Cut(range.start, range.end));
        Some(Piece {
            spot,
            text: self.text.get(range)?.into(),
        })
    }

    /// What follows the first `marker`.
    pub fn after(&self, marker: &str) -> Option<Piece<'_>> {
        self.cut(self.text.find(marker)? + marker.len()..self.text.len())
    }

    /// What comes before the first `marker`, or all of it.
    pub fn before(&self, marker: &str) -> Piece<'_> {
        let part = self.text.find(marker).and_then(|end| self.cut(0..end));
        part.unwrap_or_else(|| Piece {
            spot: self.spot.clone(),
            text: Cow::Borrowed(&self.text),
        })
    }

    pub fn parsed(&self) -> Option<Found<'static>> {
        let value = Cow::Owned(json::parse(self.text.as_bytes()).ok()?);
        Some(Found {
            spot: then(&self.spot, Hop::Parse),
            value,
        })
    }

    /// With the number of its first line.
    pub fn unnumbered(&self, separator: &str) -> Option<(usize, Piece<'static>)> {
        let (first, text) = unnumbered(&self.text, separator)?;
        let spot = then(&self.spot, Hop::Unnumber(separator.into()));
        Some((
            first,
            Piece {
                spot,
                text: text.into(),
            },
        ))
    }

    /// A tool puts U+FFFD in place of whatever is not UTF-8.
    fn is_spoiled(&self) -> bool {
        self.text.contains(['\u{fffd}', '\0'])
    }

    /// `None` if it cannot be the file's text.
    pub fn whole(&self, dropped: Dropped, method: Method) -> Option<Text> {
        if self.is_spoiled() {
            None
        } else if dropped == Dropped::Ends && !self.text.is_empty() && !self.text.ends_with('\n') {
            let ended = format!("{}\n", self.text);
            Some(text_at(
                then(&self.spot, Hop::EndLine),
                ended.as_bytes(),
                dropped,
                method,
            ))
        } else {
            Some(text_at(
                self.spot.clone(),
                self.text.as_bytes(),
                dropped,
                method,
            ))
        }
    }

    pub fn had(&self, dropped: Dropped, method: Method) -> FileFact {
        self.whole(dropped, method)
            .map_or(FileFact::Existed, FileFact::Had)
    }

    pub fn wrote(&self, dropped: Dropped) -> FileFact {
        self.whole(dropped, Method::Written)
            .map_or(FileFact::Edited(Vec::new()), FileFact::Wrote)
    }

    pub fn rewrote(&self) -> FileFact {
        self.whole(Dropped::Endings, Method::Written)
            .map_or(FileFact::Edited(Vec::new()), FileFact::Rewrote)
    }

    pub fn decoded(&self) -> Option<Text> {
        let bytes = base64::prelude::BASE64_STANDARD.decode(&*self.text).ok()?;
        Some(text_at(
            then(&self.spot, Hop::Base64),
            &bytes,
            Dropped::Nothing,
            Method::Read,
        ))
    }

    /// Lines from `first` on, as a tool for reading shows them: joined by LF, out of `total`.
    pub fn lines_read(&self, first: usize, total: usize) -> FileFact {
        let count = self.text.split('\n').count();
        if first == 1 && count == total {
            return self.had(Dropped::Endings, Method::Read);
        }
        self.page(first, count, Some(total), false)
    }

    pub(super) fn page(
        &self,
        first: usize,
        count: usize,
        total: Option<usize>,
        is_verbatim: bool,
    ) -> FileFact {
        if self.is_spoiled() || first == 0 || first.checked_add(count).is_none() {
            return FileFact::Existed;
        }
        FileFact::HadLines(Page {
            spot: self.spot.clone(),
            first,
            count,
            total,
            is_verbatim,
        })
    }

    pub fn edit(&self, form: EditForm) -> Edit {
        Edit {
            spot: self.spot.clone(),
            form,
        }
    }
}
