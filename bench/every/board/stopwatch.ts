export interface Lap {
  ms: number;
  errors: string[];
}

export interface Stopwatch {
  /** Has the page read everything anew, counts and summaries too, as it does between a person's actions. */
  settle(): Promise<unknown>;
  /** Waits for a frame with no call under way. */
  rest(): Promise<unknown>;
  /** The next input starts the clock. It stops at the first frame with `operation` answered and no call under way. */
  arm(operation: string | undefined): void;
  lap(): Promise<Lap>;
}

declare global {
  var stopwatch: Stopwatch;
}

/** Runs in the page before its own scripts, so it can use nothing from outside itself. */
export function installStopwatch(): void {
  const [GIVE_UP_MS, MOMENT_MS] = [60_000, 500];
  const pending = new Map<unknown, string>();
  const moments = new Map<number, () => void>();
  const [later, plainFetch, plainSend] = [window.setTimeout.bind(window), window.fetch, WebSocket.prototype.send];
  let [called, errors]: [string[], string[]] = [[], []];
  let socket: WebSocket | undefined;
  let began: number | undefined;
  let finished: Promise<number>;
  let wanted: string | undefined;

  function answered(key: unknown, error?: string): void {
    const name = pending.get(key);
    if (name) called.push(name);
    if (name && error) errors.push(`${name}: ${error}`);
    pending.delete(key);
  }
  WebSocket.prototype.send = function (text) {
    if (socket !== this) {
      socket = this;
      this.addEventListener("message", ({ data }) => {
        const message = JSON.parse(data);
        // What has just been deleted is read once more before its screen closes.
        const isGone = pending.get(message.id) !== wanted && message.error?.code.endsWith("NOT_FOUND");
        if (!("text" in message)) answered(message.id, isGone ? undefined : message.error?.message);
      });
    }
    const { id, name, input } = JSON.parse(text as string);
    // These last as long as their dialog or panel.
    if (name && !input.waitFor && !input.follow) pending.set(id, name);
    plainSend.call(this, text);
  };
  window.fetch = async (address, options) => {
    pending.set(options, String(address).replace("/api/", ""));
    const response = await plainFetch(address, options);
    await response.clone().arrayBuffer();
    answered(options, response.ok ? undefined : response.statusText);
    return response;
  };
  window.setTimeout = ((work: (...values: unknown[]) => void, ms = 0, ...values: unknown[]) => {
    const run = (): void => void (moments.delete(timer) && work(...values));
    const timer: number = later(ms <= MOMENT_MS ? run : work, ms, ...values);
    if (ms <= MOMENT_MS) moments.set(timer, run);
    return timer;
  }) as typeof window.setTimeout;

  async function quiet(isDone = (): boolean => true): Promise<number> {
    for (const start = performance.now(); performance.now() - start < GIVE_UP_MS; ) {
      const wasDone = isDone();
      await new Promise((drawn) => requestAnimationFrame(() => later(drawn)));
      if (errors.length > 0 || (wasDone && pending.size === 0)) return performance.now();
    }
    throw new Error(
      `The page did not come to rest. Answered: ${[...new Set(called)]}. Under way: ${[...pending.values()]}.`,
    );
  }

  for (const type of ["keydown", "click", "drop", "popstate", "input"]) {
    const start = ({ timeStamp }: Event): void => {
      if (began !== undefined) return;
      began = timeStamp;
      finished = quiet(() => !wanted || called.includes(wanted));
    };
    addEventListener(type, start, { capture: true });
  }

  globalThis.stopwatch = {
    async settle() {
      errors = [];
      socket?.dispatchEvent(new MessageEvent("message", { data: '{"projectsChanged":true}' }));
      for (const run of [...moments.values()]) run();
      await quiet();
    },
    rest: () => quiet(),
    arm(operation) {
      [called, errors, began, wanted] = [[], [], undefined, operation];
    },
    async lap() {
      if (began === undefined) throw new Error("No input reached the page.");
      return { ms: (await finished) - began, errors };
    },
  };
}
