import { request } from "@openmates/web/app/data/connection.ts";
import { confirm } from "@openmates/web/app/ui/dialog.tsx";
import { counted } from "@openmates/web/app/ui/format.ts";
import { Note } from "@openmates/web/app/ui/parts.tsx";
import { signOut } from "./signing-out.ts";
import { callWorker } from "./worker.ts";

async function unsentIn({ id: project, name }: { id: string; name: string }): Promise<string[]> {
  const { queued, rejected } = await request("projects.health", { project });
  const changes = queued + rejected.length;
  const drafts = Object.keys(await request("drafts.read", { project })).length;
  const lost = [changes && counted(changes, "unsent change"), drafts && counted(drafts, "draft")].filter(Boolean);
  return lost.length > 0 ? [`${lost.join(" and ")} in ${name}`] : [];
}

async function losses(): Promise<string | false> {
  try {
    const { projects } = await callWorker("app.status", {});
    const unsent = (await Promise.all(projects.map(unsentIn))).flat();
    return unsent.length > 0 && `You will lose ${unsent.join(", and ")}.`;
  } catch {
    return "This browser's copy cannot be read. Any changes that it never sent will be lost.";
  }
}

/** Says what would be lost, and signs out if the user still wants to. */
export async function confirmSignOut(): Promise<void> {
  const lost = await losses();
  const agreed = await confirm({
    title: "Sign out of this browser?",
    text: "This erases its key and its copy of your tasks, in every tab. To come back you need a new link.",
    fields: <Note tone="warn" text={lost} />,
    action: lost ? "Sign out and lose that" : "Sign out",
    danger: true,
  });
  if (agreed) await signOut();
}
