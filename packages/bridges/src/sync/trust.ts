import { type Context, fail, suggest } from "@openmates/sdk";
import { SERVICE_NAMES } from "../tracker/service.ts";
import { connect, type RunnerHooks } from "./bridge.ts";
import { type BridgeResult, describeBridge } from "./health.ts";
import { type BridgeSettings, requireBridge, sourceOf } from "./settings.ts";

async function findAuthor({ session, signal }: Context, settings: BridgeSettings, typed: string): Promise<string> {
  const [person, other] = await (await connect(session, settings, signal)).people(typed.trim());
  if (other) fail("AMBIGUOUS_ID", `Several people are called "${typed}". Give an email address.`);
  return (
    person?.id ??
    fail("NOT_FOUND", `${SERVICE_NAMES[settings.service]} has nobody with the name, email address or id "${typed}".`)
  );
}

export async function trustBridge(
  { name, author }: { name: string; author?: string },
  trusts: boolean,
  context: Context,
  runner: RunnerHooks,
): Promise<BridgeResult> {
  const { session } = context;
  const settings = await requireBridge(session, name);
  const before = await runner.trusted(session, settings.project, sourceOf(settings));
  let trusted = { all: trusts, authors: trusts ? before.authors : [] };
  if (author !== undefined) {
    if (before.all && !trusts)
      fail("INVALID_STATE", `The whole bridge is trusted.`, suggest("Undo that first", "bridges.untrust", { name }));
    const id = before.authors.includes(author) ? author : await findAuthor(context, settings, author);
    const others = before.authors.filter((other) => other !== id);
    trusted = { all: before.all, authors: trusts ? [...others, id] : others };
  }
  await runner.setTrusted(session, settings.project, sourceOf(settings), trusted);
  return { bridge: await describeBridge(session, settings, runner) };
}
