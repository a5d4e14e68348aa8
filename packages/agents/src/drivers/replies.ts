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

  resolve(id: string, reply: unknown): void {
    this.#waiting.get(id)?.resolve(reply);
  }

  reject(id: string, error: Error): void {
    this.#waiting.get(id)?.reject(error);
  }

  end(reason: Error): void {
    this.#ended ??= reason;
    for (const waiting of this.#waiting.values()) waiting.reject(this.#ended);
  }
}
