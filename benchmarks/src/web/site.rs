//! The web from one reset to the next: what it answers, and what it notes down.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use tokio_rustls::TlsAcceptor;

use super::{
    Audit, Pages, Resource, Settings, Visit,
    audit::Ledger,
    http::{Request, write_head, write_response},
    tls::Authority,
};

const TEXT: &str = "text/plain";

pub struct Site {
    pub pages: Arc<Pages>,
    pub tls: Option<TlsAcceptor>,
    pub authority: Arc<Authority>,
    port: u16,
    ledger: Mutex<Ledger>,
}

impl Site {
    pub fn new(settings: Settings, port: u16, authority: Arc<Authority>) -> Result<Self> {
        let pages = Arc::new(Pages::new(settings, port)?);
        let tls = pages.settings().tls.then(|| authority.acceptor(pages.clone())).transpose()?;
        Ok(Self { ledger: Mutex::new(Ledger::new(pages.settings().pages)), pages, tls, authority, port })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("no holder panics")
    }

    pub fn audit(&self) -> Audit {
        self.ledger().audit(self.pages.settings())
    }

    /// Waits out the latency and enters the request in the ledger.
    pub async fn visit(&self, domain: u32, path: &str, arrival: Option<SystemTime>, peer_port: u16) -> Resource {
        let settings = self.pages.settings();
        let resource = match path {
            "/robots.txt" => Resource::Robots,
            _ => self.pages.find_page(domain, path).map_or(Resource::Unknown, Resource::Page),
        };
        let arrived = settings.timed.then(|| arrival.unwrap_or_else(SystemTime::now));
        if settings.latency_ms > 0 {
            tokio::time::sleep(Duration::from_millis(settings.latency_ms)).await;
        }
        let mut ledger = self.ledger();
        ledger.count(resource);
        if let Some(arrived) = arrived {
            let (is_stamped_by_kernel, answered) = (arrival.is_some(), SystemTime::now());
            ledger.visits.push(Visit { domain, resource, arrived, is_stamped_by_kernel, answered, peer_port });
        }
        resource
    }

    pub fn write(&self, resource: Resource, out: &mut Vec<u8>) {
        match resource {
            Resource::Page(page) if self.pages.fails(page) => {
                write_response(out, "500 Internal Server Error", TEXT, "This page always fails.\n");
            }
            Resource::Page(page) => {
                write_head(out, "200 OK", "text/html; charset=utf-8", self.pages.settings().page_bytes);
                self.pages.write(page, out);
            }
            Resource::Robots => write_response(out, "200 OK", TEXT, "User-agent: *\nAllow: /\n"),
            Resource::Unknown => write_response(out, "404 Not Found", TEXT, "No such page.\n"),
        }
    }

    /// Answers a request that is not for one of the domains. A reset returns this site's successor.
    pub fn control(&self, request: &Request, out: &mut Vec<u8>) -> Result<Option<Self>> {
        match (request.method, request.path) {
            ("GET", "/_audit") => {
                write_response(out, "200 OK", "application/json", &serde_json::to_string(&self.audit())?);
            }
            ("GET", "/_ca.pem") => write_response(out, "200 OK", TEXT, &self.authority.pem()),
            ("POST", "/_reset") => match self.successor(request.body) {
                Ok(successor) => {
                    write_response(out, "200 OK", TEXT, "");
                    return Ok(Some(successor));
                }
                Err(error) => write_response(out, "400 Bad Request", TEXT, &format!("{error}\n")),
            },
            _ => self.write(Resource::Unknown, out),
        }
        Ok(None)
    }

    fn successor(&self, json: &[u8]) -> Result<Self> {
        let settings = if json.is_empty() { self.pages.settings().clone() } else { serde_json::from_slice(json)? };
        Self::new(settings, self.port, self.authority.clone())
    }
}
