import { automationExtension, automationOperations } from "@openmates/automation";
import {
  type ClientOf,
  createClient,
  EMBEDDED,
  fail,
  joinOperations,
  type Notice,
  type Progress,
  type RelayAddress,
  relayBase,
  type Session,
  sdkOperations,
} from "@openmates/sdk";
import { connectHttp, startSession } from "@openmates/sdk/platform";
import { Database } from "./storage/database.ts";
import { browserKeyStore } from "./storage/key-store.ts";
import { indexedDbStore } from "./storage/store.ts";

/** Every operation that needs no process, git or file. Each loads its logic when it is first called. */
export const operations = /* @__PURE__ */ joinOperations(sdkOperations, automationOperations);

/** A method for each operation that a browser can do. */
export type Client = ClientOf<typeof operations>;

/** What `openClient` takes in a browser. */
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
  /** Hears how far a long call has come. */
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

/** The session behind a client. The app's worker uses it as it is. */
export async function openSession(options: ClientOptions = {}): Promise<Session> {
  const { relay, project, userName = "user", onNotice, onProgress } = options;
  const database = await Database.open(options.database ?? "openmates");
  try {
    const session = await startSession({
      ...automationExtension,
      store: indexedDbStore(database),
      keyStore: browserKeyStore(database),
      connect: async (address, signer, http) =>
        address.url === EMBEDDED
          ? fail("NOT_CONFIGURED", "A browser needs a relay. Pass one to openClient, log in, or join a project.")
          : connectHttp(address, signer, http),
      userName: () => userName,
      deviceName: () => "browser",
      project,
      onNotice,
      onProgress,
    });
    if (relay) await useRelay(session, relay);
    return session;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Opens this site's identity and replica, and makes them on first use. Every tab may hold a client at once. */
export async function openClient(options: ClientOptions = {}): Promise<Client> {
  return createClient(await openSession(options), operations);
}
