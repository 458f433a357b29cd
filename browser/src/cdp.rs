//! A client for the Chrome DevTools Protocol: JSON messages on a socket, each ended by a zero byte.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU32, Ordering},
    },
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{UnixStream, unix::ReadHalf},
    sync::{mpsc, oneshot},
};

use crate::{RenderError, Result};

/// Longer messages are skipped.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
/// A tab that floods us loses events, which leaves its requests unanswered.
const MAX_WAITING_EVENTS: usize = 2048;

pub enum Event {
    Request(Value),
    Dialog,
}

pub struct Connection {
    last_id: AtomicU32,
    /// `None` once Chromium has gone.
    routes: Mutex<Option<Routes>>,
}

struct Routes {
    /// Bounded by the number of tabs, and by each one's limits on requests.
    commands: mpsc::UnboundedSender<Vec<u8>>,
    replies: HashMap<u32, oneshot::Sender<Result<Value>>>,
    events: HashMap<String, mpsc::Sender<Event>>,
    _process: Box<dyn Send>,
}

/// The parts stay raw, because a page can put half a surrogate pair in one, which does not parse.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<u32>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow, alias = "params")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Connection {
    /// `process` is dropped when the connection ends.
    pub fn new(mut socket: UnixStream, process: impl Send + 'static) -> Arc<Self> {
        let (commands, mut unsent) = mpsc::unbounded_channel::<Vec<u8>>();
        let routes = Routes { commands, replies: HashMap::new(), events: HashMap::new(), _process: Box::new(process) };
        let connection = Arc::new(Self { last_id: AtomicU32::new(0), routes: Mutex::new(Some(routes)) });
        let weak = Arc::downgrade(&connection);
        tokio::spawn(async move {
            let (reader, mut writer) = socket.split();
            let write = async {
                while let Some(command) = unsent.recv().await
                    && writer.write_all(&command).await.is_ok()
                {}
            };
            tokio::select! { () = write => {}, () = read(reader, &weak) => {} }
            weak.upgrade().inspect(|connection| connection.close());
        });
        connection
    }

    pub fn close(&self) {
        self.routes.lock().unwrap().take();
    }

    pub fn is_open(&self) -> bool {
        self.routes.lock().unwrap().is_some()
    }

    /// A tab's events. They end when it crashes or closes.
    pub fn events(&self, session: &str) -> mpsc::Receiver<Event> {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_EVENTS);
        self.with_routes(|routes| routes.events.insert(session.into(), sender));
        receiver
    }

    /// Sends a command whose outcome does not matter.
    pub fn send(&self, session: Option<&str>, method: &str, params: Value) {
        self.submit(session, method, params, None);
    }

    pub async fn call(&self, session: Option<&str>, method: &str, params: Value) -> Result<Value> {
        let (sender, reply) = oneshot::channel();
        self.submit(session, method, params, Some(sender));
        reply.await.map_err(|_| RenderError::Crashed("Chromium ended".into()))?
    }

    fn submit(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
        reply: Option<oneshot::Sender<Result<Value>>>,
    ) {
        // Chromium takes only positive 32-bit numbers.
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) % (1 << 30) + 1;
        let mut command = json!({ "id": id, "method": method });
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        let mut command = serde_json::to_vec(&command).expect("it is JSON");
        command.push(0);
        self.with_routes(|routes| {
            routes.replies.extend(reply.map(|reply| (id, reply)));
            routes.commands.send(command)
        });
    }

    fn with_routes<T>(&self, change: impl FnOnce(&mut Routes) -> T) {
        self.routes.lock().unwrap().as_mut().map(change);
    }

    fn deliver(&self, message: Message) {
        let parse = |part: Option<&RawValue>| -> Value {
            part.and_then(|part| serde_json::from_str(part.get()).ok()).unwrap_or_default()
        };
        let session = message.session_id.unwrap_or_default();
        let emit = |event| self.with_routes(|routes| routes.events.get(session).map(|tab| tab.try_send(event)));
        let forget = |session: &str| {
            self.with_routes(|routes| {
                routes.events.remove(session);
                // A tab that has gone never answers.
                routes.replies.retain(|_, caller| !caller.is_closed());
            });
        };
        match (message.id, message.method.unwrap_or_default()) {
            (Some(id), _) => {
                let reply = match message.error {
                    Some(_) => Err(RenderError::Crashed(text(&parse(message.error)["message"]).into())),
                    None => Ok(parse(message.result)),
                };
                self.with_routes(|routes| routes.replies.remove(&id).map(|caller| caller.send(reply)));
            }
            (_, "Fetch.requestPaused") => emit(Event::Request(parse(message.result))),
            (_, "Page.javascriptDialogOpening") => emit(Event::Dialog),
            (_, "Inspector.targetCrashed") => forget(session),
            (_, "Target.detachedFromTarget") => forget(text(&parse(message.result)["sessionId"])),
            _ => {}
        }
    }
}

async fn read(socket: ReadHalf<'_>, connection: &Weak<Connection>) {
    let mut socket = BufReader::with_capacity(64 << 10, socket);
    loop {
        let mut bytes = Vec::new();
        let Ok(1..) = (&mut socket).take(MAX_MESSAGE_BYTES).read_until(0, &mut bytes).await else { return };
        bytes.pop();
        if let (Ok(message), Some(connection)) = (serde_json::from_slice(&bytes), connection.upgrade()) {
            connection.deliver(message);
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
