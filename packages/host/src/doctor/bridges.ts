import { describeBridges, SERVICE_NAMES } from "@openmates/bridges/sync";
import { type Session, suggest } from "@openmates/sdk";
import { runnerLink } from "../servers/runner-link.ts";
import { type Finding, finding } from "./check.ts";

export async function checkBridges(session: Session): Promise<Finding[]> {
  const { bridges } = await describeBridges(session, undefined, runnerLink);
  return bridges.map(({ name, service, source, health, error, problems, running, last_sync_at }) => {
    const title = `bridge ${name}`;
    const [problem] = problems;
    if (health === "resting") return finding(title, "ok", "It rests while its project is archived.");
    if (error)
      return finding(title, "fault", error.message, error.next ? error : suggest("Then run", "bridges.sync", { name }));
    if (problem) {
      const message = `Out of step: ${problems.length}. ${problem.card}: ${problem.message}`;
      return finding(title, "fault", message, suggest("See", "bridges.status", { name }));
    }
    const where = `${source} in ${SERVICE_NAMES[service]}`;
    if (running && last_sync_at) return finding(title, "ok", `In step with ${where}.`);
    if (running) return finding(title, "note", `Its first sync with ${where} is under way.`);
    const start = suggest("A runner would. To do it without agents", "bridges.start");
    return finding(title, "note", `Nothing keeps it in step with ${where}.`, start);
  });
}
