import * as z from "zod/mini";
import { type Channel, Child } from "../child.ts";
import type { Program } from "../program.ts";
import { Replies } from "../replies.ts";
import { threadNotFound } from "../thread.ts";

const Message = z.object({
  id: z.optional(z.union([z.string(), z.number()])),
  method: z.optional(z.string()),
  params: z.optional(z.unknown()),
  result: z.optional(z.unknown()),
  error: z.optional(z.object({ message: z.string() })),
});

/** Every refusal has the same code, so only these words mean "no such thread". */
const NO_SUCH_THREAD = /^(?:thread not loaded:|no rollout found for thread id) (\S+)/;

export const CLIENT_NAME = "openmates";

export interface Listener {
  notified(method: string, params: unknown): void;
  /** Returns false for a request that it does not know. */
  asked(method: string, params: unknown, reply: (result: object) => void): boolean;
  ended(reason: Error): void;
}

/** A client of Codex's app-server protocol. */
export class AppServer {
  listener: Listener | undefined;
  readonly program: Program;
  readonly channel: Channel;
  readonly #replies = new Replies();

  private constructor(program: Program, channel: Channel) {
    this.program = program;
    this.channel = channel;
    channel.listen(
      (message) => this.#receive(program.parse(Message, message)),
      (reason) => {
        this.#replies.end(reason);
        this.listener?.ended(reason);
      },
    );
  }

  /** Without a channel, starts a server of our own, which knows stored threads and the ones that it runs. */
  static async connect(program: Program, channel: Channel = new Child(program, ["app-server"])): Promise<AppServer> {
    const server = new AppServer(program, channel);
    try {
      await server.call("initialize", {
        clientInfo: { name: CLIENT_NAME, version: "1" },
        capabilities: { experimentalApi: true, optOutNotificationMethods: ["item/commandExecution/outputDelta"] },
      });
    } catch (error) {
      await channel.close();
      throw error;
    }
    channel.send({ method: "initialized" });
    return server;
  }

  call(method: string, params: object, timeoutMs?: number): Promise<unknown> {
    return this.program.inTime(
      this.#replies.ask((id) => this.channel.send({ id, method, params })),
      timeoutMs,
    );
  }

  async read<T>(method: string, params: object, schema: z.ZodMiniType<T>, timeoutMs?: number): Promise<T> {
    return this.program.parse(schema, await this.call(method, params, timeoutMs));
  }

  #receive({ id, method, params, result, error }: z.infer<typeof Message>): void {
    if (method === undefined) {
      if (id === undefined) throw this.program.unexpected();
      this.#replies.settle(String(id), result, error && this.#refusal(error.message));
    } else if (id === undefined) {
      this.listener?.notified(method, params);
    } else if (!this.listener?.asked(method, params, (answer) => this.channel.send({ id, result: answer }))) {
      // An unanswered request would hold the turn for ever.
      this.channel.send({ id, error: { code: -32601, message: "Nobody is here to answer." } });
    }
  }

  #refusal(message: string): Error {
    const threadId = NO_SUCH_THREAD.exec(message)?.[1];
    return threadId ? threadNotFound(this.program.name, threadId) : this.program.failed(message);
  }
}
