import type { AgentEvent, AgentSession, EndEvent } from "./driver.ts";
import { Turns } from "./turns.ts";

/** A session with an agent that takes nothing while it works. Steering follows as a further prompt of the same turn. */
export abstract class ExchangeSession implements AgentSession {
  abstract readonly threadId: string;
  abstract readonly pid: number | null;
  protected readonly turns: Turns = new Turns();
  #steering: string[] = [];
  #interruption = new AbortController();
  #work: Promise<void> = Promise.resolve();

  /** Sends one prompt and follows it to its end, which `interrupted` hastens. */
  protected abstract exchange(prompt: string, interrupted: AbortSignal): Promise<EndEvent>;
  protected abstract release(atWork: boolean): Promise<void>;

  turn(prompt: string): AsyncIterable<AgentEvent> {
    return this.turns.begin(() => {
      this.#steering = [];
      this.#interruption = new AbortController();
      this.#work = this.#converse(prompt, this.#interruption.signal);
      return this.#work;
    });
  }

  async steer(text: string): Promise<boolean> {
    if (this.turns.running) this.#steering.push(text);
    return this.turns.running;
  }

  async interrupt(): Promise<void> {
    this.#interruption.abort();
    await this.#work;
  }

  async close(): Promise<void> {
    const atWork = this.turns.running;
    this.turns.abandon("interrupted", "");
    await this.release(atWork);
  }

  async #converse(first: string, interrupted: AbortSignal): Promise<void> {
    for (let prompt = first; ; prompt = this.#steering.splice(0).join("\n\n")) {
      const end = await this.exchange(prompt, interrupted).catch(
        ({ message }: Error): EndEvent => ({ type: "end", outcome: "failed", message }),
      );
      if (interrupted.aborted) return this.turns.emit({ type: "end", outcome: "interrupted", message: "" });
      if (end.outcome !== "completed" || this.#steering.length === 0 || !this.turns.running)
        return this.turns.emit(end);
    }
  }
}
