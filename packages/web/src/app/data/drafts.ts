import { effect, type Signal, signal } from "@preact/signals";
import { callServer, connectionState } from "./connection.ts";
import { project } from "./projects.ts";
import { showDone } from "./toasts.ts";

// The page stores none of this. The backend seals it into the replica, where the next launch finds it too.

/** The text that a value holds. Other values, such as chosen files, last only as long as the page. */
function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : (value as { typed?: string } | undefined)?.typed;
}

class Draft {
  readonly project: string | undefined;
  readonly name: string;
  readonly kept = signal<unknown>();
  /** What the replica is known to hold. */
  #stored: unknown;
  #storing = false;

  constructor(owner: string | undefined, name: string) {
    this.project = owner;
    this.name = name;
    this.kept.subscribe(() => void this.store());
  }

  get #storable(): unknown {
    return textOf(this.kept.peek()) ? this.kept.peek() : undefined;
  }

  get isAtRisk(): boolean {
    const value = this.kept.peek();
    return this.#storable !== this.#stored || (!!value && textOf(value) === undefined);
  }

  /** Takes what an earlier page left, unless something has been typed here since. */
  recover(value: unknown): void {
    if (this.kept.peek() !== undefined || this.#stored !== undefined) return;
    this.#stored = value;
    this.kept.value = value;
  }

  /** One write at a time, and always of the newest text. */
  async store(): Promise<void> {
    if (this.#storing) return;
    this.#storing = true;
    try {
      while (this.#storable !== this.#stored) {
        const value = this.#storable;
        await callServer("drafts.write", { project: this.project, name: this.name, value });
        this.#stored = value;
      }
    } catch {
      // It is tried again with the next key or connection, and meanwhile leaving the page asks first.
    }
    this.#storing = false;
  }
}

const drafts = new Map<string, Draft>();

function draftIn(owner: string | undefined, name: string): Draft {
  const key = `${owner} ${name}`;
  const own = drafts.get(key) ?? new Draft(owner, name);
  drafts.set(key, own);
  return own;
}

/**
 * What someone has typed in this project and not sent. It outlasts live updates, a reload and a crash.
 * @param name - End it with the id of its task or run, so that it is erased with that.
 */
export function draft<Value = string>(name: string): Signal<Value | undefined> {
  return draftIn(project.value?.project_id, name).kept as Signal<Value | undefined>;
}

const recovered = new Set<string>();

async function recover(owner: string): Promise<void> {
  const stored = (await callServer("drafts.read", { project: owner })) as Record<string, unknown>;
  for (const [name, value] of Object.entries(stored)) draftIn(owner, name).recover(value);
}

effect(() => {
  const owner = project.value?.project_id;
  if (connectionState.value !== "open" || !owner) return;
  for (const own of drafts.values()) void own.store();
  if (recovered.has(owner)) return;
  recovered.add(owner);
  recover(owner).catch(() => recovered.delete(owner));
});

/** Empties a draft, and offers to bring it back. */
export function discard(kept: Signal<unknown>): void {
  const value = kept.value;
  kept.value = undefined;
  showDone("Discarded the draft.", { label: "Undo", run: () => (kept.value = value) });
}

/** The props that tie an input or a text area to a draft. */
export function bind(text: Signal<string | undefined>): { value: string; onInput(event: Event): void } {
  return {
    value: text.value ?? "",
    onInput({ currentTarget }) {
      text.value = (currentTarget as HTMLInputElement).value;
    },
  };
}

/** Empties a draft once `sent` has gone, and keeps whatever was typed while it was on its way. */
export function clearSent(text: Signal<string | undefined>, sent: string): void {
  if (text.value?.startsWith(sent)) text.value = text.value.slice(sent.length) || undefined;
}

/** Answers as `sending` does, and empties the draft if that worked. */
export async function clearOnceSent<Result>(kept: Signal<unknown>, sending: Promise<Result>): Promise<Result> {
  const result = await sending;
  if (result) kept.value = undefined;
  return result;
}

/** The texts typed for one task or run, whose id ends their keys. */
export function draftsOf(id: string): { text: string; kept: Signal<unknown> }[] {
  return [...drafts.values()].flatMap(({ name, kept }) => {
    const text = name.endsWith(` ${id}`) && textOf(kept.value);
    return text ? [{ text, kept }] : [];
  });
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ isAtRisk }) => isAtRisk)) event.preventDefault();
});
