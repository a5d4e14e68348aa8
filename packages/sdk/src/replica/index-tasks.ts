import { isClosed, isLive } from "@openmates/protocol";
import { type Derived, type PackedSummary, pack, type TaskSummary } from "../model/summary.ts";
import type { Value } from "../store/store.ts";
import type { Replica } from "./replica.ts";
import { type SideEntry, sideEntriesOf } from "./side-list.ts";
import { summarize } from "./summarize.ts";
import type { StoredNode, TaskNode } from "./task-index.ts";
import { indexTrash } from "./trash-index.ts";

const BATCH = 1000;

/** Null if there is no such task, else whether it is closed: all that its neighbours depend on. */
function standing(task: TaskSummary | null): boolean | null {
  return task && isClosed(task.status);
}

/** Brings the index into line for tasks that changed, and for their neighbours. */
export async function indexTasks(replica: Replica, changed: string[]): Promise<void> {
  const { index } = replica;
  const nodes = new Map<string, TaskNode>();
  const listed = new Map<string, PackedSummary | null>();
  const positions = new Map<string, [key: string] | null>();
  const side = new Map<string, SideEntry | null>();
  const oldSide = new Map<string, SideEntry[]>();
  const oldKeys = new Map<string, string>();
  const edited = new Set(changed);
  const stale = new Set(changed);
  const batch: [string, Value | null][] = [];

  async function load(ids: Iterable<string>): Promise<void> {
    const missing = [...new Set(ids)].filter((id) => !nodes.has(id));
    if (missing.length === 0) return;
    for (const [position, node] of (await index.nodes(missing)).entries()) {
      nodes.set(missing[position] as string, node);
      if (!node.task) continue;
      oldKeys.set(node.task.id, pack(node.task)[0]);
      oldSide.set(node.task.id, sideEntriesOf(node.task));
    }
  }
  const loaded = (id: string): TaskNode => nodes.get(id) as TaskNode;
  const edges = (task: TaskSummary | null): string[] => [task?.card.parent ?? [], task?.card.dependsOn ?? []].flat();

  function replace(id: string, next: TaskSummary | null): void {
    const node = loaded(id);
    const old = node.task;
    node.task = next;
    for (const other of [...edges(old), ...edges(next)]) stale.add(other);
    for (const other of old?.card.dependsOn ?? []) loaded(other).dependants.delete(id);
    for (const other of next?.card.dependsOn ?? []) loaded(other).dependants.add(id);
    if (old?.card.parent) loaded(old.card.parent).children.delete(id);
    if (next?.card.parent) loaded(next.card.parent).children.set(id, isClosed(next.status));
    for (const alias of old?.card.aliases ?? []) batch.push([index.aliasPrefix(alias) + id, null]);
    for (const alias of next?.card.aliases ?? []) batch.push([index.aliasPrefix(alias) + id, "1"]);
    if (old?.card.position !== next?.card.position) {
      const [from, to] = [old, next].map((task) => task?.card.position && `${task.card.position} ${id}`);
      if (from) positions.set(from, null);
      if (to) positions.set(to, [to]);
    }
    if (standing(old) !== standing(next)) for (const other of node.dependants) stale.add(other);
    if (!old !== !next) for (const other of node.children.keys()) stale.add(other);
  }

  function derive({ card, derived }: TaskSummary, children: Map<string, boolean>): Derived {
    const dependsOn = card.dependsOn?.filter((other) => loaded(other).task);
    const waitingOn = dependsOn
      ?.map((other) => loaded(other).task as TaskSummary)
      .filter((other) => !isClosed(other.status))
      .map((other) => other.number);
    return {
      parent: card.parent && loaded(card.parent).task ? card.parent : undefined,
      dependsOn: dependsOn?.length ? dependsOn : undefined,
      waitingOn: waitingOn?.length ? waitingOn : undefined,
      subtasks: children.size ? [[...children.values()].filter(Boolean).length, children.size] : undefined,
      unreadable: derived.unreadable,
      restored: derived.restored,
    };
  }

  for (let start = 0; start < changed.length; start += BATCH) {
    const ids = changed.slice(start, start + BATCH);
    const rows = [...(await replica.knownTasks(ids))];
    const live = rows.filter(([, row]) => isLive(row));
    const summaries = new Map((await summarize(replica, live)).map((task) => [task.id, task]));
    await indexTrash(replica, rows);
    await load(ids);
    await load([...ids.map((id) => loaded(id).task), ...summaries.values()].flatMap(edges));
    for (const id of ids) replace(id, summaries.get(id) ?? null);
  }

  await load(stale);
  await load([...stale].flatMap((id) => edges(loaded(id).task)));
  for (const id of stale) {
    const { task, dependants, children } = loaded(id);
    const summary = task && { ...task, derived: derive(task, children) };
    const packed = summary && pack(summary);
    const oldKey = oldKeys.get(id);
    // Most neighbours gain or lose only an edge, which the lists do not hold.
    if (edited.has(id) || JSON.stringify(summary?.derived) !== JSON.stringify(task?.derived)) {
      if (oldKey) listed.set(oldKey, null);
      if (packed) listed.set(packed[0], packed);
      for (const [key] of oldSide.get(id) ?? []) side.set(key, null);
      for (const entry of sideEntriesOf(summary)) side.set(entry[0], entry);
    }
    const name = index.nodeName(id);
    const stored: StoredNode = [packed, [...dependants], [...children]];
    batch.push([name, packed || dependants.size || children.size ? replica.vault.seal(name, stored) : null]);
  }
  await replica.log.transaction.write(batch);
  await index.list.update(listed);
  await index.positions.update(positions);
  await index.side.update(side);
}
