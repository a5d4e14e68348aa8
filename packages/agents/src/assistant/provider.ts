import type { Settings } from "./settings.ts";

/** Whose API the assistant speaks. `compatible` is Chat Completions, as any server may offer it. */
export type ModelProvider = "openai" | "anthropic" | "gemini" | "ollama" | "compatible";

const OLLAMA_PORT = "11434";

/** The makers' own APIs do what their OpenAI-compatible routes cannot, so a maker's address gets its own. */
function providerAt({ hostname, port }: URL): ModelProvider {
  if (/^([a-z]+\.)?api\.openai\.com$/.test(hostname)) return "openai";
  if (hostname === "generativelanguage.googleapis.com") return "gemini";
  return port === OLLAMA_PORT ? "ollama" : "compatible";
}

/** The provider, and the base of its API on the host that the user named. */
export function chooseProvider({ api, url }: Pick<Settings, "api" | "url">): {
  provider: ModelProvider;
  baseURL: string;
} {
  const address = new URL(url);
  const provider = api === "openai" ? providerAt(address) : api === "responses" ? "openai" : api;
  let path = address.pathname.replace(/\/+$/, "");
  if (provider === "gemini") path = path.replace(/\/(openai|models)$/, "").replace(/\/v1$/, "/v1beta");
  if (provider === "ollama") path = `${path.replace(/\/(v1|api)$/, "")}/api`;
  return { provider, baseURL: address.origin + path };
}
