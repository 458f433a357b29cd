//! What a response's headers say.

use std::{
    borrow::Cow,
    time::{Duration, SystemTime},
};

use http::{
    HeaderMap, HeaderName, StatusCode,
    header::{CONTENT_LENGTH, DATE, LOCATION, RETRY_AFTER},
};
use trawlnet_shared::{spec::MAX_DURATION, urls};
use url::Url;

/// After a 429 that does not say how long to wait.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub fn all<'h>(headers: &'h HeaderMap, name: &HeaderName) -> impl Iterator<Item = Cow<'h, str>> + use<'h> {
    headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()))
}

pub fn declared_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

pub fn redirect(status: StatusCode, headers: &HeaderMap, url: &Url) -> Option<String> {
    let location = headers.get(LOCATION).filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308))?;
    urls::fetchable(url.join(&urls::escape_non_ascii(location.as_bytes())).ok()?).map(Into::into)
}

/// For how long the site wants to be left alone.
pub fn pause(status: StatusCode, headers: &HeaderMap) -> Duration {
    if status.is_success() {
        return Duration::ZERO;
    }
    let asked = retry_after(headers).unwrap_or_default().min(MAX_DURATION);
    if status == StatusCode::TOO_MANY_REQUESTS && asked.is_zero() { DEFAULT_PAUSE } else { asked }
}

/// RFC 9110 10.2.3. A date is counted on the site's own clock, where it shows that.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let value = text(RETRY_AFTER)?;
    if let Ok(seconds) = value.parse::<f64>() {
        return Duration::try_from_secs_f64(seconds.clamp(0.0, MAX_DURATION.as_secs_f64())).ok();
    }
    let now = text(DATE).and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    httpdate::parse_http_date(value).ok()?.duration_since(now).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses() {
        let seconds = |status: u16, pairs: &[(&'static str, &str)]| {
            let headers =
                pairs.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap())).collect();
            pause(status.try_into().unwrap(), &headers).as_secs()
        };
        assert_eq!(seconds(503, &[("retry-after", "7")]), 7);
        assert_eq!(
            seconds(
                503,
                &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), ("date", "Sun, 06 Nov 1994 08:49:30 GMT")]
            ),
            7
        );
        assert_eq!(seconds(503, &[("retry-after", "99999999999999999999999")]), MAX_DURATION.as_secs());
        assert_eq!(seconds(503, &[("retry-after", "soon")]), 0);
        assert_eq!(seconds(429, &[("retry-after", "-5")]), 1);
        assert_eq!(seconds(200, &[("retry-after", "7")]), 0);
    }
}
