import { hashFields, randomBytes, toHex } from "@openmates/crypto";
import type { Sql } from "../store/database.ts";
import { RateLimit } from "./rate-limit.ts";

const SETTING = "signup_token_hash";

function hashToken(encoded: string): string {
  return hashFields("sign-up token", encoded);
}

/** Decides who may start logs on this relay. */
export class Signup {
  readonly #guesses = new RateLimit(1, 100);
  #hash: string | undefined;

  /** Takes the operator's token, or else the database's. If there is neither, it makes one and returns it. */
  async load(sql: Sql, given: string | undefined): Promise<string | undefined> {
    if (given) {
      this.#hash = hashToken(encodeURIComponent(given));
      await sql.query("DELETE FROM settings WHERE name = ?1", SETTING);
      return undefined;
    }
    const made = toHex(randomBytes(20));
    const [stored] = await sql.query<{ value: string }>(
      "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
      ...[SETTING, hashToken(made)],
    );
    this.#hash = stored?.value;
    return this.#hash === hashToken(made) ? made : undefined;
  }

  /** An address that keeps guessing is ignored, which does no harm to devices that the relay knows. */
  accepts(encoded: string | undefined, address: string): boolean {
    if (!encoded || !this.#guesses.allows(address)) return false;
    if (hashToken(encoded) === this.#hash) return true;
    this.#guesses.spend(address);
    return false;
  }
}
