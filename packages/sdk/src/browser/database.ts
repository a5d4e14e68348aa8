import { fail, OpenMatesError } from "@openmates/protocol";

const VERSION = 1;
export type Shelf = "replica" | "keys";

function storageError(cause: unknown): OpenMatesError {
  const { name, message } = cause as DOMException;
  if (name === "VersionError") {
    return new OpenMatesError("UPGRADE_REQUIRED", "A newer openmates-tasks wrote this site's data. Reload the page.");
  }
  const text =
    name === "QuotaExceededError"
      ? "The browser has no more room for this site's data. Free some space and try again."
      : `Cannot use the browser's storage: ${message} Reload the page, and check that this site may store data.`;
  return new OpenMatesError("STORAGE_ERROR", text, { cause });
}

/** One IndexedDB database holds the replica and its key, so that a browser which drops one drops both. */
export class Database {
  readonly name: string;
  readonly #connection: IDBDatabase;

  private constructor(connection: IDBDatabase) {
    this.name = connection.name;
    this.#connection = connection;
    // An open tab must not block another's upgrade, or the user's clearing of site data.
    connection.onversionchange = () => connection.close();
  }

  static async open(name: string): Promise<Database> {
    if (!isSecureContext) fail("NOT_CONFIGURED", "The page must be served over HTTPS, or from localhost.");
    const opening = new Promise<IDBDatabase>((resolve, reject) => {
      const request = indexedDB.open(name, VERSION);
      request.onupgradeneeded = () => {
        for (const shelf of ["replica", "keys"] satisfies Shelf[]) request.result.createObjectStore(shelf);
      };
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
    return new Database(await opening.catch((error) => Promise.reject(storageError(error))));
  }

  /**
   * Lets `ask` make requests in one transaction, and returns what it returned once that has committed.
   * @param durability - Given for a write.
   */
  transact<T>(shelf: Shelf, ask: (store: IDBObjectStore) => T, durability?: IDBTransactionDurability): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const transaction = this.#connection.transaction(shelf, durability ? "readwrite" : "readonly", { durability });
      transaction.onabort = () => reject(transaction.error ?? new Error("The transaction was aborted."));
      try {
        const asked = ask(transaction.objectStore(shelf));
        transaction.oncomplete = () => resolve(asked);
      } catch (error) {
        // Otherwise the requests made so far would commit.
        transaction.abort();
        throw error;
      }
    }).catch((error) => Promise.reject(storageError(error)));
  }

  close(): void {
    this.#connection.close();
  }
}
