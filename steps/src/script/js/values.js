// Values on their way to and from the host, which takes only well-formed text.

const { parse, stringify } = JSON;

const toText = (value) => `${value}`.toWellFormed();
const toTextOrNull = (value) => (value == null ? null : toText(value));
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const lines = (text) => text.split("\n").filter(Boolean);

// Half of a character, as `slice` can leave, is written as an escape that few readers of JSON accept.
function toJson(value) {
  const json = stringify(value) ?? "null";
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : "\uFFFD"));
}

const toJsonOrNull = (value) => (value == null ? null : toJson(value));

// An undefined member stays, as null, so that every record has the same columns.
function recordToJson(value) {
  if (typeof value?.toJSON === "function") value = value.toJSON();
  const record = isRecord(value) ? { ...value } : { value };
  for (const name in record) record[name] ??= null;
  return toJson(record);
}

// JSON of the host's that a script may change in place. It is read at first use, and written back only if it changed,
// since the trip through JavaScript rounds large numbers.
class Draft {
  constructor(json, write) {
    this.value = parse(json);
    this.before = write(this.value);
    this.write = write;
  }

  save(set) {
    const after = this.write(this.value);
    if (after !== this.before) set(after);
  }
}

// What belongs to the call in progress. A page, request or element works only while its own is the current one.
let current = null;

function live(call) {
  if (call !== current) throw new TypeError("this belongs to an earlier call; keep its values, not the object");
  return call;
}

let callOf;

// What a hook is given.
class Subject {
  #call;

  static {
    callOf = (subject) => live(subject.#call);
  }

  constructor(call) {
    this.#call = call;
    // Else a misspelt assignment would do nothing, in silence.
    Object.preventExtensions(this);
  }
}

const hostOf = (subject) => callOf(subject) && host;
