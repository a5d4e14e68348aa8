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
  read<T>(name: StoreName, work: (store: ObjectStore<"readonly">) => Promise<T>): Promise<T> {
    return this.#transact(name, "readonly", work).catch(failStorage);
  }

  /** As `read`. It returns once the transaction has committed, and keeps nothing if `work` throws. */
  write<T>(
    name: StoreName,
    durability: IDBTransactionDurability,
    work: (store: ObjectStore<"readwrite">) => Promise<T>,
  ): Promise<T> {
    return this.#transact(name, "readwrite", work, durability).catch(failStorage);
  }

  async #transact<T, Mode extends IDBTransactionMode>(
    name: StoreName,
    mode: Mode,
    work: (store: ObjectStore<Mode>) => Promise<T>,
    durability?: IDBTransactionDurability,
  ): Promise<T> {
    const transaction = this.#connection.transaction(name, mode, { durability });
    const working = async (): Promise<T> => {
      try {
        return await work(transaction.store);
      } catch (error) {
        // Otherwise the requests made so far would commit.
        if (!transaction.error) transaction.abort();
        throw error;
      }
    };
    return (await Promise.all([working(), transaction.done]))[0];
  }

  close(): void {
    this.#connection.close();
  }
}
