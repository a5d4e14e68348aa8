// The formats of docs/protocol.md on WebCrypto alone. It must import nothing of the product's.
const { subtle } = crypto;

export class Refusal extends Error {}

export function demand(condition, fault) {
  if (!condition) throw new Refusal(fault);
}

export const hex = (bytes) => Buffer.from(bytes).toString("hex");
export const unhex = (text) => Buffer.from(text, "hex");
export const json = (bytes) => JSON.parse(Buffer.from(bytes).toString());
const bytesOf = (field) => Buffer.from(typeof field === "object" ? field : String(field));
const cat = (...fields) => Buffer.concat(fields.map(bytesOf));
const bigEndian = (number, size) => unhex(number.toString(16).padStart(2 * size, "0"));

const list = (...fields) => cat(...fields.map(bytesOf).flatMap((field) => [bigEndian(field.length, 4), field]));
export const labelled = (label, ...fields) => list("openmates/1", label, ...fields);

export function unlist(bytes) {
  const fields = [];
  for (let rest = Buffer.from(bytes); rest.length > 0; ) {
    const end = 4 + rest.readUInt32BE();
    demand(end <= rest.length, "encoding");
    fields.push(rest.subarray(4, end));
    rest = rest.subarray(end);
  }
  return fields;
}

export const sha256 = async (bytes) => hex(await subtle.digest("SHA-256", bytes));
export const H = (...fields) => sha256(labelled(...fields));

async function hmac(secret, data) {
  const key = await subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return Buffer.from(await subtle.sign("HMAC", key, data));
}
const expand = (secret, info) => hmac(secret, cat(info, Uint8Array.of(1)));
export const derive = (secret, ...fields) => expand(secret, labelled(...fields));

export async function isSigned(device, signature, ...fields) {
  const key = await subtle.importKey("raw", unhex(device), "Ed25519", false, ["verify"]);
  return subtle.verify("Ed25519", key, signature, labelled(...fields));
}

export async function deviceOf(seed) {
  const pkcs8 = cat(unhex("302e020100300506032b657004220420"), await derive(seed, "device signing key"));
  const { x } = await subtle.exportKey("jwk", await subtle.importKey("pkcs8", pkcs8, "Ed25519", true, ["sign"]));
  return hex(Buffer.from(x, "base64url"));
}

export async function decrypt(secret, iv, additionalData, data) {
  const key = await subtle.importKey("raw", secret, "AES-GCM", false, ["decrypt"]);
  const opened = await subtle.decrypt({ name: "AES-GCM", iv, additionalData }, key, data).catch(() => null);
  demand(opened, "tag");
  return Buffer.from(opened);
}

export function bucket(length) {
  const step = length < 4096 ? 256 : 2 ** (length.toString(2).length - 4);
  return length - (length % step) + step;
}

export async function open(key, place, sealed) {
  const padded = await decrypt(key, sealed.subarray(0, 12), place, sealed.subarray(12));
  const length = padded.findLastIndex((byte) => byte !== 0);
  demand(padded[length] === 0x80 && bucket(length) === padded.length, "padding");
  return padded.subarray(0, length);
}

export const placeOf = ({ purpose, project, epoch = 0, subject, item = "", version = 0 }) =>
  labelled("place", purpose, project, epoch, subject, item, version);

export async function openPart(epochKey, place, sealed) {
  return open(await derive(epochKey, "subject key", place.project, place.subject), placeOf(place), sealed);
}

/** RFC 9180's key schedule (§5.1) and AEAD, from the secret that the KEM gave. */
export async function unwrap(sharedSecret, info, wrap) {
  const suite = cat("HPKE-v1", "HPKE", unhex("647a00010002"));
  const extract = (salt, label, input = "") => hmac(salt, cat(suite, label, input));
  const noSalt = Buffer.alloc(32);
  const context = cat(Uint8Array.of(0), await extract(noSalt, "psk_id_hash"), await extract(noSalt, "info_hash", info));
  const secret = await extract(sharedSecret, "secret");
  const output = async (label, size) =>
    (await expand(secret, cat(bigEndian(size, 2), suite, label, context))).subarray(0, size);
  return decrypt(await output("key", 32), await output("base_nonce", 12), Buffer.alloc(0), wrap.subarray(1120));
}

export async function openFile(key, place, blob, size) {
  const count = Math.max(1, Math.ceil(blob.length / 65_552));
  const chunks = [];
  for (let index = 0; index < count; index++) {
    const nonce = cat(bigEndian(index, 11), Uint8Array.of(index === count - 1 ? 1 : 0));
    chunks.push(await decrypt(key, nonce, place, blob.subarray(index * 65_552, (index + 1) * 65_552)));
  }
  const padded = cat(...chunks);
  demand(padded.length >= size, "size");
  return padded.subarray(0, size);
}

export async function checkProof({ first, chain, wrapKey, recovery, wrapKeySignature }) {
  const account = await H("account", first);
  let device = first;
  for (const link of chain) {
    demand(!link.browser || link === chain.at(-1), "signature");
    const label = link.browser ? "browser certificate" : "device certificate";
    demand(await isSigned(device, unhex(link.signature), label, account, link.device), "signature");
    device = link.device;
  }
  const more = recovery ? [recovery.log, recovery.seq, recovery.hash, ...(recovery.spare ? ["spare"] : [])] : [];
  demand(await isSigned(device, unhex(wrapKeySignature), "wrap key", account, wrapKey, ...more), "signature");
  return { account, device };
}

const ZEROS = "0".repeat(64);
const COMMIT_FIELDS = "account,changes,device,epoch,intent,project,seen,time";

function namedParts({ type, card, body, note, text, files, value, previous, wraps = [], wrap }) {
  const named = type.startsWith("comment.")
    ? { comment: text, files }
    : { card, body, note, record: value, previous, wrap };
  return [...Object.entries(named), ...wraps.map(({ wrap }) => ["wrap", wrap])].filter(([, hash]) => hash);
}

const NEWEST_RULES = 2;
const SINCE = { "task.trash": 2, "task.restore": 2, "comment.edit": 2 };

const isMarked = ({ browser, proof }) => browser || proof?.chain.at(-1)?.browser;

/** "Versions of the rules". Returns the version after the commit. */
function followRules(rules, { changes }) {
  demand(rules <= NEWEST_RULES, "upgrade");
  let raised = rules;
  for (const change of changes) {
    const { type, version } = change;
    demand((isMarked(change) ? 2 : (SINCE[type] ?? 1)) <= rules, "version");
    if (type !== "log.rules") continue;
    demand(version > raised && (rules === 1 || changes.length === 1), "version");
    raised = version;
  }
  return raised;
}

/** Where each change finds its task, and where it leaves it. Any other needs a live one. */
const PASSAGES = {
  "task.create": [[undefined], "live"],
  "task.trash": [["live"], "trash"],
  "task.restore": [["trash"], "live"],
  "task.delete": [["live", "trash"], "deleted"],
};

/** "The trash", and the versions that its changes build on. */
function followTask(tasks, { type, task, base }) {
  const { place, version = 0 } = tasks.get(task) ?? {};
  const ofTask = type.startsWith("task.");
  const [from, to] = PASSAGES[type] ?? [["live"], "live"];
  demand(from.includes(place) && (!ofTask || (base ?? version) === version), "trash");
  tasks.set(task, { place: to, version: ofTask ? version + 1 : version });
}

/** "Comment edits". */
function followComment(comments, { type, task, comment, base, actor }, account, rules) {
  const name = `${task}/${comment}`;
  if (type === "comment.add") comments.set(name, { account, version: 1, ai: rules > 1 ? actor : undefined });
  if (type === "comment.delete") comments.delete(name);
  if (type !== "comment.edit") return;
  const found = comments.get(name);
  demand(found?.account === account && found.version === base && (!actor || actor === found.ai), "edit");
  found.version++;
}

const COMPUTERS_RECORDS =
  /^(settings|vouch|successor|recording|bridge-card|moved|computer|active-copy|report|run-log)$/;

/** "Browsers", in a project that has no token whose maker has gone. */
function isForBrowsers({ type, kind, task, comment, ...named }, { account, device }, comments) {
  if (type === "member.remove") return named.account === account;
  if (type === "device.remove") return named.device === device;
  if (type === "comment.delete") return comments.get(`${task}/${comment}`)?.account === account;
  if (kind === "web-push") return named.id === device;
  if (type === "record.put") return !COMPUTERS_RECORDS.test(kind);
  if (type === "record.delete") return /^(view|milestone|schedule|occurrence|skill)$/.test(kind);
  return /^(epoch\.start|task\.(create|update|trash|restore)|comment\.(add|edit))$/.test(type);
}

/**
 * Every step of "Verifying a log". Of the rules it follows only their version, statuses, the trash, comment edits,
 * browsers and push. Returns the head and the parts.
 */
export async function verifyLog(project, entries) {
  const hashes = [ZEROS];
  const statuses = new Map();
  const commitments = [];
  const tasks = new Map();
  const comments = new Map();
  const browsers = new Set();
  let rules = 1;
  let parts = [];
  for (const entry of entries) {
    const [receipt, bytes, signature, ...sealed] = unlist(entry);
    const { seq, hash, receivedAt, lifecycle } = json(receipt);
    demand(seq === hashes.length && hash === (await H("entry", hashes.at(-1), receivedAt, bytes, signature)), "chain");
    const commit = json(bytes);
    demand(
      bytes.equals(bytesOf(JSON.stringify(commit))) && `${Object.keys(commit).sort()}` === COMMIT_FIELDS,
      "encoding",
    );
    demand(
      seq > 1 ? commit.project === project : commit.project === ZEROS && (await H("project", bytes)) === project,
      "project",
    );
    demand(hashes[commit.seen.seq] === commit.seen.hash, "seen");
    demand(await isSigned(commit.device, signature, "commit", bytes), "signature");
    hashes.push(hash);
    rules = followRules(rules, commit);

    const rows = [];
    for (const [index, change] of commit.changes.entries()) {
      const { type, task, status, comment: item = "" } = change;
      const subject = task ?? (change.id ? `${change.kind}:${change.id}` : "log");
      demand(!browsers.has(commit.device) || isForBrowsers(change, commit, comments), "browser");
      demand(rules < 2 || change.kind !== "web-push" || change.id === commit.device, "push");
      if (task) followTask(tasks, change);
      if (item) followComment(comments, change, commit.account, rules);
      const from = statuses.get(task) ?? null;
      if (status && status !== from) rows.push({ change: index, task, from, to: status });
      if (status) statuses.set(task, status);
      const added = change.proof && (await checkProof(change.proof)).device;
      if (isMarked(change)) browsers.add(added);
      if (type === "epoch.start") commitments[change.epoch] = change.commitment;
      const version = type === "epoch.start" ? 0 : (change.base ?? 0) + 1;
      for (const [purpose, partHash] of namedParts(change)) {
        const part = sealed.shift();
        demand(part && (part.length === 0 || (await sha256(part)) === partHash), "part");
        parts.push({ part, place: { purpose, project, epoch: change.epoch ?? commit.epoch, subject, item, version } });
      }
      if (type.endsWith(".delete")) {
        parts = parts.filter(({ place }) => place.subject !== subject || (item && place.item !== item));
      }
    }
    demand(sealed.length === 0, "part");
    demand(JSON.stringify(rows) === JSON.stringify(lifecycle), "lifecycle");
  }
  demand(
    parts.every(({ part }) => part.length > 0),
    "part",
  );
  return { head: { seq: hashes.length - 1, hash: hashes.at(-1) }, parts, commitments };
}
