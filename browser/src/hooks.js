// Runs in the page's own world before its scripts. It notes work that is still to come, which page.js asks about.
(() => {
  const LONGEST_AWAITED_MS = 2000;
  const FIRST_MESSAGE_MS = 1000;
  const { apply, construct } = Reflect;
  const { setTimeout, clearTimeout } = window;
  const now = performance.now.bind(performance);
  // When each timer is next due, by its id.
  const due = { __proto__: null };
  // Intervals, and timeouts that have started themselves again.
  const tickers = { __proto__: null };
  let running;
  const wrap = (owner, name, traps) => (owner[name] = new Proxy(owner[name], traps));

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, {
      apply(start, _, [callback, delay = 0, ...rest]) {
        const wait = +delay || 0;
        if (wait > LONGEST_AWAITED_MS) return start(callback, delay, ...rest);
        const tick = () => {
          if (name === "setInterval") due[id] = now() + wait;
          else delete due[id], delete tickers[id];
          running = callback;
          if (typeof callback === "function") apply(callback, window, rest);
          else (0, eval)(`${callback}`);
          running = undefined;
        };
        const id = start(tick, wait);
        due[id] = now() + wait;
        if (name === "setInterval" || callback === running) tickers[id] = true;
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, { apply: (clear, _, [id]) => (delete due[+id], clear(id)) });
  }

  // These answer without a request that the crawler could wait for.
  for (const name of ["WebSocket", "Worker"]) {
    wrap(window, name, {
      construct(...parts) {
        const source = construct(...parts);
        const id = setTimeout(() => delete due[id], FIRST_MESSAGE_MS);
        due[id] = now() + FIRST_MESSAGE_MS;
        source.addEventListener("error", () => (delete due[id], clearTimeout(id)));
        return source;
      },
    });
  }

  // Events cross between worlds, and `performance` keeps its listeners through document.open().
  performance.addEventListener("trawlnet-is-idle", (question) => {
    const [patience, heedsTickers] = JSON.parse(question.detail);
    for (const id in due) if (due[id] <= now() + patience && (heedsTickers || !tickers[id])) return question.preventDefault();
  });

  // These would end or block the document, with no navigation to cancel.
  History.prototype.back = History.prototype.go = window.close = window.print = () => {};
  // A service worker would outlive the visit.
  delete Navigator.prototype.serviceWorker;
  // WebRTC could reach no one, but would still probe the machine's routes.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
})();
