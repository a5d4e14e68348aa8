import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  asKey,
  fail,
  fromHex,
  hasCode,
  type Key,
  type Notice,
  type OpenMatesError,
  randomBytes,
  suggest,
  toHex,
} from "@openmates/sdk";
import type { KeyStore, NextSeed } from "@openmates/sdk/platform";
import { publishFile, replaceFile } from "./publish-file.ts";
import { eraseSpare, findSpare, readSpare, type Spared, writeSpare } from "./spare-key.ts";
import { CATALOG_FILE, type Env, IDENTITY_FILE, stateFolderError } from "./state-folder.ts";

/** The identity file holds the seed, or names the keychain entry that does. */
type Place = { keystore: "file"; seed: string } | ({ keystore: "keychain" } & Spared);
/** `next` is there while the seed is being replaced. */
type Identity = Place & { next?: Place };

const FORMAT_VERSION = 1;
const SEED = /^[0-9a-f]{64}$/;
/** Tells an identity that was given up from one that was lost. */
const LOGGED_OUT_FILE = "logged-out";

const USE_A_FILE = "Unlock it, or set OPENMATES_KEYSTORE=file to keep the key in a private file.";

const keychain = () => import("./keychain.ts");

const identityText = (identity: Identity): string => `${JSON.stringify({ version: FORMAT_VERSION, ...identity })}\n`;

/** The device's seed, in the system keychain or a private file. A state folder never changes kind unasked. */
export class NodeKeyStore implements KeyStore {
  readonly #stateDir: string;
  readonly #path: string;
  readonly #env: Env;
  readonly #hasData: () => Promise<boolean>;
  readonly #notify: (notice: Notice) => void;
  /** The entry that the keychain would neither give nor take back, so that only its spare opened the folder. */
  #withheld: string | undefined;

  /** @param hasData - Whether the folder holds anything that only an earlier identity opens. */
  constructor(stateDir: string, env: Env, hasData: () => Promise<boolean>, notify = (_notice: Notice): void => {}) {
    this.#stateDir = stateDir;
    this.#path = join(stateDir, IDENTITY_FILE);
    this.#env = env;
    this.#hasData = hasData;
    this.#notify = notify;
  }

  get kind(): string {
    const identity = this.#readIdentity();
    if (identity?.keystore === "keychain" && identity.account === this.#withheld) return "spare";
    return identity?.keystore ?? "none";
  }

  get spare(): string | undefined {
    const identity = this.#readIdentity();
    return identity?.keystore === "keychain" ? findSpare(this.#env, identity) : undefined;
  }

  async load(): Promise<Key | null> {
    let identity = this.#readIdentity();
    if (!identity) {
      if (existsSync(join(this.#stateDir, LOGGED_OUT_FILE)) || !(await this.#hasData())) return null;
      // Another process may have made both the identity and the data since the first look.
      identity = this.#readIdentity() ?? this.#failWith("is missing, though the folder holds tasks");
    }
    try {
      return await this.#read(identity);
    } catch (error) {
      if (identity.keystore === "file" || !hasCode(error, "KEYSTORE_UNAVAILABLE")) throw error;
      // Another process may have replaced the key meanwhile.
      if ((this.#readIdentity() as Partial<Spared> | null)?.account !== identity.account) return this.load();
      return this.#useSpare(identity, error);
    }
  }

  async create(seed: Key): Promise<Key> {
    const standing = await this.load();
    if (standing) return standing;
    const place = await this.#placeFirst(toHex(seed));
    const first = this.#writing(() => {
      const isFirst = publishFile(this.#path, identityText(place));
      rmSync(join(this.#stateDir, LOGGED_OUT_FILE), { force: true });
      return isFirst;
    });
    if (!first) {
      await this.#forget(place);
      return this.create(seed);
    }
    if (place.keystore === "keychain" && place.spare) {
      const message = `Your key is in the system keychain. Until you have another way in, a spare of it is kept in ${place.spare}.`;
      this.#notify({
        kind: "info",
        message,
        ...suggest("To make a recovery phrase, which ends that", "recovery.create"),
      });
    }
    return seed;
  }

  async destroy(): Promise<void> {
    const identity = this.#readIdentity();
    if (!identity) return;
    if (identity.next) await this.#forget(identity.next);
    await this.#forget(identity);
    publishFile(join(this.#stateDir, LOGGED_OUT_FILE), "");
    rmSync(join(this.#stateDir, CATALOG_FILE), { force: true });
    rmSync(this.#path, { force: true });
  }

  readonly next: NextSeed = {
    load: async () => {
      const { next, ...current } = this.#readIdentity() ?? {};
      if (!next) return null;
      // A locked keychain answers as if the entry were gone, so it counts as lost only if the current one is there.
      return this.#read(next).catch(async () => {
        if (this.#readIdentity()?.next) await this.#read(current as Place);
        return this.#read(next).catch(() => null);
      });
    },
    save: async (seed, { spare }) => {
      const { next: earlier, ...current } = this.#readIdentity() ?? this.#failWith("is missing");
      const next: Place =
        current.keystore === "file"
          ? { keystore: "file", seed: toHex(seed) }
          : await this.#placeNext(toHex(seed), spare && !!this.spare);
      this.#writing(() => replaceFile(this.#path, identityText({ ...current, next })));
      if (earlier) await this.#forget(earlier);
    },
    promote: async ({ erase }) => {
      const { next, ...current } = this.#readIdentity() ?? {};
      if (!next) return;
      const old = current as Place;
      // The spare goes first, since nothing leads to it afterwards.
      if (erase && old.keystore === "keychain") this.#writing(() => eraseSpare(this.#env, old));
      this.#writing(() => replaceFile(this.#path, identityText(next)));
      // An entry that stays behind opens nothing once the key has been removed from the projects.
      if (erase) await this.#forget(old).catch(() => {});
    },
  };

  get #wanted(): string | undefined {
    return this.#env.OPENMATES_KEYSTORE?.trim().toLowerCase();
  }

  async #placeFirst(seed: string): Promise<Place> {
    const wanted = this.#wanted;
    if (wanted === "file") return { keystore: "file", seed };
    if (wanted && wanted !== "keychain") fail("USAGE", 'OPENMATES_KEYSTORE must be "file" or "keychain".');
    try {
      return await this.#placeInKeychain(seed, !wanted);
    } catch (error) {
      if (!hasCode(error, "KEYSTORE_UNAVAILABLE")) throw error;
      if (!wanted) return { keystore: "file", seed };
      fail(error.code, `${error.message} ${USE_A_FILE}`);
    }
  }

  /** A folder may be restored to a computer with no keychain. A locked one looks the same, so the user must say. */
  async #placeNext(seed: string, spare: boolean): Promise<Place> {
    try {
      return await this.#placeInKeychain(seed, spare);
    } catch (error) {
      if (!hasCode(error, "KEYSTORE_UNAVAILABLE")) throw error;
      if (this.#wanted === "file") return { keystore: "file", seed };
      const stays = this.spare ? "so the old one and its spare stay" : "so the old one stays";
      fail(error.code, `This computer's new key could not be stored, ${stays}. ${error.message} ${USE_A_FILE}`);
    }
  }

  async #placeInKeychain(seed: string, spare: boolean): Promise<Place> {
    // Each attempt has an entry of its own, so that the loser of a race cannot overwrite the winner's seed.
    const account = toHex(randomBytes(16));
    await (await keychain()).writeSecret(this.#env, account, seed);
    try {
      return { keystore: "keychain", account, spare: spare ? writeSpare(this.#env, account, seed) : undefined };
    } catch (error) {
      const message = `No spare of your key could be kept (${(error as Error).message}), so only the keychain has it.`;
      this.#notify({ kind: "warning", message, ...suggest("Make a recovery phrase", "recovery.create") });
      return { keystore: "keychain", account };
    }
  }

  async #forget(place: Place): Promise<void> {
    if (place.keystore !== "keychain") return;
    const hadSpare = !!findSpare(this.#env, place);
    // A computer that the folder was restored to may have no keychain at all.
    await (await keychain()).deleteSecret(this.#env, place.account).catch((error) => hadSpare || Promise.reject(error));
    eraseSpare(this.#env, place);
  }

  async #read(place: Place): Promise<Key> {
    const seed = place.keystore === "file" ? place.seed : await (await keychain()).readSecret(this.#env, place.account);
    return SEED.test(seed) ? asKey(fromHex(seed)) : this.#failWith("leads to a damaged key");
  }

  /** Also gives the keychain its entry back, if it takes it. */
  async #useSpare(entry: Spared, { code, message }: OpenMatesError): Promise<Key> {
    const seed = readSpare(this.#env, entry);
    if (!seed || !SEED.test(seed)) {
      fail(
        code,
        `${message} It holds the key to your tasks, which are untouched. Unlock it and try again. ` +
          `If the key is gone for good, move ${this.#stateDir} aside, and log in with another computer's code or your ` +
          "recovery phrase. With no relay, give that folder as the backup.",
      );
    }
    if (await (await keychain()).offerSecret(this.#env, entry.account, seed))
      this.#notify({ kind: "info", message: "The system keychain had lost your key. Its spare has put it back." });
    else this.#withheld = entry.account;
    return asKey(fromHex(seed));
  }

  #writing<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      throw stateFolderError(this.#stateDir, cause);
    }
  }

  #readIdentity(): Identity | null {
    let identity: (Identity & { version: number }) | null;
    try {
      identity = JSON.parse(readFileSync(this.#path, "utf8"));
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === "ENOENT") return null;
      if (!(cause instanceof SyntaxError)) throw stateFolderError(this.#stateDir, cause);
      identity = null;
    }
    if (identity && identity.version > FORMAT_VERSION) {
      fail("UPGRADE_REQUIRED", `A newer openmates wrote ${this.#path}. Upgrade to open it.`);
    }
    if (identity?.keystore === "file" && typeof identity.seed === "string") return identity;
    if (identity?.keystore === "keychain" && typeof identity.account === "string") return identity;
    this.#failWith("is damaged");
  }

  #failWith(problem: string): never {
    fail(
      "KEYSTORE_UNAVAILABLE",
      `The identity file ${this.#path} ${problem}. Restore it from a backup. ` +
        "To log in again or start afresh, move the folder aside or set OPENMATES_STATE_DIR to a new one.",
    );
  }
}
