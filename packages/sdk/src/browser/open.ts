import { fail } from "@openmates/protocol";
import { type ClientOf, createClient } from "../client/client.ts";
import { startSession } from "../client/start-session.ts";
import type { Notice, Progress } from "../model/notice.ts";
import { sdkOperations } from "../operations/table.ts";
import type { Session } from "../project/session.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { connectHttp } from "../transport/fetch.ts";
import { relayBase } from "../transport/http.ts";
import { Database } from "./database.ts";
import { browserKeyStore } from "./key-store.ts";
import { indexedDbStore } from "./store.ts";

export type Client = ClientOf<typeof sdkOperations>;

export interface ClientOptions {
  /** Where this browser's new projects go. Not needed to log in or to join, since a code names its relay. */
  relay?: RelayAddress;
  /** The IndexedDB database that holds the identity and all data. By default `openmates`. */
  database?: string;
  /** The project for calls that name none. */
  project?: string;
  /** The name that other members see, until the user picks one. */
  userName?: string;
  /** Hears what the user should know of a call that went through, such as that the relay was out of reach. */
  onNotice?(notice: Notice): void;
  onProgress?(progress: Progress): void;
}

async function useRelay(session: Session, relay: RelayAddress): Promise<void> {
  const address = { ...relay, url: relayBase(relay) };
  if (JSON.stringify((await session.catalog()).relay) === JSON.stringify(address)) return;
  await session.updateCatalog((catalog) => {
    catalog.relay = address;
    // A project that no relay has taken yet was planned with no address, or with a wrong token.
    for (const entry of catalog.projects) {
      if (entry.founding && [EMBEDDED, address.url].includes(entry.relay.url)) entry.relay = address;
    }
  });
}

/** Opens this site's identity and replica, and makes them on first use. Every tab may hold a client at once. */
export async function openClient(options: ClientOptions = {}): Promise<Client> {
  const { relay, project, userName = "user", onNotice, onProgress } = options;
  const database = await Database.open(options.database ?? "openmates");
  try {
    const session = await startSession({
      store: indexedDbStore(database),
      keyStore: browserKeyStore(database),
      connect: async (address, signer) =>
        address.url === EMBEDDED
          ? fail("NOT_CONFIGURED", "A browser needs a relay. Pass one to openClient, log in, or join a project.")
          : connectHttp(address, signer),
      userName: () => userName,
      project,
      onNotice,
      onProgress,
    });
    if (relay) await useRelay(session, relay);
    return createClient(session, sdkOperations);
  } catch (error) {
    database.close();
    throw error;
  }
}
