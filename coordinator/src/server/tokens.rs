//! Who may call what.

use subtle::ConstantTimeEq;
use tonic::{Request, Status};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Worker,
    Operator,
}

/// Each as its header spells it.
#[derive(Clone)]
pub struct Tokens(Vec<(Role, String)>);

impl Tokens {
    pub fn new(operator: Option<String>, worker: Option<String>) -> Self {
        let given = [(Role::Operator, operator), (Role::Worker, worker)].into_iter();
        Self(given.filter_map(|(role, token)| Some((role, format!("Bearer {}", token?)))).collect())
    }

    /// It runs before any message is read.
    pub fn check(&self, needed: Role) -> impl Fn(Request<()>) -> Result<Request<()>, Status> + Clone + use<> {
        let Self(tokens) = self.clone();
        move |request| {
            let given = request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
            match tokens.iter().find(|(_, token)| token.as_bytes().ct_eq(given).into()) {
                Some(&(role, _)) if role < needed => {
                    Err(Status::permission_denied("that token admits workers only; use the operators' token"))
                }
                None if !tokens.is_empty() => Err(Status::unauthenticated(
                    "the token is missing or wrong; set TRAWLNET_TOKEN to the coordinator's",
                )),
                _ => Ok(request),
            }
        }
    }
}
