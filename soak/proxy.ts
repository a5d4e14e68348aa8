import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** A loopback proxy that can be made to misbehave. */
export interface Proxy {
  port: number;
  /** Resets every connection. */
  cut(): void;
  /** Holds back all that is in flight for a while, and then delivers it late. */
  stall(ms: number): Promise<void>;
  /** For a while, requests arrive and each reply breaks its connection. */
  loseReplies(ms: number): Promise<void>;
  /** For a while, each reply takes `delayMs` longer. */
  slowReplies(delayMs: number, ms: number): Promise<void>;
  close(): void;
}

/** Each new connection goes to the loopback port that `target` gives. */
export async function startProxy(target: () => number): Promise<Proxy> {
  const sockets = new Set<Socket>();
  let flowing: Promise<void> = Promise.resolve();
  let losing = false;
  let delay = 0;

  function forward(from: Socket, to: Socket, isReply: boolean): void {
    let delivered: Promise<unknown> = flowing;
    const inTurn = (step: () => void): void => {
      const gate: Promise<unknown> = isReply && delay > 0 ? Promise.all([flowing, sleep(delay)]) : flowing;
      delivered = delivered.then(() => gate).then(step);
    };
    sockets.add(from.setNoDelay());
    from.on("data", (chunk) => (isReply && losing ? from.destroy() : inTurn(() => to.write(chunk))));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      inTurn(() => to.destroySoon());
    });
  }

  const server = createServer((caller) => {
    const callee = connect(target(), "127.0.0.1");
    forward(caller, callee, false);
    forward(callee, caller, true);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  function cut(): void {
    for (const socket of sockets) socket.connecting ? socket.destroy() : socket.resetAndDestroy();
  }
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    stall(ms) {
      flowing = sleep(ms);
      return flowing;
    },
    async loseReplies(ms) {
      losing = true;
      await sleep(ms);
      losing = false;
    },
    async slowReplies(delayMs, ms) {
      delay = delayMs;
      await sleep(ms);
      delay = 0;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
