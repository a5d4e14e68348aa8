import { lazy } from "@openmates/protocol";
import type { Parsed, Shape } from "../input/fields.ts";
import type { Context } from "../project/context.ts";

/** One thing that a user can do. The SDK's methods, the CLI, the MCP server and the board are derived from these. */
export interface Operation<
  Fields extends Shape = Shape,
  Output = unknown,
  Args extends readonly string[] = readonly string[],
> {
  description: string;
  /** Agents may call `read` and `write` operations. A `person` one is no tool, and is refused in an agent's shell. */
  access: "read" | "write" | "person";
  /**
   * Overrules `access` for an agent's shell, which may then give these inputs and no others. Leave out whatever acts
   * with the user's authority, shows a secret, sends text out or erases for good: an agent can be talked into it.
   */
  agentShell?: readonly string[];
  /** What a browser device is told that it cannot do, as in "invite anyone". Absent if it can do this. */
  needsComputer?: string;
  /** The input fields that an SDK method takes by position. */
  args: Args;
  /** Built only when the operation is called. Every operation also takes `project`. */
  input(): Fields;
  /** The key under which the CLI's JSON holds the output. A list of tasks goes under `tasks`. */
  envelope?: "task" | "entry" | "project";
  run(input: Parsed<Fields> & { project?: string }, context: Context): Promise<Output>;
}

export type OperationTable = Record<string, Operation>;

type Optional<Whole, Keys extends keyof Whole> = Omit<Whole, Keys> & Partial<Pick<Whole, Keys>>;

/** Leave out `access` if only a person may call it, `args` if no input is taken by position, and `input` if there is none. */
export function operation<
  Output,
  Fields extends Shape = Record<never, never>,
  const Args extends readonly (keyof Fields & string)[] = readonly [],
>(
  declaration: Optional<Operation<Fields, Output, Args>, "access" | "args" | "input">,
): Operation<Fields, Output, Args> {
  const { access = "person", args = [], input = () => ({}) } = declaration;
  return { ...declaration, access, args, input: lazy(input) } as Operation<Fields, Output, Args>;
}

type Joined<Tables> = Tables extends [infer First, ...infer Rest] ? First & Joined<Rest> : unknown;

/** One table from several. Each name is defined once, so that it means the same in every front end. */
export function joinOperations<Tables extends OperationTable[]>(...tables: Tables): Joined<Tables> {
  const joined: OperationTable = {};
  for (const [name, definition] of tables.flatMap(Object.entries)) {
    if (Object.hasOwn(joined, name)) throw new Error(`The operation ${name} is defined twice`);
    joined[name] = definition;
  }
  return joined as Joined<Tables>;
}
