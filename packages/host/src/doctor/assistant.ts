import { readSettings } from "@openmates/agents";
import { type Session, suggest } from "@openmates/sdk";
import { type DoctorOptions, type Finding, finding } from "./check.ts";

/** A call to a model may cost money, so it is made only when asked for. */
export async function checkAssistant(session: Session, { tryModel }: DoctorOptions): Promise<Finding[]> {
  const settings = await readSettings(session);
  if (!settings) {
    const advice = suggest("To set one", "assistant.configure", { url: null, model: null });
    return tryModel ? [finding("assistant", "note", "It has no model to try.", advice)] : [];
  }
  const model = `${settings.model} at ${settings.url}`;
  if (!tryModel)
    return [finding("assistant", "note", `Set to ${model}.`, suggest("To try it", "doctor", { tryModel: true }))];
  await (await import("@openmates/agents/assistant")).tryModel(session, settings);
  return [finding("assistant", "ok", `${model} called a tool and used its result.`)];
}
