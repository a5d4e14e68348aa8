import { type Intent, subjectOfIntent } from "../model/intents.ts";

/** What refused writes stand in the way of. A later write that has nothing to do with them goes ahead. */
export class Blockage {
  readonly #subjects = new Set<string>();
  /** Tasks and comments that do not exist, or do not read as they will, until those writes land. */
  readonly #unborn = new Set<string>();

  add(intents: Intent[]): void {
    for (const intent of intents) {
      // A comment changes nothing of its task, so work on the task goes on.
      if ("comment" in intent) this.#unborn.add(intent.comment);
      else this.#subjects.add(subjectOfIntent(intent));
      if (intent.type === "create") this.#unborn.add(intent.task);
    }
  }

  blocks(intents: Intent[]): boolean {
    if (intents.some((intent) => this.#subjects.has(subjectOfIntent(intent)))) return true;
    const named = this.#unborn.size > 0 && JSON.stringify(intents).match(/[0-9a-f]{8}-[0-9a-f-]{27}/g);
    return !!named && named.some((id) => this.#unborn.has(id));
  }
}
