import "./private-fields.ts";
import { signal } from "@preact/signals";
import { Compass, KeyRound, RefreshCw } from "lucide-preact";
import type { ComponentType, JSX } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { connectionState, thisDevice } from "../data/connection.ts";
import { sidebarOpen } from "../data/layout.ts";
import { followProjects, project, projects, projectsError } from "../data/projects.ts";
import { addressOf, route } from "../data/route.ts";
import { isNarrow } from "../phone/screen.ts";
import { Dock } from "../runs/dock.tsx";
import { Dialogs } from "../ui/dialog.tsx";
import { Button, Empty, Page, Problem } from "../ui/parts.tsx";
import { Banners } from "./banners.tsx";
import { BottomBar } from "./bottom-bar.tsx";
import { useShortcuts } from "./commands.tsx";
import { HOME, SCREENS, type Screen } from "./screens.ts";
import { Sidebar } from "./sidebar.tsx";
import { Toasts } from "./toasts.tsx";

const loaded = signal(new Map<Screen, ComponentType<{ id?: string }>>());

/** A page that was open through an upgrade asks for files that the new version lacks. */
function Unloadable(): JSX.Element {
  const reload = <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <Page title="Not loaded">
      <Empty icon={RefreshCw} title="This screen could not be loaded" action={reload}>
        OpenMates may have been updated since this page was opened. Your drafts outlast a reload.
      </Empty>
    </Page>
  );
}

async function load(screen: Screen): Promise<void> {
  const { default: component } = await screen.load().catch(() => ({ default: Unloadable }));
  if (loaded.value.get(screen) !== component) loaded.value = new Map(loaded.value).set(screen, component);
}

const routedScreen = (): Screen | undefined =>
  route.value.project ? SCREENS.find(({ path }) => path === route.value.screen) : HOME;

/** Fetches the first screen's script while the backend starts. If that fails, `App` tries again and says so. */
export function preloadScreen(): void {
  const screen = routedScreen();
  if (screen) load(screen).catch(() => {});
}

/** A card that is touched or has the focus is about to be opened, and its screen has the most script. */
function preloadTaskScreen({ target }: Event): void {
  const screen = SCREENS.find(({ path }) => path === "task");
  if (screen && !loaded.value.has(screen) && (target as Element).closest("[data-task]")) void load(screen);
}

function Shown({ screen }: { screen: Screen }): JSX.Element | null {
  const [error] = useErrorBoundary();
  const Component = loaded.value.get(screen);
  if (!error) return Component ? <Component id={route.value.id} /> : null;
  return (
    <Page title={screen.title}>
      <Problem error={error} />
    </Page>
  );
}

function NotFound(): JSX.Element {
  return (
    <Page title="Not found" above="">
      <Empty icon={Compass} title="There is nothing at this address" action={<a href={addressOf("/")}>Go home</a>}>
        It may belong to a project that {thisDevice()} is not in.
      </Empty>
    </Page>
  );
}

function Workspace({ screen }: { screen: Screen | undefined }): JSX.Element {
  const { project: key, screen: path, id } = route.value;
  const place = `${key}/${path}/${id}`;
  useShortcuts();
  useLayoutEffect(() => {
    sidebarOpen.value = false;
  }, [place]);
  return (
    <div class="workspace" onPointerDownCapture={preloadTaskScreen} onFocusCapture={preloadTaskScreen}>
      <Sidebar />
      <main>
        <Banners />
        {screen && project.value ? <Shown key={place} screen={screen} /> : <NotFound />}
      </main>
      {isNarrow.value && <BottomBar />}
      <Dock />
    </div>
  );
}

function Locked(): JSX.Element {
  return (
    <main class="alone">
      <h1 class="unseen">OpenMates</h1>
      <Empty icon={KeyRound} title="This page has no key to the board">
        Open the address that <code>openmates ui</code> printed. Each launch has a new one.
      </Empty>
    </main>
  );
}

export function App(): JSX.Element {
  const screen = routedScreen();
  const lost = connectionState.value === "lost";
  useLayoutEffect(followProjects, []);
  useLayoutEffect(() => {
    if (screen && !lost) void load(screen);
  }, [screen, lost]);
  if (!projects.value && connectionState.value === "locked") return <Locked />;
  return (
    <>
      {projects.value ? <Workspace screen={screen} /> : <Problem error={projectsError.value} />}
      <Dialogs>
        <Toasts />
      </Dialogs>
    </>
  );
}
