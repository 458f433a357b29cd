//! What a coordinator, or a crawl in this process, serves to those who watch it: the dashboard and the metrics.

mod api;
mod downloads;
pub mod metrics;
mod page;

use axum::{
    Router,
    http::{HeaderValue, StatusCode, header},
    middleware::map_response,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use tokio::net::TcpListener;
use trawlnet_coordinator::{Role, Service, Tokens};

use crate::error::{Error, Result};
use downloads::Downloads;

pub const MAKE_A_TOKEN: &str =
    "`export TRAWLNET_TOKEN=$(openssl rand -hex 32)` makes one; give workers and clients the same";

/// What has `tokens` to guard it needs one anywhere but on loopback.
pub async fn listen(flag: &str, address: &str, tokens: Option<&Tokens>) -> Result<TcpListener> {
    let unreadable = |error| Error::Usage(format!("cannot listen on {address}: {error}; write it like 127.0.0.1:7700"));
    let addresses: Vec<_> = tokio::net::lookup_host(address).await.map_err(unreadable)?.collect();
    if tokens.is_some_and(Tokens::is_empty) && !addresses.iter().all(|address| address.ip().is_loopback()) {
        return Err(Error::Usage(format!("others could reach {address}, so it needs a token; {MAKE_A_TOKEN}")));
    }
    let taken = |error| Error::Failed(format!("cannot listen on {address}: {error}; give another with {flag}"));
    TcpListener::bind(&*addresses).await.map_err(taken)
}

pub fn pages(service: Service, tokens: &Tokens) -> Router {
    let downloads = (service.clone(), Downloads::default());
    let open = Router::new()
        .route("/", get(Html(page::HTML.as_str())))
        .route("/icon.svg", get(([(header::CONTENT_TYPE, "image/svg+xml")], page::ICON)))
        .route("/download", get(downloads::hand_over).with_state(downloads.clone()));
    let for_operators = Router::new()
        .route("/api/overview", get(api::overview))
        .route("/api/why", get(api::why))
        .route("/api/change", post(api::change))
        .route("/api/export", post(downloads::prepare).with_state(downloads));
    let metrics = Router::new().route("/metrics", get(metrics::of_coordinator));
    tokens
        .guard(Role::Anyone, open)
        .merge(tokens.guard(Role::Worker, metrics.with_state(service.clone())))
        .merge(tokens.guard(Role::Operator, for_operators.with_state(service)))
        .layer(map_response(harden))
}

async fn harden(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, page::POLICY.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// An error as a line of plain text.
struct Refusal(Error);

impl<E: Into<Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0 {
            Error::Usage(_) => StatusCode::BAD_REQUEST,
            Error::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::CONFLICT,
        };
        (status, self.0.to_string()).into_response()
    }
}

/// A client would wait for its database for as long as it takes.
async fn promptly<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let too_slow =
        |_| Error::Unavailable("the database does not answer; crawls wait for it, and nothing is lost".into());
    tokio::time::timeout(std::time::Duration::from_secs(4), work).await.map_err(too_slow)?
}
