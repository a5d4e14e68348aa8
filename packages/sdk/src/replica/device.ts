import { asKey, fromHex, type Key, type Signer, toHex } from "@openmates/crypto";
import {
  accountId,
  type DeviceProof,
  deviceSigner,
  deviceWrapSeed,
  fail,
  lazy,
  signWrapKey,
} from "@openmates/protocol";
import { Vault } from "../store/vault.ts";

/** The store holds the id of the device whose key seals it, in the clear, once that key has been replaced. */
export const SEALED_BY_KEY = "sealed-by";
export const CARRIED_OVER_KEY = "carried-over";

export function failAsOtherKey(): never {
  return fail(
    "KEYSTORE_UNAVAILABLE",
    "This device's replica is sealed under another of its keys, as when part of the state folder comes from a backup. " +
      "Restore the folder whole. Or, if replica.db is the older part, move that aside to fetch your projects again.",
  );
}

/** What a device keeps of the seeds that it had before. Keys are in hex. */
export interface CarriedOver {
  namesKey: string;
  /** By the id that the device then had. They open the secrets that were given to it then, and a relay from then. */
  seeds: Record<string, string>;
  /** The id of each account that it has replaced → the present one's. */
  accounts: Record<string, string>;
}

/** The keys that derive from one seed. */
export class Device {
  /** @internal */
  seed!: () => Key;
  /** @internal */
  vault!: Vault;
  /** @internal */
  signer!: () => Signer;
  /** @internal */
  wrapSeed!: () => Key;
  /** @internal */
  carriedOver: CarriedOver | undefined;
  /** @internal Epoch keys by project, epoch and commitment, which makes them safe to share between transactions. */
  readonly epochKeys = new Map<string, Key>();

  constructor(seed: Key) {
    this.use(seed);
  }

  /** @internal Changes the keys in place, so that all who hold this device follow a replacement of its seed. */
  use(seed: Key, carriedOver?: CarriedOver): void {
    this.seed = () => seed;
    this.carriedOver = carriedOver;
    this.vault = new Vault(seed, carriedOver && asKey(fromHex(carriedOver.namesKey)));
    this.signer = lazy(() => deviceSigner(seed));
    this.wrapSeed = () => deviceWrapSeed(seed);
  }

  get id(): string {
    return this.signer().publicKey;
  }

  /** @internal Its keys, signed for the account that `first` began. For another's, `vouchFor` completes them. */
  async prove(first: string = this.id, recovery?: DeviceProof["recovery"]): Promise<DeviceProof> {
    const { wrapPublicKey } = await import("@openmates/crypto/wrap");
    const wrapKey = toHex(await wrapPublicKey(this.wrapSeed()));
    const wrapKeySignature = signWrapKey(this.signer(), accountId(first), wrapKey, recovery);
    return { first: this.id, chain: [], wrapKey, recovery, wrapKeySignature };
  }
}
