import type { ServiceName } from "./service.ts";

/** A card's identifier as an alias. One that this board's own numbers answer to gets the service's name instead. */
export function cardName(service: ServiceName, identifier: string): string {
  return identifier.replace(/^(task-)?(?=\d+$)/i, `${service.toUpperCase()}-`);
}
