//! A bound on open connections. reqwest has none over all hosts, so each origin gets a client of its
//! own, and the least recently used are dropped with their connections.

use std::sync::{Arc, Mutex};

use hashlink::LruCache;
use reqwest::Client;

/// A run's settings, the proxy, and a hash of the origin. Two origins may share a client without harm.
pub type Key = (u64, Option<usize>, u64);

pub struct Pool {
    limit: usize,
    held: Mutex<Held>,
}

struct Held {
    /// Each with the most requests that it has had in flight, which is how many connections it may keep.
    clients: LruCache<Key, (Arc<Client>, usize)>,
    connections: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self { limit, held: Mutex::new(Held { clients: LruCache::new_unbounded(), connections: 0 }) }
    }

    /// Keep the client until the response has been read.
    pub fn client<E>(&self, key: Key, make: impl FnOnce() -> Result<Client, E>) -> Result<Arc<Client>, E> {
        let Held { clients, connections } = &mut *self.held.lock().expect("no panic holds it");
        let client = match clients.get_mut(&key) {
            Some((client, peak)) => {
                let more = Arc::strong_count(client).saturating_sub(*peak);
                (*peak, *connections) = (*peak + more, *connections + more);
                client.clone()
            }
            None => {
                let client = Arc::new(make()?);
                clients.insert(key, (client.clone(), 1));
                *connections += 1;
                client
            }
        };
        while *connections > self.limit
            && let Some((_, (_, peak))) = clients.remove_lru()
        {
            *connections -= peak;
        }
        Ok(client)
    }
}
