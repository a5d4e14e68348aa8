import { type Key, type Signer, toHex } from "@openmates/crypto";
import { accountId, type DeviceProof, deviceSigner, deviceWrapSeed, lazy, signWrapKey } from "@openmates/protocol";
import { Vault } from "../store/vault.ts";

/** The keys that derive from one seed. */
export class Device {
  /** @internal */
  readonly vault: Vault;
  /** @internal */
  readonly signer: () => Signer;
  /** @internal */
  readonly wrapSeed: () => Key;
  /** @internal Epoch keys by project, epoch and commitment, which makes them safe to share between transactions. */
  readonly epochKeys = new Map<string, Key>();

  constructor(seed: Key) {
    this.vault = new Vault(seed);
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
