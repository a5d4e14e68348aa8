const EXAMPLES = 10;

/** Collects warnings by kind, so that a fault in 10,000 records is one line. */
export class Warnings {
  readonly #kinds = new Map<string, { count: number; examples: Set<string> }>();

  add(message: string, example?: string): void {
    const kind = this.#kinds.get(message) ?? { count: 0, examples: new Set<string>() };
    this.#kinds.set(message, kind);
    if (example === undefined || kind.examples.has(example)) return;
    kind.count++;
    if (kind.examples.size < EXAMPLES) kind.examples.add(example);
  }

  list(): string[] {
    return Array.from(this.#kinds, ([message, { count, examples }]) => {
      const more = count > examples.size ? ` and ${count - examples.size} more` : "";
      return count ? `${message}: ${[...examples].join(", ")}${more}.` : `${message}.`;
    });
  }
}
