//! A stretch of network that can be cut or stalled.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

pub struct Relay {
    pub port: u16,
    sockets: Arc<Mutex<Vec<TcpStream>>>,
    stalled_until: Arc<Mutex<Instant>>,
    reopenings: mpsc::Sender<Instant>,
}

impl Relay {
    pub fn to(port: u16) -> Self {
        let (mut listener, (reopenings, reopen_at)) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel::<Instant>());
        let (address, stalled_until) = (listener.local_addr().unwrap(), Mutex::new(Instant::now()).into());
        let relay = Self { port: address.port(), sockets: Arc::default(), stalled_until, reopenings };
        let (sockets, stalled_until) = (relay.sockets.clone(), relay.stalled_until.clone());
        thread::spawn(move || {
            while let Ok((near, _)) = listener.accept() {
                if let Ok(then) = reopen_at.try_recv() {
                    drop((listener, near));
                    thread::sleep(then - Instant::now());
                    listener = TcpListener::bind(address).unwrap();
                    continue;
                }
                let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let [from, to, kept] = [from, to, from].map(|socket| socket.try_clone().unwrap());
                    let stalled_until = stalled_until.clone();
                    sockets.lock().unwrap().push(kept);
                    thread::spawn(move || pump(from, to, &stalled_until));
                }
            }
        });
        relay
    }

    pub fn cut(&self) {
        self.sockets.lock().unwrap().drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }

    /// Cuts the connections, and refuses new ones meanwhile.
    pub fn close_until(&self, then: Instant) {
        self.reopenings.send(then).unwrap();
        self.cut();
    }

    /// Nothing passes meanwhile, and neither end is told.
    pub fn stall(&self, span: Duration) {
        *self.stalled_until.lock().unwrap() = Instant::now() + span;
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, stalled_until: &Mutex<Instant>) {
    let mut buffer = vec![0; 64 << 10];
    to.set_nodelay(true).ok();
    loop {
        let read = from.read(&mut buffer).unwrap_or(0);
        let stall = stalled_until.lock().unwrap().saturating_duration_since(Instant::now());
        thread::sleep(stall);
        if read == 0 || to.write_all(&buffer[..read]).is_err() {
            return drop(to.shutdown(Shutdown::Both));
        }
    }
}
