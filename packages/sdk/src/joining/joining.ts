import { fail, hasCode, LONGEST_CODE_SECONDS, retryWith, rowKey, suggest } from "@openmates/protocol";
import { dropEmptyDefault, type FetchedLog, fetchLog, listProject } from "../account/fetch-log.ts";
import { enterAccount, requireFreeToLogIn } from "../account/login.ts";
import { type Answer, sealAnswer } from "../codes/answer.ts";
import { type Code, callMail, decodeCode, receiptFor } from "../codes/code.ts";
import { roleOf } from "../people/roster.ts";
import { type Catalog, DEFAULT_PROJECT_NAME, findProject, type Joining } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { settledNow } from "../project/settled-now.ts";
import type { ProjectView } from "../replica/view.ts";
import { isUnclaimed } from "./destination.ts";
import { poll } from "./invitations.ts";

const DEAD_CODE = "This code has been used, has expired, or was withdrawn. Ask for a new one.";

function findJoining({ joinings }: Catalog, { secret }: Code): Joining | undefined {
  return joinings?.find(({ code }) => code.secret === secret);
}

function forget(session: Session, { code }: Joining): Promise<void> {
  return session.updateCatalog((catalog) => {
    catalog.joinings = catalog.joinings?.filter((other) => other.code.secret !== code.secret);
  });
}

/** Notes the answer before it is sent, so that any later command can finish. */
async function prepareAnswer(session: Session, code: Code, answer: Answer, insecure?: boolean): Promise<Joining> {
  const relay = { url: code.url, insecure };
  // Refuses an unsafe address before anything is noted.
  await session.transport(relay);
  return session.updateCatalog((catalog) => {
    const joining = findJoining(catalog, code) ?? {
      code,
      relay,
      answer: sealAnswer(code, { ...answer, browser: catalog.browser }),
      giveUpAt: session.now() + LONGEST_CODE_SECONDS,
      ...(session.actsOnlyWhenAsked ? { keepsDefault: true } : { folder: session.services.folder?.() }),
    };
    catalog.joinings = [...(catalog.joinings ?? []).filter((other) => other !== joining), joining];
    return joining;
  });
}

async function wasAdmitted({ log, owner }: ProjectView, code: Code): Promise<boolean> {
  const row = await log.row(rowKey.device(owner.device.id));
  const added = row && (await log.event("log", row.addedAt))?.change;
  return row?.removedAt === null && added?.type === "device.add" && added.receipt === receiptFor(code, owner.device.id);
}

async function enterProject(
  session: Session,
  fetched: FetchedLog,
  { code, folder, keepsDefault }: Joining,
): Promise<void> {
  if (!keepsDefault) await dropEmptyDefault(session, { unlessLinked: true });
  const { name, isDefault, linked } = await session.updateCatalog(async (catalog, transaction) => {
    // Judged before the default can change.
    const links = folder && isUnclaimed(catalog, folder);
    const listed = await listProject(catalog, transaction, fetched);
    if (catalog.accountLog) catalog.reconcileAt = 0;
    // A device that has projects of its own keeps its powers in those.
    else if (code.ticket && catalog.projects.length === 1) catalog.browser = true;
    if (catalog.projects.length === 1 && !keepsDefault) catalog.defaultProject = listed.id;
    // Otherwise a private task would go to a project that merely took the default one's name. A browser has none.
    else if (!catalog.browser && !catalog.defaultProject && listed.name === DEFAULT_PROJECT_NAME) listed.name += "-2";
    if (links) catalog.links[folder.root] = listed.id;
    return { name: listed.name, isDefault: catalog.defaultProject === listed.id, linked: links && folder.root };
  });
  const joined = `You have joined ${name}.${isDefault ? " It is your default project." : ""}`;
  if (linked) session.notify("info", `${joined} Linked ${linked} to it, so commands there use it.`);
  else if (isDefault) session.notify("info", joined);
  else {
    const link = suggest("Name it in a command or, to use it in a folder, run there", "projects.link", { name });
    session.notify("info", `${joined} No folder's project has changed.`, link);
  }
}

/** Sends the answer if need be, and goes in once admitted. False while the code's maker has yet to act. */
export async function attendJoining(session: Session, joining: Joining): Promise<boolean> {
  const { code, relay, answer } = joining;
  const transport = await session.transport(relay);
  if ((await settledNow(session)) > joining.giveUpAt) await forget(session, joining);
  const box = await callMail(transport, code, { action: "answer", answer });
  if (box.open && box.answer === answer) return false;
  try {
    const log = { id: code.log, relay, head: code.head };
    const fetched = await fetchLog(session, log, async (view) => {
      const isMember = await roleOf(view, (await view.ownerOfDevice(view.device)) ?? "");
      if (!isMember || !(await wasAdmitted(view, code))) fail("NOT_FOUND", DEAD_CODE);
    });
    if (code.kind === "pairing") await enterAccount(session, fetched, { holdBack: true });
    else await enterProject(session, fetched, joining);
  } catch (error) {
    if (hasCode(error, "PROJECT_NOT_FOUND", "NOT_FOUND", "INTEGRITY_ERROR", "FORBIDDEN", "INVALID_INPUT"))
      await forget(session, joining);
    if (hasCode(error, "PROJECT_NOT_FOUND")) fail("NOT_FOUND", DEAD_CODE);
    throw error;
  }
  await forget(session, joining);
  return true;
}

export interface AnswerOptions {
  insecure?: boolean;
  /** Lets a computer answer a link. */
  asBrowser?: boolean;
  wait?: boolean;
  signal?: AbortSignal;
  /** Called once the answer is sent, if the call then waits. */
  onWait?(): void;
}

/** Answers a code, or looks again if it was answered before. True once this device is in. */
export async function answerCode(
  session: Session,
  code: Code,
  answer: Answer,
  { insecure, asBrowser, wait, signal, onWait }: AnswerOptions,
): Promise<boolean> {
  if (code.ticket && session.services.computer && !asBrowser) {
    fail(
      "INVALID_INPUT",
      "That is a link for a browser. A computer takes the plain code that was made with it, so ask for that.",
      retryWith("To give this computer only a browser's powers, for good", { asBrowser: true }),
    );
  }
  const catalog = await session.catalog();
  const known = findProject(catalog, code.log);
  if (known && !findJoining(catalog, code)) {
    const project = await session.openProject(catalog, known);
    const standing = await project.read(async (view) => {
      if (!(await roleOf(view))) return "left";
      const reason = await view.shutOut();
      if (reason) fail("FORBIDDEN", reason);
      return (await wasAdmitted(view, code)) ? "admitted" : "member";
    });
    if (standing === "admitted") return true;
    // Answering would use up a code that was meant for someone else.
    if (standing === "member") fail("ALREADY_EXISTS", `This computer is in ${known.name} already.`);
  }
  const joining = await prepareAnswer(session, code, answer, insecure);
  try {
    if (await attendJoining(session, joining)) return true;
  } catch (error) {
    // The user hears that it failed, so later commands must not go on trying behind their back.
    if (!findJoining(catalog, code)) await forget(session, joining);
    throw error;
  }
  if (!wait) return false;
  onWait?.();
  await poll(() => attendJoining(session, joining), signal);
  return true;
}

export async function logInWithCode(
  session: Session,
  typed: string,
  name: string,
  options: AnswerOptions,
): Promise<boolean> {
  const code = decodeCode("pairing", typed);
  const first = code.first as string;
  // Its own log is judged by `answerCode`, for which a second look at the same code is no error.
  if ((await session.catalog()).accountLog?.id !== code.log) await requireFreeToLogIn(session);
  return answerCode(session, code, { proof: await session.device.prove(first), name }, options);
}
