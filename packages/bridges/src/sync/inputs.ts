import { about, choice, count, fail, flag, LOOPBACK, optional, type Parsed, several, shortText } from "@openmates/sdk";
import * as z from "zod/mini";

/** What can be chosen for a bridge, when it is added or later. */
export const choiceFields = () => ({
  token: optional(z.string(), "The service's API token"),
  map: optional(several(z.string()), "Which of the service's statuses stands for one of ours: todo=Ready"),
  autoClaim: flag("Offer cards in Todo to runners (the default)"),
  approve: flag("Let a move to Done approve and merge work"),
  poll: count("Seconds between looks at the service (default: 30, or 300 with a webhook)"),
  rate: optional(z.number().check(z.gte(0.1)), "Requests a second (default: within the service's documented limit)"),
  webhook: optional(z.string(), "Listen for Linear's webhooks on PORT or HOST:PORT, or none"),
  webhookSecret: optional(z.string(), "The webhook's signing secret"),
});
export type Choices = Parsed<ReturnType<typeof choiceFields>>;

export const newBridgeFields = () => ({
  service: about(choice("service", ["linear", "notion"]), "linear or notion"),
  source: optional(shortText("source"), "The team's key, or the database's name or address, if there are several"),
  name: optional(shortText("bridge name", 100), "What to call the bridge"),
  ...choiceFields(),
  descriptionProperty: optional(
    shortText("property"),
    "Notion's text property for the description, or none for the page",
  ),
  apiUrl: optional(z.string(), "The API's address, if not the service's own"),
  dryRun: flag("Check the token and show the proposal, but add nothing"),
});
export type NewBridge = Parsed<ReturnType<typeof newBridgeFields>>;

/** No error repeats the secret. */
export function parseSecret(typed: string, what: string): string {
  const secret = typed.trim();
  return /^[!-~]{1,8192}$/.test(secret)
    ? secret
    : fail("USAGE", `A ${what} is one word of ASCII. Give it alone, as UTF-8.`);
}

export function parseApiUrl(typed: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname)))
    return typed.replace(/\/+$/, "");
  return fail("USAGE", "The API's address must be an https URL, or an http one on this computer.");
}
