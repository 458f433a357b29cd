//! A bound on open connections. hyper has none over all hosts, so each origin gets a transport of its
//! own, and the least recently used are dropped with their connections.

use std::sync::{Arc, Mutex};

use hashlink::LruCache;

use super::transport::Transport;

/// A run's settings, the proxy, and a hash of the origin. Two origins may share a transport without harm.
pub type Key = (u64, Option<usize>, u64);

pub struct Pool {
    limit: usize,
    held: Mutex<Held>,
}

struct Held {
    /// Each with the most requests that it has had in flight, which is how many connections it may keep.
    transports: LruCache<Key, (Arc<Transport>, usize)>,
    connections: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self { limit, held: Mutex::new(Held { transports: LruCache::new_unbounded(), connections: 0 }) }
    }

    /// Keep the transport until the response has been read.
    pub fn transport<E>(&self, key: Key, make: impl FnOnce() -> Result<Transport, E>) -> Result<Arc<Transport>, E> {
        let Held { transports, connections } = &mut *self.held.lock().expect("no panic holds it");
        let transport = match transports.get_mut(&key) {
            Some((transport, peak)) => {
                let more = Arc::strong_count(transport).saturating_sub(*peak);
                (*peak, *connections) = (*peak + more, *connections + more);
                transport.clone()
            }
            None => {
                let transport = Arc::new(make()?);
                transports.insert(key, (transport.clone(), 1));
                *connections += 1;
                transport
            }
        };
        while *connections > self.limit
            && let Some((_, (_, peak))) = transports.remove_lru()
        {
            *connections -= peak;
        }
        Ok(transport)
    }
}
