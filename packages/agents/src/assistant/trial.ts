import { randomInt } from "node:crypto";
import { fail, type Session, suggest } from "@openmates/sdk";
import { Toolbox, type ToolInfo } from "../tools/toolbox.ts";
import { CHAT_TOOLS } from "./chat.ts";
import { converse } from "./converse.ts";
import { DEFAULT_BUDGET, type Settings } from "./settings.ts";

const TOOL: ToolInfo = {
  name: "get_number",
  description: "Get the number that shows that tool calls work",
  inputSchema: { type: "object", properties: { reason: { type: "string", description: "Why you ask" } } },
  readOnly: true,
};

/** Has the model call a tool and repeat its result, or throws `AGENT_FAILED`. Nothing of any project is sent. */
export async function tryModel(session: Session, settings: Settings, signal?: AbortSignal): Promise<void> {
  const number = randomInt(100, 1000);
  let called = false;
  const toolbox: Pick<Toolbox, "list" | "call"> = {
    // The board's tools are offered too, since an endpoint may refuse their schemas.
    list: () => [TOOL, ...new Toolbox({ session, only: CHAT_TOOLS }).list()],
    async call(name) {
      if (name !== TOOL.name) return { value: { error: { message: `Call ${TOOL.name}.` } }, failed: true };
      called = true;
      return { value: { number }, failed: false };
    },
  };
  const { text } = await converse({
    session,
    settings: { ...settings, ...DEFAULT_BUDGET, maxSteps: 4 },
    toolbox,
    system: "This is a test of your connection to a task board.",
    messages: [{ role: "user", content: `Call ${TOOL.name} once, and then answer with the number that it gave.` }],
    signal,
  });
  if (called && text.includes(String(number))) return;
  const fault = called
    ? "called a tool, but did not use its result"
    : "answered, but did not call the tool it was asked to";
  const advice = suggest("To set another", "assistant.configure", { model: null });
  fail("AGENT_FAILED", `The model ${fault}. The assistant needs a model and a server that support tool calls.`, advice);
}
