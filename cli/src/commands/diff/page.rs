//! One page's two versions, as a unified diff.

use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;
use trawlnet_export::rfc3339;
use trawlnet_extract::{Media, visible_text};
use trawlnet_proto::{Record, Run};
use trawlnet_shared::packed;

use crate::{
    error::{Error, Result},
    history::{Copy, History},
    terminal::{printable, say, write_out},
};

/// After this the diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn show(history: &History, from: Option<&Run>, url: &str) -> Result<()> {
    let (run, found) = (history.run(), history.explain(history.run(), url, true).await?);
    let old = match (from, found.earlier) {
        (Some(from), _) => {
            let record = history.explain(from, url, true).await?.record.filter(Record::is_page);
            record.map(|record| Copy { record, run: from.number })
        }
        (None, Some(record)) => Some(Copy { record, run: found.earlier_run }),
        (None, None) => history.last_success(history.earlier(), url).await?,
    };
    let url = found.url;
    let cause = match &found.record {
        Some(record) if record.is_missing() => "is missing, and no earlier copy is stored",
        _ => "was not fetched; `trawlnet why` says why",
    };
    let new = found.record.filter(|record| record.is_page() || old.is_some() && record.is_missing());
    let new = new.ok_or_else(|| Error::Failed(format!("in run {} of {}, {url} {cause}", run.number, run.name)))?;
    let sides = [old, Some(Copy { record: new, run: run.number }).filter(|new| new.record.is_page())];
    let with_bodies = sides.iter().flatten().all(|copy| !copy.record.lacks_body());
    let [old, new] =
        sides.each_ref().map(|side| side.as_ref().map_or(Ok(String::new()), |copy| text_of(&copy.record, with_bodies)));
    let (old, new) = (old?, new?);
    if !with_bodies {
        say("A body was not kept, so only titles and fields are compared.");
    }
    let [old_name, new_name] = sides.map(|side| {
        side.map_or("/dev/null".into(), |copy| format!("{url}\trun {}, {}", copy.run, rfc3339(copy.record.fetched_at)))
    });
    if old == new {
        say(format_args!("{url} reads the same in both."));
    }
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    write_out(printable(&diff.unified_diff().header(&old_name, &new_name).to_string()).as_bytes())
}

/// A line for each field and row, and then the text.
fn text_of(record: &Record, with_body: bool) -> Result<String> {
    let unreadable = |error: &dyn std::error::Error| Error::Failed(format!("cannot read {}: {error}", record.url));
    let json = |text: Option<&str>| text.and_then(|text| serde_json::from_str::<Value>(text).ok()).unwrap_or_default();
    let (fields, rows) = (
        json(record.fields.as_deref()),
        json(packed::extras(record).map_err(|error| unreadable(&error))?.rows.as_deref()),
    );
    let fields = fields.as_object().into_iter().flatten().map(|(name, value)| format!("{name} = {value}\n"));
    let values = String::from_iter(fields.chain(rows.as_array().into_iter().flatten().map(|row| format!("{row}\n"))));
    let (body, content_type) =
        (packed::unpack(&record.body).map_err(|error| unreadable(&error))?, record.content_type.as_deref());
    let text = match Media::of(content_type, &body) {
        _ if !with_body => format!("{}\n", record.title()),
        Media::Html => visible_text(&body, content_type).map_err(|error| unreadable(&error))?,
        Media::Text => trawlnet_extract::decode(&body, content_type).into_owned(),
        Media::Other => format!(
            "{} bytes that are not text, with the digest {:016x}\n",
            body.len(),
            xxhash_rust::xxh3::xxh3_64(&body)
        ),
    };
    Ok(values + &text)
}
