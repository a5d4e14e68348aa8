import { type Key, type Signer, toHex } from "@openmates/crypto";
import { accountId, type DeviceProof, deviceSigner, deviceWrapSeed, lazy, signWrapKey } from "@openmates/protocol";
import { Vault } from "../store/vault.ts";

/** The keys that derive from one seed. */
export class Device {
  readonly vault: Vault;
  readonly signer: () => Signer;
  readonly wrapSeed: () => Key;
  /** Epoch keys by their commitment, which makes them safe to share between projects and transactions. */
  readonly epochKeys = new Map<string, Key>();

  constructor(seed: Key) {
    this.vault = new Vault(seed);
    this.signer = lazy(() => deviceSigner(seed));
    this.wrapSeed = () => deviceWrapSeed(seed);
  }

  get id(): string {
    return this.signer().publicKey;
  }

  /** Shows that this device belongs to the account that `first` began. With no arguments, to its own. */
  async prove(first: string = this.id, chain: DeviceProof["chain"] = []): Promise<DeviceProof> {
    const { wrapPublicKey } = await import("@openmates/crypto/wrap");
    const wrapKey = toHex(await wrapPublicKey(this.wrapSeed()));
    return { first, chain, wrapKey, wrapKeySignature: signWrapKey(this.signer(), accountId(first), wrapKey) };
  }
}
