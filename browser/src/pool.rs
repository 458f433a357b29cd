//! Lends tabs to visits. A tab belongs to one session for life, and only a clean one comes back.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, timeout},
};

use crate::{
    RenderError, Rendered, Result, Visit, cache::Cache, cdp::Connection, process::launch, script::Checked, tab::Tab,
};

const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// An unused tab is closed after one or two of these, and then Chromium, if it has no other.
const IDLE_PERIOD: Duration = Duration::from_secs(30);

/// Chromium starts at the first render, and again after it has crashed or been idle.
pub struct Browser {
    program: PathBuf,
    chromium: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// One for each visit in progress, until its tab is back or closed.
    turns: Arc<Semaphore>,
    /// One for each open tab.
    places: Arc<Semaphore>,
    /// The oldest first.
    idle: Mutex<Vec<IdleTab>>,
    sessions: AtomicU64,
}

struct IdleTab {
    session: u64,
    since: Instant,
    tab: Tab,
}

/// One run of a crawl. It shares no cookies, storage or cache with another.
pub struct Session(Arc<Owner>);

struct Owner {
    id: u64,
    browser: Arc<Browser>,
    user_agent: String,
    cache: Cache,
    checked: Checked,
}

impl Browser {
    /// `tabs` bounds the open tabs of all sessions together.
    pub fn new(program: PathBuf, tabs: usize) -> Arc<Self> {
        let permits = || Arc::new(Semaphore::new(tabs.clamp(1, Semaphore::MAX_PERMITS)));
        Arc::new(Self {
            program,
            chromium: Default::default(),
            turns: permits(),
            places: permits(),
            idle: Mutex::default(),
            sessions: AtomicU64::new(0),
        })
    }

    pub fn is_full(&self) -> bool {
        self.turns.available_permits() == 0
    }

    pub fn session(self: &Arc<Self>, user_agent: &str) -> Session {
        let id = self.sessions.fetch_add(1, Ordering::Relaxed);
        Session(Arc::new(Owner {
            id,
            browser: self.clone(),
            user_agent: user_agent.into(),
            cache: Cache::default(),
            checked: Checked::default(),
        }))
    }

    async fn connection(self: &Arc<Self>) -> Result<Arc<Connection>> {
        let mut chromium = self.chromium.lock().await;
        if let Some(connection) = chromium.as_ref().filter(|connection| connection.is_open()) {
            return Ok(connection.clone());
        }
        let connection = launch(&self.program).await?;
        tokio::spawn(end_when_idle(Arc::downgrade(self), Arc::downgrade(&connection)));
        Ok(chromium.insert(connection).clone())
    }
}

async fn end_when_idle(browser: Weak<Browser>, connection: Weak<Connection>) {
    loop {
        sleep(IDLE_PERIOD).await;
        let Some(browser) = browser.upgrade().filter(|_| connection.strong_count() > 0) else { return };
        browser.idle.lock().unwrap().retain(|idle| idle.since.elapsed() < IDLE_PERIOD);
        // Each tab holds the connection too.
        browser.chromium.lock().await.take_if(|connection| Arc::strong_count(connection) == 1);
    }
}

impl Session {
    /// The future may be dropped at any time, which closes its tab.
    pub async fn render(&self, visit: Visit) -> Result<Rendered> {
        let mut turn = Some(self.0.browser.turns.clone().acquire_owned().await.expect("it is never closed"));
        let mut may_retry = true;
        loop {
            let connection = self.0.browser.connection().await?;
            match self.attempt(&connection, &visit, &mut turn).await {
                // Most likely another page, or something outside, ended Chromium.
                Err(_) if may_retry && !connection.is_open() => may_retry = false,
                outcome => return outcome,
            }
        }
    }

    async fn attempt(
        &self,
        connection: &Arc<Connection>,
        visit: &Visit,
        turn: &mut Option<OwnedSemaphorePermit>,
    ) -> Result<Rendered> {
        let mut tab = self.tab(connection).await?;
        let rendered = tab.visit(visit, &self.0.cache, &self.0.checked).await?;
        let (owner, turn) = (self.0.clone(), turn.take());
        tokio::spawn(async move {
            if let Some(tab) = tab.cleaned().await {
                owner.browser.idle.lock().unwrap().push(IdleTab { session: owner.id, since: Instant::now(), tab });
            }
            drop(turn);
        });
        Ok(rendered)
    }

    async fn tab(&self, connection: &Arc<Connection>) -> Result<Tab> {
        let Owner { id, browser, user_agent, .. } = &*self.0;
        let free_place = {
            let mut idle = browser.idle.lock().unwrap();
            idle.retain(|idle| idle.tab.is_alive());
            if let Some(own) = idle.iter().rposition(|idle| idle.session == *id) {
                return Ok(idle.remove(own).tab);
            }
            if browser.places.available_permits() == 0 && !idle.is_empty() {
                idle.remove(0);
            }
            browser.places.clone().try_acquire_owned()
        };
        let place = match free_place {
            Ok(place) => place,
            // A tab is still opening for a visit that was dropped.
            Err(_) => browser.places.clone().acquire_owned().await.expect("it is never closed"),
        };
        let (connection, user_agent) = (connection.clone(), user_agent.clone());
        // In a task, because a tab left half open could not be closed.
        let opening = tokio::spawn(async move {
            timeout(OPEN_TIMEOUT, Tab::open(connection.clone(), &user_agent, place)).await.unwrap_or_else(|_| {
                connection.close();
                Err(RenderError::Crashed("Chromium stopped answering".into()))
            })
        });
        opening.await.map_err(|error| RenderError::Crashed(error.to_string()))?
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.browser.idle.lock().unwrap().retain(|idle| idle.session != self.id);
    }
}
