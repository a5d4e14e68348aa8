/** Pairs requests with their replies, and fails them all when the other side goes. */
export class Replies {
  readonly #waiting = new Map<string, { resolve(reply: unknown): void; reject(error: Error): void }>();
  #count = 0;
  #ended: Error | undefined;

  ask(send: (id: string) => void): Promise<unknown> {
    if (this.#ended) return Promise.reject(this.#ended);
    const id = `request-${++this.#count}`;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      send(id);
    }).finally(() => this.#waiting.delete(id));
  }

  /** Gives a request its reply, or fails it with `error`. */
  settle(id: string, reply: unknown, error?: Error): void {
    if (error) this.#waiting.get(id)?.reject(error);
    else this.#waiting.get(id)?.resolve(reply);
  }

  end(reason: Error): void {
    this.#ended ??= reason;
    for (const waiting of this.#waiting.values()) waiting.reject(this.#ended);
  }
}
