import { blobStreams, suggest, type Transport } from "@openmates/protocol";
import { isDamage } from "@openmates/sqlite";
import { Relay, type RelayOptions } from "./core/relay.ts";
import { EMBEDDED_STEPS } from "./store/schema.ts";
import { openSqliteDatabase } from "./store/sqlite-database.ts";

const OWN_FILE = { stepsNeeded: EMBEDDED_STEPS };

export interface LocalTransportOptions {
  /** False makes the transport behave, towards the SDK, like one to a distant relay. */
  embedded?: boolean;
  /** False is a device without the sign-up token. */
  signedUp?: boolean;
}

/** One device's way to a relay in this process. Closing it leaves the relay open. */
export function localTransport(
  relay: Relay,
  device: string,
  { embedded = true, signedUp = true }: LocalTransportOptions = {},
): Transport {
  const requester = { device, signedUp };
  return {
    embedded,
    pull: (...call) => relay.pull(requester, ...call),
    push: (project, commit, after, options) => relay.push(requester, project, commit, after, options?.wakes),
    extend: (...call) => relay.extend(requester, ...call),
    rows: (...call) => relay.rows(requester, ...call),
    wait: (...call) => relay.wait(requester, ...call),
    putSlot: (...call) => relay.putSlot(requester, ...call),
    readSlot: (...call) => relay.readSlot(requester, ...call),
    mail: (...call) => relay.mail(requester, ...call),
    hooks: async (...call) => (await relay.hooks()).serve(requester, ...call),
    webPush: (project, request) => relay.webPush(requester, project, request),
    home: () => relay.home(requester),
    rulesVersion: async () => relay.rulesVersion,
    ...blobStreams({
      async putPiece(project, piece, bytes) {
        // No timer runs here to drop abandoned uploads, so each new one does.
        if (piece.index === 0) await relay.sweep();
        await relay.putPiece(requester, project, piece, bytes);
      },
      getPiece: (...call) => relay.getPiece(requester, ...call),
    }),
    close: async () => {},
  };
}

/** A relay on a SQLite file, or on `:memory:`. Give each device a `localTransport` to it. */
export async function openEmbeddedRelay(file: string, options?: RelayOptions): Promise<Relay> {
  return new Relay(await openSqliteDatabase(file, options?.webPush ? {} : OWN_FILE), options);
}

const REBUILD = {
  message: "Your tasks are safe in this device's own copy.",
  ...suggest("To make the relay again from that, run", "sync", { repair: true }),
};

/** Reads the whole file. */
export async function isEmbeddedRelayDamaged(file: string): Promise<boolean> {
  try {
    const database = await openSqliteDatabase(file, OWN_FILE);
    const [first] = await database
      .query<{ integrity_check: string }>("PRAGMA integrity_check(1)")
      .finally(() => database.close());
    return first?.integrity_check !== "ok";
  } catch (error) {
    if (!isDamage(error)) throw error;
    return true;
  }
}

/** A relay of its own for one device. Many processes may open the same file. */
export async function openEmbeddedTransport(file: string, device: string): Promise<Transport> {
  const database = await openSqliteDatabase(file, { ...OWN_FILE, remedy: REBUILD });
  const relay = new Relay(database);
  return {
    ...localTransport(relay, device),
    projects: async () =>
      (await database.query<{ project: string }>("SELECT project FROM logs ORDER BY id")).map(({ project }) => project),
    forget: async (project) => (await import("./core/forget.ts")).forgetLog(database, project),
    close: () => relay.close(),
  };
}
