import { fail, OpenMatesError } from "@openmates/sdk";
import { type IDBPDatabase, type IDBPObjectStore, openDB } from "idb";

const VERSION = 1;
const STORE_NAMES = ["replica", "keys"] as const;

type StoreName = (typeof STORE_NAMES)[number];
type ObjectStore<Mode extends IDBTransactionMode> = IDBPObjectStore<unknown, [StoreName], StoreName, Mode>;

function failStorage(cause: unknown): never {
  const { name, message } = cause as DOMException;
  if (name === "VersionError")
    fail("UPGRADE_REQUIRED", "A newer openmates-tasks wrote this site's data. Reload the page.");
  const text =
    name === "QuotaExceededError"
      ? "The browser has no more room for this site's data. Free some space and try again."
      : `Cannot use the browser's storage: ${message} Reload the page, and check that this site may store data.`;
  throw new OpenMatesError("STORAGE_ERROR", text, { cause });
}

/** One IndexedDB database holds the replica and its key, so that a browser which drops one drops both. */
export class Database {
  readonly name: string;
  readonly #connection: IDBPDatabase;

  private constructor(connection: IDBPDatabase) {
    this.name = connection.name;
    this.#connection = connection;
    // An open tab must not block another's upgrade, or the user's clearing of site data.
    connection.onversionchange = () => connection.close();
  }

  static async open(name: string): Promise<Database> {
    if (!isSecureContext) fail("NOT_CONFIGURED", "The page must be served over HTTPS, or from localhost.");
    const upgrade = (connection: IDBPDatabase): void => {
      for (const store of STORE_NAMES) connection.createObjectStore(store);
    };
    return new Database(await openDB(name, VERSION, { upgrade }).catch(failStorage));
  }

  /** Runs `work` in one transaction. It may wait for the store's requests, and for nothing else. */
  async read<T>(name: StoreName, work: (store: ObjectStore<"readonly">) => Promise<T>): Promise<T> {
    try {
      const transaction = this.#connection.transaction(name);
      // A failure reaches `work` through its request, so a read need not wait for the transaction's end.
      transaction.done.catch(() => {});
      return await work(transaction.store);
    } catch (error) {
      return failStorage(error);
    }
  }

  /** As `read`. It returns once the transaction has committed, and keeps nothing if `work` throws. */
  async write(
    name: StoreName,
    durability: IDBTransactionDurability,
    work: (store: ObjectStore<"readwrite">) => Promise<unknown>,
  ): Promise<void> {
    try {
      const transaction = this.#connection.transaction(name, "readwrite", { durability });
      const working = (async () => work(transaction.store))().catch((error) => {
        // Otherwise the requests made so far would commit.
        if (!transaction.error) transaction.abort();
        throw error;
      });
      await Promise.all([working, transaction.done]);
    } catch (error) {
      failStorage(error);
    }
  }

  close(): void {
    this.#connection.close();
  }
}
