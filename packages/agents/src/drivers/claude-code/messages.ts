import * as z from "zod/mini";
import type { AgentEvent, StepEvent } from "../driver.ts";

const text = z.nullish(z.string());
const count = z.nullish(z.number());

export const Usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
export type Usage = z.infer<typeof Usage>;

const ToolInput = z.record(z.string(), z.unknown());

const Block = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: z.nullish(ToolInput),
  tool_use_id: text,
  is_error: z.nullish(z.boolean()),
  content: z.optional(z.unknown()),
});
export type Block = z.infer<typeof Block>;

export const Envelope = z.object({ type: z.string(), subtype: text, uuid: text, parent_tool_use_id: text });
export const Said = z.object({
  message: z.object({ id: text, usage: z.nullish(Usage), content: z.union([z.string(), z.array(Block)]) }),
});
export const Streamed = z.object({
  event: z.object({
    type: z.string(),
    delta: z.nullish(z.object({ text })),
    message: z.nullish(z.object({ usage: Usage })),
    usage: z.nullish(Usage),
  }),
});
export const Init = z.object({ mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })) });
export const Retry = z.object({ error_status: count, error: z.string() });
export const Limit = z.object({ rate_limit_info: z.object({ status: z.string(), resetsAt: count }) });
export const Result = z.object({
  is_error: z.boolean(),
  result: text,
  errors: z.nullish(z.array(z.string())),
  terminal_reason: text,
  api_error_status: count,
});
export const ControlRequest = z.object({
  request_id: z.string(),
  request: z.object({ subtype: z.string(), tool_name: text, input: z.nullish(ToolInput), description: text }),
});
export const HookInput = z.object({ tool_name: z.string(), tool_input: ToolInput });
export const ControlResponse = z.object({
  response: z.object({ request_id: z.string(), error: text, response: z.optional(z.unknown()) }),
});
export const Cancelled = z.object({ cancelled: z.array(z.string()) });

const TextBlocks = z.array(z.object({ text }));
const EDIT_TOOLS = new Set(["Edit", "Write", "NotebookEdit"]);

export function describeTool(name: string, input: Record<string, unknown>): Pick<StepEvent, "kind" | "title"> {
  if (name === "Bash") return { kind: "command", title: String(input.command) };
  const target = input.file_path ?? input.notebook_path ?? input.url ?? input.host ?? input.pattern;
  if (EDIT_TOOLS.has(name)) return { kind: "edit", title: String(target) };
  if (name.startsWith("mcp__")) return { kind: "tool", title: name.slice("mcp__".length).replace("__", ".") };
  return { kind: "tool", title: typeof target === "string" ? `${name} ${target}` : name };
}

export function resultText({ content }: Block): string {
  if (typeof content === "string") return content;
  return (TextBlocks.safeParse(content).data ?? []).map((block) => block.text ?? "").join("");
}

export function usageEvent(usage: Usage): AgentEvent {
  const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
  const inputTokens = (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + cachedInputTokens;
  return { type: "usage", inputTokens, cachedInputTokens, outputTokens: usage.output_tokens ?? 0 };
}
