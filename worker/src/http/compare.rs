//! Whether a page has changed since its last successful fetch.
//!
//! The same bytes are the same page. Other bytes are judged by their *gist*: the page's fields, a listing's entries, or
//! else the visible text. Finding that text costs more than the fetch, so it waits until the bytes have differed.

use trawlnet_extract::{Media, visible_text};
use trawlnet_proto::{Answer, Purpose, Reuse, Stored, Task, Version};
use trawlnet_shared::packed;
use xxhash_rust::xxh3::xxh3_64;

use super::Tools;

impl Tools {
    /// Also leaves out of the answer what the store has already.
    pub(super) async fn compare(&self, mut answer: Answer, last: &Stored, task: &Task) -> Answer {
        let (new, old) = (answer.version(), last.version());
        if task.purpose() == Purpose::Check {
            return answer;
        }
        if new.digest.is_none() || old.digest.is_none() && !last.has_body {
            // All that can be said of a file is whether it has the same marks. A page may have changed behind them.
            let is_file = new.digest.is_none() || old.is_unkept_file;
            let marks = [(&old.etag, &new.etag), (&old.last_modified, &new.last_modified)];
            let has_same_marks =
                answer.size == last.size && marks.iter().all(|(old, new)| old.is_empty() || old == new);
            return Answer { is_changed: !(is_file && has_same_marks), ..answer };
        }
        if new.digest == old.digest {
            if !last.is_spent
                && !new.has_headers
                && !new.is_rendered
                && *old == (Version { gist: old.gist, ..new.clone() })
            {
                return Answer { source: answer.source, reuse: Reuse::All.into(), ..Answer::default() };
            } else if last.has_body {
                answer.leave_out_body();
            }
            return answer;
        }
        let is_comparable = old.gist.is_some() && old.reading == new.reading;
        let reread = match last.has_body && !is_comparable {
            true => self.reread(last, task, true).await.ok().and_then(|answer| answer.version),
            false => None,
        };
        let old = reread.as_deref().unwrap_or(old);
        if answer.version().digest == old.digest {
            answer.leave_out_body();
            return answer;
        }
        if answer.version().gist.is_none() {
            let mut copy = answer.clone();
            let completed = self.reader.on_a_core(move |_| {
                complete_gist(&mut copy);
                Ok(copy)
            });
            answer = completed.await.unwrap_or(answer);
        }
        Answer { is_changed: old.gist.is_none() || answer.version().gist != old.gist, ..answer }
    }
}

/// For a page whose body is kept. One that is too complex to have text has no gist.
pub fn complete_gist(answer: &mut Answer) {
    let content_type = answer.content_type.as_deref();
    if let Some(version) = answer.version.as_mut().filter(|version| version.gist.is_none())
        && Media::declared(content_type).is_none_or(|media| media == Media::Html)
        && let Ok(body) = packed::unpack(&answer.body)
        && Media::of(content_type, &body) == Media::Html
    {
        version.gist = visible_text(&body, content_type).ok().map(|text| xxh3_64(text.replace('\n', " ").as_bytes()));
    }
}
