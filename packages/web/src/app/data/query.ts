import type { OpenMatesError } from "@openmates/protocol/errors";
import type { TaskWrite } from "@openmates/sdk";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { can, type InputOf, type Name, type OutputOf, request, type StreamOptions } from "./connection.ts";
import { project } from "./projects.ts";
import { laterRevision, refresh, revision } from "./revision.ts";
import { showError } from "./toasts.ts";
import { withUndo } from "./undo.ts";

export interface Answer<N extends Name> {
  data?: OutputOf<N>;
  error?: OpenMatesError;
  /** What `data` answers, which with `keep` may be an earlier input. */
  input?: InputOf<N>;
  /** Holds at least the changes up to this revision. */
  revision?: number;
}

export interface QueryOptions {
  /** While a new input loads, go on showing the last one's answer. */
  keep?: boolean;
  /** Catch up a moment after a change instead of at once. */
  lazy?: boolean;
  /** Also ask again this often, in milliseconds, for what changes outside the log. */
  every?: number;
  /** Ask again only as `every` says, for a costly call that changes to the log do not affect. */
  clockOnly?: boolean;
}

type QueryRequest = [key: string, stamp: string];

interface Entry {
  stamp: string;
  asked: Promise<Answer<Name>>;
  answer?: Answer<Name>;
}

// TanStack Query is not used: under a stream of changes it either shows nothing until they stop, or misses the last.
const MOST_REMEMBERED = 100;
const entries = new Map<string, Entry>();

/** The calls under way for what the user is looking at. */
const urgent = new Set<Promise<unknown>>();
const LONGEST_GIVING_WAY_MS = 300;

/** The backend has one thread, so counts and summaries let the screen's own calls go first. */
async function giveWay(): Promise<void> {
  // Components that are drawn along with this one have then asked too.
  await undefined;
  if (urgent.size === 0) return;
  await Promise.race([Promise.all(urgent), new Promise((resolve) => setTimeout(resolve, LONGEST_GIVING_WAY_MS))]);
}

/** Components that ask the same thing at the same moment share one call. */
function ask([key, stamp]: QueryRequest): Promise<Answer<Name>> {
  const known = entries.get(key);
  if (known?.stamp === stamp) return known.asked;
  const [name, input] = JSON.parse(key);
  const asOf = revision.peek();
  const asked = request<Name>(name, input)
    .then(
      (data) => ({ data }),
      // What was last read stays on show, unless it is gone.
      (error) => ({ error, data: error.code.endsWith("NOT_FOUND") ? undefined : known?.answer?.data }),
    )
    .then((outcome): Answer<Name> => {
      entry.answer = { ...outcome, input, revision: asOf };
      return entry.answer;
    });
  const entry: Entry = { stamp, asked, answer: known?.answer };
  entries.delete(key);
  entries.set(key, entry);
  if (entries.size > MOST_REMEMBERED) entries.delete(entries.keys().next().value as string);
  return asked;
}

/** One component's calls: one at a time, and always for its latest request. */
class QueryRunner {
  last: { key: string; answer: Answer<Name> } | undefined;
  #waiting: QueryRequest | undefined;
  #busy = false;

  async want(wanted: QueryRequest, redraw: () => void, lazy = false): Promise<void> {
    this.#waiting = wanted;
    if (this.#busy) return;
    this.#busy = true;
    for (let next: QueryRequest | undefined = wanted; next; next = this.#waiting) {
      this.#waiting = undefined;
      if (lazy) await giveWay();
      const asked = ask(next);
      if (!lazy) urgent.add(asked);
      this.last = { key: next[0], answer: await asked };
      urgent.delete(asked);
      redraw();
    }
    this.#busy = false;
  }
}

const inProject = <N extends Name>(input: InputOf<N>): InputOf<N> => ({ project: project.value?.project_id, ...input });

function useTick(every: number | undefined): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!every) return;
    const timer = setInterval(() => document.hidden || setTick(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return every ? Math.floor(Date.now() / every) : 0;
}

/**
 * Reads with an operation, in the current project unless `input` names one, and stays up to date. Null asks nothing,
 * and neither does an operation that the backend lacks.
 */
export function useQuery<N extends Name>(name: N, input: InputOf<N> | null, options: QueryOptions = {}): Answer<N> {
  const [runner] = useState(() => new QueryRunner());
  const [, setDrawn] = useState({});
  const key = input && can(name) ? JSON.stringify([name, inProject(input)]) : null;
  const tick = useTick(options.every);
  const stamp = key && `${!options.clockOnly && (options.lazy ? laterRevision : revision).value} ${tick}`;
  useLayoutEffect(() => {
    if (key && stamp) runner.want([key, stamp], () => setDrawn({}), options.lazy);
  }, [key, stamp]);
  if (!key) return {};
  const { last } = runner;
  const own = last?.key === key || options.keep ? last?.answer : undefined;
  return (own ?? entries.get(key)?.answer ?? {}) as Answer<N>;
}

/** Calls an operation once in the current project, and throws if it fails. */
export function call<N extends Name>(name: N, input: InputOf<N>, options?: StreamOptions): Promise<OutputOf<N>> {
  return withUndo(name, input, (onWrite) => request(name, inProject(input), { ...options, onWrite }));
}

/** Makes a change. A failure is shown to the user, and gives undefined. */
export function act<N extends Name>(name: N, input: InputOf<N>): Promise<OutputOf<N> | undefined> {
  return call(name, input).catch(showError).finally(refresh);
}

/** As `act`, for a call that writes and then has OpenMates work. It answers at the write, so that nothing waits for that. */
export function begin<N extends Name>(name: N, input: InputOf<N>): Promise<unknown> {
  return withUndo(name, input, (onWrite) => {
    return new Promise((resolve) => {
      function written(write: TaskWrite): void {
        onWrite(write);
        resolve(write);
      }
      void request(name, inProject(input), { onWrite: written }).catch(showError).then(resolve).finally(refresh);
    });
  }).finally(refresh);
}
