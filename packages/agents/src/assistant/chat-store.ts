// Conversations are sealed under this device's key and never enter a log, so only their author reads them.
import {
  type Context,
  type ErrorData,
  fail,
  type GrantedAi,
  type LocalData,
  type Project,
  shorten,
  suggest,
  UUID_PATTERN,
} from "@openmates/sdk";

/** One request in a conversation, and what came of it. */
export interface ChatTurn {
  /** Its place in the conversation, from 1. */
  number: number;
  /** What was asked. */
  request: string;
  /** Who was asked. */
  assistant: "openmates" | GrantedAi;
  /** The task that holds the request, if one does. */
  task_id: string | null;
  /** What OpenMates has said and done so far. */
  reply: string;
  /** `interrupted` if the program that was answering has died. */
  state: "answering" | "done" | "stopped" | "failed" | "interrupted";
  /** Why it failed. */
  error: ErrorData | null;
}

/** A conversation, as lists show it. */
export interface ChatSummary {
  /** Its UUID. */
  chat_id: string;
  /** The start of its first request. */
  title: string;
  /** When its last request was made, in Unix seconds. */
  updated_at: number;
}

/** A conversation that this computer keeps. */
export interface Chat extends ChatSummary {
  /** Oldest first. */
  turns: ChatTurn[];
}

/** A project's conversations. */
export interface ChatList {
  /** The one with the newest request comes first. */
  chats: ChatSummary[];
  /** False if the limit left some out. */
  complete: boolean;
}

export interface StoredTurn extends ChatTurn {
  /** When the program that answers last saved it. */
  savedAt: number;
  /** Asks that program to stop. */
  stop?: boolean;
  /** The model's last words, without the account of its steps. It is shown these again. */
  answer?: string;
}

type Head = ChatSummary & { length: number };

const LONGEST_TITLE = 80;
/** A program saves the turn that it answers far more often than this. */
const DEAD_AFTER_SECONDS = 15;

/** One project's conversations, as one transaction sees them. Each turn is stored by itself, since it is saved often. */
export class ChatStore {
  readonly #data: LocalData;
  readonly #prefix: string;
  readonly #now: number;

  constructor(data: LocalData, project: string, now: number) {
    this.#data = data;
    this.#prefix = `chats/${project}/`;
    this.#now = now;
  }

  /** The ids that start so, each with its place in the order of last requests. */
  async #places(start = ""): Promise<[id: string, place: number][]> {
    const found: [string, number][] = [];
    for await (const [rest, place] of this.#data.scanClear(`${this.#prefix}order/${start}`))
      found.push([start + rest, Number(place)]);
    return found.sort(([, one], [, other]) => other - one);
  }

  #head(id: string): Promise<Head | undefined> {
    return this.#data.get(this.#prefix + id);
  }

  /** Takes a UUID, or the start of one. */
  async #find(typed: string): Promise<Head> {
    const start = typed.trim().toLowerCase();
    const [first, second] = /^[\da-f-]+$/.test(start) ? await this.#places(start) : [];
    const advice = suggest("To see them", "chats.list");
    if (second) fail("USAGE", `Several conversations start with ${start}.`, advice);
    return (first && (await this.#head(first[0]))) ?? fail("NOT_FOUND", "There is no such conversation here.", advice);
  }

  async list(limit: number): Promise<ChatList> {
    const places = await this.#places();
    const heads = await Promise.all(places.slice(0, limit).map(([id]) => this.#head(id) as Promise<Head>));
    return { chats: heads.map(({ length: _, ...summary }) => summary), complete: places.length <= limit };
  }

  turn(id: string, number: number): Promise<StoredTurn | undefined> {
    return this.#data.get(`${this.#prefix}${id}/${number}`);
  }

  save(id: string, turn: Omit<StoredTurn, "savedAt">): Promise<void> {
    return this.#data.set(`${this.#prefix}${id}/${turn.number}`, { ...turn, savedAt: this.#now });
  }

  async #turns({ chat_id: id, length }: Head): Promise<StoredTurn[]> {
    const turns = await Promise.all(Array.from({ length }, (_, index) => this.turn(id, index + 1)));
    return (turns as StoredTurn[]).map((turn) =>
      turn.state === "answering" && Math.abs(this.#now - turn.savedAt) > DEAD_AFTER_SECONDS
        ? { ...turn, state: "interrupted" }
        : turn,
    );
  }

  async show(typed: string): Promise<Chat> {
    const head = await this.#find(typed);
    const { length: _, ...summary } = head;
    return { ...summary, turns: (await this.#turns(head)).map(({ savedAt, stop, answer, ...turn }) => turn) };
  }

  /** A whole UUID that names no conversation starts one. */
  async add(typed: string, turn: Omit<ChatTurn, "number">): Promise<{ id: string; earlier: StoredTurn[] }> {
    const title = shorten(turn.request.trim().split(/[\r\n]/, 1)[0] as string, LONGEST_TITLE);
    const isNew = UUID_PATTERN.test(typed) && !(await this.#head(typed));
    const head = isNew ? { chat_id: typed, title, updated_at: 0, length: 0 } : await this.#find(typed);
    const [id, number] = [head.chat_id, head.length + 1];
    const [[, newest] = ["", 0]] = await this.#places();
    await this.#data.setClear([[`${this.#prefix}order/${id}`, String(newest + 1)]]);
    await this.#data.set(this.#prefix + id, { ...head, updated_at: this.#now, length: number });
    await this.save(id, { ...turn, number });
    return { id, earlier: await this.#turns(head) };
  }

  async stop(typed: string, only?: number): Promise<Chat> {
    const head = await this.#find(typed);
    for (const turn of await this.#turns(head))
      if (turn.state === "answering" && (only ?? turn.number) === turn.number)
        await this.save(head.chat_id, { ...turn, stop: true });
    return this.show(head.chat_id);
  }

  async delete(typed: string): Promise<ChatSummary> {
    const { length, ...summary } = await this.#find(typed);
    const name = this.#prefix + summary.chat_id;
    this.#data.scrub();
    for (let number = 1; number <= length; number++) await this.#data.set(`${name}/${number}`, null);
    await this.#data.set(name, null);
    await this.#data.setClear([[`${this.#prefix}order/${summary.chat_id}`, null]]);
    return summary;
  }

  async deleteAll(): Promise<void> {
    for (const [id] of await this.#places()) await this.delete(id);
  }
}

export async function withChats<Result>(
  { session, project }: Context,
  access: "readDevice" | "updateDevice",
  work: (chats: ChatStore) => Promise<Result>,
): Promise<Result> {
  const { id } = await project();
  return session[access]((data) => work(new ChatStore(data, id, session.now())));
}

export function eraseChats({ session, id }: Project): Promise<void> {
  return session.updateDevice((data) => new ChatStore(data, id, session.now()).deleteAll());
}
