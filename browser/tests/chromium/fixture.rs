use std::{
    collections::HashMap,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use tempfile::TempDir;
use tokio::{net::TcpStream, time::sleep};
use trawlnet_browser::{Browser, Network, Session, Visit, find_chromium};

pub const ORIGIN: &str = "http://www.site.test";
/// Defines `add(text)`, which appends a paragraph.
const PRELUDE: &str = "<!doctype html><body><script>\
    const add = text => document.body.appendChild(Object.assign(document.createElement('p'), {textContent: text}))\
    </script>";

/// Answers by path on any host. `/never` hangs, and `/echo` gives the request's body.
#[derive(Default)]
pub struct Site {
    files: HashMap<String, Response<Bytes>>,
    pub socket_port: Option<u16>,
    pub requests: Mutex<Vec<Request<Bytes>>>,
    pub connections: Mutex<Vec<u16>>,
}

impl Site {
    pub fn with(mut self, path: &str, status: u16, headers: &[(&str, &str)], body: &str) -> Self {
        let response =
            headers.iter().fold(Response::builder(), |response, (name, value)| response.header(*name, *value));
        self.files.insert(path.into(), response.status(status).body(body.to_owned().into()).unwrap());
        self
    }

    pub fn count(&self, path: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| request.uri().path() == path).count()
    }
}

impl Network for Site {
    fn fetch(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Bytes>, String>> {
        self.requests.lock().unwrap().push(request.clone());
        Box::pin(async move {
            sleep(Duration::from_millis(10)).await;
            match request.uri().path() {
                "/never" => std::future::pending().await,
                "/echo" => Ok(Response::new(request.into_body())),
                path => self.files.get(path).cloned().ok_or("refused".into()),
            }
        })
    }

    fn connect<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, io::Result<TcpStream>> {
        self.connections.lock().unwrap().push(port);
        Box::pin(async move {
            if self.socket_port != Some(port) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            TcpStream::connect((host, port)).await
        })
    }
}

pub fn chromium() -> PathBuf {
    find_chromium(std::env::var_os("TRAWLNET_CHROMIUM").as_deref().map(Path::new)).unwrap()
}

pub fn session() -> Session {
    Browser::new(chromium(), 1).session("trawlnet-test")
}

pub fn visit_on(site: &Arc<Site>, html: &str) -> Visit {
    Visit {
        url: format!("{ORIGIN}/page").parse().unwrap(),
        response: Response::new(format!("{PRELUDE}{html}").into()),
        cookies: Vec::new(),
        network: site.clone(),
        timeout: Duration::from_secs(60),
        wait_for: None,
        scrolls: 0,
        click: None,
        clicks: 0,
        script: None,
        screenshot: false,
        max_bytes: 1 << 20,
    }
}

pub fn visit(html: &str) -> Visit {
    visit_on(&Arc::default(), html)
}

pub fn paragraphs(html: &str) -> Vec<&str> {
    html.split("<p>").skip(1).filter_map(|rest| Some(rest.split_once("</p>")?.0)).collect()
}

/// The rendered page's paragraphs, sorted and joined by commas.
pub async fn shown(session: &Session, visit: Visit) -> String {
    let html = session.render(visit).await.unwrap().html;
    let mut texts = paragraphs(&html);
    texts.sort();
    texts.join(",")
}

pub async fn until(what: &str, is_true: impl Fn() -> bool) {
    for _ in 0..1500 {
        if is_true() {
            return;
        }
        sleep(Duration::from_millis(20)).await;
    }
    panic!("gave up waiting until {what}");
}

/// A Chromium that notes its process id and its profile.
pub struct Watched(TempDir);

impl Watched {
    pub fn new() -> Self {
        let watched = Self(TempDir::new().unwrap());
        let script = format!("#!/bin/sh\necho $$ $HOME >\"$0.started\"\nexec '{}' \"$@\"\n", chromium().display());
        fs::write(watched.program(), script).unwrap();
        fs::set_permissions(watched.program(), fs::Permissions::from_mode(0o755)).unwrap();
        watched
    }

    pub fn program(&self) -> PathBuf {
        self.0.path().join("chromium")
    }

    pub fn id_and_profile(&self) -> (String, PathBuf) {
        let note = fs::read_to_string(self.program().with_extension("started")).unwrap();
        let (id, profile) = note.trim().split_once(' ').unwrap();
        (id.into(), profile.into())
    }

    /// The ids of its live processes that have `word` in their command line.
    pub fn processes(&self, word: &str) -> Vec<String> {
        let group = self.id_and_profile().0;
        let member = |folder: PathBuf| {
            let stat = fs::read_to_string(folder.join("stat")).ok()?;
            let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
            let has_word = fs::read_to_string(folder.join("cmdline")).ok()?.contains(word);
            (fields[0] != "Z" && fields[2] == group && has_word).then(|| stat.split(' ').next().unwrap().into())
        };
        fs::read_dir("/proc").unwrap().filter_map(|entry| member(entry.ok()?.path())).collect()
    }
}

pub fn kill(ids: &[String]) {
    assert!(Command::new("sh").args(["-c", r#"kill -9 "$@""#, "sh"]).args(ids).status().unwrap().success());
}
