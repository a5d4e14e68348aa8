import type * as z from "zod/mini";
import { type CallOptions, callOperation } from "../operations/call.ts";
import type { Operation, OperationTable } from "../operations/operation.ts";
import type { Session } from "../project/session.ts";
import { type TaskStream, type TaskWatchOptions, watchTasks } from "../tasks/watch.ts";

/** What every method takes besides its own options. */
export interface MethodOptions {
  /** A project's name or id. By default, the one that the CLI would use. */
  project?: string | undefined;
  /** Ends a call that waits. */
  signal?: AbortSignal | undefined;
  /** Hears text as it comes, from a method that streams it, such as `runs.logs` with `follow`. */
  onText?: CallOptions["onText"];
}

type Options<Input, Args extends readonly string[]> = Omit<Input, Args[number]> & MethodOptions;

type OptionsParameter<Value> = Record<never, never> extends Value ? [options?: Value] : [options: Value];

type Parameters<Input, Args extends readonly string[], Rest extends unknown[]> = Args extends readonly [
  infer Name extends keyof Input,
  ...infer Others extends readonly string[],
]
  ? [Input[Name], ...Parameters<Input, Others, Rest>] | (undefined extends Input[Name] ? Rest : never)
  : Rest;

type MethodOf<Input, Output, Args extends readonly string[]> = "oneOrMany" extends keyof Output
  ? <Id extends string | string[]>(
      id: Id,
      ...options: OptionsParameter<Options<Input, Args>>
    ) => Promise<Id extends string ? NonNullable<Output["oneOrMany"]> : NonNullable<Output["oneOrMany"]>[]>
  : (...parameters: Parameters<Input, Args, OptionsParameter<Options<Input, Args>>>) => Promise<Output>;

type Method<Declared> =
  Declared extends Operation<infer Fields, infer Output, infer Args>
    ? MethodOf<z.input<z.ZodMiniObject<Fields>>, Output, Args>
    : never;

type FirstWord<Name> = Name extends `${infer Word}.${string}` ? Word : Name;
type Under<Table, Word extends string> = {
  [Name in keyof Table as Name extends `${Word}.${infer Rest}` ? Rest : never]: Table[Name];
};

/** `tasks.activity.add` in a table is `client.tasks.activity.add`. */
export type Methods<Table> = {
  [Word in FirstWord<keyof Table & string>]: Word extends keyof Table
    ? Method<Table[Word]> & Methods<Under<Table, Word>>
    : Methods<Under<Table, Word>>;
};

export type ClientOf<Table> = Methods<Table> & {
  /** Verified changes to a project's tasks, as they land. It outlasts outages and catches up after them. */
  watch(options?: TaskWatchOptions): TaskStream;
  /** Ends watches, and lets go of files and connections. */
  close(): Promise<void>;
};

function method(session: Session, operation: Operation): (...parameters: unknown[]) => Promise<unknown> {
  return (...parameters) => {
    const last = parameters.at(-1);
    const hasOptions = typeof last === "object" && last !== null && !Array.isArray(last);
    const { signal, onText, ...input } = (hasOptions ? parameters.pop() : {}) as CallOptions & Record<string, unknown>;
    for (const [index, name] of operation.args.entries()) input[name] = parameters[index] ?? input[name];
    return callOperation(session, operation, input, { signal, onText });
  };
}

export function createClient<Table extends OperationTable>(session: Session, table: Table): ClientOf<Table> {
  const client: Record<string, unknown> = {
    watch: (options?: TaskWatchOptions) => watchTasks(session, options),
    close: () => session.close(),
  };
  for (const [name, operation] of Object.entries(table)) {
    const words = name.split(".");
    const last = words.pop() as string;
    let group = client;
    for (const word of words) {
      group[word] ??= {};
      group = group[word] as Record<string, unknown>;
    }
    group[last] = Object.assign(method(session, operation), group[last]);
  }
  return client as ClientOf<Table>;
}
