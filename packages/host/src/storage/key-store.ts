import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { asKey, fail, fromHex, hasCode, type Key, randomBytes, toHex } from "@openmates/sdk";
import type { KeyStore } from "@openmates/sdk/platform";
import { publishFile } from "./publish-file.ts";
import { CATALOG_FILE, type Env, IDENTITY_FILE, stateFolderError } from "./state-folder.ts";

/** The identity file holds the seed, or names the keychain entry that does. */
type Identity = { keystore: "file"; seed: string } | { keystore: "keychain"; account: string };

const FORMAT_VERSION = 1;
const SEED = /^[0-9a-f]{64}$/;
/** Tells an identity that was given up from one that was lost. */
const LOGGED_OUT_FILE = "logged-out";

const keychain = () => import("./keychain.ts");

/** The device's seed, in the system keychain or a private file. A state folder keeps the one that it began with. */
export class NodeKeyStore implements KeyStore {
  readonly #stateDir: string;
  readonly #path: string;
  readonly #env: Env;
  readonly #hasData: () => Promise<boolean>;

  /** @param hasData - Whether the folder holds anything that only an earlier identity opens. */
  constructor(stateDir: string, env: Env, hasData: () => Promise<boolean>) {
    this.#stateDir = stateDir;
    this.#path = join(stateDir, IDENTITY_FILE);
    this.#env = env;
    this.#hasData = hasData;
  }

  get kind(): string {
    return this.#readIdentity()?.keystore ?? "none";
  }

  async load(): Promise<Key | null> {
    let identity = this.#readIdentity();
    if (!identity) {
      if (existsSync(join(this.#stateDir, LOGGED_OUT_FILE)) || !(await this.#hasData())) return null;
      // Another process may have made both the identity and the data since the first look.
      identity = this.#readIdentity() ?? this.#failWith("is missing, though the folder holds tasks");
    }
    const seed = identity.keystore === "file" ? identity.seed : await this.#readKeychain(identity.account);
    if (!SEED.test(seed)) this.#failWith("leads to a damaged key");
    return asKey(fromHex(seed));
  }

  async create(seed: Key): Promise<Key> {
    const standing = await this.load();
    if (standing) return standing;
    const identity = await this.#place(toHex(seed));
    let first: boolean;
    try {
      first = publishFile(this.#path, `${JSON.stringify({ version: FORMAT_VERSION, ...identity })}\n`);
      rmSync(join(this.#stateDir, LOGGED_OUT_FILE), { force: true });
    } catch (cause) {
      throw stateFolderError(this.#stateDir, cause);
    }
    if (first) return seed;
    await this.#forget(identity);
    return this.create(seed);
  }

  async destroy(): Promise<void> {
    const identity = this.#readIdentity();
    if (!identity) return;
    await this.#forget(identity);
    publishFile(join(this.#stateDir, LOGGED_OUT_FILE), "");
    rmSync(join(this.#stateDir, CATALOG_FILE), { force: true });
    rmSync(this.#path, { force: true });
  }

  async #place(seed: string): Promise<Identity> {
    const wanted = this.#env.OPENMATES_KEYSTORE?.trim().toLowerCase();
    if (wanted === "file") return { keystore: "file", seed };
    if (wanted && wanted !== "keychain") fail("USAGE", 'OPENMATES_KEYSTORE must be "file" or "keychain".');
    // Each attempt has an entry of its own, so that the loser of a race cannot overwrite the winner's seed.
    const account = toHex(randomBytes(16));
    try {
      await (await keychain()).writeSecret(this.#env, account, seed);
      return { keystore: "keychain", account };
    } catch (error) {
      if (!hasCode(error, "KEYSTORE_UNAVAILABLE")) throw error;
      if (!wanted) return { keystore: "file", seed };
      fail(error.code, `${error.message} Unlock it, or set OPENMATES_KEYSTORE=file to keep the key in a private file.`);
    }
  }

  async #forget(identity: Identity): Promise<void> {
    if (identity.keystore === "keychain") await (await keychain()).deleteSecret(this.#env, identity.account);
  }

  async #readKeychain(account: string): Promise<string> {
    try {
      return await (await keychain()).readSecret(this.#env, account);
    } catch (error) {
      if (!hasCode(error, "KEYSTORE_UNAVAILABLE")) throw error;
      const advice = "It holds the key to your tasks, which are untouched. Unlock it and try again.";
      fail(error.code, `${error.message} ${advice}`);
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
