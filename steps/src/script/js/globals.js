// What is added to the language's own globals, and changed in them.

function show(value) {
  if (typeof value !== "object" || value instanceof Error || value instanceof URLSearchParams) return String(value);
  try {
    return stringify(value);
  } catch {
    return "[an object that is not JSON]";
  }
}

const log = (...values) => host.log(toText(values.map(show).join(" ")));
const console = { log, debug: log, info: log, warn: log, error: log };
Object.assign(globalThis, { console, URL, URLSearchParams });
Error.prepareStackTrace = host.trace;

// QuickJS looks at the clock once in 10,000 calls and jumps, however long each takes. So built-ins that can be slow
// look for themselves, unless what they work on is short.
const { check_time: checkTime } = host;
const { apply, construct } = Reflect;

function timeCalls(owner, names, shortLength = 0) {
  for (const name of names.split(" ")) {
    const builtIn = owner[name];
    owner[name] = {
      [name](...values) {
        if (!(this?.length < shortLength)) checkTime();
        return apply(builtIn, this, values);
      },
    }[name];
  }
}

const SHORT = 2000;
timeCalls(String.prototype, "includes indexOf lastIndexOf match matchAll normalize replace replaceAll search", SHORT);
timeCalls(String.prototype, "split toLowerCase toUpperCase", SHORT);
timeCalls(String.prototype, "padEnd padStart repeat");
timeCalls(Array.prototype, "concat fill flat includes indexOf lastIndexOf reverse slice sort splice toSorted", SHORT);
timeCalls(Array.prototype, "join");
timeCalls(Object.getPrototypeOf(Int8Array.prototype), "fill includes indexOf join slice sort", SHORT);
timeCalls(Array, "from");
timeCalls(Object, "assign entries keys values");
timeCalls(JSON, "parse stringify");
timeCalls(globalThis, "decodeURI decodeURIComponent encodeURI encodeURIComponent");

// These turn an interruption into a rejection, so a loop around them would never be the one to be interrupted.
timeCalls(Promise.prototype, "then");
timeCalls(Object.getPrototypeOf(async function* () {}).prototype, "next");
globalThis.Promise = new Proxy(Promise, { construct: (...call) => (checkTime(), construct(...call)) });
