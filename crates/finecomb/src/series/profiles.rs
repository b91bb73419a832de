//! Python's `profiles`: the profile of each series of a list.

use std::collections::HashSet;

use finecomb_core::{Observer, Result};
use finecomb_io::Frame;

use super::profile::ProfileRequest;
use super::source::Source;
use crate::app::{Command, Findings, Invocation, Part, Search, found, in_parts, naming};
use crate::keywords::{Keywords, Value};

pub(super) struct ProfilesRequest<'a> {
    sources: Vec<Source<'a>>,
    /// What is asked of each.
    request: ProfileRequest<'a>,
}

impl<'a> Command<'a> for ProfilesRequest<'a> {
    const NAME: &'static str = "series profiles";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        let request = ProfileRequest::with_keywords(Source::default(), keywords)?;
        Ok(Self { sources: keywords.required("series")?, request })
    }

    fn execute(self, invocation: &Invocation) -> Search<'a> {
        let Self { sources, request } = self;
        let items = sources.into_iter().map(|source| (1, source)).collect();
        let parts = in_parts(items, invocation, |source, part| {
            ProfileRequest { source, ..request.clone() }.execute(part)?.whole()
        })?;
        let (mut profiles, mut noted) = (Vec::new(), HashSet::new());
        for (number, Part { outcome, notes, warnings }) in parts.into_iter().enumerate() {
            let (name, run) = (format!("series {number}"), invocation.run());
            profiles.push(outcome.map_err(|error| naming(&name, error))?);
            notes.into_iter().filter(|it| noted.insert(it.clone())).for_each(|it| run.note(&it));
            warnings.iter().for_each(|warning| run.warning(&format!("{name}: {warning}")));
        }
        found(Profiles(profiles))
    }
}

struct Profiles<'a>(Vec<Box<dyn Findings + 'a>>);

impl Findings for Profiles<'_> {
    /// Each profile has a table of its own.
    fn table(&self) -> Frame<'_> {
        Frame::new(0)
    }

    fn attributes(&mut self) -> Keywords<'_> {
        Keywords::new().with("profiles", Value::list(self.0.iter_mut().map(|it| it.attributes())))
    }
}
