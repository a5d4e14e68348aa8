import { randomUUID } from "node:crypto";

/** What the scripted model says next. `command` and `tool` are put in each agent's own terms. */
export interface Reply {
  text?: string;
  /** Runs a shell command. */
  command?: string;
  /** Asks to run `command` outside the sandbox. */
  escalate?: boolean;
  /** Calls a tool, of the MCP server `server` if one is named. */
  tool?: string;
  server?: string;
  input?: object;
  /** Fails the request with this HTTP status, and `error` as the body's error. */
  status?: number;
  error?: object;
  headers?: Record<string, string>;
}

export const USAGE = { input: 100, output: 20 };

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
const pieces = (text) => text.match(/\S+\s*|\s+/g) ?? [];
const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

const responses = {
  toolResults: (body) =>
    body.input.filter((item) => item.type === "function_call_output").map((item) => textOf(item.output)),
  stream({ text, command, escalate, tool, server, input = {} }: Reply) {
    const events = [];
    if (text !== undefined) {
      const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
      events.push(
        { type: "response.output_item.added", item },
        ...pieces(text).map((delta) => ({ type: "response.output_text.delta", delta })),
        { type: "response.output_item.done", item: { ...item, content: [{ type: "output_text", text }] } },
      );
    }
    if (command || tool) {
      const escalation = escalate ? { sandbox_permissions: "require_escalated", justification: "It needs more." } : {};
      const call = command
        ? { name: "exec_command", arguments: JSON.stringify({ cmd: command, ...escalation }) }
        : { name: tool, namespace: server && `mcp__${server}`, arguments: JSON.stringify(input) };
      events.push({
        type: "response.output_item.done",
        item: { type: "function_call", call_id: newId("call"), ...call },
      });
    }
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output };
    return named([...events, { type: "response.completed", response: { id: newId("resp"), usage } }]);
  },
};

const messages = {
  toolResults: (body) =>
    body.messages
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => textOf(block.content)),
  whole({ text, command, escalate, tool, server, input = {} }: Reply, body) {
    const content = text === undefined ? [] : [{ type: "text", text }];
    if (command || tool) {
      const call = command
        ? { name: "Bash", input: { command, ...(escalate && { dangerouslyDisableSandbox: true }) } }
        : { name: server ? `mcp__${server}__${tool}` : tool, input };
      content.push({ type: "tool_use", id: newId("toolu"), ...call });
    }
    const stop_reason = command || tool ? "tool_use" : "end_turn";
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output };
    return { id: newId("msg"), type: "message", role: "assistant", model: body.model, content, stop_reason, usage };
  },
  stream(reply: Reply, body) {
    const { content, stop_reason, ...message } = messages.whole(reply, body);
    const blocks = content.flatMap((block, index) => {
      const [empty, deltas] =
        block.type === "text"
          ? [{ text: "" }, pieces(block.text).map((text) => ({ type: "text_delta", text }))]
          : [{ input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }]];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    });
    return named([
      { type: "message_start", message: { ...message, content: [], usage: { ...message.usage, output_tokens: 1 } } },
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
      { type: "message_stop" },
    ]);
  },
};

const chat = {
  toolResults: (body) =>
    body.messages.filter((message) => message.role === "tool").map((message) => textOf(message.content)),
  whole({ text, tool, input = {} }: Reply, body) {
    const call = {
      index: 0,
      id: newId("call"),
      type: "function",
      function: { name: tool, arguments: JSON.stringify(input) },
    };
    const message = { role: "assistant", content: text ?? null, tool_calls: tool ? [call] : undefined };
    return {
      id: newId("chatcmpl"),
      object: "chat.completion",
      created: 0,
      model: body.model,
      choices: [{ index: 0, message, finish_reason: tool ? "tool_calls" : "stop" }],
      usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output },
    };
  },
  stream(reply: Reply, body) {
    const { choices, usage, ...head } = chat.whole(reply, body);
    const [{ message, finish_reason }] = choices;
    const chunk = (delta, reason = null) => ({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason: reason }],
    });
    const chunks = [
      chunk({ role: "assistant" }),
      ...pieces(message.content ?? "").map((content) => chunk({ content })),
      ...(message.tool_calls ? [chunk({ tool_calls: message.tool_calls })] : []),
      { ...chunk({}, finish_reason), usage },
    ];
    return `${chunks.map((data) => `data: ${JSON.stringify(data)}\n\n`).join("")}data: [DONE]\n\n`;
  },
};

const gemini = {
  toolResults: (body) =>
    body.contents
      .flatMap((content) => content.parts)
      .flatMap((part) => (part.functionResponse ? JSON.stringify(part.functionResponse.response) : [])),
  whole({ text, command, tool, server, input = {} }: Reply) {
    const parts: object[] = text === undefined ? [] : [{ text }];
    if (command) parts.push({ functionCall: { name: "run_shell_command", args: { command } } });
    if (tool) parts.push({ functionCall: { name: server ? `mcp_${server}_${tool}` : tool, args: input } });
    return {
      candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: USAGE.input, candidatesTokenCount: USAGE.output },
    };
  },
  stream: (reply: Reply) => `data: ${JSON.stringify(gemini.whole(reply))}\n\n`,
};

export const DIALECTS = {
  ":generateContent": { api: "gemini", ...gemini },
  ":streamGenerateContent": { api: "gemini", alwaysStreams: true, ...gemini },
  "/v1/responses": { api: "responses", ...responses },
  "/v1/messages": { api: "messages", ...messages },
  "/v1/chat/completions": { api: "chat", ...chat },
};
