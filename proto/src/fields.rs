//! A run's fields: those that its rules name, and those that steps turn out to make.

use crate::{Field, Fill, Run, Spec, Tally, Version};

/// Of those that steps make, in one run.
pub const MAX_FIELDS: usize = 1000;

impl Field {
    /// Adds it to a list, or widens the one of its name there so that the values of both fit.
    pub fn join(&self, fields: &mut Vec<Self>) {
        let Some(old) = fields.iter_mut().find(|old| old.name == self.name) else { return fields.push(self.clone()) };
        old.is_number = match (old.is_untyped, self.is_untyped) {
            (true, _) => self.is_number,
            (false, true) => old.is_number,
            (false, false) => old.is_number && self.is_number,
        };
        old.is_untyped &= self.is_untyped;
        old.is_list |= self.is_list;
        old.is_of_pages |= self.is_of_pages;
        old.is_of_rows |= self.is_of_rows;
    }
}

impl Tally {
    /// Adds or subtracts a record's fills, in a run whose rules name so many fields. One that a step has made stays.
    pub fn count_fields(&mut self, version: &Version, named: usize, by: impl Fn(u64, u64) -> u64) {
        self.fills.resize(self.fills.len().max(version.fills.len().min(named)), Fill::default());
        for (total, fill) in self.fills.iter_mut().zip(&version.fills) {
            (total.sought, total.found) = (by(total.sought, fill.sought), by(total.found, fill.found));
        }
        for field in &version.fields {
            field.join(&mut self.fields);
            self.has_too_many_fields |= self.fields.len() > named + MAX_FIELDS;
            self.fields.truncate(named + MAX_FIELDS);
        }
    }
}

impl Run {
    /// For each field that its rules name.
    pub fn fills(&self) -> impl Iterator<Item = (&str, Fill)> {
        let fills = self.tally().fills.iter().copied().chain(std::iter::repeat(Fill::default()));
        self.spec().extraction().fields.iter().map(|field| field.name.as_str()).zip(fills)
    }

    /// With the fields that steps have made so far.
    pub fn spec_as_found(&self) -> Spec {
        let mut spec = self.spec().clone();
        let fields = &mut spec.extraction.get_or_insert_default().fields;
        self.tally().fields.iter().for_each(|field| field.join(fields));
        spec
    }
}
