import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { startProvider } from "../../../test/support/agents/provider-servers.ts";
import { automationOperations } from "../../automation/src/index.ts";
import { examine } from "../../host/src/doctor/index.ts";
import { createClient, sdkOperations } from "../../sdk/src/index.ts";
import { chatOperations } from "../src/assistant/chat-operations.ts";
import { assistantOperations } from "../src/assistant/operations.ts";
import { chooseProvider } from "../src/assistant/provider.ts";
import { assistant } from "../src/assistant.ts";
import { testBoard } from "./board.ts";

const key = "sk-test-0123456789abcdef";
const repeatNumber = (raw) => ({ text: `It is ${/\\?"number\\?":(\d+)/.exec(raw)[1]}.` });

async function boardWith(maker, path, settings, traits = {}) {
  const { session } = await testBoard();
  session.services.assistant = async () => assistant;
  const server = await startProvider(maker, { key, ...traits });
  const operations = { ...sdkOperations, ...automationOperations, ...assistantOperations, ...chatOperations };
  const client = createClient(session, operations);
  await client.assistant.configure({ url: server.url + path, apiKey: key, ...settings });
  return { session, server, client };
}

const GOOGLE = "https://generativelanguage.googleapis.com";

test.each([
  ["openai", "https://api.openai.com/v1", "openai", "https://api.openai.com/v1"],
  ["openai", "https://eu.api.openai.com/v1", "openai", "https://eu.api.openai.com/v1"],
  ["openai", `${GOOGLE}/v1beta/openai`, "gemini", `${GOOGLE}/v1beta`],
  ["openai", `${GOOGLE}/v1`, "gemini", `${GOOGLE}/v1beta`],
  ["openai", "http://localhost:11434/v1", "ollama", "http://localhost:11434/api"],
  ["openai", "http://[::1]:11434/api", "ollama", "http://[::1]:11434/api"],
  ["openai", "http://localhost:1234/v1", "compatible", "http://localhost:1234/v1"],
  ["openai", "https://localhost/api.openai.com/v1", "compatible", "https://localhost/api.openai.com/v1"],
  ["anthropic", "https://api.anthropic.com/v1", "anthropic", "https://api.anthropic.com/v1"],
  ["responses", "https://localhost/openai/v1", "openai", "https://localhost/openai/v1"],
  ["ollama", "https://localhost/models/v1", "ollama", "https://localhost/models/api"],
])("settings for %s at %s mean %s", (api, url, provider, baseURL) => {
  expect(chooseProvider({ api, url })).toEqual({ provider, baseURL });
});

test.each([
  ["openai", "/v1/responses", { model: "gpt-6" }],
  ["anthropic", "/v1/messages", { model: "claude-opus-5" }],
  ["anthropic", "/v1/messages", { model: "an-alias" }],
  ["gemini", "", { model: "gemini-3-pro", api: "gemini" }],
  ["gemini", "/v1beta/openai/", { model: "gemini-3-pro" }],
  ["ollama", "/api/chat", { model: "qwen3" }],
  ["ollama", "/v1", { model: "qwen3" }],
  ["groq", "/openai/v1", { model: "gpt-oss" }],
])("%s at %j works through a trial, a task and a kept conversation", async (maker, path, settings) => {
  const { client, server } = await boardWith(maker, path, settings);
  await client.tasks.create({ title: "Write the notes", assign: "openmates" });

  server.script({ tool: "get_number" }, repeatNumber);
  await client.assistant.configure({ tryModel: true });
  expect(JSON.stringify(server.requests)).not.toContain("Write the notes");

  server.script({ tool: "add_comment", input: { message: "Begun." } }, { tool: "show_task" }, { text: "The notes." });
  expect(await client.tasks.start("1")).toMatchObject({ status: "awaiting_approval" });
  const { entries } = await client.tasks.activity.list("1");
  expect(entries.flatMap(({ message }) => message ?? [])).toEqual(["Begun.", "The notes."]);

  server.script({ tool: "list_tasks" }, { text: "There is one." }, { tool: "list_tasks" }, { text: "Still one." });
  const { chat_id: id } = await client.chats.send("How many?");
  const { turns } = await client.chats.send("And now?", { id });
  expect(turns).toMatchObject([{ state: "done" }, { state: "done", reply: expect.stringContaining("Still one.") }]);
  expect(server.requests.at(-1).raw).toMatch(/How many.*There is one.*And now/s);
});

test("OpenAI stores nothing and leaves arguments optional, and a gateway's refusal names the way out", async () => {
  const { client, server } = await boardWith("openai", "/v1", { model: "gpt-6" });
  const error = await client.chat("Hello").catch((thrown) => thrown);
  expect(error.next).toMatchObject({ operation: "assistant.configure", input: { api: "responses" } });

  await client.assistant.configure(error.next.input);
  await client.chat("Hello");
  const { body } = server.requests.at(-1);
  expect(body.store).toBe(false);
  expect(new Set(body.tools.map(({ strict }) => strict))).toEqual(new Set([false]));
});

test.each([
  ["openai", "/v1/responses"],
  ["gemini", "/v1beta/models/gemini-3-pro:generateContent"],
])("%s gets no key from the environment", async (maker, path) => {
  for (const name of ["OPENAI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"]) vi.stubEnv(name, "from-the-environment");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { client, server } = await boardWith(maker, path, { model: "gemini-3-pro", apiKey: "" }, { key: "none" });
  expect((await client.chat("Hello")).reply).toBe("Done.");
  expect(JSON.stringify(server.requests)).not.toContain("from-the-environment");
});

test.each([
  ["", "gemini"],
  ["/v1beta/openai", "openai"],
])("Gemini's list of errors is read at %j", async (path, api) => {
  const { client } = await boardWith("gemini", path, { model: "gemini-3-pro", api, apiKey: "wrong" });
  await expect(client.chat("Hello")).rejects.toMatchObject({
    message: expect.stringMatching(/HTTP 400\): API key not valid.*Check the key/),
    next: { input: { apiKey: null } },
  });
});

test("a model that allows only short replies gets them, and one that thinks past its limit is said to", async () => {
  const short = await boardWith("anthropic", "/v1/messages", { model: "other" }, { longestReply: 8192, thinks: 0 });
  expect((await short.client.chat("Hello")).reply).toBe("Done.");
  const endless = await boardWith("anthropic", "/v1/messages", { model: "claude-opus-5" }, { thinks: 1e6 });
  await expect(endless.client.chat("Hello")).rejects.toThrow(/thinking and writing reached the model's limit/);
});

test("Ollama's context grows with the prompt, and past the model's limit nothing is cut", async () => {
  const { client, server } = await boardWith("ollama", "/api/chat", { model: "qwen3" }, { bytesPerToken: 1 });
  const contexts = () => server.requests.splice(0).flatMap(({ body }) => body.options?.num_ctx ?? []);

  server.script({ tool: "list_tasks" });
  expect((await client.chat("Hello")).reply).toBe("Done.");
  const { body } = server.requests.at(-1);
  expect(body).toMatchObject({ shift: false, messages: [{}, {}, {}, { role: "tool", tool_name: "list_tasks" }] });
  expect(body).not.toHaveProperty("think");
  expect(contexts()).toEqual([16_384, 16_384]);

  expect((await client.chat("7".repeat(30_000))).reply).toBe("Done.");
  expect(contexts()).toEqual([32_768, 40_960]);
  await expect(client.chat("7".repeat(50_000))).rejects.toThrow(/exceeds the context length. This needs another model/);

  server.script({ text: "Half", error: "the runner has stopped" });
  await expect(client.chat("Hello")).rejects.toThrow(/the runner has stopped/);
  await expect(client.assistant.configure({ model: "qwen", tryModel: true })).rejects.toThrow(/'qwen' not found/);
});

test("an Ollama that is too old to refuse is not sent what it might cut", async () => {
  const { client } = await boardWith("ollama", "/api/chat", { model: "qwen3" }, { version: "0.9.6" });
  expect((await client.chat("word ".repeat(6000))).reply).toBe("Done.");
  await expect(client.chat("word ".repeat(40_000))).rejects.toThrow(/40,960 tokens.*older than 0.12.6/);
});

test("a gateway that hides Ollama's own API is spoken to as before", async () => {
  const { client, server } = await boardWith("ollama", "/v1", { model: "qwen3" }, { behindGateway: true });
  expect(await client.chat("Hello")).toMatchObject({ complete: true });
  expect(server.requests.map(({ path }) => path)).toEqual(["/v1/chat/completions", "/api/version"]);
});

test.each(["openai", "responses", "anthropic", "gemini", "ollama"])("%s goes through HTTPS_PROXY", async (api) => {
  const { client, session, server } = await boardWith("openai", "", { model: "any" });
  const proxy = createServer().listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  session.services.computer = {
    ...session.services.computer,
    env: { HTTPS_PROXY: `127.0.0.1:${proxy.address().port}` },
  };
  await client.assistant.configure({ url: server.url.replace("http", "https"), api });

  const stop = new AbortController();
  const asking = client.chat("Hello", { signal: stop.signal }).catch(() => {});
  const [request, socket] = await once(proxy, "connect");
  stop.abort();
  socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  await asking;
  expect(request.url).toBe(new URL(server.url).host);
});

test("doctor tries the model only when asked, and says what is wrong", async () => {
  const { session, server } = await boardWith("openai", "/v1/responses", { model: "gpt-6" });
  const found = async (options) => (await examine(session, options)).checks.find(({ name }) => name === "assistant");

  expect(await found()).toMatchObject({ status: "note", next: { operation: "doctor", input: { tryModel: true } } });
  expect(server.requests).toEqual([]);
  server.script(
    { text: "It is 7." },
    { tool: "get_number" },
    { text: "No idea." },
    { tool: "get_number" },
    repeatNumber,
  );
  expect(await found({ tryModel: true })).toMatchObject({
    status: "fault",
    message: expect.stringMatching(/did not call/),
  });
  expect((await found({ tryModel: true })).message).toMatch(/did not use its result/);
  expect(await found({ tryModel: true })).toMatchObject({ status: "ok" });
});
