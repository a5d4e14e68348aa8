import { Keyboard, SquarePen, SunMoon } from "lucide-preact";
import { THEMES, theme } from "../data/layout.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { navigate } from "../data/route.ts";
import { undo } from "../data/undo.ts";
import { TASK_COMMANDS, taskOptions } from "../tasks/commands.tsx";
import { newTask } from "../tasks/create.tsx";
import { useTaskOptions } from "../tasks/pickers.tsx";
import { targets } from "../tasks/selection.ts";
import { DialogBody, openDialog } from "../ui/dialog.tsx";
import { inWords } from "../ui/format.ts";
import { type Keys, MOD, useKeys } from "../ui/keys.ts";
import { menu, type Option } from "../ui/picker.tsx";
import { taskPath } from "../ui/vocabulary.ts";
import { HOME, SCREENS, type Screen } from "./screens.ts";
import { projectOptions } from "./switcher.tsx";

const places = (): Screen[] => [HOME, ...SCREENS].filter(({ icon }) => icon);
const visit = ({ path }: Screen): void => navigate(path ? pathTo(path) : "/");

function themeOptions(): Option<() => unknown>[] {
  return THEMES.map((name) => ({
    label: `${inWords(name)} theme`,
    icon: <SunMoon />,
    checked: theme.value === name,
    value: () => (theme.value = name),
  }));
}

export function chooseTheme(anchor: Element): Promise<void> {
  return menu({ label: "Theme", anchor, useOptions: themeOptions });
}

export function showShortcuts(): Promise<unknown> {
  const groups: Record<string, string[][]> = {
    Anywhere: [
      ["Search and commands", MOD, "K"],
      ["New task", "C"],
      ["Undo", MOD, "Z"],
      ["Send or save", MOD, "Enter"],
      ...places().flatMap(({ title, key }) => (key ? [[`Go to ${title}`, "G", key.toUpperCase()]] : [])),
    ],
    Tasks: [
      ["Search this view", "/"],
      ["Next and previous", "J", "K"],
      ["Move to another column", "Shift", "← →"],
      ["Move up or down", "Shift", "↑ ↓"],
      ["Select", "X"],
      ["Select the next or previous too", "Shift", "J K"],
      ["Select the column or list", MOD, "A"],
      ...TASK_COMMANDS.flatMap(({ label, key }) => (key ? [[label, key.toUpperCase()]] : [])),
    ],
  };
  return openDialog({ label: "Keyboard shortcuts", kind: "wide" }, (close) => (
    <DialogBody title="Keyboard shortcuts" close={close}>
      <div class="shortcuts">
        {Object.entries(groups).map(([title, rows]) => (
          <section key={title}>
            <h3>{title}</h3>
            {rows.map(([label, ...keys]) => (
              <p key={label} class="row">
                <span class="grow">{label}</span>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
    </DialogBody>
  ));
}

export function openPalette(): Promise<void> {
  const tasks = targets();
  return menu({
    label: "Search tasks or run a command",
    useOptions: (typed) => [
      ...taskOptions(tasks),
      ...(canWrite.value ? [{ label: "New task", icon: <SquarePen />, hint: <kbd>C</kbd>, value: newTask }] : []),
      ...places().map((screen) => ({
        label: `Go to ${screen.title}`,
        icon: screen.icon && <screen.icon />,
        hint: screen.key && <kbd>G {screen.key.toUpperCase()}</kbd>,
        value: () => visit(screen),
      })),
      ...projectOptions(),
      ...themeOptions(),
      { label: "Keyboard shortcuts", icon: <Keyboard />, hint: <kbd>?</kbd>, value: showShortcuts },
      ...useTaskOptions(typed || null).map((option) => ({ ...option, value: () => navigate(taskPath(option.value)) })),
    ],
  });
}

export function useShortcuts(): void {
  const keys: Keys = { "mod+k": openPalette, "mod+z": undo, "?": showShortcuts, c: () => canWrite.value && newTask() };
  for (const screen of places()) keys[`g ${screen.key}`] = () => visit(screen);
  for (const { key, run } of TASK_COMMANDS) {
    if (key) keys[key] = () => canWrite.value && targets().length > 0 && run(targets());
  }
  useKeys(keys);
}
