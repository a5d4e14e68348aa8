import { DEFAULT_KEY, fail, KEY_PATTERN, shortId } from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import { keysIn, MOST_FORMER_KEYS } from "../replica/task-keys.ts";
import type { ProjectView } from "../replica/view.ts";

/** The settings that give a project the key `typed`. Null clears one. */
export function keySettings(settings: Record<string, unknown>, typed: string): Record<string, unknown> {
  const word = typed.trim().toUpperCase();
  const key = word === "NONE" ? DEFAULT_KEY : word;
  if (!KEY_PATTERN.test(key))
    fail("USAGE", "key must be 2 to 10 letters or digits and start with a letter, such as WEB.", { field: "key" });
  const former = keysIn(settings).filter((own) => own !== key && own !== DEFAULT_KEY);
  return {
    key: key === DEFAULT_KEY ? null : key,
    former_keys: former.length > 0 ? former.slice(0, MOST_FORMER_KEYS) : null,
  };
}

/** The number of a task whose id is also what another task was called in its tracker. */
async function firstClash(view: ProjectView): Promise<number | undefined> {
  const [key] = view.taskKeys;
  if (key === DEFAULT_KEY) return undefined;
  const { tasks: last } = await view.state();
  const pattern = new RegExp(`^${key}-([1-9]\\d*)$`, "i");
  for await (const tasks of view.inOrderOfCreation(1000))
    for (const { number, card } of tasks)
      for (const alias of card.aliases ?? []) {
        const other = Number(pattern.exec(alias)?.[1]);
        if (other <= last && other !== number) return other;
      }
}

export async function warnOfClash(project: Project): Promise<void> {
  const warning = await project.readLocal(async (view) => {
    const number = await firstClash(view);
    return (
      number &&
      `Imported tasks have ids with this key too, so ${view.taskName(number)} now means two tasks. ` +
        `Type ${shortId(number)} or ${number} for this project's own, or choose another key.`
    );
  });
  if (warning) project.session.notify("warning", warning);
}
