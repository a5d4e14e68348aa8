import { statSync } from "node:fs";
import { join } from "node:path";
import { EMBEDDED, OpenMatesError, onlyCopies, type Project, type Session, suggest } from "@openmates/sdk";
import { IDENTITY_FILE } from "../storage/state-folder.ts";
import { type Finding, finding, type Remedy } from "./check.ts";

export async function checkKeys({
  services: { computer, token },
  keyStoreKind,
  spareKey,
}: Session): Promise<Finding[]> {
  if (token) return [finding("keys", "ok", "The key comes from OPENMATES_TOKEN, and is not stored.")];
  if (keyStoreKind === "spare") {
    const message = `The keychain is locked or unavailable, so the device key came from its spare, ${spareKey}.`;
    const fix = "Unlock it. If this computer has none, set OPENMATES_KEYSTORE=file.";
    return [
      finding("keys", "note", message, { fix, ...suggest("To move to a private file, then run", "devices.renew") }),
    ];
  }
  if (spareKey) {
    const message = `The device key is in the keychain, and a spare of it is in ${spareKey}.`;
    return [finding("keys", "note", message, suggest("To need no spare, make a recovery phrase", "recovery.create"))];
  }
  if (keyStoreKind !== "file" || !computer) return [finding("keys", "ok", `The device key is in the ${keyStoreKind}.`)];
  const path = join(computer.stateDir, IDENTITY_FILE);
  const isOpen = process.platform !== "win32" && (statSync(path).mode & 0o077) !== 0;
  if (!isOpen) return [finding("keys", "ok", `The device key is in the private file ${path}.`)];
  return [finding("keys", "fault", "The device key's file is not private.", { fix: `Run: chmod 600 ${path}` })];
}

export async function checkCopies(session: Session): Promise<Finding[]> {
  return (await onlyCopies(session)).map((risk) => finding("copies", "note", risk.message, risk));
}

export async function checkKeyChange(session: Session): Promise<Finding[]> {
  const { keyChange, replacement } = await session.catalog();
  if (replacement)
    return [finding("keys", "fault", "Replacing your account is not finished.", suggest("Run", "account.replace"))];
  const waits = "This computer's key is being replaced, once its codes have ended and its relays answer.";
  return keyChange ? [finding("keys", "note", waits)] : [];
}

function remedyFor(error: OpenMatesError, project: string): Remedy {
  if (error.code === "RELAY_UNREACHABLE")
    return { fix: "Check the network and that the relay runs. Until then, writes wait in the outbox." };
  if (error.code !== "INTEGRITY_ERROR" || error.next?.or) return error;
  const repair = suggest("If the relay was restored from a backup, run", "sync", { repair: true, project });
  return { fix: "Your copy is intact.", ...repair };
}

async function checkProject(project: Project): Promise<Finding> {
  const name = `project ${project.name}`;
  try {
    await project.sync();
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
    return finding(name, "fault", error.message, remedyFor(error, project.name));
  }
  const count = await project.countRejected();
  if (count > 0) {
    const read = suggest("To read them, and then retry or discard them", "sync", { project: project.name });
    return finding(name, "fault", `Queued writes that could no longer apply: ${count}.`, read);
  }
  const { url } = project.relay;
  return finding(name, "ok", `In step with ${url === EMBEDDED ? "the relay on this computer" : url}.`);
}

export async function checkProjects(session: Session): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const project of await session.projects()) findings.push(await checkProject(project));
  return findings.length > 0 ? findings : [finding("projects", "ok", "None yet. The first task makes one.")];
}
