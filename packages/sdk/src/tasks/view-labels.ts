import type { Change } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { labelKey } from "../model/words.ts";
import type { ProjectView } from "../replica/view.ts";
import { allViews, VIEW } from "./view-record.ts";

/** The writes that make views follow a label to its new name. */
export async function relabelViews(view: ProjectView, from: string, to: string): Promise<Intent[]> {
  const renamed = (labels?: string[]) => labels?.map((label) => (labelKey(label) === labelKey(from) ? to : label));
  return (await allViews(view)).flatMap(({ id, name, filter: old }) => {
    const filter = { ...old, labels: renamed(old.labels), notLabels: renamed(old.notLabels) };
    return JSON.stringify(filter) === JSON.stringify(old) ? [] : [VIEW.put(id, { name, filter })];
  });
}

/** The writes that take back what `changes` did to views. One that has been saved again since stays. */
export async function revertViews(view: ProjectView, changes: Change[]): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const change of changes) {
    if (change.type !== "record.put" || change.kind !== VIEW.kind) continue;
    const versions = VIEW.versions(view, change.id);
    const [newest, before] = [(await versions.next()).value, (await versions.next()).value];
    if (before && newest?.version === change.base + 1) intents.push(VIEW.put(change.id, before.value));
  }
  return intents;
}
