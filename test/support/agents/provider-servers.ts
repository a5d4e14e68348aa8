// Stand-ins for the makers' APIs, as their current thinking models behave. Each refuses what the real one refuses.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { DIALECTS } from "./model-dialects.ts";

const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const refusal = (status, body) => ({ status, body: JSON.stringify(body) });
const invalid = (message) => refusal(400, { type: "error", error: { type: "invalid_request_error", message } });
const chatRoute = DIALECTS["/v1/chat/completions"];

const openai = {
  "/v1/chat/completions": () =>
    invalid("Function tools with reasoning_effort are not supported here. To use function tools, use /v1/responses."),
  "/v1/responses"(body, { next, sign, isSigned }) {
    const items = body.input;
    if (items.some((item) => item.type === "item_reference" || (item.type === "reasoning" && !item.encrypted_content)))
      return invalid("Items are not persisted when `store` is set to false.");
    const thoughts = items.filter((item) => item.type === "reasoning" && isSigned(item.encrypted_content));
    if (items.filter((item) => item.type === "function_call").length > thoughts.length)
      return invalid("Item of type 'function_call' was provided without its required 'reasoning' item.");
    const { text, tool, input = {} } = next();
    const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? sign() : undefined;
    const id = randomUUID();
    const item = tool
      ? { type: "function_call", id: `fc_${id}`, call_id: id, name: tool, arguments: JSON.stringify(input) }
      : { type: "message", id: `msg_${id}` };
    const thought = { type: "reasoning", id: `rs_${id}`, encrypted_content };
    return events(
      { type: "response.output_item.added", output_index: 0, item: thought },
      { type: "response.output_item.done", output_index: 0, item: thought },
      { type: "response.output_item.added", output_index: 1, item },
      ...(tool ? [] : [{ type: "response.output_text.delta", item_id: item.id, output_index: 1, delta: text }]),
      { type: "response.output_item.done", output_index: 1, item: { ...item, status: "completed" } },
      { type: "response.completed", response: { usage: { input_tokens: 100, output_tokens: 20 } } },
    );
  },
};

const anthropic = {
  "/v1/messages"(body, { next, sign, isSigned, longestReply = 128_000, thinks = 20_000 }) {
    if (!(body.max_tokens <= longestReply)) return invalid(`max_tokens: ${body.max_tokens} > ${longestReply}`);
    const calls = body.messages.filter(({ content }) => content.some(({ type }) => type === "tool_use"));
    if (!calls.every(({ content }) => isSigned(content[0].signature)))
      return invalid("Expected `thinking` or `redacted_thinking`, but found `tool_use`.");
    if (body.messages.some(({ content }) => content.some(({ text }) => text?.trim() === "")))
      return invalid("messages: text content blocks must contain non-whitespace text");
    const block = (index, content_block, delta) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
    const hasRoom = body.max_tokens > thinks;
    const { text, tool, input = {} } = hasRoom ? next() : {};
    const call = { type: "tool_use", id: `toolu_${randomUUID()}`, name: tool, input: {} };
    const answer = tool
      ? [
          ...block(1, { type: "text", text: "" }, { type: "text_delta", text: "\n\n" }),
          ...block(2, call, { type: "input_json_delta", partial_json: JSON.stringify(input) }),
        ]
      : block(1, { type: "text", text: "" }, { type: "text_delta", text });
    const stop_reason = hasRoom ? (tool ? "tool_use" : "end_turn") : "max_tokens";
    return events(
      { type: "message_start", message: { id: "msg_1", role: "assistant", usage: { input_tokens: 100 } } },
      ...block(0, { type: "thinking", thinking: "" }, { type: "signature_delta", signature: sign() }),
      ...(hasRoom ? answer : []),
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 20 } },
      { type: "message_stop" },
    );
  },
};

const googleRefusal = (message) => refusal(400, [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }]);
const UNSIGNED = "Function call is missing a thought_signature in functionCall parts.";
const BAD_KEY = "API key not valid. Please pass a valid API key.";
/** Gemini's `parameters` are a subset of OpenAPI's schemas. */
const NOT_OPENAPI = /"(additionalProperties|\$schema|\$ref|const|exclusiveMinimum)":|"type":\[/;

const gemini = {
  "/v1beta/models/gemini-3-pro:streamGenerateContent"(body, { next, sign, isSigned, key }, headers) {
    if (headers["x-goog-api-key"] !== key) return googleRefusal(BAD_KEY);
    const schemas = body.tools?.[0].functionDeclarations.map(({ parameters }) => parameters);
    if (NOT_OPENAPI.test(JSON.stringify(schemas))) return googleRefusal("Invalid JSON payload received. Unknown name.");
    const calls = body.contents.flatMap(({ parts }) => parts).filter((part) => part.functionCall);
    if (!calls.every((part) => isSigned(part.thoughtSignature))) return googleRefusal(UNSIGNED);
    const { text, tool, input = {} } = next();
    const part = tool ? { functionCall: { name: tool, args: input }, thoughtSignature: sign() } : { text };
    return events({ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] });
  },
  "/v1beta/openai/chat/completions"(body, { next, sign, isSigned, key }, headers) {
    if (headers.authorization !== `Bearer ${key}`) return googleRefusal(BAD_KEY);
    const calls = body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
    if (!calls.every((call) => isSigned(call.extra_content?.google.thought_signature))) return googleRefusal(UNSIGNED);
    const signature = `"extra_content":{"google":{"thought_signature":"${sign()}"}},`;
    return chatRoute.stream(next(), body).replace('"type":"function"', `${signature}$&`);
  },
};

const ollama = {
  "/api/version": (_, { version = "0.24.0", behindGateway }) =>
    behindGateway ? undefined : JSON.stringify({ version }),
  "/api/show": (_, { largest = 40_960 }) =>
    JSON.stringify({ model_info: { "general.architecture": "qwen3", "qwen3.context_length": largest } }),
  // This route has no way to ask for a larger context.
  "/v1/chat/completions": (body) =>
    chatRoute
      .stream({ text: "I read only the end." }, body)
      .replaceAll('"created":', '"system_fingerprint":"fp_ollama",$&'),
  "/api/chat"(body, { next, version, largest = 40_960, bytesPerToken = 4 }) {
    if (body.model !== "qwen3") return refusal(404, { error: `model '${body.model}' not found` });
    const tokens = Math.ceil(JSON.stringify([body.messages, body.tools]).length / bytesPerToken);
    const fits = tokens <= Math.min(body.options?.num_ctx ?? 4096, largest);
    if (!fits && body.truncate === false && !version)
      return refusal(400, { error: "the input length exceeds the context length" });
    const { text = "", tool, input = {}, error } = fits ? next() : { text: "I read only the end." };
    const line = (message, more) => ({
      model: body.model,
      created_at: "2027-01-01T00:00:00Z",
      message: { role: "assistant", content: "", ...message },
      done: false,
      ...more,
    });
    const end = { done: true, done_reason: "stop", prompt_eval_count: tokens, eval_count: 20 };
    const lines = [
      line({ thinking: "Let me see." }),
      line({ content: text.slice(0, 2), tool_calls: tool && [{ function: { name: tool, arguments: input } }] }),
      error ? { error } : line({ content: text.slice(2) }, end),
    ];
    return lines.map((piece) => `${JSON.stringify(piece)}\n`).join("");
  },
};

const groq = {
  "/openai/v1/chat/completions"(body, { next }) {
    if (body.messages.some((message) => "reasoning_content" in message))
      return invalid("'messages.2' : for 'role:assistant' [property 'reasoning_content' is unsupported]");
    return events({ choices: [{ index: 0, delta: { reasoning: "Let me see." } }] }) + chatRoute.stream(next(), body);
  },
};

const MAKERS = { openai, anthropic, gemini, ollama, groq };

/** Each request that is accepted takes the script's next step, which may be a function of the request's text. */
export async function startProvider(maker: keyof typeof MAKERS, traits = {}) {
  const steps = [];
  const requests = [];
  const signatures = new Set();
  const server = createServer(async (incoming, response) => {
    const path = incoming.url.split("?")[0];
    const raw = await textOf(incoming);
    const body = raw ? JSON.parse(raw) : {};
    requests.push({ path, body, raw, headers: incoming.headers });
    const model = {
      ...traits,
      next: () => (typeof steps[0] === "function" ? steps.shift()(raw) : (steps.shift() ?? { text: "Done." })),
      sign: () => [...signatures.add(randomUUID())].at(-1),
      isSigned: (signature) => signatures.has(signature),
    };
    const answer = MAKERS[maker][path]?.(body, model, incoming.headers) ?? { status: 404, body: "404 page not found" };
    response.writeHead(answer.status ?? 200).end(answer.body ?? answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, script: (...more) => void steps.push(...more) };
}
