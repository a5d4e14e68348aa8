// The least that a signed, durable write can do in Node: the same libraries and system calls, and none of our code.
const { createCipheriv, createPrivateKey, randomBytes, sign } = require("node:crypto");
const { join } = require("node:path");

const [binary, folder, relay] = process.argv.slice(2);
const { DatabaseSync } = require(binary);

function store(file, synchronous, bytes) {
  const database = new DatabaseSync(join(folder, file));
  database.exec(
    `PRAGMA journal_mode = WAL; PRAGMA synchronous = ${synchronous}; CREATE TABLE IF NOT EXISTS log (entry)`,
  );
  database.exec(`INSERT INTO log VALUES (x'${bytes.toString("hex")}')`);
  database.close();
}

async function ask(url) {
  const reply = await new Promise((resolve) => require("node:http").get(url, resolve));
  await reply.toArray();
}

async function write() {
  const der = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), randomBytes(32)]);
  const sealed = createCipheriv("aes-256-gcm", randomBytes(32), randomBytes(12)).update("Check the retry");
  const signature = sign(null, sealed, createPrivateKey({ format: "der", type: "pkcs8", key: der }));
  if (relay) for (const _ of ["pull", "push"]) await ask(`${relay}/health`);
  else store("relay.db", "FULL", signature);
  store("replica.db", "NORMAL", signature);
}

void write();
