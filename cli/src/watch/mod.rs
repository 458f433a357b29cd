//! What a coordinator, or a crawl in this process, serves to those who watch it: the dashboard and the metrics.

mod api;
mod downloads;
pub mod metrics;

use axum::{
    Router,
    http::{HeaderValue, StatusCode, header},
    middleware::map_response,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tokio::net::TcpListener;
use trawlnet_coordinator::{Role, Service, Tokens};

use crate::error::{Error, Result};
use downloads::Downloads;

pub const MAKE_A_TOKEN: &str =
    "`export TRAWLNET_TOKEN=$(openssl rand -hex 32)` makes one; give workers and clients the same";

/// Should crawled text ever become markup, it could run nothing and send nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const ASSETS: [(&str, &str, &str); 6] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/main.js", SCRIPT, include_str!("assets/main.js")),
    ("/views.js", SCRIPT, include_str!("assets/views.js")),
    ("/elements.js", SCRIPT, include_str!("assets/elements.js")),
];
const SCRIPT: &str = "text/javascript; charset=utf-8";

pub async fn listen(address: &str, tokens: &Tokens) -> Result<TcpListener> {
    let unreadable = |error| Error::Usage(format!("cannot listen on {address}: {error}; write it like 127.0.0.1:7700"));
    let addresses: Vec<_> = tokio::net::lookup_host(address).await.map_err(unreadable)?.collect();
    if tokens.is_empty() && !addresses.iter().all(|address| address.ip().is_loopback()) {
        return Err(Error::Usage(format!("others could reach {address}, so it needs a token; {MAKE_A_TOKEN}")));
    }
    TcpListener::bind(&*addresses).await.map_err(|error| Error::Failed(format!("cannot listen on {address}: {error}")))
}

pub fn pages(service: Service, tokens: &Tokens) -> Router {
    let downloads = (service.clone(), Downloads::default());
    let assets = ASSETS.into_iter().fold(Router::new(), |routes, (path, media_type, text)| {
        routes.route(path, get(([(header::CONTENT_TYPE, media_type)], text)))
    });
    let open = assets.route("/download", get(downloads::hand_over).with_state(downloads.clone()));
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
        (header::CONTENT_SECURITY_POLICY, POLICY),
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
