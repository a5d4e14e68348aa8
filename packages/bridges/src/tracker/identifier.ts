import type { Card } from "@openmates/sdk";
import type { ServiceName } from "./service.ts";

/** A ticket's identifier as an alias. One that this board's own numbers answer to gets the service's name instead. */
export function ticketName(service: ServiceName, identifier: string): string {
  return identifier.replace(/^(task-)?(?=\d+$)/i, `${service.toUpperCase()}-`);
}

/** The fields by which an identifier works as a task's id and names its branch. */
export function naming(identifier: string, aliases: string[] = []): Pick<Card, "aliases" | "branch"> {
  return { aliases: [...new Set([identifier, ...aliases])], branch: identifier };
}
