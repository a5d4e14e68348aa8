import { randomUUID } from "node:crypto";
import { createSigner, hashBytes, randomBytes, randomKey, toHex } from "@openmates/crypto";
import { accountId, EMPTY_HEAD, NO_HASH, projectId, signCommit, signWrapKey } from "@openmates/protocol";

/** A device that writes well-formed commits. Its parts are random bytes, which is all that a relay can tell. */
export class Author {
  signer = createSigner(randomKey());
  device = this.signer.publicKey;
  account = accountId(this.device);
  project = NO_HASH;
  head = EMPTY_HEAD;
  epoch = 0;
  transport;
  #parts: Uint8Array[] = [];

  get proof() {
    const wrapKey = "ab".repeat(1216);
    return {
      first: this.device,
      chain: [],
      wrapKey,
      wrapKeySignature: signWrapKey(this.signer, this.account, wrapKey),
    };
  }

  /** Adds a part to the next commit, and returns its hash. */
  part(bytes = randomBytes(64)) {
    this.#parts.push(bytes);
    return hashBytes(bytes);
  }

  sign(changes, overrides = {}) {
    const { project, account, device, head: seen, epoch } = this;
    const [time, intent] = [Math.floor(Date.now() / 1000), toHex(randomBytes(16))];
    const commit = { project, account, device, time, seen, epoch, intent, changes, ...overrides };
    return signCommit(this.signer, commit, this.#parts.splice(0));
  }

  async send(signed) {
    const reply = await this.transport.push(this.project, signed, this.head.seq);
    this.head = reply.head;
    return reply;
  }

  /** Pushes, and throws if the relay refuses. */
  async commit(...changes) {
    const reply = await this.send(this.sign(changes));
    if (reply.refusal) throw Object.assign(new Error(reply.refusal.message), reply.refusal);
    return reply;
  }

  founding() {
    Object.assign(this, { project: NO_HASH, head: EMPTY_HEAD, epoch: 0 });
    const signed = this.sign([{ type: "log.found", kind: "project", proof: this.proof }]);
    this.project = projectId(signed.commit);
    return signed;
  }

  async found() {
    await this.send(this.founding());
    await this.commit(this.newEpoch(this));
    return this;
  }

  newEpoch(...authors) {
    const wraps = authors.map(({ device }) => ({ device, wrap: this.part() }));
    return { type: "epoch.start", epoch: ++this.epoch, commitment: NO_HASH, wraps };
  }

  async admit(other, role = "member", expires = undefined) {
    await this.commit(
      { type: "member.add", account: other.account, role },
      { type: "device.add", proof: other.proof, wrap: this.part(), expires },
    );
    return Object.assign(other, { project: this.project, head: this.head, epoch: this.epoch });
  }

  creation(task = randomUUID(), card = undefined) {
    return { type: "task.create", task, status: "todo", assignee: null, card: this.part(card) };
  }

  async create(card = undefined) {
    const task = randomUUID();
    await this.commit(this.creation(task, card));
    return task;
  }

  /** The whole log, as this device may read it. */
  async log() {
    const entries = [];
    for (;;) {
      const page = await this.transport.pull(this.project, entries.length);
      entries.push(...page.entries);
      if (entries.length >= page.head.seq) return entries;
    }
  }
}
