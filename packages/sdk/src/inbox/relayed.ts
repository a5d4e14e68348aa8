import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

/** What a member's computer wrote down for someone else. */
export interface Relayed {
  origin: "bridge" | "commit";
  /** Who did it, as far as that is known. */
  by: string;
}

/** A bridge and a runner sign as their user, but what they bring from a tracker or from git is not that user's act. */
export async function relayedIn(view: ProjectView, event: LogEvent): Promise<Relayed | undefined> {
  const { origin, via } = (await view.open(event, "comment")) ?? (await view.open(event, "note")) ?? {};
  if (origin === "commit") return { origin, by: "A commit" };
  if (origin === "bridge") return { origin, by: via?.authors?.[0] ? `${via.authors[0]} (by a bridge)` : "A bridge" };
}
