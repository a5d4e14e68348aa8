import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Notice, Progress } from "@openmates/sdk";
import { MARKING_RULE } from "../tools/marking.ts";
import { guidanceFor, readRecording } from "../tools/recording.ts";
import { Toolbox, type ToolboxOptions, type ToolOutcome } from "../tools/toolbox.ts";
import type { Identify } from "./identify.ts";

export interface McpOptions extends ToolboxOptions {
  identify: Identify;
  version: string;
  /** What the session has noted since this was last called, such as that the relay is out of reach. */
  takeNotices?(): Notice[];
  /** Has `hear` told of the session's progress, such as a wait for the relay. Returns the function that ends that. */
  watchProgress?(hear: (progress: Progress) => void): () => void;
  /** Goes around each call, and may answer in its place. */
  around?(name: string, input: object, call: () => Promise<ToolOutcome>): Promise<ToolOutcome>;
}

export interface BoardServer {
  /** Connect it to any of the MCP SDK's transports. */
  server: Server;
  /** Resolves once every call that has begun has ended. */
  idle(): Promise<void>;
}

const PAGING = "When a result has next, repeat the call with those arguments for more.";
const WHOLE_BOARD =
  "The user's task board. Claim a task before you work on it, comment with what you find, block it to ask a " +
  "question, and submit it when it is finished. Only a person can approve or delete.";
const ONE_TASK =
  "The task that you were given, and its subtasks. Calls mean that task unless they name another. Comment with " +
  "what you find, block it to ask a question, and submit it when it is finished.";

/** Serves one client. */
export function createMcpServer({
  identify,
  version,
  takeNotices,
  watchProgress,
  around,
  ...options
}: McpOptions): BoardServer {
  const toolbox = new Toolbox(options);
  const driven = options.scope === undefined;
  const server = new Server(
    { name: "openmates", version },
    { capabilities: { tools: {} }, instructions: [driven ? WHOLE_BOARD : ONE_TASK, MARKING_RULE, PAGING].join(" ") },
  );
  const running = new Set<Promise<unknown>>();
  /** The threads that have heard their name and whether to record requests. Each hears it once, with its first result. */
  const told = new Set<string | undefined>();

  async function call(name: string, input: object, meta: Record<string, unknown> | undefined, signal: AbortSignal) {
    const agent = identify({ name: server.getClientVersion()?.name, meta });
    const plain = (): Promise<ToolOutcome> => toolbox.call(name, input, agent, signal);
    const { value, failed } = await (around ? around(name, input, plain) : plain());
    const notes: string[] = [];
    for (const { message, next } of takeNotices?.() ?? []) {
      notes.push(next ? `${message} ${await toolbox.wordStep(next, name)}` : message);
    }
    if (driven && !failed && !told.has(agent.thread)) {
      told.add(agent.thread);
      notes.push(`Your own tasks are those assigned to ${agent.ai}.`);
      if (name !== "set_recording") notes.push(guidanceFor(await (await toolbox.project()).readLocal(readRecording)));
    }
    const text = JSON.stringify({ ...value, notes: notes.length > 0 ? notes : undefined });
    return { content: [{ type: "text", text }], isError: failed } satisfies CallToolResult;
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: toolbox.list().map(({ readOnly, ...tool }) => ({
      ...tool,
      annotations: { readOnlyHint: readOnly, openWorldHint: false },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    // The protocol wants a number that only grows, and a call may go through several steps.
    let steps = 0;
    const stopWatching =
      progressToken === undefined
        ? undefined
        : watchProgress?.(({ label, done, total }) => {
            const progress = {
              progressToken,
              progress: ++steps,
              message: `${label}: ${done}${total ? ` of ${total}` : ""}`,
            };
            sendNotification({ method: "notifications/progress", params: progress }).catch(() => {});
          });
    const result = call(params.name, params.arguments ?? {}, params._meta, signal);
    running.add(result);
    return result.finally(() => {
      stopWatching?.();
      running.delete(result);
    });
  });
  return {
    server,
    async idle() {
      await Promise.allSettled(running);
    },
  };
}
