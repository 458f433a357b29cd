//! Who may call what, and what other sites may not make a browser do.

use axum::{
    Router,
    extract::Request as WebRequest,
    http::{HeaderValue, StatusCode, uri::Authority},
    middleware::{Next, from_fn},
    response::IntoResponse,
};
use subtle::ConstantTimeEq;
use tonic::{Code, Request, Status};
use trawlnet_shared::urls::spelled_address;

/// No form can send it, and no other site's script without asking first.
const OWN_HEADER: &str = "x-trawlnet";
const SCHEME: &[u8] = b"Bearer ";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Anyone,
    Worker,
    Operator,
}

/// With none, anyone who can connect is an operator.
#[derive(Clone)]
pub struct Tokens(Vec<(Role, String)>);

impl Tokens {
    pub fn new(operator: Option<String>, worker: Option<String>) -> Self {
        let given = [(Role::Operator, operator), (Role::Worker, worker)].into_iter();
        Self(given.filter_map(|(role, token)| Some((role, token?))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn admit(&self, header: &[u8], needed: Role) -> Result<(), Status> {
        let parts = header.split_at_checked(SCHEME.len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(SCHEME));
        match parts.and_then(|(_, given)| self.0.iter().find(|(_, token)| token.as_bytes().ct_eq(given).into())) {
            Some(&(role, _)) if role < needed => {
                Err(Status::permission_denied("that token admits workers only; use the operators' token"))
            }
            None if !self.is_empty() && needed > Role::Anyone => {
                Err(Status::unauthenticated("the token is missing or wrong; set TRAWLNET_TOKEN to the coordinator's"))
            }
            _ => Ok(()),
        }
    }

    /// For gRPC. It runs before any message is read.
    pub(super) fn check(&self, needed: Role) -> impl Fn(Request<()>) -> Result<Request<()>, Status> + Clone + use<> {
        let tokens = self.clone();
        move |request| {
            // Any page can make a browser post a call, but not without naming an origin.
            if request.metadata().contains_key("origin") {
                return Err(Status::permission_denied("gRPC is not for browsers"));
            }
            let given = request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
            tokens.admit(given, needed).map(|()| request)
        }
    }

    /// For plain HTTP.
    pub fn guard(&self, needed: Role, routes: Router) -> Router {
        let tokens = self.clone();
        routes.route_layer(from_fn(move |request: WebRequest, next: Next| {
            let verdict = tokens.judge(&request, needed);
            async move {
                let Err(refusal) = verdict else { return next.run(request).await };
                let is_unknown = refusal.code() == Code::Unauthenticated;
                let status = if is_unknown { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
                (status, format!("{}\n", refusal.message())).into_response()
            }
        }))
    }

    fn judge(&self, request: &WebRequest, needed: Role) -> Result<(), Status> {
        let header = |name| request.headers().get(name).map(HeaderValue::as_bytes);
        // A site can point its own name at this machine. It then still lacks the token, if there is one.
        let authority = request.uri().authority().cloned().or_else(|| Authority::try_from(header("host")?).ok());
        let is_our_name = |host: &str| spelled_address(host).is_some();
        if self.is_empty() && !authority.is_some_and(|authority| is_our_name(authority.host())) {
            return Err(Status::permission_denied("without a token, this answers only as localhost or by its address"));
        }
        let is_foreign = header("sec-fetch-site").is_some_and(|site| site != b"same-origin" && site != b"none");
        if needed > Role::Anyone && is_foreign || !request.method().is_safe() && header(OWN_HEADER).is_none() {
            return Err(Status::permission_denied("that request seems to come from another site"));
        }
        self.admit(header("authorization").unwrap_or_default(), needed)
    }
}
