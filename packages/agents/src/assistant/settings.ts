import { fail, type LocalData, type Session, suggest } from "@openmates/sdk";

export const APIS = ["openai", "responses", "anthropic", "gemini", "ollama"] as const;
export const DEFAULT_BUDGET = { maxSteps: 20, maxTokens: 200_000 };
export const DEFAULT_TIMEOUT = 120;
/** Node's `fetch` gives up by itself after this many seconds of silence. */
export const LONGEST_TIMEOUT = 300;

/** Kept sealed on this device. It never enters a log, so no other member can point the assistant elsewhere. */
export interface Settings {
  /** `openai` leaves the choice of provider to the address. */
  api: (typeof APIS)[number];
  url: string;
  model: string;
  apiKey?: string;
  maxSteps: number;
  maxTokens: number;
  /** For how many seconds the model may be silent. */
  timeout?: number;
}

const NAME = "assistant";

export function readSettings(session: Session): Promise<Settings | undefined> {
  return session.readDevice((data) => data.get(NAME));
}

export function saveSettings(session: Session, settings: Settings | null): Promise<void> {
  return session.updateDevice(
    (data) => {
      data.scrub();
      return data.set(NAME, settings);
    },
    { durable: true },
  );
}

export async function requireAssistant(data: LocalData): Promise<Settings> {
  return (
    (await data.get<Settings>(NAME)) ??
    fail(
      "NOT_CONFIGURED",
      "The built-in assistant has no endpoint. There is no default, because task text goes there in the clear.",
      suggest("To set one", "assistant.configure", { url: null, model: null }),
    )
  );
}
