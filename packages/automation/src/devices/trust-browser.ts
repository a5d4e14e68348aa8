import {
  browserDevices,
  fail,
  hasCode,
  type Project,
  type ProjectView,
  type Session,
  setBrowserTrust,
  suggest,
} from "@openmates/sdk";
import { COMPUTER, trustedBrowsers } from "../computer/description.ts";
import { deviceNamer } from "./names.ts";

const SHORTEST_ID = 8;

/** Finds a browser by its name or the start of its id, and the projects that it is in. */
async function findBrowser(session: Session, typed: string): Promise<{ id: string; projects: Project[] }> {
  const wanted = typed.trim().normalize().toLowerCase();
  const nameOf = await deviceNamer(session);
  const matching = async (view: ProjectView): Promise<string[]> => {
    const ids: string[] = [];
    for (const [id, { account, removedAt }] of await browserDevices(view)) {
      // A new phone often has the name of the one that it replaces.
      const isNamed = removedAt === null && (await nameOf(view, { id, account })).normalize().toLowerCase() === wanted;
      if (isNamed || (wanted.length >= SHORTEST_ID && id.startsWith(wanted))) ids.push(id);
    }
    return ids;
  };
  const found = new Map<string, Project[]>();
  for (const project of await session.projects())
    for (const id of await project.readConfirmed(matching)) found.set(id, [...(found.get(id) ?? []), project]);
  const [match, ...others] = found;
  if (!match)
    fail("NOT_FOUND", `There is no browser "${typed}" in your projects.`, suggest("See yours", "devices.list"));
  if (others.length > 0) {
    const ids = [...found.keys()].map((id) => id.slice(0, 16)).join(", ");
    fail("AMBIGUOUS_ID", `Several browsers match "${typed}". Use an id: ${ids}.`);
  }
  return { id: match[0], projects: match[1] };
}

/** Sets whether this computer trusts a browser, and says so in each of its projects in which a runner has been here. */
export async function trustBrowser(session: Session, typed: string, trusted: boolean): Promise<void> {
  const { id, projects } = await findBrowser(session, typed);
  await session.updateDevice((data) => setBrowserTrust(data, id, trusted), { durable: true });
  for (const project of projects) {
    await project
      .land(async (view) => {
        const known = (await COMPUTER.read(view, view.device))?.value;
        const browsers = await trustedBrowsers(view);
        const isNews = known && browsers.join() !== (known.browsers ?? []).join();
        return isNews ? [COMPUTER.put(view.device, { ...known, browsers })] : [];
      })
      // It holds here already, and the runner's next heartbeat tells the others.
      .catch((error) => {
        if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
      });
  }
}
