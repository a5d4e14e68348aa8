import { openSession } from "@openmates/browser/client";
import { glanceAtInbox } from "@openmates/browser/inbox";
import { type Inbox, isPushOn, noteWoken, type Project, type Session } from "@openmates/sdk";
import { notificationsFor, screenOf } from "@openmates/web/app/home/inbox-words.ts";
import { applySettings, noteTold, storedSettings, toldItems } from "../shared/push.ts";
import { endpointFor } from "../shared/push-manager.ts";
import { scope } from "./scope.ts";

type Show = (title: string, body: string, tag: string, path?: string) => Promise<void>;

/** One relay that hangs must not keep the news of the others from being told. */
const SYNC_MS = 12_000;

async function withSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
  const session = await openSession();
  session.actsOnlyWhenAsked = true;
  return work(session).finally(() => session.close());
}

/** The entry up to which a project is verified, unless its relay gave no answer or a bad one. */
async function catchUp(project: Project): Promise<number | undefined> {
  const synced = await project.catchUp({ signal: AbortSignal.timeout(SYNC_MS) }).catch(() => undefined);
  project.session.readLocally.add(project.id);
  return synced?.online ? synced.head.seq : undefined;
}

/** Shows what is new in the inbox, from the verified log. Says whether every project was up to date. */
export function tellNews(show: Show): Promise<boolean> {
  return withSession(async (session) => {
    const { on = false, off = [] } = (await storedSettings(session)) ?? {};
    const projects: Project[] = [];
    for (const project of await session.projects())
      if (on && !off.includes(project.id) && (await isPushOn(project))) projects.push(project);
    const heads = await Promise.all(projects.map(catchUp));
    const items: Inbox["items"] = [];
    for (const [index, { id }] of projects.entries()) {
      const inbox = await glanceAtInbox(session, id).catch(() => undefined);
      if (inbox) items.push(...inbox.items);
      else heads[index] = undefined;
    }
    const told = await toldItems(session);
    const fresh = items.filter(({ item_id, unread }) => unread && !told.has(item_id));
    for (const { title, body, tag, item } of notificationsFor(fresh))
      await show(title, body, tag, item && `/${item.project_id}/${screenOf(item)}`);
    await noteTold(session, items);
    await Promise.all(projects.map((project, index) => heads[index] && noteWoken(project, heads[index])));
    return !heads.includes(undefined);
  });
}

/** For a subscription that the browser has ended. */
export function subscribeAgain(): Promise<void> {
  return withSession(async (session) => {
    const settings = await storedSettings(session);
    if (settings?.on) await applySettings(session, await endpointFor(scope.registration, settings.publicKey));
  });
}
