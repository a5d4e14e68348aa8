import {
  type Caller,
  callOperation,
  choice,
  fail,
  lazy,
  type NextStep,
  OpenMatesError,
  optional,
  type Project,
  parseInput,
  type Session,
  several,
  taskId,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { readArguments } from "./arguments.ts";
import { wordStep } from "./next-step.ts";
import { type InputSchema, inputSchema } from "./schema.ts";
import { confine } from "./scope.ts";
import { type OfferedTool, TOOLS, type Tool, type ToolName } from "./table.ts";

export interface ToolboxOptions {
  session: Session;
  /** A project's name or id. By default, the one that the CLI would use. An agent cannot name another. */
  project?: string;
  /** The UUID of the task to which, with its subtasks, the agent is limited. */
  scope?: string;
  /** Nobody watches the agent, so other members go by their ids and not by the names that they chose. */
  unattended?: boolean;
  /** By default, every tool that the scope allows. */
  only?: ToolName[];
  /** Tools whose operations live in packages above this one. */
  more?: Record<string, Tool>;
}

export interface ToolInfo {
  name: string;
  description: string;
  inputSchema: InputSchema;
  readOnly: boolean;
}

export interface ToolOutcome {
  /** On failure, `{error: {code, message, field?, next?}}`, where `next` is a sentence. */
  value: object;
  failed: boolean;
}

const DISCOVERING =
  "Record work that you discovered, as a task of its own. Give parent only for a part that your task cannot be finished without";

function offer(tool: Tool, scoped: boolean): OfferedTool | undefined {
  const names = scoped ? tool.scopedFields : tool.fields;
  if (!names || tool.operation.access === "person") return undefined;
  const all = tool.operation.input();
  const shape = Object.fromEntries(names.map((name) => [name, all[name]]));
  for (const name of tool.required ?? []) shape[name] = z.nonoptional(shape[name]);
  // One task to a call keeps results short. A limited agent's calls mean its own task unless they say otherwise.
  if (shape.id && !(shape.id instanceof z.ZodMiniOptional)) shape.id = scoped ? z.optional(taskId()) : taskId();
  const clear = tool.clears && optional(several(choice("field", Object.keys(tool.clears))), "Fields to empty");
  const paging = { ...tool.result.fields?.(), ...(clear && { clear }) };
  return { ...tool, shape, paging, schema: lazy(() => inputSchema({ ...shape, ...paging })) };
}

/** What an agent sees of the board, whether it comes through MCP or is the built-in assistant. */
export class Toolbox {
  readonly #options: ToolboxOptions;
  readonly #tools = new Map<string, OfferedTool>();

  constructor(options: ToolboxOptions) {
    this.#options = options;
    const all: Record<string, Tool> = { ...TOOLS, ...options.more };
    if (options.unattended) all.create_task = { ...TOOLS.create_task, description: DISCOVERING };
    for (const name of options.only ?? Object.keys(all)) {
      const tool = offer(all[name] as Tool, options.scope !== undefined);
      if (tool) this.#tools.set(name, tool);
    }
  }

  list(): ToolInfo[] {
    return [...this.#tools].map(([name, { operation, description, schema }]) => ({
      name,
      description: description ?? operation.description,
      inputSchema: schema(),
      readOnly: operation.access === "read",
    }));
  }

  project(): Promise<Project> {
    return this.#options.session.project(this.#options.project);
  }

  /** A refusal comes back as an outcome, so that the model can read it and mend its call. */
  async call(name: string, input: object, agent: Omit<Caller, "certain">, signal?: AbortSignal): Promise<ToolOutcome> {
    try {
      return { value: await this.#run(name, input, { ...agent, certain: true }, signal), failed: false };
    } catch (error) {
      if (!(error instanceof OpenMatesError)) throw error;
      const next = error.next && (await this.wordStep(error.next, name));
      return { value: { error: { ...error.data, next } }, failed: true };
    }
  }

  /** @param called - The tool whose call led to the step. */
  async wordStep(step: NextStep, called: string): Promise<string> {
    const { session, project } = this.#options;
    // A call that failed for want of a project must not found one.
    const served = await session
      .catalog()
      .then((catalog) => session.selectProject(catalog, project))
      .catch(() => {});
    return wordStep(step, this.#tools, called, served ?? undefined);
  }

  async #run(name: string, given: object, caller: Caller, signal: AbortSignal | undefined): Promise<object> {
    const { session, scope, unattended } = this.#options;
    const tool =
      this.#tools.get(name) ??
      fail("USAGE", `There is no such tool. Use one of: ${[...this.#tools.keys()].join(", ")}.`);
    const values = readArguments(given, tool.schema());
    const { project: named, clear = [], ...paging } = await parseInput({ ...tool.shape, ...tool.paging }, values);
    if (named !== undefined) fail("USAGE", "Unknown option: project. These tools serve one project.");
    let input = Object.fromEntries(Object.entries(values).filter(([field]) => field in tool.shape));
    for (const field of clear as string[]) {
      if (field in input) fail("USAGE", `Give ${field}, or clear it, but not both.`, { field });
      input[field] = tool.clears?.[field];
    }
    if (tool.operation === TOOLS.create_task.operation) await session.requireSettledProject(this.#options.project);
    const project = await this.project();
    if (scope !== undefined) {
      // A subtask would hold the run's own task open.
      const discovers = unattended && tool.operation === TOOLS.create_task.operation && !input.parent;
      const filled = { [discovers ? "discoveredFrom" : "id" in tool.shape ? "id" : "parent"]: scope, ...input };
      input = await project.read((view) => confine(view, filled, scope));
    }
    // A project that is named counts as chosen on purpose, and would take writes though it is archived.
    const { archived } = session.selectProject(await session.catalog(), this.#options.project) ?? {};
    const pinned = archived ? this.#options.project : project.id;
    return tool.result.make({
      paging,
      input,
      scope,
      run: <Output>(more = {}) =>
        callOperation(
          session,
          tool.operation,
          { ...input, ...tool.fixed, ...more, project: pinned },
          { caller, signal },
        ) as Promise<Output>,
      wordStep: (step) => this.wordStep(step, name),
      present: (work) => project.readLocal((view) => work({ view, unattended })),
    });
  }
}
