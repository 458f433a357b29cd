// The functions that the engine calls.

let exported, args;
const unhandled = new Map();

function throwUnhandled() {
  if (unhandled.size === 0) return;
  const [reason] = unhandled.values();
  // A null from this file would pass for a full heap.
  throw reason ?? String(reason);
}

function lineOf(name) {
  const hook = exported[name];
  if (hook === undefined) return undefined;
  if (typeof hook !== "function") throw new TypeError(`the export "${name}" must be a function`);
  if (/Generator/.test(hook[Symbol.toStringTag])) {
    throw new TypeError(`"${name}" must not be a generator; call page.emit or page.follow in place of yield`);
  }
  return hook.lineNumber ?? 1;
}

return {
  load(namespace, json) {
    throwUnhandled();
    [exported, args] = [namespace, parse(json)];
    const hooks = { request: lineOf("request"), page: lineOf("page") };
    if (hooks.request || hooks.page) return hooks;
    throw new TypeError('the step exports neither "request" nor "page"; write: export function page(page) { … }');
  },
  request: () => exported.request(new Request((current = { save: saveRequest })), args),
  page: () => exported.page(new Page((current = { save: savePage })), args),
  finish() {
    throwUnhandled();
    current.save(current);
    current = null;
  },
  noteRejection(promise, reason, isHandled) {
    if (isHandled) unhandled.delete(promise);
    else unhandled.set(promise, reason);
  },
};
