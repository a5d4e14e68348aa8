import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freshPostgres, lacksPostgres } from "../../../test/support/postgres.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { Relay } from "../src/core/relay.ts";
import { localTransport } from "../src/embedded.ts";
import { openDatabase } from "../src/store/open.ts";
import { Author } from "./author.ts";

export const DATABASES = [
  { name: "SQLite", skip: false, fresh: async () => join(scratchFolder(), "relay.db") },
  { name: "Postgres", skip: lacksPostgres, fresh: freshPostgres },
];

/** A relay in this process until the test ends, with a clock that the test can move. */
export async function openRelay(location, options = {}) {
  const database = await openDatabase(location);
  const clock = { ahead: 0 };
  const errors = [];
  const now = () => Date.now() + clock.ahead * 1000;
  const relay = new Relay(database, { now, onError: (error) => errors.push(error), ...options });
  onTestFinished(async () => {
    await relay.close();
    if (errors.length > 0) throw errors[0];
  });
  const connect = ({ device }, signedUp = true) => localTransport(relay, device, { signedUp });
  return {
    relay,
    database,
    clock,
    connect,
    author(signedUp = true) {
      const author = new Author();
      return Object.assign(author, { transport: connect(author, signedUp) });
    },
    count: async (table) => (await database.query(`SELECT count(*) AS total FROM ${table}`))[0].total,
  };
}

/** The code and message that a call fails with. */
export function failure(call) {
  return call.then(
    () => ({ code: "no failure" }),
    ({ code, message }) => ({ code, message }),
  );
}

export async function collect(chunks) {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}
