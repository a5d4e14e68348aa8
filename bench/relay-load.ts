import { generateKeyPairSync, randomBytes, randomUUID, sign } from "node:crypto";
import { connect } from "node:net";
import { createSigner, hashBytes, randomKey, splitFields } from "../packages/crypto/src/index.ts";
import {
  accountId,
  type Call,
  type Change,
  callPath,
  EMPTY_HEAD,
  encodeMessage,
  type Head,
  NO_HASH,
  projectId,
  SIGNUP_HEADER,
  type SignedCommit,
  signCommit,
  signRequest,
  signWrapKey,
} from "../packages/protocol/src/index.ts";

/** About what a sealed card takes. */
const CARD_BYTES = 284;
const seconds = (): number => Math.floor(Date.now() / 1000);

export interface Connection {
  /** Resolves with the body of a reply with status 200. */
  post(path: string, headers: string, body: Uint8Array): Promise<Buffer>;
  close(): void;
}

/** HTTP on a bare socket. With `node:http` the load would cost as much as the servers, and hide their difference. */
export function openConnection(port: number): Connection {
  const socket = connect(port, "127.0.0.1").setNoDelay();
  let waiting: { resolve(body: Buffer): void; reject(error: Error): void } | undefined;
  let received: Buffer = Buffer.alloc(0);
  socket.on("error", (error) => waiting?.reject(error));
  socket.on("close", () => waiting?.reject(new Error("The server closed the connection")));
  socket.on("data", (chunk) => {
    received = received.length > 0 ? Buffer.concat([received, chunk]) : chunk;
    const start = received.indexOf("\r\n\r\n") + 4;
    const head = received.toString("latin1", 0, start);
    if (start < 4 || received.length < start + Number(/content-length: (\d+)/i.exec(head)?.[1])) return;
    if (head.startsWith("HTTP/1.1 200")) waiting?.resolve(received.subarray(start));
    else waiting?.reject(new Error(String(received)));
    received = Buffer.alloc(0);
  });
  return {
    post: (path, headers, body) =>
      new Promise((resolve, reject) => {
        if (socket.destroyed) reject(new Error("The server closed the connection"));
        waiting = { resolve, reject };
        const head = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: ${body.length}\r\n${headers}\r\n`;
        socket.write(Buffer.concat([Buffer.from(head), body]));
      }),
    close: () => socket.destroy(),
  };
}

/** Does a write's costly preparation, and returns the function that sends it. */
export type Prepare = () => () => Promise<unknown>;

/** A device whose sealed parts are random bytes, which is all that a relay can tell. */
export class Writer {
  readonly #signer = createSigner(randomKey());
  readonly #account = accountId(this.#signer.publicKey);
  readonly connection: Connection;
  project = NO_HASH;
  head = EMPTY_HEAD;
  #epoch = 0;

  constructor(port: number) {
    this.connection = openConnection(port);
  }

  async found(signupToken: string): Promise<void> {
    const signed = this.#sign([{ type: "log.found", kind: "project", proof: this.#proof() }]);
    this.project = projectId(signed.commit);
    await this.#push(signed, `${SIGNUP_HEADER}: ${signupToken}\r\n`);
    const wrap = randomBytes(CARD_BYTES);
    const wraps = [{ device: this.#signer.publicKey, wrap: hashBytes(wrap) }];
    await this.#push(this.#sign([{ type: "epoch.start", epoch: ++this.#epoch, commitment: NO_HASH, wraps }], wrap));
  }

  async admit(other: Writer): Promise<void> {
    const wrap = randomBytes(CARD_BYTES);
    const changes: Change[] = [
      { type: "member.add", account: other.#account, role: "member" },
      { type: "device.add", proof: other.#proof(), wrap: hashBytes(wrap) },
    ];
    await this.#push(this.#sign(changes, wrap));
    [other.project, other.head, other.#epoch] = [this.project, this.head, this.#epoch];
  }

  /** Creates a task. The reply holds all that others have written since this writer's last one. */
  readonly prepare: Prepare = () => {
    const card = randomBytes(CARD_BYTES);
    const task = randomUUID();
    const signed = this.#sign(
      [{ type: "task.create", task, status: "todo", assignee: null, card: hashBytes(card) }],
      card,
    );
    return () => this.#push(signed);
  };

  /** Resolves with the head once the log has grown, or the relay ends the wait. */
  wait(connection: Connection): Promise<Head> {
    return this.#call(connection, "wait", []);
  }

  async #push({ commit, signature, parts }: SignedCommit, headers = ""): Promise<void> {
    this.head = await this.#call(this.connection, "push", [commit, signature, ...parts], headers);
  }

  async #call(connection: Connection, call: Call, fields: Uint8Array[], headers = ""): Promise<Head> {
    const [path, body] = [callPath(this.project, call), encodeMessage({ after: this.head.seq }, fields)];
    const authorization = signRequest(this.#signer, "POST", path, seconds(), body);
    const reply = await connection.post(path, `authorization: ${authorization}\r\n${headers}`, body);
    const { head, refusal } = JSON.parse(String(splitFields(reply.subarray(0, 4 + reply.readUInt32BE()))[0]));
    if (refusal) throw new Error(refusal.message);
    return head;
  }

  #proof() {
    const wrapKey = "ab".repeat(1216);
    const wrapKeySignature = signWrapKey(this.#signer, this.#account, wrapKey);
    return { first: this.#signer.publicKey, chain: [], wrapKey, wrapKeySignature };
  }

  #sign(changes: Change[], ...parts: Uint8Array[]): SignedCommit {
    const author = { project: this.project, account: this.#account, device: this.#signer.publicKey };
    const intent = randomBytes(16).toString("hex");
    const commit = { ...author, time: seconds(), seen: this.head, epoch: this.#epoch, intent, changes };
    return signCommit(this.#signer, commit, parts);
  }
}

/** Sends the bare route as many signed bytes as a commit with its card has. */
export function bareWriter(connection: Connection): Prepare {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const path = `/${randomBytes(32).toString("hex")}/${publicKey.export({ format: "jwk" }).x}`;
  return () => {
    const message = randomBytes(600 + CARD_BYTES);
    const body = Buffer.concat([sign(null, message, privateKey), message]);
    return () => connection.post(path, "", body);
  };
}
