import { fail, retryWith, type Session } from "@openmates/sdk";
import { parseAddress, parseKey } from "../system/endpoint.ts";
import { DEFAULT_BUDGET, readSettings, type Settings, saveSettings } from "./settings.ts";

/** How the full address of each API's call ends. */
const CALLS: [ending: RegExp, api: Settings["api"]][] = [
  [/\/chat\/completions$/, "openai"],
  [/\/responses$/, "responses"],
  [/\/messages$/, "anthropic"],
  [/\/models\/[^/]+:(streamG|g)enerateContent$/, "gemini"],
  [/(?<=\/api)\/chat$/, "ollama"],
];

/** Takes a base address, a bare host, or the full address of the call. */
function parseEndpoint(typed: string, insecure: boolean | undefined): { url: URL; api?: Settings["api"] } {
  const url = parseAddress(typed, "http://localhost:11434/v1", insecure);
  const path = url.pathname.replace(/\/+$/, "");
  const [ending, api] = CALLS.find(([ending]) => ending.test(path)) ?? [];
  url.pathname = (ending ? path.replace(ending, "") : path) || "/v1";
  return { url, api: url.hostname === "api.anthropic.com" ? "anthropic" : api };
}

/** Changes what is given and keeps the rest, except that a key never follows the endpoint to another host. */
export async function configure(
  session: Session,
  input: Partial<Settings> & { insecure?: boolean },
): Promise<Settings> {
  const old = await readSettings(session);
  const endpoint = input.url === undefined ? undefined : parseEndpoint(input.url, input.insecure);
  const url = endpoint?.url.href ?? old?.url;
  const model = input.model?.trim() ?? old?.model;
  if (!url || !model)
    fail(
      "USAGE",
      "The assistant needs an endpoint and a model.",
      retryWith("To give them", { url: null, model: null }),
    );
  const sameHost = old && new URL(old.url).origin === new URL(url).origin ? old : undefined;
  const settings: Settings = {
    api: input.api ?? endpoint?.api ?? sameHost?.api ?? "openai",
    url,
    model,
    apiKey: input.apiKey === undefined ? sameHost?.apiKey : parseKey(input.apiKey),
    maxSteps: input.maxSteps ?? old?.maxSteps ?? DEFAULT_BUDGET.maxSteps,
    maxTokens: input.maxTokens ?? old?.maxTokens ?? DEFAULT_BUDGET.maxTokens,
    timeout: input.timeout ?? old?.timeout,
  };
  await saveSettings(session, settings);
  if (old?.apiKey && !sameHost && input.apiKey === undefined) {
    session.notify("info", "The stored API key was for another host, so it has been erased.");
  }
  return settings;
}
