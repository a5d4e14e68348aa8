import type { DeviceInfo, ErrorData, ProjectInfo } from "@openmates/sdk";
import type { JSX } from "preact";
import { pairedBrowser } from "../../shared/paired.ts";
import { commandFor } from "../data/advice.ts";
import type { InputOf, OutputOf } from "../data/connection.ts";
import { project, projects } from "../data/projects.ts";
import { act, call } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { showError } from "../data/toasts.ts";
import { askForm, confirm, type FormValues } from "../ui/dialog.tsx";
import { askToTrust } from "./browser-trust.tsx";
import { showCode } from "./code.tsx";

interface Candidate extends ProjectInfo {
  appUrl?: string;
}

/** The projects that a browser could enter. */
function candidates(): Promise<Candidate[]> {
  const shared = (projects.value ?? []).filter(
    ({ relay, role, rules_version }) => relay !== "embedded" && role && rules_version > 1,
  );
  return Promise.all(
    shared.map(async (info) => {
      const read = await call("projects.settings", { project: info.project_id }).catch(() => undefined);
      return { ...info, appUrl: read?.settings.app_url };
    }),
  );
}

function choices(offered: Candidate[], appUrl: string | null | undefined, chosen?: string): JSX.Element[] {
  return offered.map(({ project_id, name, appUrl: own }) => (
    <label key={project_id} class="row">
      <input type="checkbox" name={project_id} defaultChecked={project_id === chosen} /> {name}
      {own !== appUrl && <span class="muted">{own ? `Its own app is at ${new URL(own).host}` : "It has no app"}</span>}
    </label>
  ));
}

const warning = (appUrl: string | null | undefined): string =>
  `Whoever runs ${appUrl ? new URL(appUrl).host : "its page"} can read what you tick.`;

/** Someone whose account is on no relay yet is asked before it goes to their team's. */
async function requestCode(input: InputOf<"devices.pair">): Promise<OutputOf<"devices.pair"> | undefined> {
  return call("devices.pair", input)
    .catch(async (error: ErrorData) => {
      if (error.field !== "confirm") return showError(error);
      const question = { title: "Put your account on this relay?", text: error.message, action: "Put it there" };
      return (await confirm(question)) ? requestCode({ ...input, confirm: true }) : undefined;
    })
    .finally(refresh);
}

/** Asks for a browser's projects first, if there is a choice. The dialog names the host, so ticking one trusts it. */
async function makeCode(): Promise<OutputOf<"devices.pair"> | undefined> {
  const offered = await candidates();
  const current = offered.find(({ project_id }) => project_id === project.value?.project_id);
  const appUrl = current?.appUrl;
  if (!appUrl || offered.length === 1) return requestCode({});
  const text = `A computer gets all your projects, and a phone or a browser only these. ${warning(appUrl)}`;
  const form = {
    title: "Add a device",
    text,
    fields: choices(offered, appUrl, current.project_id),
    action: "Continue",
  };
  return askForm(form, (ticked: FormValues) => requestCode({ appUrl, projects: Object.keys(ticked) }));
}

export async function pair(): Promise<void> {
  const made = await makeCode();
  if (!made) return;
  let paired: DeviceInfo | undefined;
  await showCode({
    title: made.link ? "Add a device" : "Run this on your other computer",
    command: commandFor("login", { code: made.code }),
    link: made.link,
    reach: made.projects.join(", "),
    expires: made.expires_at,
    async wait(signal) {
      const { devices } = await call("devices.list", { waitFor: made.invite_id }, { signal }).finally(refresh);
      paired = pairedBrowser(devices, made);
    },
  });
  if (paired) askToTrust(paired.device_id, `Trust ${paired.name} on this computer?`);
}

export async function addProjects({ device_id, name, app_url, projects: had }: DeviceInfo): Promise<void> {
  const offered = (await candidates()).filter((candidate) => !had?.includes(candidate.name));
  const text = offered.length > 0 ? warning(app_url) : "It has every project that a browser can enter.";
  const form = { title: `More projects for ${name}`, text, fields: choices(offered, app_url), action: "Save" };
  await askForm<unknown>(form, (ticked) => {
    const ids = Object.keys(ticked);
    return ids.length === 0 || act("devices.allow", { name: device_id, projects: ids, confirm: true });
  });
}
