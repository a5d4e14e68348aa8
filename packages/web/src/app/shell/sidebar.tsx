import { signal } from "@preact/signals";
import {
  ChevronsUpDown,
  Keyboard,
  LockKeyhole,
  Moon,
  Search,
  SquarePen,
  Sun,
  SunMoon,
  UserRoundCheck,
  X,
} from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { sidebarOpen, theme } from "../data/layout.ts";
import { canWrite, pathTo, project } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { addressOf, route } from "../data/route.ts";
import { useSync } from "../data/sync.ts";
import { useNotifications } from "../home/notifications.tsx";
import { isNarrow } from "../phone/screen.ts";
import { useSheet } from "../phone/sheets.ts";
import { newTask } from "../tasks/create.tsx";
import { openView, ViewLinks } from "../tasks/saved-views.tsx";
import { useFocusReturn } from "../ui/focus-return.ts";
import { MOD } from "../ui/keys.ts";
import { Button, IconButton, Initial } from "../ui/parts.tsx";
import { chooseTheme, openPalette, showShortcuts } from "./commands.tsx";
import { FEED, HOME, SCREENS, type Screen } from "./screens.ts";
import { switchProject } from "./switcher.tsx";

const THEME_ICONS = { system: SunMoon, light: Sun, dark: Moon };

/** How much is in the inbox. */
export const waitingCount = signal<number>();

/** The path of the listed screen that is open, or that the open one belongs under. */
export const shownScreen = (): string =>
  SCREENS.find(({ path }) => path === route.value.screen)?.under ?? route.value.screen;

function Item({ screen, children }: { screen: Screen; children?: ComponentChildren }): JSX.Element | null {
  if (!screen.icon) return null;
  return (
    <a
      class="row item"
      href={screen.path ? pathTo(screen.path) : addressOf("/")}
      aria-current={shownScreen() === screen.path && !openView() && "page"}
    >
      <screen.icon />
      <span class="grow">{screen.title}</span>
      {children}
    </a>
  );
}

function SyncState(): JSX.Element {
  const { tone, text } = useSync();
  return (
    <a class={`row item sync ${tone}`} href={pathTo("project/health")}>
      <LockKeyhole />
      <span class="clip">{text}</span>
    </a>
  );
}

function WaitingCount(): JSX.Element | null {
  const waiting = useQuery("inbox", { project: undefined, limit: 1 }, { lazy: true }).data?.total;
  useNotifications();
  useEffect(() => {
    waitingCount.value = waiting;
    document.title = `${waiting ? `(${waiting}) ` : ""}OpenMates`;
  }, [waiting]);
  return waiting ? <span class="badge">{waiting}</span> : null;
}

export function Sidebar(): JSX.Element {
  const name = project.value?.name ?? "Projects";
  const close = (): void => {
    sidebarOpen.value = false;
  };
  useSheet(close, sidebarOpen.value);
  useFocusReturn(sidebarOpen.value);
  const element = useRef<HTMLElement>(null);
  useEffect(() => {
    if (sidebarOpen.value) element.current?.querySelector("button")?.focus();
  }, [sidebarOpen.value]);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click too
    <nav
      ref={element}
      class={`sidebar ${sidebarOpen.value ? "open" : ""}`}
      aria-label="Main"
      onClick={({ target }) => (target as Element).closest("a") && close()}
    >
      <Button class="ghost switcher" label={`Project: ${name}`} onClick={switchProject}>
        <Initial name={name} square />
        <span class="grow clip">{name}</span>
        <ChevronsUpDown />
      </Button>
      {canWrite.value && (
        <Button class="compose" icon={SquarePen} label="New task" onClick={() => newTask()}>
          <span class="grow">New task</span>
          <kbd data-key="C" />
        </Button>
      )}
      <button type="button" class="row item" onClick={openPalette}>
        <Search />
        <span class="grow">Search</span>
        <kbd>{MOD} K</kbd>
      </button>
      <Item screen={HOME}>
        <WaitingCount />
      </Item>
      <Item screen={FEED} />
      <a class="row item" href={pathTo("mine")} aria-current={route.value.screen === "mine" && "page"}>
        <UserRoundCheck />
        <span class="grow">My tasks</span>
      </a>
      <p class="group clip">{project.value?.archived ? `${name} (archived)` : name}</p>
      {SCREENS.filter((screen) => screen !== FEED).map((screen) => (
        <Item key={screen.path} screen={screen} />
      ))}
      {project.value && <ViewLinks />}
      <footer>
        <SyncState />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={showShortcuts} />
        <IconButton icon={THEME_ICONS[theme.value]} label="Theme" onClick={chooseTheme} />
        {isNarrow.value && <IconButton icon={X} label="Close the menu" onClick={close} />}
      </footer>
    </nav>
  );
}
