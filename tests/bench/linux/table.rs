//! Markdown tables, and which of their rows were asked for.

use std::thread;

use serde::de::DeserializeOwned;

use super::Job;
use crate::Fallible;

pub fn header(columns: &str) {
    println!("| {columns} |\n|{}", " --- |".repeat(columns.split('|').count()));
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// The words after a section's name, as in `thin:mdns:256`. A row's name must hold them all.
#[derive(Default)]
pub struct Filter(Vec<String>);

impl Filter {
    /// Splits an argument into the section's name and its filter.
    pub fn parse(argument: &str) -> (&str, Self) {
        let mut parts = argument.split(':');
        (parts.next().unwrap_or_default(), Self(parts.map(str::to_lowercase).collect()))
    }

    /// The name of a row, if the row is wanted.
    pub fn pick<N: AsRef<str>>(&self, name: N) -> Option<N> {
        let lowercase = name.as_ref().to_lowercase();
        self.0.iter().all(|word| lowercase.contains(word)).then_some(name)
    }

    /// Runs the wanted rows at once. That is only for jobs that need and measure little CPU.
    pub fn side_by_side<N: AsRef<str>, T: DeserializeOwned + Send>(
        &self,
        rows: impl IntoIterator<Item = (N, Job)>,
    ) -> Fallible<Vec<(N, T)>> {
        thread::scope(|scope| {
            let wanted = rows.into_iter().filter_map(|(name, job)| Some((self.pick(name)?, job)));
            let running: Vec<_> =
                wanted.map(|(name, job)| (name, scope.spawn(move || job.run_apart()))).collect();
            (running.into_iter())
                .map(|(name, thread)| Ok((name, thread.join().map_err(|_| "a trial panicked")??)))
                .collect()
        })
    }
}
